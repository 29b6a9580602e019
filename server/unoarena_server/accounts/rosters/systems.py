"""The course systems whose exports are recognised. Headers are spelled as `column_key` does."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from unoarena._core.spreadsheet import column_key
from unoarena_server.accounts.rosters.identifiers import Kind


@dataclass(frozen=True, slots=True)
class System:
    name: str
    signs: tuple[set[str], ...] = ()
    """An export has all the headers of one of these."""
    ids: Mapping[str, Kind] = field(default_factory=dict)
    """Headers that have another meaning, or none, in other files."""
    grades: str = ""
    """A pattern for the titles of its gradebook's columns, which the arena does not keep."""

    def is_grade(self, title: str) -> bool:
        return bool(self.grades and re.search(self.grades, title))


PLAIN = System("")
CANVAS = System(
    "Canvas",
    ({"id", "sisloginid"}, {"id", "sisuserid"}, {"canvasuserid"}),
    {"id": Kind.CANVAS, "userid": Kind.STUDENT},
    r" \(\d+\)$|(Current|Final|Override) (Score|Points|Grade)",
)
BRIGHTSPACE = System(
    "Brightspace",
    ({"endoflineindicator"}, {"orgdefinedid"}),
    grades=r"(Points|Weighted|Text) Grade|(Grade|Scheme) Symbol|Numerator$|Denominator$|^End-of-",
)
BLACKBOARD = System(
    "Blackboard",
    ({"username", "lastaccess"}, {"username", "availability"}),
    grades=r"\[Total Pts|\|\d+$|^Last Access$",
)
GITHUB = System(
    "GitHub Classroom", ({"identifier", "githubusername"},), {"identifier": Kind.GITHUB_ROSTER}
)
GRADESCOPE = System(
    "Gradescope", ({"sid", "email"},), grades=r" - (Max Points|Submission|Lateness)|^Total Lateness"
)
MOODLE = System(
    "Moodle",
    (
        *({"emailaddress", each} for each in ("groups", "idnumber", "institution")),
        *({"emailadresse", each} for each in ("gruppen", "idnummer", "institution")),
        {"lastdownloadedfromthiscourse"},
    ),
    grades=r"\((Real|Percentage|Letter|Feedback|Punkte|Prozent)\)$|^Last downloaded|^Zuletzt aus",
)
CLASSROOM = System("Google Classroom")

_SIGNED = (CANVAS, BRIGHTSPACE, BLACKBOARD, GITHUB, GRADESCOPE, MOODLE)
# Its other headers are the teacher's own, so only their order tells it from Moodle's.
_CLASSROOM_STARTS = (
    ["lastname", "firstname", "emailaddress"],
    ["surname", "firstname", "emailaddress"],
)


def recognise(titles: Sequence[str]) -> System:
    keys = [column_key(title) for title in titles]
    present = set(keys)
    other = CLASSROOM if keys[:3] in _CLASSROOM_STARTS else PLAIN
    return next((each for each in _SIGNED if any(map(present.issuperset, each.signs))), other)
