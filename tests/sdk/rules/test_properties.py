from random import Random

import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

from tests.sdk.rules.random_variants import SETTINGS
from tests.sdk.rules.stacked import only, variant
from unoarena._authoring.variant_check import BrokenPropertyError, check_game
from unoarena._core.variant_text import deck_rows, rule_sentences
from unoarena.errors import InvalidInputError
from unoarena.rules import VARIANTS, Game, Scoring, get_variant
from unoarena.rules._definition import parse_definition
from unoarena.rules._house_rules import HOUSE_RULES


@pytest.mark.parametrize("scoring", list(Scoring))
@pytest.mark.parametrize("name", VARIANTS)
def test_the_editions_keep_every_property_at_every_table(name, scoring):
    for seed in range(18):
        assert check_game(get_variant(name), 2 + seed % 9, scoring, seed).over


@pytest.mark.parametrize("rules", [[], *([rule] for rule in HOUSE_RULES), list(HOUSE_RULES)])
def test_every_decision_keeps_every_property(rules):
    wilds = {"wild-triforce": 6, "wild-item-box": 6, "wild-draw-four": 10, "draw-two": 4}
    mixed = variant(house_rules=rules, cards=wilds, hand_size=4)
    for seed in range(4):
        assert check_game(mixed, 2 + seed, "round", seed, depth=1).over


@pytest.mark.parametrize("rules", [[], ["stacking", "seven-o"], list(HOUSE_RULES)])
def test_a_deck_that_keeps_running_out_keeps_every_property(rules):
    few = only(red_7=2, red_0=1, blue_3=2, red_draw_two=2, blue_reverse=1, green_skip=1)
    wilds = {"wild-triforce": 1, "wild-item-box": 3, "wild-draw-four": 2}
    tiny = variant(house_rules=rules, cards=few | wilds, hand_size=2)
    for seed in range(20):
        assert check_game(tiny, 2 + seed % 4, "round", seed, depth=0.3).over


# Shrinking would take minutes, and a failure names its variant and seed anyway.
@settings(derandomize=True, max_examples=60, deadline=None, database=None, phases=[Phase.generate])
@given(SETTINGS, st.integers(2, 10), st.sampled_from(list(Scoring)), st.integers(0, 1000))
def test_any_mix_of_rules_and_cards_keeps_every_property(chosen, seats, scoring, seed):
    try:
        mixed = variant(**chosen)
    except InvalidInputError:
        assume(False)
    assert check_game(mixed, min(seats, mixed.max_seats), scoring, seed).over
    again = parse_definition(mixed.definition)
    assert (again.key, again._design) == (mixed.key, mixed._design)
    assert sum(row.total for row in deck_rows(mixed)) == len(mixed.deck)
    assert all(sentence.endswith(".") for sentence in rule_sentences(mixed))


@pytest.mark.parametrize("name", VARIANTS)
def test_any_seat_can_leave_at_any_decision(name):
    rng = Random(name)
    for seed in range(3):
        game = Game(name, 3, seed=seed)
        for _ in range(60):
            if game.over:
                break
            for seat in range(3):
                left = game.copy()
                left.leave(seat)
                assert left.seat != seat
                assert left.play_out(rng) != seat
                cards = left.draw_pile + left.discards + sum(map(left.hand, range(3)), ())
                assert tuple(sorted(cards, key=lambda card: card.id)) == game.variant.deck
            game.apply(rng.choice(game.legal_actions()))


def test_the_suite_notices_a_broken_engine():
    broken = parse_definition('{"name": "broken"}')
    broken._rules.deck.reverse()
    with pytest.raises(BrokenPropertyError, match=r"cards are conserved.*2 seats, round, seed 1"):
        check_game(broken, 2, "round", 1)
