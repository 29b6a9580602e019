"""An upload is charged for the time that it ran or slept, and not for waiting for a core."""

import re

import pytest

from tests.support.referee import Hall
from unoarena_server.arbiter.referee import GRACE
from unoarena_server.internal.v1 import referee_pb2 as pb


@pytest.fixture
def hall():
    return Hall()


def upload(hall, *, ran=0.0, slept=0.0, waited=0.0, cores=1, max_games=1):
    """One that spends each decision so, and its opponent."""
    peer, _ = hall.join(1, sandbox=1, max_games=max_games), hall.join(2)
    peer.delay = ran / cores + slept + waited
    peer.runs, peer.sleeps = ran / peer.delay, slept / peer.delay
    return peer


def told(strike):
    """The seconds that a strike says the bot ran, slept and waited."""
    said = re.search(r"ran for (\d+) ms, slept for (\d+) ms and waited (\d+) ms", strike.detail)
    return [int(number) / 1000 for number in said.groups()]


@pytest.mark.parametrize("waited", [0.05, 0.4, 3, 2 * GRACE])
@pytest.mark.parametrize("move_time", [0.05, 1])
def test_waiting_for_a_core_costs_no_strike_no_bank_and_no_grace(hall, waited, move_time):
    peer = upload(hall, ran=0.03, waited=waited, max_games=2)
    outcome = hall.start([1, 2], 1000, sandbox=[1], move_time=move_time, mean_time=0.04)
    hall.wait(60 + 2 * waited)
    assert (peer.seen("strikes"), outcome.ending, outcome.missing) == ([], 0, [])
    assert {round(each.time_allowed, 3) for each in peer.seen("decisions")} == {move_time}


def test_the_seconds_reported_are_its_own(hall):
    upload(hall, ran=0.03, waited=0.27)
    done = hall.finish(hall.start([1, 2], 4, sandbox=[1]), seconds=6000)
    assert done.seconds[0] / done.decisions[0] == pytest.approx(0.03, rel=0.2)


@pytest.mark.parametrize(
    ("spends", "expected"),
    [
        ({"ran": 1.2}, [1, 0, 0]),
        ({"slept": 1.2}, [0, 1, 0]),
        ({"ran": 1.2, "waited": 6}, [1, 0, 5]),
        ({"ran": 0.6, "slept": 0.6, "waited": 2.4}, [0.5, 0.5, 2]),
        ({"ran": 2.4, "cores": 4}, [1.2, 0, 0]),
    ],
)
def test_running_or_sleeping_too_long_is_a_strike_that_says_how(hall, spends, expected):
    upload(hall, **spends)
    done = hall.finish(hall.start([1, 2], 1, sandbox=[1]))
    assert {(strike.position, strike.reason) for strike in done.strikes} == {(0, "late")}
    assert told(done.strikes[0]) == pytest.approx(expected, rel=0.3, abs=0.05)


@pytest.mark.parametrize("spends", [{"waited": 1}, {"cores": 8}])
def test_the_bank_pays_for_all_that_ran(hall, spends):
    peer = upload(hall, ran=0.32, **spends)
    hall.start([1, 2], 1000, sandbox=[1])
    hall.wait(600, lambda: peer.batches and peer.seen("decisions")[-1].time_allowed < 1)
    # The bank falls from 10 s to 1 s by 0.22 s a decision.
    assert 35 < len(peer.seen("decisions")) < 60


@pytest.mark.parametrize("share", [1, 0.25])
def test_a_hanging_upload_is_struck_once_and_given_up_in_its_own_time(hall, share):
    peer = upload(hall, ran=1)
    peer.delay, peer.runs = None, share
    done = hall.finish(hall.start([1, 2], 5, sandbox=[1]))
    assert (len(done.strikes), done.missing) == (1, [0])
    assert GRACE + 2 <= hall.now * share < GRACE + 3


def test_a_sandbox_that_is_started_again_is_measured_afresh(hall):
    first = upload(hall, ran=0.03, waited=0.1)
    outcome = hall.start([1, 2], 1000, sandbox=[1])
    hall.wait(20)
    first.drop()
    second = hall.join(1, sandbox=1)
    second.delay, second.usage.run = None, 2
    hall.wait(1.5)
    assert (len(second.seen("strikes")), outcome.ending) == (1, 0)


def test_an_upload_that_its_worker_cannot_measure_is_on_the_wall_clock(hall):
    peer = upload(hall, waited=10)
    peer.usage.run = 0
    hall.start([1, 2], 1, sandbox=[1])
    hall.wait(1.5)
    assert len(peer.seen("strikes")) == 1


def test_a_start_is_given_its_own_time(hall):
    hall.join(2)
    usage = hall.starting[1] = pb.Usage(sandbox=1, run=1)
    outcome = hall.start([1, 2], 1, sandbox=[1], gather_time=5)
    while not outcome.ending:
        usage.elapsed, usage.ran = hall.now, hall.now / 10
        hall.wait(0.02)
    assert outcome.ending == pb.ENDING_NOT_GATHERED
    assert 4 < usage.ran < 6
