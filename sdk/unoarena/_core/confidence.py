"""The width of every 95% interval."""

from typing import Final

Z95: Final = 1.959963984540054
"""Standard errors on either side."""
