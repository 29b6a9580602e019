"""Bots on a machine whose cores are all taken."""

import re
import subprocess
import sys

import pytest

from tests.support.sandboxes import needs_sandbox
from tests.support.watching import assert_unharmed
from unoarena._core.cores import usable_cores
from unoarena_workers.sandbox import probe

pytestmark = [pytest.mark.slow, pytest.mark.alone]

THINK = """
import hashlib, logging, threading
struck = threading.Event()
logging.getLogger("unoarena").addFilter(lambda said: "Strike" not in said.msg or struck.set())
def think(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        hashlib.sha256(bytes(100_000))  # It lets other threads run.
def in_threads(count, seconds):
    threads = [threading.Thread(target=think, args=(seconds,)) for _ in range(count)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
"""
# Each is quick in its trial, which has two seats.
BODY = """
asked = 0
def decide(self, view):
    if len(view.hand_sizes) > 2:
        Mine.asked += 1
        if {}:
            {}
    return super().decide(view)
"""
# An answer that comes before the next measurement is accepted, so one overrun may go unpunished.
UNTIL_STRUCK = "Mine.asked % 5 == 1 and not struck.is_set()"
BOTS = {
    "fair": BODY.format("Mine.asked <= 15", "think(0.03)"),
    "thinks": BODY.format(UNTIL_STRUCK, "think(0.3)"),
    "sleeps": BODY.format(UNTIL_STRUCK, "time.sleep(1.5)"),
    "spreads": BODY.format(UNTIL_STRUCK, "in_threads(8, 0.05)"),
}


@pytest.fixture
def take_the_cores():
    spinners = []

    def take(times, *, in_sessions):
        """The kernel may share time between sessions, and each upload and role has its own."""
        spin = [
            sys.executable,
            "-Sc",
            "import os\nat = os.getppid()\nwhile os.getppid() == at: pass",
        ]
        for _ in range(times * usable_cores()):
            spinners.append(subprocess.Popen(spin, start_new_session=in_sessions))

    yield take
    for spinner in spinners:
        spinner.kill()
        spinner.wait()


@needs_sandbox
def test_an_upload_is_charged_its_own_time_and_no_other(arena, take_the_cores):
    author = arena.author()
    client = arena.client(author.token)
    for name, body in BOTS.items():
        arena.run("submit", arena.write_bot(body, THINK), "--name", name, token=author.token)
    take_the_cores(6, in_sessions=True)
    entrants = [f"{author.account.name}/{name}" for name in BOTS]
    done = arena.play(entrants, seats=4, games=4, move_time="100ms", mean_time="40ms")
    assert (done.games, done.walkovers) == (4, 0)
    strikes = {name: client.list_versions(name)[0].recent_strikes for name in BOTS}
    assert not strikes.pop("fair")
    for name, struck in strikes.items():
        assert struck, f"{name} got no strike."
        assert re.search(r"ran for \d+ ms, .* waited \d+ ms for a core", struck[0].detail)


def test_quick_bots_get_no_strike(arena, take_the_cores):
    rival = arena.connect(apart=False).bot if probe() else arena.upload()
    bots = [arena.connect(apart=False).bot, rival, "random"]
    take_the_cores(2, in_sessions=False)
    assert_unharmed(arena.admin, arena.create(bots, games=300), 900)
