"""The ids, logins and addresses by which rosters know a person."""

import re
from enum import StrEnum
from typing import NamedTuple

from unoarena._core.text import printable


class Kind(StrEnum):
    """Values of two kinds are never compared. The most lasting comes first. SQL holds these."""

    CANVAS = "canvas"
    STUDENT = "student"
    """The school's own number, which every course system has a column for."""
    ID = "id"
    GITHUB_ROSTER = "github-roster"
    LOGIN = "login"
    EMAIL = "email"
    GITHUB = "github"


HEADERS = {
    header: kind
    for kind, headers in {
        Kind.CANVAS: "canvasid canvasuserid",
        Kind.STUDENT: "studentid studentnumber studentno sisuserid sisid sid idnumber orgdefinedid"
        " idnummer matrikelnummer",
        Kind.ID: "id userid",
        Kind.LOGIN: "login loginid sisloginid username netid anmeldename benutzername",
        Kind.EMAIL: "email emailaddress mail emailadresse",
        Kind.GITHUB: "githubid",
    }.items()
    for header in headers.split()
}

# What people type for "not known", and what Excel makes of a long number.
_NO_VALUE = re.compile(r"[\W0]*|n/?a|none|null|tb[acd]|unknown|pending|\d[.,]\d+e\+\d+")


class Identifier(NamedTuple):
    kind: str
    """A `Kind`, or the header of a column that the organiser chose."""
    value: str
    system: str

    @property
    def key(self) -> tuple[str, str]:
        """Equal for two that agree. A login is often an address."""
        return Kind.EMAIL if "@" in self.value else self.kind, self.value


def identifier(kind: str, cell: str, system: str) -> Identifier | None:
    # Brightspace writes # before an id, and spreadsheets drop leading zeros or add ".0".
    value = printable(cell).casefold().lstrip("#'")
    if _NO_VALUE.fullmatch(value) or (kind == Kind.EMAIL and "@" not in value):
        return None
    number = re.fullmatch(r"0*([0-9]+)(?:\.0)?", value)
    return Identifier(str(kind), number[1] if number else value, system)


def rank(kind: str) -> int:
    kinds = list(Kind)
    return kinds.index(Kind(kind)) if kind in kinds else -1
