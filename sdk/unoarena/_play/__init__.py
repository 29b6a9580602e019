"""Playing an author's bot on an arena: from their machine, or in a sandbox."""
