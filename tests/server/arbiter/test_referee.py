"""What the arbiter tells a bot, and how many games it gives it."""

import hashlib
from collections import Counter
from itertools import pairwise

import pytest

from tests.support.referee import Hall, numbers
from unoarena.rules import VARIANTS, _codes
from unoarena_server.arbiter.state import seating
from unoarena_server.internal.v1 import referee_pb2 as pb


@pytest.fixture
def hall():
    return Hall()


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize(("seats", "scoring"), [(2, "round"), (4, "points"), (10, "low-score")])
def test_a_match_is_reported_whole_and_in_the_order_dealt(hall, variant, seats, scoring):
    for version in range(seats):
        hall.join(version)
    done = hall.finish(hall.start(range(seats), 20, variant=variant, scoring=scoring, target=80))
    assert (done.ending, done.strikes, done.missing) == (pb.ENDING_FINISHED, [], [])
    assert numbers(done) == list(range(1, 21))
    assert len({log.seed for log in done.logs}) == 20
    assert set(Counter(log.bots[0] for log in done.logs).values()) == {20 // seats}


def test_neighbours_change_through_a_match():
    orders = [seating(7, number, 4) for number in range(1, 2001)]
    neighbours = Counter(pair for order in orders for pair in pairwise([*order, order[0]]))
    assert len(neighbours) == 12
    assert max(neighbours.values()) < 1.3 * min(neighbours.values())


def test_a_seat_is_sent_no_hidden_card_and_can_check_the_deal(hall):
    peer, _ = hall.join(1), hall.join(2)
    done = hall.finish(hall.start([1, 2], 30, variant="zelda"))
    starts = {start.game: start for start in peer.seen("starts")}
    for message in [*peer.seen("decisions"), *peer.seen("ends")]:
        for code in _codes.unpack(message.events):
            if code & _codes.PRIVATE:
                own = (code >> 8) & 0xFF == starts[message.game].seat
                assert (code >> 16 != _codes.HIDDEN) == own
    seeds = {log.id: bytes.fromhex(log.seed) for log in done.logs}
    assert len(peer.seen("ends")) == 30
    for end in peer.seen("ends"):
        start = starts[end.game]
        assert end.seed == seeds[start.id]
        assert hashlib.sha256(end.seed).digest() == start.seed_hash
    ids = [decision.id for decision in peer.seen("decisions")]
    assert ids == list(range(1, len(ids) + 1))


def test_games_in_flight_start_few_and_grow_to_what_the_bot_asks_for(hall):
    peer, _ = hall.join(1, max_games=40), hall.join(2, max_games=4096)
    outcome = hall.start([1, 2], 300)
    in_flight = [len(peer.stream.seats)]
    while not outcome.ending:
        hall.exchange()
        in_flight.append(len(peer.stream.seats))
    assert in_flight[0] <= 8
    assert max(in_flight) == 40


def test_a_bot_that_takes_one_game_at_a_time_plays_all_its_matches_in_turn(hall):
    peer = hall.join(1, max_games=1)
    hall.join(2), hall.join(3)
    long, short = hall.start([1, 2], 200), hall.start([1, 3], 3)
    while not short.ending:
        hall.exchange()
        assert len(peer.stream.seats) <= 1
    assert len(long.logs) < 10


def test_a_bot_is_not_charged_for_the_queue(hall):
    hall.join(1).delay = 0.08
    hall.join(2)
    matches = [hall.start([1, 2], 1) for _ in range(30)]
    assert [hall.finish(match).strikes for match in matches] == [[]] * 30


def test_a_slow_bot_is_given_few_games_at_once(hall):
    slow, _ = hall.join(1, max_games=4096), hall.join(2, max_games=4096)
    slow.delay = 0.08
    hall.start([1, 2], 10_000)
    hall.wait(30)
    assert len(slow.stream.seats) <= 16


def test_a_distant_bot_is_given_enough_games_to_cover_the_distance(hall):
    far, _ = hall.join(1, max_games=600), hall.join(2, max_games=600)
    hall.start([1, 2], 10_000)
    # One quick answer must not be taken for its distance.
    hall.exchange()
    far.distance = 0.2
    hall.wait(20, lambda: len(far.stream.seats) == 600)
    assert len(far.stream.seats) == 600


def test_a_distant_bots_last_games_do_not_wait_for_each_other(hall):
    far, other = hall.join(1, max_games=600), hall.join(2, max_games=600)
    hall.finish(hall.start([1, 2], 20))
    far.distance, other.distance = 0.5, 0.1
    hall.start([1, 2], 20)
    hall.wait(0.3)
    first = far.stream.pending[next(iter(far.stream.pending))]
    assert not far.stream.held
    assert max(seat.asked_at for seat in far.stream.pending.values()) > first.asked_at
