"""The states of what is stored."""

UNFINISHED = ("scheduled", "running", "paused")


OPEN_MATCHES = ("queued", "running")
