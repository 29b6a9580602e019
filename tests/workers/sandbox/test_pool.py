from contextlib import closing

import psutil
import pytest

from tests.support.sandboxes import IDLE, hear, needs_sandbox, processes_with, starter, until
from unoarena.errors import InvalidInputError, LimitError, UnavailableError
from unoarena_workers.sandbox import SandboxPool

pytestmark = needs_sandbox


@pytest.fixture
def bot():
    with starter() as start:
        yield lambda script=IDLE, *args: lambda: start(script, args=args)


def test_a_version_has_one_sandbox_which_is_paused_between_matches(bot):
    with closing(SandboxPool()) as pool:
        sandbox = pool.acquire(1, bot("print('ready')\nwhile True: pass", "mark"))
        hear(sandbox, "ready")
        spinner = processes_with("mark")[-1]
        assert pool.acquire(1, bot()) is sandbox
        pool.release(1)
        spent = spinner.cpu_times().user
        until(lambda: spinner.cpu_times().user > spent + 0.02)
        pool.release(1)
        until(lambda: spinner.status() == psutil.STATUS_STOPPED)
        assert pool.acquire(1, bot()) is sandbox
        until(lambda: spinner.status() == psutil.STATUS_RUNNING)
    assert not sandbox.alive
    with pytest.raises(UnavailableError):
        pool.acquire(1, bot())


def test_the_least_recently_used_idle_sandbox_makes_way(bot):
    with closing(SandboxPool(3)) as pool:
        sandboxes = [pool.acquire(version, bot()) for version in range(3)]
        with pytest.raises(LimitError):
            pool.acquire(3, bot())
        pool.release(2)
        pool.release(1)
        pool.acquire(3, bot())
        assert [sandbox.alive for sandbox in sandboxes] == [True, True, False]


def test_only_those_that_have_been_idle_long_enough_are_stopped(bot):
    with closing(SandboxPool()) as pool:
        sandboxes = [pool.acquire(version, bot()) for version in range(2)]
        pool.release(0)
        pool.stop_idle(60)
        assert sandboxes[0].alive
        pool.stop_idle(0)
        assert [sandbox.alive for sandbox in sandboxes] == [False, True]


def test_one_that_ended_is_started_again(bot):
    with closing(SandboxPool()) as pool:
        assert pool.acquire(1, bot("sys.exit(1)")).wait(60)
        hear(pool.acquire(1, bot()), "ready")


def test_a_failed_start_takes_no_room(bot):
    def fail():
        raise InvalidInputError("no bot")

    with closing(SandboxPool(1)) as pool:
        with pytest.raises(InvalidInputError):
            pool.acquire(1, fail)
        assert pool.acquire(2, bot()).alive
