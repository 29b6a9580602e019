import os
from collections import Counter
from contextlib import closing

import psutil
import pytest

from tests.support.sandboxes import IDLE, hear, needs_sandbox, processes_with, starter, until
from unoarena.errors import InvalidInputError, LimitError, UnavailableError
from unoarena_workers.sandbox import SandboxPool

pytestmark = needs_sandbox


@pytest.fixture
def cores():
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("sharing cores needs two of them")
    return sorted(os.sched_getaffinity(0))[:2]


@pytest.fixture
def bot():
    with starter() as start:
        yield lambda script=IDLE, *args: lambda core: start(script, args=args, core=core)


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


def test_one_that_ended_is_started_again(bot):
    with closing(SandboxPool()) as pool:
        assert pool.acquire(1, bot("sys.exit(1)")).wait(60)
        hear(pool.acquire(1, bot()), "ready")


def test_a_failed_start_takes_no_room(bot):
    def fail(core):
        raise InvalidInputError("no bot")

    with closing(SandboxPool(1)) as pool:
        with pytest.raises(InvalidInputError):
            pool.acquire(1, fail)
        assert pool.acquire(2, bot()).alive


def test_a_table_of_ten_shares_two_cores_evenly(bot, cores):
    with closing(SandboxPool(10, cores)) as pool:
        table = [pool.acquire(version, bot()) for version in range(10)]
        for sandbox in table:
            hear(sandbox, "ready")
        assert Counter(sandbox.core for sandbox in table) == dict.fromkeys(cores, 5)


def test_a_kept_sandbox_moves_to_a_free_core(bot, cores):
    with closing(SandboxPool(cores=cores)) as pool:
        hear(pool.acquire(1, bot(IDLE, "mark")), "ready")
        pool.release(1)
        assert pool.acquire(2, bot()).core == cores[0]
        assert pool.acquire(1, bot()).core == cores[1]
        assert [process.cpu_affinity() for process in processes_with("mark")] == [[cores[1]]] * 3


def test_time_spent_waiting_for_a_busy_core_is_known(bot, cores):
    spinner, _ = (bot("while True: pass")(cores[0]) for _ in range(2))
    sleeper = bot("print('ready')\nimport time; time.sleep(600)")(cores[1])
    hear(sleeper, "ready")
    before = spinner.seconds_starved(), sleeper.seconds_starved()
    until(lambda: spinner.seconds_starved() > before[0] + 1)
    assert sleeper.seconds_starved() < before[1] + 0.5
