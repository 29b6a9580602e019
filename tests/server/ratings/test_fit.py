import math
import random
from dataclasses import astuple
from itertools import combinations

import choix
import numpy as np
import pytest

from unoarena_server.ratings.fit import PRIOR_SPREAD, fit
from unoarena_server.ratings.intervals import cannot_tell_apart, wilson

SCALE = 400 / math.log(10)


def simulate(rng, elos, tables, games):
    results = []
    for table in tables:
        weights = 10 ** (elos[list(table)] / 400)
        results.append((table, tuple(rng.multinomial(games, weights / weights.sum()).tolist())))
    return results


@pytest.mark.parametrize("sizes", [(2,), (3,), (2, 4, 7)])
def test_ratings_agree_with_choix(sizes):
    rng = np.random.default_rng(1)
    tables = [tuple(rng.choice(8, size, False).tolist()) for size in sizes for _ in range(40)]
    results = simulate(rng, rng.normal(0, 80, 8), tables, 100)
    games = [
        (winner, [other for other in table if other != winner])
        for table, wins in results
        for winner, won in zip(table, wins, strict=True)
        for _ in range(won)
    ]
    ratings = fit(results, None)
    elos = [ratings[version].elo - 1000 for version in range(8)]
    assert elos == pytest.approx(SCALE * choix.ilsr_top1(8, games), abs=0.5)


def test_with_few_games_ratings_agree_with_choix_under_the_same_prior():
    games = [(0, 1), (0, 1), (0, 2), (1, 2), (2, 1), (3, 0)]
    theirs = choix.opt_pairwise(4, games, alpha=(SCALE / PRIOR_SPREAD) ** 2 / 2, tol=1e-10)
    ratings = fit([(game, (1, 0)) for game in games], None)
    assert [ratings[at].elo - 1000 for at in range(4)] == pytest.approx(SCALE * theirs, abs=0.01)


@pytest.mark.parametrize(("bots", "seats", "games"), [(2, 2, 200), (8, 2, 50), (6, 4, 40)])
def test_intervals_cover_the_truth_95_times_in_100(bots, seats, games):
    rng = np.random.default_rng(2)
    covered = []
    for _ in range(4000 // bots):
        elos = rng.normal(0, 60, bots)
        ratings = fit(simulate(rng, elos, combinations(range(bots), seats), games), None)
        truth = 1000 + elos - elos.mean()
        covered += [ratings[at].low <= truth[at] <= ratings[at].high for at in range(bots)]
    assert 0.93 <= np.mean(covered) <= 0.97


def test_neither_the_order_nor_the_batching_of_games_matters():
    rng = np.random.default_rng(3)
    results = simulate(rng, rng.normal(0, 80, 7), combinations(range(7), 3), 30)
    pieces = [
        (table[::-1], tuple(int(each == winner) for each in table[::-1]))
        for table, wins in results
        for winner, won in zip(table, wins, strict=True)
        for _ in range(won)
    ]
    random.Random(3).shuffle(pieces)
    whole, pieced = fit(results, 0), fit(pieces, 0)
    for version, rating in whole.items():
        other = pieced[version]
        assert (other.elo, other.low, other.games) == pytest.approx(
            (rating.elo, rating.low, rating.games), abs=1e-6
        )


def test_the_anchor_is_1000_and_a_field_that_has_not_met_it_averages_1000():
    ratings = fit([((7, 90), (1000, 2000)), ((3, 4), (70, 30)), ((4, 5), (60, 40))], anchor=7)
    assert ratings[7].elo == 1000
    assert ratings[90].elo == pytest.approx(1000 + 400 * math.log10(2), abs=0.1)
    assert sum(ratings[version].elo for version in (3, 4, 5)) == pytest.approx(3000)
    assert ratings[4].games == 200


def test_pinning_moves_the_intervals_without_widening_them():
    results = [((1, 2), (5, 5)), ((2, 3), (400, 600))]
    free, pinned = fit(results, None)[3], fit(results, 1)[3]
    assert pinned.high - pinned.low == pytest.approx(free.high - free.low)


@pytest.mark.parametrize("games", [1, 1000, 10**9])
def test_a_ladder_of_unbeaten_bots_is_finite_and_in_order(games):
    ratings = fit([((at, at + 1), (games, 0)) for at in range(30)], 30)
    elos = [ratings[at].elo for at in range(31)]
    assert elos[0] > elos[15] > elos[30] == 1000
    assert all(-1e6 < each.low < each.elo < each.high < 1e6 for each in ratings.values())


def test_a_billion_games_still_have_the_right_interval():
    rating = fit([((1, 2), (5 * 10**8, 5 * 10**8))], None)[1]
    assert rating.high - rating.elo == pytest.approx(1.96 * SCALE / math.sqrt(10**9), rel=1e-3)


def test_versions_without_games_have_no_rating():
    assert fit([], 1) == {}
    assert set(fit([((1, 2), (0, 0)), ((2, 3), (1, 0)), ((4,), (5,))], 1)) == {2, 3}


def test_wilson_gives_the_textbook_intervals():
    assert wilson(50, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert wilson(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)
    assert wilson(10, 10)[1] == 1
    assert wilson(0, 0) == (0, 1)


def test_equal_bots_playing_each_other_are_told_apart_at_most_1_time_in_20():
    told = sum(
        math.comb(400, wins)
        for wins in range(401)
        if not cannot_tell_apart(wilson(wins, 400), wilson(400 - wins, 400))
    )
    assert 0.03 < told / 2**400 < 0.055
    assert cannot_tell_apart(wilson(0, 0), wilson(90, 100))


@pytest.mark.parametrize("core", [1, 2, 6])
def test_a_version_with_one_opponent_is_rated_like_any_other(core):
    """Splitting a result in two changes no game, but puts its versions in the full matrix."""
    lot = random.Random(core)
    pairs = [(a, b) for a in range(core) for b in range(a)] + [(900, 901)]
    pairs += [(lot.randrange(core), leaf)[:: lot.choice([1, -1])] for leaf in range(100, 130)]
    results = [(pair, (lot.randrange(1, 60), lot.randrange(3) * 20)) for pair in pairs]
    split = [(pair, part) for pair, (a, b) in results for part in ((a - 1, b), (1, 0))]
    folded, whole = fit(results, 0), fit(split, 0)
    assert folded.keys() == whole.keys()
    for version, rating in whole.items():
        assert astuple(folded[version]) == pytest.approx(astuple(rating), abs=0.01)


def test_56_wins_in_100_do_not_prove_a_lead_over_the_anchor():
    rating = fit([((1, 2), (44, 56))], 1)[2]
    assert rating.low > 1000
    lead = rating.elo - 1000
    assert (lead - rating.anchor_margin, lead + rating.anchor_margin) == pytest.approx(
        (-27, 110), abs=1
    )
    assert fit([((1, 2), (44, 56)), ((3, 4), (1, 1))], 1)[3].anchor_margin is None


@pytest.mark.parametrize(("bots", "seats", "games"), [(2, 2, 200), (6, 3, 20)])
def test_the_lead_over_the_anchor_covers_the_truth_95_times_in_100(bots, seats, games):
    rng = np.random.default_rng(4)
    covered = []
    for _ in range(1500):
        elos = rng.normal(0, 60, bots)
        last = fit(simulate(rng, elos, combinations(range(bots), seats), games), 0)[bots - 1]
        covered.append(abs(last.elo - 1000 - elos[-1] + elos[0]) <= last.anchor_margin)
    assert 0.93 <= np.mean(covered) <= 0.97
