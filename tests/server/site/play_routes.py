"""The rows of `test_access.py` for the routes under /play, by method and path."""

VISITS = {}
