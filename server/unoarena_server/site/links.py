"""The site's addresses."""

from contextvars import ContextVar
from functools import lru_cache
from urllib.parse import quote, urlencode

PREFIX: ContextVar[str] = ContextVar("prefix", default="")
"""The path that a proxy serves the site under, such as `/uno`."""


def link(*parts: object, **query: object) -> str:
    """`link("bots", "ada/sly", page=2)`. Parameters that are None or empty are left out."""
    return PREFIX.get() + _quoted(*parts, **query)


# A list of fifty rows has hundreds of links, and most come again with each refresh.
@lru_cache(4096, typed=True)
def _quoted(*parts: object, **query: object) -> str:
    path = "/" + "/".join(quote(str(part), safe="/@") for part in parts)
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, safe='/@')}" if given else path
