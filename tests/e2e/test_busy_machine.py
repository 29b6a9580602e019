"""Uploads on a machine whose cores are all taken."""

import re
import subprocess
import sys

import pytest

from tests.support.sandboxes import needs_sandbox
from unoarena._core.cores import usable_cores

pytestmark = [needs_sandbox, pytest.mark.slow]

THINK = """
import hashlib, threading
def think(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        hashlib.sha256(bytes(100_000))  # It lets other threads run.
def in_threads(count, seconds):
    threads = [threading.Thread(target=think, args=(seconds,)) for _ in range(count)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
"""
# Each is quick in its trial, which has two seats, and again after a few decisions.
BODY = """
left = {}
def decide(self, view):
    if len(view.hand_sizes) > 2 and Mine.left:
        Mine.left -= 1
        {}
    return super().decide(view)
"""
BOTS = {
    "fair": BODY.format(15, "think(0.03)"),
    "thinks": BODY.format(1, "think(0.3)"),
    "sleeps": BODY.format(1, "time.sleep(1.5)"),
    "spreads": BODY.format(1, "in_threads(8, 0.05)"),
}


@pytest.fixture
def take_the_cores():
    spinners = []

    def take():
        # A session each, since the kernel may share time between sessions.
        spin = [
            sys.executable,
            "-Sc",
            "import os\nat = os.getppid()\nwhile os.getppid() == at: pass",
        ]
        for _ in range(6 * usable_cores()):
            spinners.append(subprocess.Popen(spin, start_new_session=True))

    yield take
    for spinner in spinners:
        spinner.kill()
        spinner.wait()


def test_an_upload_is_charged_its_own_time_and_no_other(arena, take_the_cores):
    author = arena.author()
    client = arena.client(author.token)
    for name, body in BOTS.items():
        arena.run("submit", arena.write_bot(body, THINK), "--name", name, token=author.token)
    take_the_cores()
    entrants = [f"{author.account.name}/{name}" for name in BOTS]
    done = arena.play(entrants, seats=4, games=4, move_time="100ms", mean_time="40ms")
    assert (done.games, done.walkovers) == (4, 0)
    strikes = {name: client.list_versions(name)[0].recent_strikes for name in BOTS}
    assert not strikes.pop("fair")
    for struck in strikes.values():
        assert re.search(r"ran for \d+ ms, .* waited \d+ ms for a core", struck[0].detail)
