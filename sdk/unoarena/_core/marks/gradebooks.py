"""Marks in the layouts that course systems import."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from unoarena._core.spreadsheet import column_key
from unoarena._core.text import some, unknown
from unoarena.errors import ConflictError, InvalidInputError

Row = dict[str, Any]
_People = Sequence[tuple[Mapping[str, Any], Mapping[str, str]]]
"""Each one's row of marks, and their ids by the system's header."""


def _canvas(people: _People, assignment: str, points: float) -> list[Row]:
    head = {"Student": "Points Possible", "ID": "", "SIS User ID": "", "SIS Login ID": ""}
    # Canvas needs the column of sections to be there, and does not read it.
    head["Section"] = ""
    if assignment in head or re.search("(Current|Final|Override) (Score|Points|Grade)", assignment):
        raise InvalidInputError(
            f"Canvas takes no column called {assignment!r} for an assignment. "
            "Give another name with --assignment."
        )
    rows = [{**head, "Student": _name(row), **ids, assignment: row["mark"]} for row, ids in people]
    return [{**head, assignment: points}, *rows]


def _moodle(people: _People, assignment: str, points: float) -> list[Row]:
    if assignment in ("Full name", *people[0][1]):
        raise InvalidInputError(f"{assignment!r} is another column's header. Change --assignment.")
    return [
        {
            **ids,
            "Full name": _name(row),
            assignment: "-" if row["mark"] is None else row["mark"],
            f"{assignment} (Feedback)": row["explanation"],
        }
        for row, ids in people
    ]


def _brightspace(people: _People, assignment: str, points: float) -> list[Row]:
    return [
        {
            **{header: value and f"#{value}" for header, value in ids.items()},
            f"{assignment} Points Grade": row["mark"],
            "End-of-Line Indicator": "#",
        }
        for row, ids in people
    ]


def _name(row: Mapping[str, Any]) -> str:
    return str(row["name"] or row["author"])


@dataclass(frozen=True, slots=True)
class _System:
    ids: Mapping[str, tuple[str, ...]]
    """For each of its headers, the roster's columns that may fill it, as `column_key` has them."""
    school_id: str
    """The header for the school's own number."""
    write: Callable[[_People, str, float], list[Row]]
    one_key: bool = False
    """It looks everybody up by one column, and a single gap there stops the import."""


_SYSTEMS = {
    "canvas": _System(
        {
            "ID": ("canvasid", "canvasuserid"),
            "SIS User ID": ("sisuserid",),
            "SIS Login ID": ("sisloginid", "loginid"),
        },
        "SIS User ID",
        _canvas,
    ),
    "moodle": _System(
        {
            "Email address": ("emailaddress", "emailadresse", "email"),
            "ID number": ("idnumber", "idnummer"),
            "Username": ("username", "anmeldename"),
        },
        "ID number",
        _moodle,
        one_key=True,
    ),
    "brightspace": _System(
        {"OrgDefinedId": ("orgdefinedid",), "Username": ("username",)}, "OrgDefinedId", _brightspace
    ),
}


def lay_out(
    marks: Sequence[Mapping[str, Any]],
    name: str,
    *,
    assignment: str,
    points: float,
    id_column: str = "",
    skip_missing_ids: bool = False,
) -> tuple[list[Row], list[str]]:
    """The rows to import, and the accounts that are left out for want of an id."""
    if name not in _SYSTEMS:
        raise InvalidInputError(unknown("course system", name, _SYSTEMS))
    if not (assignment := " ".join(assignment.split())):
        raise InvalidInputError("The assignment's name is empty. Give it with --assignment.")
    if (highest := max((row["mark"] or 0 for row in marks), default=0)) > points:
        raise InvalidInputError(
            f"A mark of {highest:g} is more than the {points:g} points possible."
        )
    system = _SYSTEMS[name]
    sources = {system.school_id: (column_key(id_column),)} if id_column else system.ids
    people = [(row, _ids(row, sources)) for row in marks]
    counts = {header: sum(bool(ids[header]) for _, ids in people) for header in sources}
    headers = [header for header, count in counts.items() if count]
    if system.one_key:
        headers = sorted(headers, key=lambda header: -counts[header])[:1]
    if not headers:
        wanted = repr(id_column) if id_column else " or ".join(map(repr, sources))
        raise ConflictError(
            f"{name.title()} finds people by an id, and no roster has given these a column "
            f"{wanted}. Import the class list that {name.title()} exports, or give --id-column the "
            f"roster's column that holds their {system.school_id}."
        )
    people = [(row, {header: ids[header] for header in headers}) for row, ids in people]
    missing = [row["author"] for row, ids in people if not any(ids.values())]
    if missing and not skip_missing_ids:
        raise ConflictError(
            f"{name.title()} finds people by {' or '.join(headers)}, and these have none: "
            f"{some(missing)}. Import a roster that has theirs, keep to one class with --group, "
            "or leave them out with --skip-missing-ids."
        )
    _check_distinct(people)
    known = [(row, ids) for row, ids in people if any(ids.values())]
    return system.write(known, assignment, points), missing


def _ids(row: Mapping[str, Any], sources: Mapping[str, Sequence[str]]) -> dict[str, str]:
    cells = {column_key(title): str(cell).lstrip("#") for title, cell in row.items() if cell}
    return {
        header: next((cells[key] for key in keys if key in cells), "")
        for header, keys in sources.items()
    }


def _check_distinct(people: _People) -> None:
    """Or the later row would overwrite the earlier one's mark."""
    holders = defaultdict(list)
    for row, ids in people:
        for header, value in ids.items():
            holders[header, value.casefold()].append(row["author"])
    for (header, value), authors in holders.items():
        if value and len(authors) > 1:
            raise ConflictError(
                f"{some(authors)} have the same {header}, {value!r}. Correct the roster and import "
                "it again, or remove the account that is one too many."
            )
