"""The limit on open files, in real processes."""

import os
import resource
import socket
import sys
import threading
from contextlib import ExitStack, closing

import psutil
import pytest

from tests.support.arena import Arena
from tests.support.waiting import wait_for
from unoarena._core.address import split_host_port
from unoarena_server.launcher import roles
from unoarena_server.launcher.supervisor import Child
from unoarena_server.runtime import open_files
from unoarena_server.runtime.settings import Settings

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="prlimit")]

FILES = resource.RLIMIT_NOFILE


@pytest.fixture
def hard():
    """The hard limit of this process, whose soft one is put back afterwards."""
    before = resource.getrlimit(FILES)
    yield before[1]
    resource.setrlimit(FILES, before)


def connect(stack, arena, count):
    address = split_host_port(arena.endpoints["grpc"])
    for _ in range(count):
        stack.enter_context(socket.create_connection(address))


def test_every_role_raises_its_limit_and_an_arbiter_works_past_the_usual_one(hard, tmp_path):
    resource.setrlimit(FILES, (1024, hard))
    with closing(Arena(tmp_path)) as arena, ExitStack() as connections:
        children = psutil.Process(arena.process.pid).children()
        assert {child.rlimit(FILES) for child in children} == {(hard, hard)}
        open_files.raise_limit()
        connect(connections, arena, 1100)
        wait_for(lambda: arena.child("arbiter").num_fds() > 1100, "the connections")
        assert arena.play([arena.connect().bot, "random"]).games == 20
    assert "open files" not in arena.log.read_text()


@pytest.mark.both_databases
def test_an_arbiter_says_once_that_it_nears_and_reaches_its_limit_and_recovers(start_arena):
    arena = start_arena()
    arbiter = arena.child("arbiter")
    arbiter.rlimit(FILES, (400, 400))
    with ExitStack() as connections:
        connect(connections, arena, 380 - arbiter.num_fds())
        wait_for(lambda: "near its limit of 400" in arena.log.read_text(), "the warning")
        assert "reached" not in arena.log.read_text()
        connect(connections, arena, 50)
        wait_for(lambda: "reached its limit of 400" in arena.log.read_text(), "the error")
    assert arena.play([arena.connect().bot, "random"]).games == 20
    assert arena.child("arbiter") == arbiter
    assert arena.log.read_text().count("LimitNOFILE") == 2
    assert "Traceback" not in arena.log.read_text()


def test_a_child_is_heard_on_a_descriptor_past_1023(hard, tmp_path):
    open_files.raise_limit()
    with ExitStack() as files:
        for _ in range(1100):
            files.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        settings = Settings(f"sqlite:///{tmp_path}/arena.db", "redis://")
        child = Child(roles.PREPARE, settings, [str(tmp_path)])
        child.start()
        files.callback(child.reap, 0)
        assert child.wait_until_ready(threading.Event())
