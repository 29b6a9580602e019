"""Marks in a sandbox's output. By most, the SDK inside tells the worker whose fault an exit is."""

STARTED = "<unoarena:started>\n"
"""Comes before any of the author's code runs. Until then, every failure is the arena's."""
CANNOT_LOAD = "<unoarena:cannot-load>"
"""Starts a last line that says what is wrong with the upload."""
REFUSED = "<unoarena:refused>"
"""Starts a last line that says why the arbiter would not have the bot's stream."""

NEW_TRIAL = "[arena] A new trial begins.\n"
"""The arena's own, in the stored output of a version that is tried again."""
