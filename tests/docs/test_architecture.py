import re
from importlib.util import find_spec
from pathlib import Path

from tests.support.project import doc
from unoarena._core.states import MatchState, TournamentState
from unoarena_server.store.models import Base


def section(heading):
    return doc("design/architecture").partition(f"## {heading}\n")[2].partition("\n## ")[0]


def test_every_file_on_the_way_of_a_decision_or_a_tournament_exists():
    text = section("Following a decision") + section("Following a tournament")
    named = re.findall(r"`([\w/]+\.py)`", "".join(re.findall(r"^\|.*", text, re.MULTILINE)))
    assert len(named) > 50
    for name in named:
        if "/" in name:
            package, _, inside = name.partition("/")
            file = Path(find_spec(package).origin).parent / inside
        else:
            file = file.with_name(name)
        assert file.exists(), file


def test_the_states_are_those_of_the_code():
    listed = re.findall(r"^\| `(\w+)` \|", section("States"), re.MULTILINE)
    assert listed == [*TournamentState, *MatchState]


def test_every_table_of_the_schema_is_described():
    cells = re.findall(r"^\| (`.+?) \|", section("The schema"), re.MULTILINE)
    assert sorted(re.findall(r"\w+", " ".join(cells))) == sorted(Base.metadata.tables)
