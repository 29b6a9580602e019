from random import Random

import pytest

import unoarena
from tests.support import authoring
from unoarena import analysis, logs
from unoarena._authoring.duel import report
from unoarena._authoring.duel.referee import Luck, Outcome
from unoarena._authoring.duel.tally import Tally


def tally_of(rng, chance, games, margin=None, seconds=1.0):
    """Made-up games, in which luck accounts for about three quarters of the variance."""
    tally = Tally("ab", margin, luck=True)
    while tally.games < games and not tally.decided:
        dealt = 0.94 if rng.random() < (chance - 0.06) / 0.88 else 0.06
        luck = Luck((dealt - chance, chance - dealt), seconds, playing_seconds=1.0)
        tally.add(Outcome(tally.games + 1, int(rng.random() > dealt), [], None, luck))
    return tally


def test_adjusted_intervals_are_narrower_and_hold_the_truth_95_times_in_100():
    rng = Random(1)
    tallies = [tally_of(rng, 0.6, 200) for _ in range(600)]
    rates = [each.win_rate(0, adjusted=True) for each in tallies]
    assert 0.93 <= sum(rate.low <= 0.6 <= rate.high for rate in rates) / len(rates) <= 0.97
    assert sorted(each.saving for each in tallies)[300] > 3


def test_the_sprt_keeps_its_error_rate_and_needs_fewer_games():
    rng = Random(2)
    level = [tally_of(rng, 0.5, 10**5, margin=30) for _ in range(150)]
    assert sum(each.sprt.better for each in level) <= 0.05 * len(level)
    assert sum(each.games for each in level) / len(level) < 400, "Without luck it takes about 800."


def test_it_says_when_more_games_would_have_been_cheaper():
    dear, cheap = (report.price_of_luck(tally_of(Random(1), 0.5, 200, seconds=s)) for s in (9, 1))
    assert "more games would have been cheaper" in dear
    assert "tell as much as" in cheap
    assert "cheaper" not in cheap


def test_the_command_and_the_function_take_off_each_games_own_luck(tmp_path):
    bots, file = ["greedy", "random", "random"], tmp_path / "games.jsonl"
    words = ["duel", *bots, "--games", 9, "--seed", 1, "--luck"]
    told = authoring.as_json(*words, "--jobs", 2, "--save", file)
    result = unoarena.duel(*bots, games=9, seed=1, luck=True, jobs=1)
    luck = sum(analysis.luck(log)[log.bots.index("greedy")] for log in logs.read(file))
    row = told["standings"][0]
    assert row["adjusted"].keys() == {"win_rate", "low", "high"}
    assert row["adjusted"]["win_rate"] == pytest.approx((row["wins"] - luck) / 9, abs=1e-6)
    assert result.standings[0].adjusted.high == pytest.approx(row["adjusted"]["high"], abs=1e-6)
    assert result.comparisons[0].adjusted.real == told["comparisons"][0]["adjusted"]["real"]
    assert "Elo without luck" in authoring.unoarena(*words, "--jobs", 1).stdout
