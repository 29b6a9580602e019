from random import Random

import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

from tests.sdk.rules.random_variants import SETTINGS
from tests.sdk.rules.stacked import only, variant
from tests.sdk.sim.lockstep import play_in_lockstep
from unoarena.errors import InvalidInputError
from unoarena.rules import VARIANTS, EventKind, Game, Scoring, _effects, _table, _turns
from unoarena.rules._house_rules import HOUSE_RULES
from unoarena.rules._vocabulary import WORDS
from unoarena.sim._rules import KINDS

EVERY_EFFECT = {
    "draw": "draw others 1",
    "draw-until-color": "draw-until-color chosen",
    "penalty": "penalty 3",
    "challengeable-penalty": "challengeable-penalty 2",
    "demand": "demand 1 2 3 4 or-draw 1",
}


def lockstep(rules, seats, seed, scoring="round", **how):
    game = Game(rules, seats, seed=seed, scoring=scoring, target=60)
    return play_in_lockstep(game, Random(seed), **how)


def test_the_simulator_has_a_twin_of_each_of_the_referees_steps():
    classes = [each for module in (_effects, _turns) for each in vars(module).values()]
    steps = {each for each in classes if isinstance(each, type) and issubclass(each, _table.Step)}
    assert steps - {_table.Step} == set(KINDS)


@pytest.mark.parametrize("word", WORDS)
def test_each_effect_does_the_same_in_both(word):
    """A new word fails here until it has an example above, if it needs one, and a twin."""
    card = {"count": 20, "effects": [EVERY_EFFECT.get(word, word)]}
    rules = variant(cards={"wild-new": card}, hand_size=4)
    games = [lockstep(rules, seats, seats, decisions=60) for seats in (2, 3, 5)]
    played = [x.card.name for game in games for x in game.events if x.kind == "play"]
    assert played.count("wild-new") > 3


@pytest.mark.parametrize("scoring", list(Scoring))
@pytest.mark.parametrize("name", VARIANTS)
def test_the_editions_play_the_same_to_the_end(name, scoring):
    for seats in (2, 3, 10):
        assert lockstep(name, seats, seats, scoring, decisions=5000).over


@settings(derandomize=True, max_examples=60, deadline=None, database=None, phases=[Phase.generate])
@given(SETTINGS, st.integers(2, 10), st.sampled_from(list(Scoring)), st.integers(0, 1000))
def test_any_mix_of_rules_and_cards_plays_the_same(chosen, seats, scoring, seed):
    try:
        mixed = variant(**chosen)
    except InvalidInputError:
        assume(False)
    lockstep(mixed, min(seats, mixed.max_seats), seed, scoring, leaving=0.02)


def test_cards_past_the_first_word_of_bits_play_the_same():
    cards = {f"new-{n}": {"count": 1, "effects": ["draw next 1"][: n % 2]} for n in range(17)}
    cards |= {f"wild-{n}": {"count": 4, "effects": ["challengeable-penalty 1"]} for n in "abcd"}
    for rules in (["stacking"], ["no-bluff", "must-play"]):
        largest = variant(cards=cards, house_rules=rules)
        assert len(largest.cards) == 128
        lockstep(largest, 3, 0, "points")


@pytest.mark.parametrize("rules", [[], list(HOUSE_RULES)])
def test_a_deck_that_keeps_running_out_plays_the_same(rules):
    few = only(red_7=2, red_0=1, blue_3=2, red_draw_two=2, blue_reverse=1, green_skip=1)
    wilds = {"wild-triforce": 1, "wild-item-box": 3, "wild-draw-four": 2}
    tiny = variant(house_rules=rules, cards=few | wilds, hand_size=2)
    games = [lockstep(tiny, 2 + seed % 4, seed, "low-score") for seed in range(8)]
    assert {EventKind.RESHUFFLE, EventKind.NO_CARD} <= {x.kind for g in games for x in g.events}


def test_the_turn_limit_ends_a_round_in_the_same_way():
    for seed in range(40):
        game = Game(variant(base="zelda", house_rules=["stacking"]), 3, seed=seed)
        game._table.turns = _table.MAX_TURNS - 3
        play_in_lockstep(game, Random(seed), from_views=0)
        assert EventKind.TURN_LIMIT in [event.kind for event in game.events]


def test_the_comparison_notices_a_simulator_that_differs():
    rules = variant(name="odd-one")
    game = Game(rules, 2, seed=1, scoring="points")
    play_in_lockstep(game.copy(), Random(0), decisions=1)
    rules._rules.steps[rules.card("red-draw-two").id][0].count = 3
    with pytest.raises(AssertionError):
        play_in_lockstep(game, Random(0), decisions=5000)
