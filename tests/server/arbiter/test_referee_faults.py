"""The arbiter's rules on time, and on whose fault it is."""

import pytest

from tests.support.referee import Hall, as_seen, numbers, watching
from unoarena import Bot, EventKind, errors
from unoarena_server.arbiter.batches import take_batch
from unoarena_server.arbiter.clock import TICK, Clock
from unoarena_server.arbiter.referee import GRACE, MAX_STREAMS_A_VERSION
from unoarena_server.arbiter.state import Link
from unoarena_server.internal.v1 import referee_pb2 as pb


@pytest.fixture
def hall():
    return Hall()


def test_a_late_answer_is_a_strike_and_three_forfeit_the_game(hall):
    late, _ = hall.join(1, max_games=1), hall.join(2)
    late.delay = 1.2
    done = hall.finish(hall.start([1, 2], 2))
    assert [(s.game, s.position, s.reason, s.forfeit) for s in done.strikes] == [
        (game, 0, "late", third) for game in (1, 2) for third in (False, False, True)
    ]
    assert all(1 < strike.seconds < 1.2 for strike in done.strikes)
    assert [log.bots[log.winner] for log in done.logs] == ["bot2", "bot2"]
    assert "No answer came within 1000 ms" in late.seen("strikes")[0].message


@pytest.mark.parametrize("heard_again", [False, True])
def test_a_link_that_opens_after_an_outage_gives_bots_as_long_again(heard_again):
    old, new = Link(0, lambda: None), Link(3, lambda: None)
    if heard_again:
        old.hear(3)
    new.follow(old, 3)
    outage = []
    for tenths in range(31, 70):
        new.hear(tenths / 10)
        outage.append(new.in_outage(tenths / 10))
    assert outage == [True] * 29 + [False] * 10


def test_the_bank_goes_on_from_earlier_leases(hall):
    hall.start([1, 2], 1, first={"decisions": 20, "seconds": 11.5})
    assert [player.bank for player in hall.referee.matches[1].players] == [0.5, 10]


def test_the_bank_runs_out_for_a_bot_that_is_always_slow(hall):
    slow, _ = hall.join(1, max_games=1), hall.join(2)
    slow.delay = 0.5
    done = hall.finish(hall.start([1, 2], 10))
    allowed = [decision.time_allowed for decision in slow.seen("decisions")]
    assert allowed[:20] == [1.0] * 20
    assert allowed[30] < 0.5
    assert "time bank" in done.strikes[0].detail


@pytest.mark.parametrize(
    ("answer", "reason", "told"),
    [(lambda: 1 / 0, "error", "ZeroDivisionError"), (lambda: "play dead", "illegal", "play dead")],
)
def test_a_crash_or_an_illegal_action_is_a_strike_with_its_cause(hall, answer, reason, told):
    class Broken(Bot):
        def decide(self, view):
            return answer()

    broken, _ = hall.join(1, Broken), hall.join(2)
    done = hall.finish(hall.start([1, 2], 4))
    assert {(strike.position, strike.reason) for strike in done.strikes} == {(0, reason)}
    assert told in done.strikes[0].detail
    assert told in broken.seen("strikes")[0].message


def test_an_index_out_of_range_is_a_strike_and_a_second_answer_is_nothing(hall):
    peer, _ = hall.join(1, max_games=1), hall.join(2)
    peer.delay = None
    outcome = hall.start([1, 2], 1)
    hall.wait(0.1)
    first = peer.seen("decisions")[0].id
    peer.send(decision_ids=[first, first, first + 1000], choices=[99, 0, 0])
    peer.delay = 0
    assert [strike.reason for strike in hall.finish(outcome).strikes] == ["illegal"]


