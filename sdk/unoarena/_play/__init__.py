"""Playing a bot on an arena, over the play stream."""
