import re
from random import Random

from tests.support.project import doc
from unoarena import Game, GameLog
from unoarena._core.variant_files import parse_variant
from unoarena._core.variant_text import _EFFECTS
from unoarena.rules._events import KINDS, VALUE_FIELD
from unoarena.rules._house_rules import HOUSE_RULES
from unoarena.rules._vocabulary import WORDS


def test_the_table_of_events_is_the_engines():
    rows = re.findall(
        r"^\| (\d+) \| `(.+?)` \|.+?\|(?: `(\w+)`)?(.*?)\|", doc("reference/rules"), re.M
    )
    assert [(int(code), kind, field, "private" in rest) for code, kind, field, rest in rows] == [
        (code, kind, VALUE_FIELD.get(kind, ""), code >= 128) for code, kind in sorted(KINDS.items())
    ]


def test_every_effect_and_house_rule_is_described():
    text = doc("reference/variants")
    assert [word for word in [*WORDS, *HOUSE_RULES] if f"`{word}" not in text] == []
    assert set(_EFFECTS) == set(WORDS)


def test_the_variant_files_on_the_page_load():
    files = re.findall(r"```toml\n(.+?)```", doc("reference/variants"), re.S)
    assert [parse_variant(text).name for text in files] == ["dorm", "sampler"]


def test_the_documented_reader_reads_a_log():
    names = {}
    exec(re.search(r"```python\n(.+?)```", doc("reference/game-logs"), re.S)[1], names)
    game = Game(seed=1, scoring="points")
    game.play_out(Random(1))
    header, seed, events = names["read_log"](GameLog.from_game(game, ["a", "b"], "g").to_bytes())
    assert (header, seed) == (["g", "wilderness", "points", 500, ["a", "b"], [], None], game.seed)
    assert [KINDS[kind] for kind, _, _ in events] == [event.kind for event in game.events]
    assert sum(v for kind, _, v in events if KINDS[kind] == "score") == sum(game.scores)
