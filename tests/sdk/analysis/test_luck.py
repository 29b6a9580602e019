import json
from dataclasses import replace
from random import Random
from statistics import fmean, stdev, variance

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.sdk.rules.random_variants import SETTINGS
from tests.support.played import at_random, played
from unoarena import Bot, EventKind, Game, GameLog, analysis
from unoarena.analysis._luck import course_of
from unoarena.bots import Greedy
from unoarena.bots.samples.bully import Bully
from unoarena.bots.samples.sly import Sly
from unoarena.errors import InvalidInputError, LogError
from unoarena.rules import get_variant

SEVEN_O = json.dumps({"name": "s", "base": "mario-kart", "house_rules": ["seven-o"]})


class Contrary(Bot):
    """Like none of the styles: it often draws, and always challenges."""

    def play(self, view):
        return None if self.rng.random() < 0.3 else view.playable[-1]

    def challenge(self, view):
        return True


def test_taking_it_off_leaves_under_a_third_of_the_variance():
    logs = [played([Sly, Bully], seed) for seed in range(120)]
    wins = [float(log.winner == 0) for log in logs]
    adjusted = [won - analysis.luck(log)[0] for won, log in zip(wins, logs, strict=True)]
    assert variance(adjusted) < variance(wins) / 3


@pytest.mark.parametrize(("seats", "variant"), [(2, "zelda"), (3, SEVEN_O)])
def test_its_mean_is_nothing_even_for_a_bot_that_it_misjudges(seats, variant):
    """One sample for each card is as unbiased as many, and lets many more games be measured."""
    logs = (played([Contrary, *[Greedy] * (seats - 1)], x, variant=variant) for x in range(1200))
    luck = [course_of(x, with_chances=False, luck_samples=1).luck.sum(axis=0)[0] for x in logs]
    assert abs(fmean(luck)) < 3 * stdev(luck) / len(luck) ** 0.5


def test_it_repeats_adds_up_to_nothing_and_is_the_same_in_the_story():
    log = played([Sly, Bully, Greedy], 1, scoring="low-score", target=60)
    luck = analysis.luck(log)
    assert any(luck)
    assert sum(round(each * 10**6) for each in luck) == 0
    assert luck == analysis.luck(GameLog.from_bytes(log.to_bytes())) == analysis.story(log).luck


def test_it_is_of_the_cards_so_far_whatever_happens_next():
    game, rng = Game(seed=3), Random(3)
    for _ in range(12):
        game.apply(game.legal_actions()[0])
    one, other = (course_of(at_random(game.copy(), rng), with_chances=False) for _ in range(2))
    assert one.luck[:13].any()
    assert np.array_equal(one.luck[:13], other.luck[:13])
    assert not np.array_equal(one.luck[13:20], other.luck[13:20])


def test_none_is_counted_for_a_stacked_deck_or_once_a_seat_has_left():
    deck = Random(0).sample(get_variant("wilderness").deck, 108)
    assert analysis.luck(played([Sly, Bully], 1, deck=deck, dealer=0)) == (0, 0)

    game = Game(seats=3, seed=2)
    for _ in range(10):
        game.apply(game.legal_actions()[0])
    left_at = len(game.events)
    game.leave(1)
    course = course_of(log := at_random(game, Random(0)), with_chances=True)
    assert any(event.kind is EventKind.DRAW for event in log.events[left_at:])
    assert course.luck[course.ends <= left_at].any()
    assert not course.luck[course.ends > left_at].any()
    assert not course.chances[course.ends > left_at, 1].any()
    assert analysis.story(log).measured_moves == left_at


def test_none_is_counted_after_a_step_with_more_events_than_the_simulator_keeps():
    """Nothing fits on the one red card, so a round that opens on it runs to the turn limit."""
    cards = {f"red-{x}": 0 for x in (*range(1, 10), "skip", "reverse", "draw-two")}
    cards |= dict.fromkeys(("wild", "wild-draw-four", "yellow-0", "green-0", "blue-0"), 0)
    variant = get_variant(json.dumps({"name": "stuck", "base": "wilderness", "cards": cards}))
    seed = next(x for x in range(999) if Game(variant, seed=x, scoring="points").scores != (0, 0))
    log = played([Greedy] * 2, seed, variant=variant, scoring="points", target=2000)
    course = course_of(log, with_chances=True)
    longest = int(np.argmax(course.ends - course.starts > 1024))
    assert course.measured == longest + 1 < len(course.ends)
    assert np.allclose(course.luck.sum(axis=1), 0)


def test_an_altered_log_is_refused():
    with pytest.raises(LogError):
        analysis.luck(replace(played([Sly, Bully], 1), seed="00" * 32))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(SETTINGS, st.integers(2, 6), st.sampled_from(["round", "points", "low-score"]), st.randoms())
def test_any_variant_table_and_scoring_is_followed_to_its_winner(design, seats, scoring, rng):
    rng = Random(rng.random())
    try:
        variant = get_variant(json.dumps({"name": "any", **design}))
        game = Game(variant, seats, seed=rng.getrandbits(64), scoring=scoring, target=30)
    except InvalidInputError:
        assume(False)
    log = at_random(game, rng, leaving=0.005)
    course = course_of(log, with_chances=False, luck_samples=2)
    assert np.allclose(course.luck.sum(axis=1), 0)
    assume(len(log.events) < 400)
    for seat in (None, 0):
        moments = analysis.story(log, seat).moments
        assert np.allclose([sum(each.chances) for each in moments], 1)
        assert [each.move for each in moments] == sorted({each.move for each in moments})
    if not any(event.kind is EventKind.LEAVE for event in log.events):
        assert course_of(log, with_chances=True, luck_samples=1).chances[-1, log.winner] > 0.999
