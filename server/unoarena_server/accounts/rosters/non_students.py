"""Telling the rows of an export that are not students."""

import re
from collections.abc import Sequence

from unoarena_server.accounts.rosters import systems
from unoarena_server.accounts.rosters.identifiers import Identifier, Kind
from unoarena_server.accounts.rosters.systems import System

_GRADEBOOK_ROWS = re.compile(
    r"points possible|points|max(imum)? points|(due )?date|(class |overall )?average|total"
    r"|datum|punkte|kursdurchschnitt"
)
_TEACHERS = (
    r"instructor|(non-editing |editing|co-)?teacher|professor|lecturer|ta|teaching assistant"
    r"|grader|trainer(/in)?( ohne bearbeitungsrecht)?|(test|demo) student"
)
# In a teacher's own list, these may be the parts that students play in a team.
_OTHER_STAFF = r"reader|observer|designer|manager(/in)?|tutor|guest|course (builder|creator)"


def why_no_student(system: System, name: str, ids: Sequence[Identifier], roles: str) -> str:
    """Empty for a student."""
    name, values = name.casefold(), {each.kind: each.value for each in ids}
    # Such a row has its label in the first column, whatever that holds for people.
    labels = [name, *values.values()]
    if all(map(_GRADEBOOK_ROWS.fullmatch, filter(None, labels))) and (system.name or any(labels)):
        return "it describes the assignments"
    login = values.get(Kind.LOGIN, "")
    # Its name is in the course's language, but its login is always a digest.
    if (
        system is systems.CANVAS
        and Kind.STUDENT not in values
        and (name in ("test student", "student, test") or re.fullmatch("[0-9a-f]{40}", login))
    ):
        return "it is Canvas's test student"
    if login.endswith("_previewuser") or name.endswith("_previewuser"):
        return "it is a teacher's preview user"
    staff = f"{_TEACHERS}|{_OTHER_STAFF}" if system.name else _TEACHERS
    if all(re.fullmatch(staff, role.strip()) for role in roles.casefold().split(",")):
        return f"its role is {roles}"
    return ""
