"""What the site answers when something is wrong."""

import re
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response

from unoarena import errors
from unoarena_server.runtime.settings import Settings
from unoarena_server.site import cookies, rendering
from unoarena_server.site.forms import TooLargeError
from unoarena_server.site.links import link
from unoarena_server.site.page_request import frame

REFUSALS = (errors.InvalidInputError, errors.NotFoundError, errors.ConflictError, errors.LimitError)
"""Those that a form shows beside its fields."""

_STATUSES = {
    TooLargeError: (413, "That is too large"),
    errors.NotFoundError: (404, "No such page"),
    errors.InvalidInputError: (400, "That address is not right"),
    errors.PermissionDeniedError: (403, "That is not allowed"),
    errors.ConflictError: (409, "That cannot be done now"),
    errors.LimitError: (429, "The site is busy"),
}
# The API's messages may end with the command that is the way out.
_COMMAND = re.compile(r"(?:,? or [^.:]*|(?<=\.) (?:(?! or )[^.:])*): unoarena .*")


def in_words(error: Exception) -> str:
    """An operation's refusal, for somebody who has no terminal."""
    text, cut = _COMMAND.subn("", str(error))
    return f"{text.rstrip('.')}." if cut else text


def status_of(error: Exception) -> int:
    return next(status for kind, (status, _) in _STATUSES.items() if isinstance(error, kind))


def explain(settings: Settings, http: Request, error: Exception) -> Response:
    headers: dict[str, str] = {}
    signed_in = cookies.SIGN_IN in http.scope.get("session", ())
    if isinstance(error, HTTPException) and settings.site != "public" and not signed_in:
        error = errors.AuthenticationError()
    match error:
        case ClientDisconnect():
            return Response(status_code=499)
        case errors.AuthenticationError():
            wanted = link(http.scope["path"][1:]) + f"?{http.url.query}" * bool(http.url.query)
            if "text/html" in http.headers.get("Accept", ""):
                after, why = wanted * (wanted != link()), "ended" * signed_in
                if http.method == "POST":
                    page = urlsplit(http.headers.get("Referer", ""))
                    after, why = page.path + f"?{page.query}" * bool(page.query), "unsent"
                return RedirectResponse(link("sign-in", next=after, why=why), 303)
            status, title = 401, "Sign in first"
            text = "A script sends a token as `Authorization: Bearer TOKEN`."
            headers = {"WWW-Authenticate": "Bearer"}
        case HTTPException(status_code=405):
            status, title = 405, "That cannot be done here"
            text = "This page is read-only." if http.method == "POST" else "Only a form leads here."
            headers = dict(error.headers or {})
        case HTTPException():
            status, title, text = 404, "No such page", "Nothing in this arena has that address."
        case errors.UnavailableError():
            # The error's own text names the database's host, which is the operator's business.
            status, title = 503, "The arena is away for a moment"
            text = "Its database cannot be reached. Try again shortly, or tell the operator."
            headers = {"Retry-After": "5"}
        case _ if isinstance(error, tuple(_STATUSES)):
            status = status_of(error)
            title = (
                "That was not done" if http.method == "POST" else dict(_STATUSES.values())[status]
            )
            text = in_words(error)
            headers = {"Retry-After": "60"} if status == 429 else {}
        case _:
            status, title, text = 500, "This page failed", "The operator's log says why."
    around = frame(http, getattr(http.state, "viewer", None), settings)
    said = {"status": status, "title": title, "text": text, "was_form": http.method == "POST"}
    response = rendering.render("error", around | said, status)
    response.headers.update(headers)
    return response