@pytest.mark.parametrize("exchanges", [1, 5, 20, 35, 50])
@pytest.mark.parametrize("noticed", [True, False])
def test_a_bot_that_reconnects_observes_each_event_once(hall, exchanges, noticed):
    watcher, seen = watching()
    peer, _ = hall.join(1, watcher), hall.join(2)
    outcome = hall.start([1, 2], 40, scoring="points", target=30)
    hall.exchange(exchanges)
    # A batch is lost on the way.
    take_batch(peer.stream, hall.now)
    peer.reads = False
    if noticed:
        peer.drop()
        hall.wait(GRACE - 1)
    hall.join(1, player=peer.player)
    done = hall.finish(outcome)
    assert (len(done.logs), done.strikes, done.missing) == (40, [], [])
    assert sorted([str(event) for event in events] for events in seen) == as_seen(done, "bot1")
    assert peer.player.open_games() == []


def test_a_new_process_takes_over_and_is_sent_the_events_again(hall):
    watcher, seen = watching()
    peer, _ = hall.join(1), hall.join(2)
    outcome = hall.start([1, 2], 8)
    hall.exchange(3)
    peer.drop()
    hall.join(1, watcher, max_games=2)
    assert (len(hall.finish(outcome).logs), outcome.strikes) == (8, [])
    assert {events[0].kind for events in seen} == {EventKind.ROUND_START}


def test_a_silent_stream_pauses_its_games_and_goes_on_when_it_speaks(hall):
    peer, _ = hall.join(1), hall.join(2)
    outcome = hall.start([1, 2], 50)
    hall.exchange(2)
    peer.delay = None
    hall.wait(20)
    peer.delay = 0
    done = hall.finish(outcome)
    assert (len(done.logs), done.missing) == (50, [])
    assert [(strike.reason, strike.forfeit) for strike in done.strikes] == [("late", False)]


@pytest.mark.parametrize("how", ["drops", "stops reading", "keeps reconnecting"])
def test_random_finishes_the_games_of_a_bot_that_does_not_return(hall, how):
    peer, _ = hall.join(1), hall.join(2)
    outcome = hall.start([1, 2], 1000)
    hall.exchange(4)
    peer.delay = None
    if how == "drops":
        peer.drop()
    while how == "keeps reconnecting" and not outcome.ending:
        peer.drop()
        peer = hall.join(1)
        peer.delay = None
        hall.wait(0.5)
        assert hall.now < 2 * GRACE
    done = hall.finish(outcome)
    assert GRACE <= hall.now < GRACE + 5
    assert (done.ending, done.missing) == (pb.ENDING_FINISHED, [0])
    assert 0 < len(done.logs) <= 70
    assert numbers(done) == list(range(1, len(done.logs) + 1))
    assert {log.bots[seat] for log in done.logs for seat in log.stand_ins} == {"bot1"}


def test_the_grace_is_for_the_whole_match(hall):
    peer, _ = hall.join(1), hall.join(2)
    outcome = hall.start([1, 2], 1000)
    for _ in range(2):
        hall.exchange(2)
        assert not outcome.ending
        peer.drop()
        hall.wait(0.6 * GRACE)
        peer = hall.join(1, player=peer.player)
    assert hall.finish(outcome).missing == [0]


def test_the_grace_goes_on_from_earlier_leases(hall):
    peer, _ = hall.join(1), hall.join(2)
    outcome = hall.start([1, 2], 1000, first={"away": 0.6 * GRACE})
    hall.exchange(2)
    peer.drop()
    hall.wait(0.2 * GRACE)
    assert outcome.away == pytest.approx([0.8 * GRACE, 0], abs=0.2)
    assert hall.finish(outcome).missing == [0]
    assert hall.now < 0.5 * GRACE


def test_a_match_whose_bot_never_comes_is_given_back(hall):
    hall.join(1)
    done = hall.finish(hall.start([1, 2], 10))
    assert (done.ending, done.missing, done.logs) == (pb.ENDING_NOT_GATHERED, [1], [])


