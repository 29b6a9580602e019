"""Nobody waits behind a slow bot, and slices lose nothing."""

from dataclasses import replace

import pytest

from tests.support.arena import BRISK
from tests.support.sandboxes import needs_sandbox
from tests.support.waiting import wait_for
from tests.support.watching import Brake, assert_unharmed, metric

pytestmark = pytest.mark.slow

SLEEPS_IN_LONG_GAMES = """
def decide(self, view):
    if view.scoring != "round":
        time.sleep(0.08)
    return view.legal_actions[0]
"""


@needs_sandbox
def test_a_trial_and_a_small_tournament_pass_more_slow_games_than_there_are_slots(start_arena):
    arena = start_arena("--concurrency", "2")
    slow = [arena.upload(SLEEPS_IN_LONG_GAMES) for _ in range(2)]
    long = [arena.create(slow, games=100, scoring="points", mean_time=0.2) for _ in range(3)]
    for name in long:
        wait_for(lambda n=name: "long games" in arena.admin.get_tournament(n).waiting_for, name)
    assert_unharmed(arena.admin, arena.create([arena.upload(), "greedy"], games=2), 2)
    assert {arena.admin.get_tournament(name).state for name in long} == {"running"}


@pytest.mark.parametrize("hosted", [False, pytest.param(True, marks=needs_sandbox)])
def test_a_match_goes_on_from_slice_to_slice(start_arena, hosted):
    arena = start_arena(times=replace(BRISK, **{"hosted_slice" if hosted else "slice": 0.3}))
    opponent, brake = arena.upload() if hosted else "random", Brake(arena)
    processes = [url.split("/")[2] for url in arena.endpoints["metrics"]]

    def leases():
        return sum(metric(each, "unoarena_queue_wait_seconds_count") for each in processes)

    before = leases()
    name = arena.create([arena.connect(brake.bot).bot, opponent], games=600)
    wait_for(lambda: leases() >= before + 3, "a third slice")
    brake.release()
    assert_unharmed(arena.admin, name, 600)
