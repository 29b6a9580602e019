"""Being drawn with an absent bot is worth nothing."""

from dataclasses import replace

import numpy as np
import pytest

from tests.server.tournaments.formats.stages import KNOCKOUT, ROUND_ROBIN, SWISS, field, seeded
from unoarena_server.ratings.intervals import wilson
from unoarena_server.tournaments.formats import pair, rank
from unoarena_server.tournaments.formats.pairings import Pairing, PairingResult
from unoarena_server.tournaments.formats.scores import Score
from unoarena_server.tournaments.formats.swiss import swiss_records

BOTS, GAMES = 12, 200


def without(absent, table, wins, games=10):
    """A table at which the others play among themselves, with these wins."""
    came = tuple(each for each in table.entrants if each != absent)
    missed = tuple(games * (each == absent) for each in table.entrants)
    unopposed = tuple(games * (came == (each,)) for each in table.entrants)
    short = (PairingResult(Pairing(came, table.group), tuple(wins), games),) if came[1:] else ()
    return PairingResult(table, (0,) * len(missed), 0, missed, unopposed, short)


def unscaled(absent, table, wins, games):
    """The same games, as if the absent bot had sat there and lost."""
    won = iter(wins)
    return PairingResult(
        table, tuple(0 if e == absent else next(won) for e in table.entrants), games
    )


def simulate(stage, seats, runs, record=without):
    """The places gained by each draw with the absent bot, and that figure's standard error.

    Only the first leg's draws count, since Swiss later seats the absent bot with the weakest.
    """
    rng, entrants = np.random.default_rng(seats), field(BOTS)
    ids = [each.id for each in entrants]
    draws, gains = [], []
    for run in range(runs):
        absent, history = ids[run % BOTS], []
        strength = dict(zip(ids, 10 ** (rng.normal(0, 40, BOTS) / 400), strict=True))
        while tables := pair(stage, seats, entrants, history, run):
            history.append([])
            for table in tables:
                chances = np.array([strength[each] for each in table.entrants if each != absent])
                wins = rng.multinomial(GAMES, chances / chances.sum()).tolist()
                history[-1].append(
                    record(absent, table, wins, GAMES)
                    if absent in table.entrants
                    else PairingResult(table, tuple(wins), GAMES)
                )
        *order, last = rank(stage, entrants, history)
        assert last == absent
        deserved = sorted(order, key=strength.get, reverse=True)
        theirs = [one.pairing.entrants for one in history[0] if absent in one.pairing.entrants]
        for place, each in enumerate(order):
            draws.append(sum(each in table for table in theirs))
            gains.append(deserved.index(each) - place)
    (slope, _), covariance = np.polyfit(draws, gains, 1, cov=True)
    return slope, covariance[0, 0] ** 0.5


SAMPLED = replace(ROUND_ROBIN, tables=4)


@pytest.mark.parametrize(
    ("stage", "seats"),
    [(SAMPLED, 2), (SAMPLED, 3), (SAMPLED, 4), (SWISS, 3), (SWISS, 4)],
    ids=lambda each: getattr(each, "format", None),
)
def test_a_place_does_not_depend_on_draws_with_an_absent_bot(stage, seats):
    gain, error = simulate(stage, seats, 240)
    assert abs(gain) < 3 * error < 0.5


def test_the_simulation_would_show_wins_at_a_smaller_table_counted_as_they_are():
    gain, _ = simulate(SAMPLED, 3, 60, unscaled)
    assert gain > 1


def score(*parts):
    found = Score()
    for seats, wins, games in parts:
        found.add(seats, wins, games, 0, 0)
    return found


def test_a_smaller_table_is_put_on_the_full_tables_scale():
    assert score((2, 50, 100)).rate(4) == pytest.approx(1 / 4)
    # One and a half times its share, at any size.
    assert score((2, 75, 100), (3, 50, 100), (4, 30, 80)).rate(4) == pytest.approx(3 / 8)


def test_its_interval_covers_the_truth_95_times_in_100():
    rng = np.random.default_rng(0)
    wins = zip(rng.binomial(150, 4 / 5, 1500), rng.binomial(100, 2 / 5, 1500), strict=True)
    ends = [score((2, short, 150), (4, full, 100)).interval(4) for short, full in wins]
    assert 0.93 < np.mean([low < 2 / 5 < high for low, high in ends]) < 0.97


def test_games_that_were_never_played_raise_no_rate_and_narrow_no_interval():
    lone, absent = Score(), Score()
    lone.add(2, 6, 10, 0, 1000)
    absent.add(2, 6, 10, 10, 0)
    assert (lone.rate(2), absent.rate(2)) == (0.6, 0.3)
    assert lone.interval(2) == absent.interval(2) == wilson(6, 10)


def test_a_lone_bot_goes_on_in_a_knockout_and_has_its_point_in_swiss():
    history = [[without(1, Pairing((1, 2)), [])]]
    assert rank(KNOCKOUT, seeded(2), history) == [2, 1]
    assert [each.points for each in swiss_records(seeded(2), history).values()] == [0, 1]


def test_in_swiss_the_loser_gets_nothing_for_beating_the_absent_bot():
    history = [[without(1, Pairing((1, 2, 3)), [4, 6])]]
    assert [each.points for each in swiss_records(seeded(3), history).values()] == [0, 0, 1]


def test_a_bye_is_worth_nothing_to_a_bot_that_never_comes():
    history = [
        [PairingResult(Pairing((2, 3)), (6, 4), 10), PairingResult(Pairing((1,)), (0,), 0)],
        [without(1, Pairing((1, 2)), [])],
    ]
    assert rank(SWISS, seeded(3), history) == [2, 3, 1]


def test_winning_a_group_of_absent_bots_lifts_nobody():
    empty = PairingResult(Pairing((1, 4)), (0, 0), 0, (10, 10), (0, 0))
    history = [[empty, PairingResult(Pairing((2, 3), 1), (3, 7), 10)]]
    assert rank(replace(ROUND_ROBIN, groups=2), seeded(4), history) == [3, 2, 1, 4]
