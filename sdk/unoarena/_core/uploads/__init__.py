"""A bot's files: which of them are uploaded, where the bot is among them, and what it needs."""
