"""Reading a posted form, and guarding it against forgery."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

import wtforms
from markupsafe import Markup
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request

from unoarena._core.text import MAX_FILE_BYTES
from unoarena._core.uploads.names import MAX_FILES
from unoarena.errors import InvalidInputError, LimitError, PermissionDeniedError
from unoarena_server.accounts import sign_ins
from unoarena_server.site.cookies import browser_secret

MAX_FORM_BYTES = 64 << 10
"""In a form that holds no file and no code."""

_MOST_FIELDS = 5100


class TooLargeError(LimitError):
    pass


@dataclass(frozen=True)
class File:
    field: str
    name: str
    """With its folders, if a folder was chosen."""
    data: bytes


@dataclass(frozen=True)
class Posted:
    fields: FormData
    """Texts only."""
    files: tuple[File, ...] = ()


NOTHING = Posted(FormData())


async def read(http: Request, limit: int) -> Posted:
    length = http.headers.get("Content-Length", "")
    if "Transfer-Encoding" in http.headers or not (length or "0").isdecimal():
        raise InvalidInputError("A form must say how long it is, with Content-Length.")
    if int(length or 0) > limit:
        raise TooLargeError(
            f"That is {int(length):,} bytes, and this form takes {limit:,} at most. "
            "Go back, and leave out what is not needed."
        )
    fields, files = [], []
    try:
        parsed = http.form(
            max_files=5 * MAX_FILES, max_fields=_MOST_FIELDS, max_part_size=3 * MAX_FILE_BYTES
        )
        async with parsed as form:
            for name, value in form.multi_items():
                if isinstance(value, str):
                    fields.append((name, value))
                elif value.filename:
                    files.append(File(name, value.filename, await value.read()))
    except (HTTPException, ValueError) as error:
        why = error.detail if isinstance(error, HTTPException) else "It is garbled."
        raise InvalidInputError(f"The form could not be read. {why}") from None
    return Posted(FormData([*fields]), tuple(files))


class _Guard(wtforms.Form):
    class Meta:
        csrf = True
        csrf_time_limit: timedelta = sign_ins.LIFE


def _guard(http: Request, fields: FormData | None = None) -> _Guard:
    return _Guard(fields, meta={"csrf_secret": http.app.state.key, "csrf_context": http.session})


def guard_fields(http: Request) -> Markup:
    """The hidden fields that every posted form needs."""
    browser_secret(http)
    return Markup(
        '<span data-keep hidden><input type="hidden" name="csrf_token" value="{}">'
        '<input type="hidden" name="once" value="{}"></span>'
    ).format(_guard(http)["csrf_token"].current_token, secrets.token_hex(12))  # type: ignore[attr-defined]


def check_guard(http: Request, posted: Posted) -> None:
    # Another port of this host counts as the same site for cookies, but not here.
    from_elsewhere = http.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    if from_elsewhere or "csrf" not in http.session or not _guard(http, posted.fields).validate():
        raise PermissionDeniedError(
            "Nothing was done: the form is out of date, or came from another site. "
            "Go back, reload the page and send it again. The site needs its cookie."
        )
