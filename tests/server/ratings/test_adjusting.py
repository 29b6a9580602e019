from itertools import combinations

import numpy as np

from unoarena._core.luck import MILLION, LuckSum
from unoarena_server.ratings import fit
from unoarena_server.ratings.adjusting import adjusted_wins

ELO = np.array([0.0, 60, 120, 30])


def table(rng, chance, games, measured):
    """Rows of wins, measured games, luck and squares. Luck is three quarters of the variance."""
    dealt = np.where(rng.random(games) < (chance - 0.06) / 0.88, 0.94, 0.06)
    won, luck = rng.random(games) < dealt, (dealt - chance) * (np.arange(games) < measured)
    sides = (won, luck), (~won, -luck)
    return [
        (w.sum(), measured, MILLION * x.sum(), MILLION * (x * x - 2 * w * x).sum())
        for w, x in sides
    ]


def pool(rng, measured):
    pairs = list(combinations(range(len(ELO)), 2))
    chances = [1 / (1 + 10 ** ((ELO[b] - ELO[a]) / 400)) for a, b in pairs]
    rows = [
        row
        for pair, p in zip(pairs, chances, strict=True)
        for row in table(rng, p, 200, measured(pair))
    ]
    wins, *sums = np.array(rows, float).T
    sizes, versions = np.full(len(pairs), 2), np.array(pairs).ravel()
    return sizes, versions, wins, adjusted_wins(sizes, versions, wins, np.array(sums))


def test_intervals_hold_the_truth_and_are_narrow_only_where_luck_is_measured():
    rng, covered, widths = np.random.default_rng(1), [], []
    for _ in range(400):
        sizes, versions, wins, adjusted = pool(rng, lambda pair: 0 if 3 in pair else 200)
        for first in (2, 3):
            lead, margin = fit.lead(sizes, versions, adjusted, first, 0)
            covered.append(abs(lead - ELO[first]) <= margin)
            widths.append(margin / fit.lead(sizes, versions, wins, first, 0)[1])
    assert 0.93 <= np.mean(covered) <= 0.97
    assert np.mean(widths[0::2]) < 0.6 < 0.8 < np.mean(widths[1::2])


def test_a_bot_that_never_wins_keeps_its_plain_result():
    sums = np.array([[100, 100], [3, -3], [9, 15]]) * np.array([[1], [MILLION], [MILLION]])
    wins = np.array([0.0, 100])
    assert adjusted_wins(np.array([2]), np.array([7, 8]), wins, sums).tolist() == [0, 100]


def test_a_win_rate_over_matches_against_unequal_opponents_is_covered():
    rng, covered = np.random.default_rng(2), []
    for _ in range(1500):
        total, wins = LuckSum(), 0
        for chance, measured in ((0.3, 40), (0.8, 40), (0.55, 10)):
            (won, *sums), _ = table(rng, chance, 40, measured)
            total.add(2, 40, won, *sums)
            wins += won
        rate = total.rate(2 * wins, 2, 120, attendance=1)
        covered.append(rate.low <= 0.55 <= rate.high)
    assert 0.93 <= np.mean(covered) <= 0.97
    assert rate.measured_games == 90
