"""Leases and commits, on a real database: a game counts exactly once."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import func, select, update

from unoarena_server.accounts import tokens, users
from unoarena_server.internal.v1 import referee_pb2 as pb
from unoarena_server.store.database import utc_now
from unoarena_server.store.models import Game, Match, Player, Tally, Tournament
from unoarena_server.tournaments.file.parsing import parse_spec
from unoarena_server.tournaments.lifecycle import control, creation, legs, starts, wording
from unoarena_workers.matches import commits, leases

pytestmark = pytest.mark.both_databases

FILE = """
name = "cup"
variants = ["wilderness", "zelda", "mario-kart"]
entrants = ["random", "greedy", "tactician"]
games = 10
"""


@pytest.fixture
def matches(database):
    """The ids of a running tournament's nine queued matches."""
    with database.write() as session:
        admin = tokens.find(session, users.admin_token(session, ""))
        plan = creation.plan(session, parse_spec(FILE), {}, utc_now())
        tournament = creation.create(session, admin, plan).id
        starts.start_if_due(session, tournament, utc_now())
    legs.advance(database, tournament)
    with database.read() as session:
        return list(session.scalars(select(Match.id).order_by(Match.id)))


def take(database, *matches):
    with database.write(shared=True) as session:
        return leases.take(session, matches)


def commit(database, held, first, count):
    """Whether these games were stored, for each of the leases."""
    report = pb.Report(first=first, logs=[b"log"] * count, winners=[0] * count)
    report.MergeFrom(pb.Report(decisions=[1, 1], seconds=[0, 0], slowest=[0, 0]))
    if first + count > 10:
        report.ending = pb.ENDING_FINISHED
    with database.write(shared=True) as session:
        return not commits.commit(session, [(lease, report) for lease in held])


def counted(database):
    """The games by every count that is kept of them. They must agree."""
    sums = (Match.played, Player.wins, Tally.wins, Tournament.games)
    with database.read() as session:
        found = {session.scalar(select(func.sum(column))) or 0 for column in sums}
        (count,) = found | {session.scalar(select(func.count(Game.number)))}
    return count


def expire(database):
    with database.write() as session:
        session.execute(update(Match).values(leased_until=utc_now() - timedelta(seconds=1)))
        return leases.requeue_expired(session)


def at_once(work, arguments):
    barrier = threading.Barrier(len(arguments))
    with ThreadPoolExecutor(len(arguments)) as threads:
        return list(threads.map(lambda each: (barrier.wait(), work(each))[1], arguments))


def test_workers_that_race_lease_each_match_once(database, matches):
    taken = at_once(lambda _: take(database, *matches), range(6))
    assert sorted(lease.match for each in taken for lease in each) == matches


def test_a_report_that_comes_many_times_counts_once(database, matches):
    held = take(database, matches[0])
    assert sum(at_once(lambda _: commit(database, held, 1, 4), range(6))) == 1
    assert counted(database) == 4


def test_games_are_stored_only_in_the_order_dealt(database, matches):
    held = take(database, matches[0])
    assert not commit(database, held, 3, 2)
    assert commit(database, held, 1, 2)
    assert commit(database, held, 3, 2)
    assert counted(database) == 4


def test_workers_commit_side_by_side_and_lose_no_count(database, matches):
    held = take(database, *matches)
    shares = [held[0::3], held[1::3][::-1], held[2::3]]
    assert all(at_once(lambda own: all(commit(database, own, n, 1) for n in range(1, 11)), shares))
    assert counted(database) == 90


def test_a_worker_that_lost_its_lease_can_change_nothing(database, matches):
    old = take(database, matches[0])
    commit(database, old, 1, 4)
    assert expire(database) == 1
    assert not commit(database, old, 5, 1)
    (new,) = take(database, matches[0])
    assert new.played == 4
    assert not commit(database, old, 5, 1)
    with database.write() as session:
        leases.give_back(session, old)
        assert leases.renew(session, old) == set()
        assert leases.renew(session, [new]) == {new.match}
    assert commit(database, [new], 5, 6)
    assert counted(database) == 10
    assert expire(database) == 0


def test_a_lease_that_is_renewed_does_not_run_out(database, matches):
    kept, _ = take(database, *matches[:2])
    with database.write() as session:
        session.execute(update(Match).values(leased_until=utc_now() - timedelta(seconds=1)))
        leases.renew(session, [kept])
        assert leases.requeue_expired(session) == 1
    assert [lease.match for lease in take(database, *matches[:2])] == [matches[1]]


def test_a_cancelled_tournament_takes_no_more_games(database, matches):
    held = take(database, *matches)
    with database.write() as session:
        control.call_off(session, session.scalars(select(Tournament)).one())
    assert not commit(database, held, 1, 1)
    assert counted(database) == 0


def test_a_match_that_keeps_failing_with_no_game_pauses_its_tournament(database, matches):
    def fail(times):
        for _ in range(times):
            take(database, matches[0])
            expire(database)
        with database.read() as session:
            return session.scalars(select(Tournament)).one()

    fail(leases.MAX_FAILURES - 1)
    held = take(database, matches[0])
    commit(database, held, 1, 1)
    with database.write() as session:
        leases.give_back(session, held)
    assert fail(leases.MAX_FAILURES - 1).state == "running"
    tournament = fail(1)
    assert tournament.state == "paused"
    assert f"match {matches[0]} failed 20 times" in wording.note(tournament)


def test_the_bank_and_the_grace_pass_to_the_next_lease(database, matches):
    (old,) = take(database, matches[0])
    report = pb.Report(first=1, logs=[b"log"], winners=[0], decisions=[7, 9])
    report.MergeFrom(pb.Report(seconds=[2.5, 0], slowest=[1, 0]))
    with database.write() as session:
        commits.commit(session, [(old, report)])
        commits.store_grace(session, old, [0, 12.5])
    expire(database)
    with database.write() as session:
        commits.store_grace(session, old, [0, 29])
    (new,) = take(database, matches[0])
    assert [(p.decisions, p.seconds, p.away) for p in new.players] == [(7, 2.5, 0), (9, 0, 12.5)]
