"""The site's addresses."""

from contextvars import ContextVar
from urllib.parse import quote, urlencode

PREFIX: ContextVar[str] = ContextVar("prefix", default="")
"""The path that a proxy serves the site under, such as `/uno`."""


def link(*parts: object, **query: object) -> str:
    """`link("bots", "ada/sly", page=2)`. Parameters that are None or empty are left out."""
    path = PREFIX.get() + "/" + "/".join(quote(str(part), safe="/@") for part in parts)
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, safe='/@')}" if given else path
