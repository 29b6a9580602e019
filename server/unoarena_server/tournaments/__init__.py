"""A tournament, from its file to its standings."""
