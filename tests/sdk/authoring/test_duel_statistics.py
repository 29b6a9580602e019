from collections import Counter
from random import Random

import pytest

from unoarena._authoring.duel.plan import Plan
from unoarena._authoring.duel.referee import Outcome, Referee
from unoarena._authoring.duel.statistics import (
    ERROR_RATE,
    Sprt,
    difference,
    elo,
    expected_share,
    share,
)
from unoarena._authoring.duel.tally import Tally
from unoarena.bots import Random as RandomBot
from unoarena.rules import get_variant


def _slow(*values):
    """Each case simulates millions of games, so only some are in the quick tier."""
    return pytest.param(*values, marks=pytest.mark.slow)


def _deal(rng, chance, luck):
    """A bot's wins in two games; with chance `luck`, the cards give it exactly one."""
    if rng.random() < luck:
        return 1
    chance = (chance - luck / 2) / (1 - luck)
    return (rng.random() < chance) + (rng.random() < chance)


def _simulated(rng, bots, strengths, games, luck):
    tally, seats = Tally(bots), len(bots)
    while tally.games < games:
        settled = rng.random() < luck
        for winner in range(seats) if settled else rng.choices(range(seats), strengths, k=seats):
            tally.add(Outcome(0, winner, [], ""))
    return tally


@pytest.mark.parametrize(
    ("bots", "luck"), [_slow("aa", 0), ("aa", 0.6), _slow("aaaa", 0.3), ("abcd", 0.3)]
)
def test_equal_bots_are_called_different_in_about_one_duel_in_twenty(bots, luck):
    rng = Random(1)
    tallies = (_simulated(rng, bots, None, 800, luck) for _ in range(1500))
    alarms = sum(any(c.real for c in tally.comparisons()) for tally in tallies)
    assert 0.03 <= alarms / 1500 <= 0.065


@pytest.mark.slow
def test_two_real_copies_are_called_different_in_about_one_duel_in_twenty():
    bots, alarms = [RandomBot, RandomBot], 0
    for seed in range(100):
        plan, tally = Plan(("a", "b"), get_variant("mario-kart"), seed, 80), Tally(bots)
        for outcome in Referee(plan, bots).play(range(1, 81)):
            tally.add(outcome)
        alarms += tally.comparisons()[0].real
    assert 1 <= alarms <= 10


def test_intervals_cover_the_true_lead_and_win_rate():
    rng, leads, rates = Random(2), 0, 0
    for _ in range(1000):
        tally = _simulated(rng, "abb", [10 ** (80 / 400), 1, 1], 600, 0)
        lead, rate = tally.comparisons()[0].lead, tally.win_rate(0)
        leads += lead.low <= 80 <= lead.high
        rates += rate.low <= expected_share(80, copies=2) <= rate.high
    assert 930 <= leads <= 970
    assert 930 <= rates <= 970


def test_the_interval_narrows_when_pairing_cancels_the_luck():
    loose = share({(0, 2): 250, (1, 2): 500, (2, 2): 250})
    tight = share({(0, 2): 25, (1, 2): 950, (2, 2): 25})
    assert loose.high - loose.low == pytest.approx(2 * 1.96 * (0.25 / 2000) ** 0.5, rel=0.01)
    assert tight.high - tight.low < (loose.high - loose.low) / 3


@pytest.mark.parametrize("deals", [{(1, 2): 50}, {(2, 2): 50}, {(0, 2): 1}, {(0, 0): 3}])
def test_an_interval_always_has_a_width(deals):
    estimate = share(deals)
    assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1
    assert estimate.high - estimate.low > 0.02


def test_two_wins_in_three_are_120_elo():
    assert elo(2 / 3) == pytest.approx(120.4, abs=0.1)
    assert elo(1 / 4, copies=3) == pytest.approx(0)


def _verdict(rng, lead, margin, luck):
    sprt, chance, deals = Sprt(margin, seats=2), expected_share(lead), 0
    while sprt.better is None:
        sprt.add(_deal(rng, chance, luck), 2)
        deals += 1
    return sprt.better, deals


@pytest.mark.parametrize("luck", [_slow(0), 0.5, 0.85])
@pytest.mark.parametrize("better", [False, True])
def test_the_sprt_errs_no_more_often_than_it_says(better, luck):
    rng = Random(3)
    errors = sum(_verdict(rng, 40 * better, 40, luck)[0] != better for _ in range(4000))
    assert errors / 4000 <= ERROR_RATE


def test_the_sprt_stops_sooner_the_larger_the_lead():
    rng = Random(4)
    small, large = (sum(_verdict(rng, lead, 10, 0.3)[1] for _ in range(20)) for lead in (10, 100))
    assert large * 5 < small


def test_the_sprt_ends_between_bots_that_split_every_deal():
    assert _verdict(Random(5), 0, 10, 1)[0] is False


@pytest.mark.parametrize("differing", [0.02, 0.5])
def test_equal_bots_on_the_same_deals_seldom_show_a_difference(differing):
    rng, weights = Random(1), [differing / 2, 1 - differing, differing / 2]
    found = [difference(Counter(rng.choices([-1, 0, 1], weights, k=50)), 2) for _ in range(2000)]
    assert sum(each.low > 0 for each in found) < 0.6 * ERROR_RATE * len(found)
    assert difference({1: 500, -1: 100, 0: 400}, 2) == pytest.approx((0.2, 0.179, 0.221), abs=1e-3)
