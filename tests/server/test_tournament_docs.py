import re
from pathlib import Path

import pytest

from unoarena_server.tournaments import size, spec

PAGE = (Path(__file__).parents[2] / "docs" / "tournament-files.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda text: text.split('"')[1])
def test_each_example_is_a_tournament_that_can_be_played(example):
    parsed = spec.parse_spec(example)
    assert size.plan_size(parsed, len(parsed.bots) or 30, len(parsed.yardsticks)).matches > 0
    assert spec.TournamentSpec.from_json(parsed.to_json()) == parsed


def test_the_page_has_every_key_and_limit():
    keys = set(re.findall(r"^\| `(\w+)` \|", PAGE, re.MULTILINE))
    assert keys | {"stages"} == set(spec._TOURNAMENT_KEYS | spec._STAGE_KEYS)
    for limit in (size.MAX_ENTRANTS, size.MAX_GAMES_A_MATCH, size.MAX_MATCHES, size.MAX_GAMES):
        assert f"| {limit:,} |" in PAGE
    assert len(EXAMPLES) > 1
