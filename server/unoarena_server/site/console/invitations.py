"""Invitations that this browser has just made. The arena cannot show them to any other."""

import io
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

from starlette.responses import Response

from unoarena import records
from unoarena._core.address import is_loopback
from unoarena._core.spreadsheet import write_csv
from unoarena.errors import NotFoundError
from unoarena_server.site import invitations, sent_forms
from unoarena_server.site.headers import saved_as
from unoarena_server.site.links import link
from unoarena_server.site.page_request import PageRequest


def lead_to(
    request: PageRequest, issued: Iterable[tuple[records.Account, str]], message: str
) -> Response:
    rows = invitations.rows(request, issued)
    return request.redirect(link("console/invitations", request.form_key), message, rows)


def _rows(request: PageRequest) -> list[dict[str, Any]]:
    done = sent_forms.outcome(request.database, request.http, request.text("key"))
    if done is None or not isinstance(done.kept, list):
        raise NotFoundError(
            "Invitations are kept for an hour, for the browser that made them. To make a new one, "
            "choose the person in the console."
        )
    return done.kept


def show(request: PageRequest) -> Response:
    rows = _rows(request)
    return request.render(
        "console/invitations",
        page=request.page_of(rows, size=100),
        key=request.text("key"),
        is_local=is_loopback(urlsplit(rows[0]["link"]).hostname or ""),
    )


def download(request: PageRequest) -> Response:
    rows, file = _rows(request), io.BytesIO()
    write_csv(file, list(rows[0]), (row.values() for row in rows))
    return Response(file.getvalue(), headers=saved_as("invitations.csv"), media_type="text/csv")
