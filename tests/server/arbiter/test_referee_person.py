"""A person's seat, heard as the site hears it, beside real bots."""

import pytest

from tests.support.referee import Hall, watching
from unoarena._core.narration import events_seen_by
from unoarena.v1 import play_pb2
from unoarena_server.arbiter.person import take_persons_batch
from unoarena_server.internal.v1 import referee_pb2 as pb
from unoarena_server.site.play.seat import Listener

PERSON, PATIENCE = 99, 40


class Person:
    def __init__(self, hall, match=1):
        self.hall, self.listener = hall, Listener()
        hello = play_pb2.Hello(max_games=1, process=match)
        self.stream = hall.referee.open(PERSON, 0, hello, lambda: None, hall.now, match)

    def look(self):
        if batch := take_persons_batch(self.stream, self.hall.now):
            self.listener.hear(batch, self.hall.now)
        return self.listener.seat

    def wait_for_turn(self, outcome):
        self.hall.wait(60, lambda: outcome.ending or (self.look() and self.look().question))
        return self.look().question

    def move(self):
        request = play_pb2.PlayRequest(decision_ids=[self.look().question.id], choices=[0])
        self.hall.referee.receive(self.stream, request, self.hall.now)

    def finish(self, outcome):
        while self.wait_for_turn(outcome):
            self.move()
        return self.hall.finish(outcome).logs[0]


def sit(hall, *rivals, **fields):
    return hall.start([PERSON, *rivals], 1, first={"person": True}, person_time=PATIENCE, **fields)


def test_a_slow_person_costs_no_bot_anything_and_is_never_timed():
    hall, timed = Hall(), []
    hall.referee._on_timed = lambda seconds, count: timed.append(seconds)
    hall.join(1, sandbox=1)
    person, outcome = Person(hall), sit(hall, 1, sandbox=[1])
    for _ in range(2):
        question = person.wait_for_turn(outcome)
        assert question.deadline - hall.now == pytest.approx(PATIENCE, abs=0.2)
        hall.wait(PATIENCE - 5)
        person.move()
    log = person.finish(outcome)
    assert (outcome.strikes, log.stand_ins) == ([], ())
    assert outcome.seconds[1] < 1
    assert max(timed) < 1


def test_one_version_has_nine_seats_and_each_sees_only_its_own_cards():
    hall, (watcher, seen) = Hall(), watching()
    peer = hall.join(1, watcher)
    person, outcome = Person(hall), sit(hall, *[1] * 9)
    person.wait_for_turn(outcome)
    peer.drop()
    hall.join(1, player=peer.player)
    log = person.finish(outcome)
    hall.exchange()
    own = person.look().number
    assert list(person.look().events) == events_seen_by(log, own)
    views = [events_seen_by(log, seat) for seat in range(10) if seat != own]
    assert sorted(map(str, seen)) == sorted(map(str, views))
    assert outcome.strikes == []


def test_a_person_sees_their_move_while_a_bot_still_thinks():
    hall = Hall()
    hall.join(1).delay = 0.5
    person, outcome = Person(hall), sit(hall, 1)
    person.wait_for_turn(outcome)
    before = len(person.look().events)
    person.move()
    assert len(person.look().events) > before


def test_a_new_stream_takes_the_seat_with_the_time_that_is_left():
    hall = Hall()
    hall.join(1)
    first, outcome = Person(hall), sit(hall, 1)
    question = first.wait_for_turn(outcome)
    hall.referee.close(first.stream, None, hall.now)
    # Longer than a bot's grace.
    hall.wait(35)
    second = Person(hall)
    assert second.look().events == first.look().events
    assert second.look().question.deadline == pytest.approx(question.deadline, abs=0.3)
    assert second.finish(outcome).stand_ins == ()


def test_a_game_that_waits_too_long_is_abandoned_and_its_bots_are_told():
    hall = Hall()
    peer = hall.join(1)
    person, outcome = Person(hall), sit(hall, 1, 1)
    person.wait_for_turn(outcome)
    hall.wait(PATIENCE + 1)
    assert (outcome.ending, outcome.logs) == (pb.ENDING_ABANDONED, [])
    assert (person.look(), peer.player.open_games()) == (None, [])


def test_a_game_that_the_arena_lost_is_dealt_again_on_the_same_stream():
    hall = Hall()
    hall.join(1)
    person = Person(hall)
    person.wait_for_turn(sit(hall, 1))
    lost = person.look().deal
    assert person.wait_for_turn(sit(hall, 1, match=1, lease=2))
    assert person.look().deal != lost


def test_people_have_their_own_games_and_take_no_share_of_a_bots_window():
    hall = Hall()
    bot = hall.join(1).stream.presence
    hall.start([1, 2], 1000)
    alone = bot.share()
    people = [Person(hall, match) for match in (2, 3)]
    for _ in people:
        sit(hall, 1)
    assert bot.share() == alone
    assert len({person.look().deal for person in people}) == 2
