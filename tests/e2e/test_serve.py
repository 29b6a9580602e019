"""`unoarena serve`: starting, stopping, and carrying on when its processes die."""

import json
import os
import re
import socket
import subprocess
import sys

import psutil
import pytest

from tests.support.arena import SHORT_LEASES, Arena
from tests.support.command import COMMAND
from tests.support.services import free_port
from tests.support.waiting import wait_for
from tests.support.watching import (
    Brake,
    assert_unharmed,
    family,
    fetch,
    still_running,
    wait_for_games,
)

# Braked, they last for minutes.
GAMES = 800


def refusal(folder, *options):
    """The one line with which `serve` refuses to start."""
    clean = {name: value for name, value in os.environ.items() if "UNOARENA_" not in name}
    ports = ["--grpc", "127.0.0.1:0", "--http", "127.0.0.1:0"]
    command = [COMMAND, "serve", "--data-dir", folder, *ports, *options]
    done = subprocess.run(command, env=clean, capture_output=True, text=True, timeout=120)
    assert done.returncode != 0
    (line,) = (done.stdout + done.stderr).splitlines()
    return line


def braked_tournament(arena):
    brake = Brake(arena)
    bot = arena.connect(brake.bot)
    return arena.create([bot.bot, "random"], games=GAMES), brake


@pytest.mark.parametrize(
    "options",
    [["--grpc"], ["--http"], ["--metrics"], ["--role", "arbiter", "--grpc"]],
    ids=" ".join,
)
def test_a_port_in_use_gets_one_clear_message(tmp_path, options):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        said = refusal(tmp_path, *options, address)
    assert f"Cannot listen on {address}: address already in use" in said
    assert options[-1] in said


@pytest.mark.slow
def test_what_else_keeps_it_from_starting_gets_one_clear_message(tmp_path):
    nowhere = f"postgresql://arena@127.0.0.1:{free_port()}/arena"
    assert "The database cannot be used" in refusal(tmp_path, "--database-url", nowhere)
    said = refusal(tmp_path, "--log-format", "json", "--broker-url", "amqp://127.0.0.1")
    assert "The broker URL should read" in json.loads(said)["message"]
    (tmp_path / "arena.db").write_text("This is some other file. " * 100)
    assert "not a database" in refusal(tmp_path)
    assert "Cannot write to" in refusal(tmp_path / "arena.db" / "folder")


def test_a_second_serve_on_one_folder_is_refused_and_harms_nothing(arena):
    assert "already serving" in refusal(arena.data_dir)
    assert arena.run("bot", "list").stdout


def test_a_role_that_joins_a_folder_leaves_its_arena_to_be_found(arena):
    extra = arena.spawn("serve", "--role", "scheduler")
    wait_for(lambda: "is ready" in extra.log.read_text())
    assert json.loads((arena.data_dir / "endpoints.json").read_text()) == arena.endpoints


@pytest.mark.slow
def test_kill_9_of_any_role_in_mid_tournament_costs_nothing(start_arena):
    arena = start_arena("--log-format", "json", times=SHORT_LEASES)
    name, brake = braked_tournament(arena)
    for role in ("worker", "arbiter", "house-bots", "scheduler", "web"):
        wait_for_games(arena.admin, name)
        killed = arena.child(role)
        killed.kill()
        killed.wait(60)
    for url in arena.endpoints["metrics"]:
        wait_for(lambda url=url: fetch(url.replace("/metrics", "/readyz"))[0] == 200, url)
    wait_for_games(arena.admin, name)
    brake.release()
    assert_unharmed(arena.admin, name, GAMES)
    assert arena.stop() == 0
    lines = [json.loads(line) for line in arena.log.read_text().splitlines()]
    assert sum("is started again" in line["message"] for line in lines) == 5
    assert not [line for line in lines if "exception" in line]


@pytest.mark.slow
def test_ctrl_c_and_kill_9_leave_no_process_and_the_next_start_goes_on(start_arena):
    arena = start_arena()
    name, brake = braked_tournament(arena)
    token = arena.admin_token
    wait_for_games(arena.admin, name)
    processes = family(arena.process.pid)
    assert arena.stop() == 0
    assert not still_running(processes)

    arena.start()
    wait_for_games(arena.admin, name)
    processes = family(arena.process.pid)
    arena.process.kill()
    wait_for(lambda: not still_running(processes), "the children to end")
    arena.process.wait()

    arena.start()
    assert arena.admin_token == token
    brake.release()
    assert_unharmed(arena.admin, name, GAMES)
    assert "Traceback" not in arena.log.read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="it limits a running process's files")
@pytest.mark.slow
def test_a_full_disk_pauses_work_and_says_so(tmp_path):
    arena = Arena(tmp_path)
    try:
        name, brake = braked_tournament(arena)
        wait_for_games(arena.admin, name)
        children = psutil.Process(arena.process.pid).children()
        # The log is smaller than this, and the database's files are larger.
        for child in children:
            child.rlimit(psutil.RLIMIT_FSIZE, (32 << 10, psutil.RLIM_INFINITY))
        health = [url.replace("/metrics", "/readyz") for url in arena.endpoints["metrics"]]
        wait_for(lambda: all("free space" in fetch(url)[1] for url in health), "the news")
        assert {fetch(url)[0] for url in health} == {503}
        assert "worker: ERROR The database cannot be used" in arena.log.read_text()
        assert arena.admin.get_tournament(name).state == "running"
        assert "free space" in arena.run("user", "add", "ada", ok=False).stderr

        for child in children:
            child.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
        brake.release()
        assert_unharmed(arena.admin, name, GAMES)
        wait_for(lambda: {fetch(url)[0] for url in health} == {200}, "every role to be ready")
        assert arena.play(["random", "greedy"]).games == 20
        assert still_running(children) == children
        assert "Traceback" not in arena.log.read_text()
    finally:
        arena.close()


EIGHT_CORES_AND_NO_QUOTA = """
import os, sys
os.sched_getaffinity = lambda _: set(range(8))
def hide_the_cgroup(event, arguments):
    if event == "open" and str(arguments[0]) == "/proc/self/cgroup":
        raise FileNotFoundError
sys.addaudithook(hide_the_cgroup)
"""


@pytest.mark.slow
def test_with_more_cores_it_runs_more_arbiters_and_plays_on_them_all(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(EIGHT_CORES_AND_NO_QUOTA)
    arena = Arena(tmp_path, urls={"PYTHONPATH": str(tmp_path)})
    try:
        bots = [arena.connect().bot for _ in range(4)]
        assert_unharmed(arena.admin, arena.create([*bots, "random"], games=50), 500)
        pages = [fetch(url)[1] for url in arena.endpoints["metrics"]]
        timed = re.findall(r"^unoarena_decision_latency_seconds_count (\S+)", "".join(pages), re.M)
        assert [float(count) > 0 for count in timed] == [True, True]
    finally:
        arena.close()
