"""What a call's handler is given, and the paging that lists share."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from unoarena.errors import InvalidInputError, LimitError
from unoarena_server.accounts.tokens import Caller
from unoarena_server.runtime import processes
from unoarena_server.runtime.settings import Settings
from unoarena_server.store.database import Database

T = TypeVar("T")

DEFAULT_PAGE_SIZE = 100
MAX_PAGE_SIZE = 1000

Reply = dict[str, Any]
"""A response's fields. Records stand for their messages."""


@dataclass(frozen=True)
class Call:
    caller: Caller
    database: Database
    settings: Settings
    server: str
    """The public address, for invitations."""

    @property
    def addresses(self) -> dict[str, str]:
        """Where the holder of a new token finds the arena, and its site."""
        with self.database.read() as session:
            site = self.settings.site_url or processes.site_address(session)
        return {"server": self.server, "site": site}

    def request_key(self, request_id: str) -> str:
        """What a creation is stored under. One caller's id never matches another's."""
        return f"{self.caller.account} {request_id}" if request_id else ""


Handler = Callable[[Call, Any], Reply]
HANDLERS: dict[str, tuple[str, Handler]] = {}
"""By method: the least role that may call it, and its handler."""


def handles(method: str, role: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        HANDLERS[method] = role, handler
        return handler

    return register


class Paged(Protocol):
    page_size: int
    page_token: str


def page_size(request: Paged) -> int:
    if request.page_size > MAX_PAGE_SIZE:
        raise LimitError(f"A page holds {MAX_PAGE_SIZE:,} items at most. Ask for fewer.")
    return request.page_size or DEFAULT_PAGE_SIZE


def page_start(request: Paged, parts: int = 1) -> list[int]:
    """The numbers in a page token; zeros for the first page."""
    if not request.page_token:
        return [0] * parts
    if not re.fullmatch("-".join(["[0-9]{1,18}"] * parts), request.page_token):
        raise InvalidInputError("That page token is not from this list. Start again without one.")
    return [int(part) for part in request.page_token.split("-")]


def page(field: str, items: Sequence[T], size: int, next_start: object) -> Reply:
    return {field: items, "next_page_token": str(next_start) if len(items) >= size else ""}
