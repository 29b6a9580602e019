"""One of the site's addresses, and who may use it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from starlette.requests import Request
from starlette.responses import Response

from unoarena.errors import AuthenticationError, PermissionDeniedError
from unoarena_server.accounts.tokens import Caller
from unoarena_server.runtime.settings import Settings
from unoarena_server.site.page_request import PageRequest

Needs = Literal["nothing", "reader", "guest", "author", "organiser"]
"""A `reader` is anybody on a public site, and a `guest` is anybody under --guest-tables.

Otherwise both need an account.
"""


@dataclass(frozen=True)
class Route:
    """It decides who is let in. What they may do there, each operation checks for itself."""

    path: str
    page: Callable[[PageRequest], Response]
    method: Literal["GET", "POST"] = "GET"
    needs: Needs = "author"
    once: bool = True
    """For a form: whether the same one again gets the first redirect, and is not acted on."""
    large: bool = False
    """For a form: whether it may be as large as an upload."""

    def admit(self, viewer: Caller | None, settings: Settings) -> None:
        is_open = {
            "nothing": True,
            "reader": settings.site == "public",
            "guest": settings.guest_tables,
        }
        if viewer is None and not is_open.get(self.needs):
            raise AuthenticationError("Sign in first.")
        if viewer and self.needs == "organiser" and not viewer.at_least("organiser"):
            raise PermissionDeniedError(f"This is for organisers, and {viewer.name} is an author.")

    def is_shared(self, http: Request) -> bool:
        """Whether one answer does for all who ask at about the same time."""
        if self.needs != "reader" or self.path.startswith("/join"):
            return False
        return self.path.endswith(".png") or ("X-Refresh" in http.headers and "." not in self.path)
