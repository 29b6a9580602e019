import gc
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.authoring import as_json, unoarena
from tests.support.project import PROJECT
from unoarena import Game
from unoarena._core.variant_files import parse_variant
from unoarena.errors import InvalidInputError
from unoarena.rules import _cards, get_variant

EXAMPLES = PROJECT / "examples/variants"
DORM = EXAMPLES / "dorm.toml"
STORED = (
    '{"base":"wilderness","cards":{"wild-triforce":{"count":4}},"hand_size":5,'
    '"house_rules":["seven-o","stacking"],"name":"dorm"}'
)


def test_a_path_works_wherever_a_name_does():
    assert Game(DORM, seed=1).variant == get_variant(str(DORM)) == get_variant(STORED)
    assert (get_variant(DORM).definition, get_variant(DORM).key) == (STORED, "dorm@1c8e3e437984")


@pytest.mark.parametrize("path", [DORM, str(DORM)])
def test_no_file_is_read_for_somebody_elses_text(path):
    with pytest.raises(InvalidInputError, match="Unknown variant"):
        get_variant(path, files=False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_write_it_is_the_same_variant(tmp_path, encoding):
    text = (
        'Name = “Dorm”\r\nBase = "Classic"\r\n"Hand size" = "5"\r\nopening = "classic"\r\n'
        'house-rules = "Seven O, stacking, stacking"\r\n[Cards]\r\nwild = 4\r\nWild_Triforce = 4.0'
    )
    (tmp_path / "v.toml").write_bytes(text.encode(encoding))
    assert get_variant(tmp_path / "v.toml").definition == STORED


def test_a_changed_definition_is_another_variant():
    changed = parse_variant(DORM.read_text().replace("= 5", "= 6"))
    assert changed.name == "dorm"
    assert changed.key != get_variant(DORM).key


def test_one_colours_entry_overrides_its_symbols():
    variant = parse_variant('name="x"\n[cards]\nred-skip = 0\nskip = { count = 3, points = 7 }')
    skips = [(c.color, c.points) for c in variant.deck if c.symbol == "skip"]
    assert skips == [(color, 7) for color in ("yellow", "green", "blue") for _ in range(3)]


def new(effects, name="new"):
    return f"cards.{name} = {{ count = 1, effects = {json.dumps(effects)} }}"


def without(symbols):
    return "\n".join(f"cards.{symbol} = 0" for symbol in symbols)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hand_sise = 5", "Did you mean 'hand_size'"),
        ('base = "zelder"', "Did you mean 'zelda'"),
        ('house_rules = ["stackin"]', "Did you mean 'stacking'"),
        ("house_rules = [1]", "list of words"),
        ('opening = "numbers"', "Did you mean 'number'"),
        ("hand_size = 0", "from 1 to 30"),
        ("hand_size = true", "whole number"),
        ('wilds_bluff = "yes"', "true or false"),
        ("cards = 3", "should be a table"),
        ("cards.wild-triforse = 4", "Did you mean 'wild-triforce'"),
        ("cards.wild = 1\ncards.Wild = 2", "twice"),
        ("cards.wild = -1", "from 0 to 255"),
        ("cards.wild = 200", "the limit is 255"),
        ("cards.wild.points = 251", "from 0 to 250"),
        ("cards.wild.cuont = 1", "Did you mean 'count'"),
        ("[cards.wild]\nhand_size = 5", "belongs above"),
        ("[cards]\nhand_size = 5", "belongs above"),
        ('cards.new.effects = ["skip"]', "needs a count"),
        (new(["skip"], "red-new"), "no colour in its name"),
        (new(["skip"], '"<b>"'), "cannot name a card"),
        (new(["skip"], "reverse"), "cannot be set"),
        (new(["skipp"]), "'new'.*Did you mean 'skip'"),
        (new(["draw next 21"]), "should read 'draw WHO N'"),
        (new(["skip", "play-again"]), "both settle"),
        (new(["reverse", "reverse"]), "twice"),
        (new([f"draw next {n}" for n in range(1, 8)]), "the limit is 6"),
        (new(["flip-item", "reverse"]), "only effect"),
        (new(["challengeable-penalty 2"]), "must be a wild"),
        (new(["challengeable-penalty 2", "swap-hands"], "wild-new"), "cannot both"),
        ("\n".join(new([], f"c{n}") for n in range(19)), "room for 128"),
        (without("123456789"), "cut for the deal"),
        ("hand_size = 30\n" + without("1234567"), "cannot deal"),
        ('opening = "number"\n' + without("23456789"), "sure to open"),
        ("hand_size = ", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, text, message):
    (tmp_path / "v.toml").write_text(f'name = "x"\n{text}')
    with pytest.raises(InvalidInputError, match=f"v.toml: .*{message}"):
        get_variant(tmp_path / "v.toml")


@pytest.mark.parametrize("name", ['"Zelda"', '"classic"', '"a@b"', '""', "3", f'"{"a" * 33}"'])
def test_a_variant_needs_a_plain_name_of_its_own(name):
    with pytest.raises(InvalidInputError, match="name"):
        parse_variant(f"name = {name}")


def test_a_small_deck_seats_fewer():
    with pytest.raises(InvalidInputError, match="cannot deal 20 cards to each of 6"):
        Game(parse_variant('name = "x"\nhand_size = 20'), 6)


@pytest.mark.parametrize(
    "text", ["{", "{}", '{"a":' * 5000, "{" + " " * 40_000, "missing.toml", "./", "a\0.toml"]
)
def test_what_is_no_variant_is_refused(text):
    with pytest.raises(InvalidInputError):
        get_variant(text)


WORDS = st.sampled_from(
    ["base", "cards", "count", "effects", "hand_size", "house_rules", "opening", "points", "7", "x"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 300) | st.floats() | st.text(max_size=3) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(WORDS, VALUES)
def test_any_definition_plays_or_is_refused(key, value):
    for part in ({key: value}, {"cards": {key: value}}, {"cards": {"7": {key: value}}}):
        with suppress(InvalidInputError):
            assert Game(json.dumps({"name": "x", **part}), seed=0).events


def test_definitions_do_not_pile_up_in_memory():
    for number in range(200):
        card = {"count": 1, "effects": []}
        get_variant(json.dumps({"name": "x", "cards": {f"wild-n{number}": card}}))
    gc.collect()
    assert sum(name.startswith("wild-n") for _, name, _ in _cards._CARDS) < 150


def test_the_command_lists_and_shows_variants():
    listed = as_json("variants", apart=True)
    assert [(v["name"], v["cards"]) for v in listed][1] == ("zelda", 112)
    assert "8 wild-item-box" in unoarena("variants").stdout
    shown = unoarena("variants", "show", "zelda").stdout
    assert "must play a 3, 6 or 9 of the active colour" in shown
    assert as_json("variants", "show", DORM)["definition"] == STORED


@pytest.mark.parametrize("name", ["crossfire", "dorm", "landslide"])
def test_the_command_checks_an_example(name):
    result = as_json("variants", "check", EXAMPLES / f"{name}.toml", "--games=9", "--rounds=200")
    two, four = result["tables"]
    assert 20 < two["mean_turns"] < 100
    assert four["low"] < four["first_seat_wins"] < four["high"] < two["high"]


def test_the_command_refuses_a_bad_file_in_one_line(tmp_path):
    (tmp_path / "v.toml").write_text('name = "x"\nbas = "zelda"')
    done = unoarena("variants", "check", tmp_path / "v.toml", status=1)
    assert done.stdout == ""
    assert done.stderr.endswith("Unknown key 'bas'. Did you mean 'base'?\n")
