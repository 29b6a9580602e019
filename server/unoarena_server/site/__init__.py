"""The read-only web site."""
