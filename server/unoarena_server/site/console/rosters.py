"""Importing a class list. What is imported is what was previewed."""

import base64
import hashlib
import json

from starlette.responses import Response
from wtforms import BooleanField, FileField, Form, StringField

from unoarena._core.text import to_utf8
from unoarena.errors import InvalidInputError, LimitError
from unoarena_server.accounts.rosters.limits import MAX_ROSTER_BYTES
from unoarena_server.site import form_pages
from unoarena_server.site.console import invitations
from unoarena_server.site.links import link
from unoarena_server.site.page_request import PageRequest


class _RosterForm(Form):
    roster = FileField(
        "Class list",
        description="A CSV file or a workbook: your own list of names, or an export from Canvas, "
        "Moodle, Google Classroom, Brightspace, Blackboard, Gradescope or GitHub Classroom.",
    )
    anonymous = BooleanField("Give new accounts names that reveal nobody")
    name_column = StringField(
        "Name column", description="For first and last names, two with a comma between."
    )
    id_column = StringField("Id column", description="What tells people apart.")
    group_column = StringField("Group column", description="There may be several.")
    team_column = StringField("Team column")
    encoding = StringField(
        "Encoding", description="Such as cp1250. UTF-8, UTF-16 and Windows-1252 need no naming."
    )


def _file(request: PageRequest) -> tuple[str, bytes]:
    """The one that was just chosen, or else the one that the page carries from its preview."""
    if request.files:
        return request.files[0].name, request.files[0].data
    try:
        return str(request.form.get("file_name", "")), base64.b64decode(
            str(request.form.get("file", ""))
        )
    except ValueError:
        return "", b""


def show(request: PageRequest) -> Response:
    form, (name, data) = _RosterForm(request.posted), _file(request)
    how = {
        "name_columns": form_pages.listed(form.name_column.data),
        "id_column": form.id_column.data,
        "group_columns": form_pages.listed(form.group_column.data),
        "team_column": form.team_column.data,
        "anonymous": form.anonymous.data,
    }
    digest = hashlib.sha256(json.dumps([how, form.encoding.data]).encode() + data).hexdigest()
    preview: dict[str, object] = {}

    def act() -> Response | None:
        if not data:
            raise InvalidInputError(f"{name} is empty." if name else "Choose a file.")
        if len(data) > MAX_ROSTER_BYTES:
            raise LimitError(
                f"{name} is over the limit of {MAX_ROSTER_BYTES:,} bytes for a roster."
            )
        encoding = (form.encoding.data or "").strip()
        roster = (
            to_utf8(data, encoding) if encoding and not data.startswith(b"PK\x03\x04") else data
        )
        if request.form.get("import") != digest:
            preview.update(request.call("ImportRoster", roster=roster, dry_run=True, **how))
            return None
        done = request.call("ImportRoster", roster=roster, **how)
        added, updated = len(done["created"]), len(done["updated"])
        counts = f"{added:,} added, {updated:,} updated, {done['unchanged']:,} unchanged."
        if not done["created"]:
            return request.redirect(link("console/people"), counts)
        return invitations.lead_to(
            request, zip(done["created"], done["tokens"], strict=True), counts
        )

    if request.posted is not None and (response := form_pages.attempt(form, act)):
        return response
    carried = base64.b64encode(data).decode() if len(data) <= MAX_ROSTER_BYTES else ""
    return form_pages.show(
        request,
        "console/roster",
        form,
        file_name=name,
        file=carried,
        digest=digest,
        preview=preview,
        now={a.name: a for a in request.call_for_all("ListAccounts")}
        if preview.get("updated")
        else {},
    )
