"""A stored tournament: creating, starting, advancing, correcting and ranking it."""