@pytest.mark.parametrize("dies", [True, False])
def test_a_house_bots_failure_voids_the_games_and_blames_nobody(hall, dies):
    house, other = hall.join(1), hall.join(2)
    outcome = hall.start([1, 2], 1000, house=[1])
    hall.exchange(3)
    house.delay = None
    if dies:
        house.drop()
    done = hall.finish(outcome)
    assert (done.ending, done.strikes) == (pb.ENDING_HANDED_BACK, [])
    assert other.player.open_games() == []


def test_a_hosted_bots_clock_stops_while_its_worker_is_frozen(hall):
    hosted, _ = hall.join(1, sandbox=1), hall.join(2)
    outcome = hall.start([1, 2], 50, sandbox=[1])
    hall.exchange(2)
    hosted.delay, hall.worker_answers = None, False
    hall.wait(8)
    hosted.delay, hall.worker_answers = 0, True
    assert (len(hall.finish(outcome).logs), outcome.strikes) == (50, [])


@pytest.mark.parametrize("seconds", [0.7, 3, 7])
def test_an_arbiter_that_hears_nobody_blames_nobody(hall, seconds):
    first, second = hall.join(1), hall.join(2)
    outcome = hall.start([1, 2], 50)
    hall.exchange(2)
    first.delay = second.delay = None
    hall.worker_answers = False
    hall.wait(seconds)
    # The worker's connection is the first to resend, and one bot's is the last.
    hall.worker_answers, second.delay = True, 0
    hall.wait(seconds)
    first.delay = 0
    assert (len(hall.finish(outcome).logs), outcome.strikes) == (50, [])


def test_a_worker_that_stalls_often_only_delays_a_hanging_bots_strike(hall):
    hanging, _ = hall.join(1, max_games=1), hall.join(2)
    hanging.delay = None
    outcome = hall.start([1, 2], 1, move_time=5)
    for _ in range(8):
        hall.worker_answers = False
        hall.wait(0.6)
        hall.worker_answers = True
        hall.wait(1.6)
    (strike,) = hanging.seen("strikes")
    assert "within 5000 ms" in strike.message
    assert not outcome.ending


def test_a_new_lease_calls_off_the_old_run_and_its_queue_costs_no_strike(hall):
    slow, _ = hall.join(1), hall.join(2)
    slow.delay = 0.4
    hall.start([1, 2], 100)
    hall.wait(0.1)
    again = hall.finish(hall.start([1, 2], 4, match=1, lease=2, played=3, mean_time=1))
    assert (numbers(again), again.strikes) == ([4], [])


def test_a_drained_run_finishes_its_games_and_deals_no_more(hall):
    hall.join(1), hall.join(2)
    outcome = hall.start([1, 2], 1000)
    match = hall.link.matches[1]
    hall.referee.drain(match)
    assert hall.finish(outcome).ending == pb.ENDING_HANDED_BACK
    assert 0 < len(outcome.logs) == match.dealt <= 8


def test_only_an_idle_stream_is_redirected(hall):
    peer, _ = hall.join(1), hall.join(2)
    outcome = hall.start([1, 2], 5)
    hall.referee.redirect(1, "elsewhere:1", hall.now)
    assert not peer.stream.closed
    hall.finish(outcome)
    hall.referee.redirect(1, "elsewhere:1", hall.now)
    assert (peer.stream.closed, peer.stream.redirect) == (True, "elsewhere:1")


def test_a_flood_and_too_many_streams_are_refused(hall):
    peers = [hall.join(1) for _ in range(MAX_STREAMS_A_VERSION)]
    with pytest.raises(errors.LimitError, match="streams"):
        hall.join(1)
    for _ in range(5000):
        peers[0].send()
    assert isinstance(peers[0].stream.error, errors.LimitError)


def test_the_clock_stands_still_while_the_arbiter_lags():
    real = [100.0]
    clock = Clock(lambda: real[0])
    for _ in range(50):
        real[0] += TICK
        clock.tick()
    assert clock.now() == pytest.approx(50 * TICK)
    real[0] += 60
    assert clock.now() < 52 * TICK
    assert clock.tick() == pytest.approx(60)
    assert clock.now() < 52 * TICK
