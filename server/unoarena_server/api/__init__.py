"""The API for people. Each module holds the calls on one subject."""
