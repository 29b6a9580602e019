"""One request for a page: its parameters, its view of the database, and paging."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from sqlalchemy.orm import Session
from starlette.requests import Request
from starlette.responses import Response

from unoarena._core.text import printable
from unoarena.errors import InvalidInputError, NotFoundError
from unoarena_server.runtime.settings import Settings
from unoarena_server.site.activity import Activity
from unoarena_server.site.leaders import Leaders
from unoarena_server.site.links import link
from unoarena_server.site.rendering import render
from unoarena_server.store.database import Database

T = TypeVar("T")

PAGE_SIZE = 50
_LONGEST_TEXT = 200


@dataclass(frozen=True)
class Page(Generic[T]):
    """A part of a long list."""

    rows: Sequence[T]
    first: int
    """Its first row's place in the list, from 1."""
    total: int | None
    """None where counting would cost more than the page."""
    previous: str
    next: str


@dataclass(frozen=True)
class PageRequest:
    http: Request
    session: Session
    database: Database
    settings: Settings
    activity: Activity
    leaders: Leaders

    def text(self, name: str) -> str:
        """A part of the path, or else a parameter; empty if there is neither."""
        given = self.http.path_params.get(name, self.http.query_params.get(name, ""))
        if len(given) > _LONGEST_TEXT:
            raise InvalidInputError(f"The {name} has more than {_LONGEST_TEXT} characters.")
        return printable(given).strip()

    def number(self, name: str, default: int, least: int = 1) -> int:
        given = self.text(name)
        if not given:
            return default
        if not re.fullmatch("[0-9]{1,15}", given) or int(given) < least:
            raise InvalidInputError(
                f"The {name} should be a whole number from {least} up, not {given[:40]!r}."
            )
        return int(given)

    def here(self, **changes: object) -> str:
        """This page's address, with some parameters changed."""
        return link(self.http.scope["path"][1:], **{**self.http.query_params, **changes})

    def page(
        self,
        fetch: Callable[[int, int], Sequence[T]],
        total: int | None = None,
        name: str = "page",
        size: int = PAGE_SIZE,
    ) -> Page[T]:
        """The rows that the parameter `name` asks for. `fetch` takes an offset and a limit."""
        number = self.number(name, 1)
        offset = (number - 1) * size
        rows = fetch(offset, size + 1)
        if number > 1 and not rows:
            raise NotFoundError(f"This list ends before page {number:,}.")
        previous = self.here(**{name: number - 1 if number > 2 else None}) if number > 1 else ""
        following = self.here(**{name: number + 1}) if len(rows) > size else ""
        return Page(rows[:size], offset + 1, total, previous, following)

    def page_of(self, rows: Sequence[T], name: str = "page", size: int = PAGE_SIZE) -> Page[T]:
        return self.page(lambda start, count: rows[start : start + count], len(rows), name, size)

    def render(self, template: str, **context: object) -> Response:
        return render(template, {"here": self.here, **context})
