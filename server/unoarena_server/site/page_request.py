"""One request for a page: who makes it, what it sends, and what it may call on."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Generic, TypeVar

from sqlalchemy.orm import Session
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response

from unoarena._core.text import printable
from unoarena.errors import InvalidInputError, NotFoundError
from unoarena.v1 import arena_pb2
from unoarena_server.accounts import tokens
from unoarena_server.accounts.tokens import Caller
from unoarena_server.api.calls import MAX_PAGE_SIZE, Call, Reply
from unoarena_server.runtime.settings import Settings
from unoarena_server.site import cookies
from unoarena_server.site.activity import Activity
from unoarena_server.site.forms import File, guard_fields
from unoarena_server.site.leaders import Leaders
from unoarena_server.site.links import link
from unoarena_server.site.rendering import render
from unoarena_server.site.sent_forms import Done
from unoarena_server.site.stories import Stories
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
    stories: Stories
    viewer: Caller | None
    form: FormData
    files: Sequence[File]
    form_key: str
    """By which a later page finds what this form's redirect keeps."""

    @property
    def caller(self) -> Caller:
        """The viewer, on a route that needs an account."""
        assert self.viewer
        return self.viewer

    @property
    def browser(self) -> str:
        """Tells this browser from others, until it signs in or out. It is no secret."""
        return tokens.digest(f"browser {cookies.browser_secret(self.http)}")[:32]

    @property
    def posted(self) -> FormData | None:
        """For a WTForms form, which without it shows its defaults."""
        return self.form if self.http.method == "POST" else None

    def call(self, method: str, **fields: object) -> Reply:
        """One of the API's operations, as the viewer."""
        # A site that is only read never loads them.
        from unoarena_server.api import operations

        try:
            message = getattr(arena_pb2, f"{method}Request")(**fields)
        except (ValueError, TypeError) as problem:
            raise InvalidInputError(f"The arena cannot take that: {problem}") from None
        return operations.perform(
            Call(self.caller, self.database, self.settings, ""), method, message
        )

    def call_for_all(self, method: str, **fields: object) -> list[Any]:
        """Every item of an operation that lists in pages."""
        items, token = [], ""
        while True:
            reply = self.call(method, page_size=MAX_PAGE_SIZE, page_token=token, **fields)
            token = reply.pop("next_page_token")
            items += reply.popitem()[1]
            if not token:
                return items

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

    def render(self, template: str, http_status: int = 200, /, **context: object) -> Response:
        around = frame(self.http, self.viewer, self.settings)
        return render(template, {**around, "here": self.here, **context}, http_status)

    def redirect(self, location: str, message: str = "", kept: object = None) -> Response:
        """After a form has had its effect. The next page shows the message."""
        return Done(location, message, kept)


def frame(http: Request, viewer: Caller | None, settings: Settings) -> dict[str, object]:
    """What the masthead needs. A refresh takes no message, and may be shared with others."""
    is_refresh = "X-Refresh" in http.headers or "session" not in http.scope
    return {
        "viewer": viewer,
        "is_closed": settings.site != "public" and viewer is None,
        "may_play": bool(viewer or settings.guest_tables),
        "message": "" if is_refresh else http.session.pop(cookies.MESSAGE, ""),
        "guard": cache(partial(guard_fields, http)),
    }
