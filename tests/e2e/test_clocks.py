"""Arenas whose wall clock steps, or is not the database's."""

from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import select

from tests.support.arena import Arena
from tests.support.stepped_clock import SteppedClock
from tests.support.waiting import wait_for
from unoarena_server.store.database import Database, utc_now
from unoarena_server.store.models import Process

pytestmark = pytest.mark.slow

MINUTE, DAY = 60, 86_400
THOUGHTFUL = """
def play(self, view):
    time.sleep(0.002)
    return super().play(view)
"""


@pytest.fixture
def clock(tmp_path):
    return SteppedClock(tmp_path)


def upload(arena):
    if "Uploads cannot run" in arena.log.read_text():
        pytest.skip("no sandbox works here (Debian: bubblewrap)")
    return arena.upload(THOUGHTFUL)


def beats(arena):
    """How far the latest beat of each process is from the true time."""
    database = Database(arena.database_url)
    with database.read() as session:
        found = [each.seen_at - utc_now() for each in session.scalars(select(Process))]
    database.engine.dispose()
    return found


def assert_nobody_was_blamed(arena, done, games):
    assert (done.games, done.walkovers) == (games, 0)
    assert not any(row.strikes or row.forfeits for row in done.standings)
    assert "Traceback" not in arena.log.read_text()


def wait_for_beats(arena, offset):
    near = timedelta(seconds=offset)
    wait_for(lambda: all(abs(each - near) < timedelta(minutes=5) for each in beats(arena)), "beats")


def test_a_step_during_a_tournament_of_uploads_blames_nobody(clock, tmp_path):
    with closing(Arena(tmp_path, urls=clock.environment)) as arena:
        bots = [upload(arena), upload(arena)]
        for seconds in (-15 * MINUTE, 30 * MINUTE, DAY):
            name = arena.create([*bots, "random"], games=100)
            wait_for(lambda name=name: arena.admin.get_tournament(name).games, "the first games")
            clock.step(seconds)
            assert not arena.admin.get_tournament(name).over
            wait_for_beats(arena, clock.offset)
            assert_nobody_was_blamed(arena, arena.finish(name), 300)
        # A next tournament shows that tokens are still good, and no upload is from the future.
        assert_nobody_was_blamed(arena, arena.play([*bots, "greedy"]), 60)


@pytest.mark.parametrize("seconds", [DAY, -DAY])
def test_a_machine_need_not_agree_with_the_database(
    clock, postgres, redis_server, tmp_path, seconds
):
    clock.step(seconds)
    urls = {
        "UNOARENA_DATABASE_URL": postgres.new_database(),
        "UNOARENA_BROKER_URL": redis_server.new_database(),
    }
    with closing(Arena(tmp_path, urls=urls | clock.environment)) as arena:
        assert all(abs(each) < timedelta(hours=1) for each in beats(arena))
        assert_nobody_was_blamed(arena, arena.play([upload(arena), "random"]), 20)
