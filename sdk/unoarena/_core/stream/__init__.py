"""A bot's end of the play stream. Connected, uploaded and house bots all use it."""
