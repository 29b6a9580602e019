"""What a teacher takes away: marks, standings with the roster's columns, and the code."""

import io
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from starlette.responses import Response, StreamingResponse
from wtforms import BooleanField, FloatField, Form, SelectField, StringField, TextAreaField
from wtforms.validators import Optional, ValidationError

from unoarena import Client, exports
from unoarena._core.marks.gradebooks import lay_out
from unoarena._core.messages import to_fields
from unoarena._core.spreadsheet import readable, write_csv
from unoarena.bots import HOUSE_BOTS
from unoarena.errors import ConflictError
from unoarena.v1 import arena_pb2
from unoarena_server.site import choices, form_pages
from unoarena_server.site.headers import saved_as
from unoarena_server.site.page_request import PageRequest
from unoarena_server.site.pages import tournaments

_NUMBER = r"[0-9]{1,9}(?:[.,][0-9]{1,9})?"
_STEP = re.compile(rf"(?:({_NUMBER})\s*%?|([^\s=:]+))\s*[=:]\s*({_NUMBER})")
_SYSTEMS = {
    "plain": "A spreadsheet, with explanations",
    "canvas": "Canvas",
    "moodle": "Moodle",
    "brightspace": "Brightspace",
}


class _ViewersClient(Client):
    """Lets `unoarena.exports` call the operations in this process, as the viewer."""

    def __init__(self, request: PageRequest) -> None:
        self._request = request

    def _call(self, method: str, timeout: float = 0, /, **fields: object) -> Any:
        reply = self._request.call(method, **fields)
        return getattr(arena_pb2, f"{method}Response")(
            **{k: to_fields(v) for k, v in reply.items()}
        )


class _MarksForm(Form):
    scale = TextAreaField(
        "Scale",
        description="One step on each line: a yardstick that a bot is shown to beat, as in "
        "`greedy = 8`, or else a win rate, as in `55% = 10`.",
        render_kw={"rows": 4, "class": "code", "spellcheck": "false"},
    )
    below = FloatField("Below the scale", [Optional()], default=0)
    no_entry = FloatField(
        "With no entry", [Optional()], description="Unless set, the cell stays empty."
    )
    group = StringField("Group", description="Unless set, everybody.")
    system = SelectField("For", choices=choices.labelled(_SYSTEMS), default="plain")
    assignment = StringField("Assignment", description="Its name in the gradebook.")
    points = FloatField(
        "Points possible", [Optional()], description="Unless set, the highest mark."
    )
    id_column = StringField(
        "Id column",
        description="The roster’s column of student numbers, if the roster came from elsewhere.",
    )
    skip_missing_ids = BooleanField("Leave out those without an id")

    def validate_scale(self, field: TextAreaField) -> None:
        self.bands: dict[float, float] = {}
        self.beats: dict[str, float] = {}
        for line in filter(str.strip, re.split("[\n;]", field.data or "")):
            if not (step := _STEP.fullmatch(line.strip())):
                raise ValidationError(
                    f"{line.strip()[:40]!r} should be like greedy = 8, or 55% = 10."
                )
            rate, bot, mark = step.groups()
            steps: dict[Any, float] = self.bands if rate else self.beats
            if (key := _number(rate) if rate else bot.casefold()) in steps:
                raise ValidationError(f"{rate or bot} is given twice.")
            steps[key] = _number(mark)
        if bool(self.bands) == bool(self.beats):
            raise ValidationError("Give steps of one kind: yardsticks, or win rates.")


def _number(text: str | float) -> float:
    number = float(str(text).replace(",", "."))
    return int(number) if number.is_integer() else number


def _started(request: PageRequest) -> tournaments.Summary:
    summary = tournaments.find(request)
    if not summary.row.started_at:
        raise ConflictError(
            f"{summary.row.name} has not started, so there is nothing to take away."
        )
    return summary


def _csv(name: str, rows: Sequence[dict[str, Any]]) -> Response:
    if not rows:
        raise ConflictError("No student is among its entrants.")
    file = io.BytesIO()
    write_csv(file, list(rows[0]), (map(readable, row.values()) for row in rows))
    return Response(file.getvalue(), headers=saved_as(name), media_type="text/csv")


def show(request: PageRequest) -> Response:
    """It changes nothing, so its form is in the address, and a scale can be bookmarked."""
    summary, asked = _started(request), request.http.query_params
    name = summary.row.name
    yardsticks = [bot for bot in HOUSE_BOTS if bot in summary.spec.yardsticks]
    steps = [f"{bot} = {10 - 2 * at}" for at, bot in enumerate(reversed(yardsticks))]
    scale = "\n".join(steps or ["55% = 10", "50% = 8", "45% = 6"])
    form = _MarksForm(asked if "scale" in asked else None, scale=scale, assignment=name)
    marked: list[dict[str, Any]] = []
    left_out: list[str] = []

    def act() -> Response | None:
        rows = exports.marks(
            _ViewersClient(request),
            name,
            bands=form.bands,
            beats=form.beats,
            below=_number(form.below.data or 0),
            no_entry=None if form.no_entry.data is None else _number(form.no_entry.data),
            group=form.group.data or "",
        )
        marked.extend(rows)
        if form.system.data != "plain":
            highest = max([*form.bands.values(), *form.beats.values()])
            rows, missing = lay_out(
                rows,
                form.system.data,
                assignment=form.assignment.data or "",
                points=_number(form.points.data or highest),
                id_column=form.id_column.data or "",
                skip_missing_ids=form.skip_missing_ids.data,
            )
            left_out.extend(missing)
        return _csv(f"{name}-marks.csv", rows) if asked.get("do") == "download" else None

    done = form_pages.attempt(form, act) if "scale" in asked else None
    return done or form_pages.show(
        request, "console/marks", form, summary=summary, marked=marked, left_out=left_out
    )


def standings(request: PageRequest) -> Response:
    name = _started(request).row.name
    rows = exports.standings(_ViewersClient(request), name, by_author=True)
    return _csv(f"{name}-students.csv", rows)


def submissions(request: PageRequest) -> Response:
    name = _started(request).row.name
    with tempfile.TemporaryDirectory() as folder:
        unpacked = Path(folder, "code")
        if not exports.submissions(_ViewersClient(request), name, unpacked):
            raise ConflictError(f"No upload is among the entrants of {name}.")
        # Once it is open, the file needs no name, and goes when the download ends.
        file = Path(shutil.make_archive(str(unpacked), "zip", unpacked)).open("rb")  # noqa: SIM115
    headers = saved_as(f"{name}-submissions.zip")
    return StreamingResponse(_in_parts(file), headers=headers, media_type="application/zip")


def _in_parts(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while part := file.read(1 << 18):
            yield part
