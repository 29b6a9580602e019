import re

import pytest

from tests.support.project import doc
from unoarena_server.tournaments.file import models, parsing
from unoarena_server.tournaments.file.writing import write_spec
from unoarena_server.tournaments.formats import size

PAGE = doc("reference/tournament-files")
EXAMPLES = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda text: text.split('"')[1])
def test_each_example_is_a_tournament_that_can_be_played(example):
    parsed = parsing.parse_spec(example)
    plan = size.ladder_size if parsed.is_ladder else size.plan_size
    assert plan(parsed, len(parsed.bots) or 30, len(parsed.yardsticks)).matches > 0
    assert parsing.TournamentSpec.from_json(parsed.to_json()) == parsed
    assert parsing.parse_spec(write_spec(parsed)) == parsed


def test_the_page_has_every_key():
    keys = set(re.findall(r"^\| `(\w+)` \|", PAGE, re.MULTILINE))
    assert keys | {"stages"} == set(models.TournamentFile.model_fields)
    assert len(EXAMPLES) > 1
