"""`unoarena tournament schema`, as an editor uses it."""

import json
import re
import tomllib

import pytest
from click.testing import CliRunner
from jsonschema import Draft202012Validator

from tests.support.project import PROJECT, doc
from unoarena._cli.tournament import tournament
from unoarena.errors import InvalidInputError
from unoarena_server.tournaments.file.parsing import parse_spec

PLAIN = 'name = "a"\nvariants = "zelda"\nentrants = { group = "b" }\ngames = 2\n'


@pytest.fixture(scope="module")
def complaints():
    schema = json.loads(CliRunner().invoke(tournament, ["schema"]).output)
    Draft202012Validator.check_schema(schema)

    def check(text):
        # Editors pass TOML's dates on as text.
        data = json.loads(json.dumps(tomllib.loads(text), default=str))
        return [error.message for error in Draft202012Validator(schema).iter_errors(data)]

    return check


def test_it_accepts_the_files_of_the_examples_the_manual_and_the_releases(complaints):
    files = [PROJECT / "examples/friday.toml", *PROJECT.glob("tests/releases/*/cup.toml")]
    shown = re.findall(r"```toml\n(.*?)```", doc("reference/tournament-files"), re.DOTALL)
    whole = [text for text in shown if "entrants" in text]
    assert whole
    for text in (PLAIN, *whole, *(file.read_text() for file in files)):
        assert complaints(text) == []


@pytest.mark.parametrize(
    "line",
    [
        "seets = 3",
        "seats = 11",
        'format = "swis"',
        "rated = []",
        "[[stages]]\nseats = 3",
        "[[stages]]\ngroups = 0",
    ],
)
def test_it_marks_what_the_arena_would_refuse(complaints, line):
    assert len(complaints(PLAIN + line)) == 1
    with pytest.raises(InvalidInputError):
        parse_spec(PLAIN + line)
