import os
import random
import socket
import subprocess
import sys
import tempfile
import time
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import psutil
import pytest

from tests.support.sandboxes import (
    IDLE,
    echo_server,
    ended,
    finish,
    hear,
    needs_sandbox,
    processes_with,
    starter,
    until,
    upload,
)
from unoarena.errors import InvalidInputError
from unoarena_workers.sandbox import ARBITER_SOCKET, Limits, probe

pytestmark = needs_sandbox
MIB = 1 << 20
DIAL = f"""
def dial():
    link = socket.socket(socket.AF_UNIX)
    while link.connect_ex({ARBITER_SOCKET!r}):
        time.sleep(0.01)
    return link
def ask(link):
    try:
        link.sendall(b"?")
        return link.recv(9).decode()
    except OSError:
        return ""
"""
LEAVES_A_CHILD = f"""
if os.fork() == 0:
    if os.fork() == 0:
        attempt(os.setsid)
        attempt(os.setpgrp)
        {IDLE}
    os._exit(0)
time.sleep(120)
"""


@pytest.fixture
def start():
    with starter() as start:
        yield start


@pytest.fixture
def temp(tmp_path, monkeypatch):
    """A temporary folder of the test's own, too deep for a socket's path."""
    folder = tmp_path / ("deep" * 30)
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def test_a_bot_has_its_data_numpy_and_grpc_to_the_arbiter(start):
    server = grpc.server(ThreadPoolExecutor(1))
    reverse = grpc.unary_unary_rpc_method_handler(lambda request, _: request[::-1])
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("T", {"R": reverse})])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    script = f"""
        import asyncio, click, grpc, numpy, platformdirs, rich.markdown, sqlite3, ssl, unoarena
        from google.protobuf.internal import api_implementation
        async def ask():
            async with grpc.aio.insecure_channel("unix:{ARBITER_SOCKET}") as channel:
                return await channel.unary_unary("/T/R")(open("data/word", "rb").read())
        weights = numpy.ones(350 << 20, numpy.uint8)
        square = numpy.ones((300, 300))
        print(asyncio.run(ask()).decode(), (square @ square)[0, 0], api_implementation.Type())
    """
    try:
        sandbox = start(script, {"data/word": "onu"}, arbiter=f"127.0.0.1:{port}")
        assert finish(sandbox) == "uno 300.0 upb\n"
    finally:
        server.stop(0)


@pytest.mark.parametrize("python", [None, Path(sys.executable)])
def test_the_host_is_out_of_reach(start, monkeypatch, python):
    monkeypatch.setenv("HOST_SECRET", "hunter2")
    with (
        tempfile.NamedTemporaryFile() as secret,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        os.chmod(secret.name, 0o666)
        script = f"""
            attempt(lambda: open("bot.py"))
            attempt(lambda: open({secret.name!r}))
            attempt(lambda: socket.create_connection({listener.getsockname()!r}, 5))
            attempt(lambda: socket.socket(socket.AF_VSOCK))
            print(os.environ.get("HOST_SECRET"))
            print(sum(name.isdigit() for name in os.listdir("/proc")))
        """
        seen = finish(start(script, python=python)).split()
    # Python 3.15 first remarks that an editable install's folders are not there.
    assert seen[-6:] == ["allowed", "refused", "refused", "refused", "None", "2"]


def test_the_default_environment_hides_the_rest_of_the_installation(start):
    script = """
        for name in "unoarena_server", "unoarena_workers", "sqlalchemy", "pytest", "pip":
            attempt(lambda: __import__(name))
        attempt(lambda: open("/bin/sh", "rb"))
    """
    assert finish(start(script)).split() == ["refused"] * 6


def test_the_operators_environment_is_there_whole(start, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    python = tmp_path / "env/bin/python"
    (next((tmp_path / "env").glob("lib/*/site-packages")) / "special.py").write_text("print(42)")
    script = "import special; print(os.path.isdir('/packages/unoarena'))"
    assert finish(start(script, python=python)) == "42\nTrue\n"
    assert "it lacks grpcio, platformdirs, protobuf" in probe(python)
    assert "Cannot run" in probe(tmp_path / "no-python")


def test_bots_share_no_files(start):
    hear(start(f"open('/tmp/mine', 'w'); {IDLE}", {"mine": ""}), "ready")
    script = "print([top for top, _, names in os.walk('/tmp') if 'mine' in names], os.listdir())"
    assert finish(start(script)) == "[] ['bot.py']\n"


def test_it_runs_without_privilege_and_its_token_is_on_no_command_line(start):
    sandbox = start(f"print(os.environ['TOKEN']); {IDLE}", args=["mark"], env={"TOKEN": "t0ken"})
    assert hear(sandbox, "ready").split() == ["t0ken", "ready"]
    processes = processes_with("mark")
    assert len(processes) == 3
    for process in processes:
        assert "t0ken" not in " ".join(process.cmdline())
        assert 0 not in process.uids()
        assert process.nice() > psutil.Process().nice() or process.nice() == 19


def test_only_tmp_is_writable_and_only_so_far(start):
    script = """
        for folder in "/bot", "/", "/dev", "/run", "/packages", os.path.dirname(os.__file__):
            attempt(lambda: open(folder + "/new", "w"))
        import ctypes
        print("refused" if ctypes.CDLL(None).memfd_create(b"more", 0) < 0 else "allowed")
        for name in "/tmp/a", "/dev/shm/b":
            attempt(lambda: open(name, "wb").write(bytes(3 << 20)))
    """
    seen = finish(start(script, limits=Limits(disk=4 * MIB))).split()
    assert seen == [*["refused"] * 7, "allowed", "refused"]


def test_too_many_files_end_it(start):
    script = f"[open(f'/tmp/{{n}}', 'w').close() for n in range(500)]; {IDLE}"
    sandbox = start(script, limits=Limits(files=100))
    assert until(sandbox.exit_reason) == "made more than 100 files"


def test_each_sandbox_has_its_own_count_of_processes(start):
    script = f"""
        for made in range(100):
            try:
                if os.fork() == 0:
                    time.sleep(120)
                    os._exit(0)
            except BlockingIOError:
                break
        print(made); {IDLE}
    """
    for _ in range(2):
        assert 10 < int(hear(start(script, limits=Limits(processes=20)), "ready").split()[0]) < 20


@pytest.mark.parametrize(
    "script",
    [
        "hoard = b'x' * (400 << 20)",
        "os.fork(); os.fork(); hoard = b'x' * (40 << 20)",
        "import mmap; m = mmap.mmap(-1, 200 << 20); [m.write(bytes(1 << 20)) for _ in range(200)]",
    ],
    ids=["at once", "between processes", "as shared memory"],
)
def test_eating_memory_ends_it(start, script):
    sandbox = start(f"{script}; {IDLE}", limits=Limits(memory=100 * MIB))
    assert until(sandbox.exit_reason) == "ran out of memory (the limit is 100 MiB)"


def test_memory_shared_by_forks_counts_once(start):
    script = "hoard = b'x' * (50 << 20); os.fork(); os.fork(); time.sleep(0.6); print('fine')"
    assert "fine" in finish(start(script, limits=Limits(memory=100 * MIB)))


def test_a_flood_of_output_is_dropped_and_does_not_block(start):
    script = "print('first', file=sys.stderr)\nfor _ in range(5000): print('x' * 999)"
    output = finish(start(script, limits=Limits(output=10_000)))
    assert output.startswith("first\nxxx")
    assert output[10_000:] == "\n[Output reached its limit of 10,000 bytes. The rest is dropped.]\n"


def test_it_cannot_choose_its_cores_or_raise_its_priority(start):
    script = """
        attempt(lambda: os.sched_setaffinity(0, range(os.cpu_count())))
        attempt(lambda: os.setpriority(os.PRIO_PROCESS, 0, 0))
    """
    assert finish(start(script)).split() == ["refused", "refused"]


def test_its_usage_has_the_threads_and_children_that_have_ended(start):
    script = f"""
        def think():
            while time.thread_time() < 0.2:
                pass
        (thread := threading.Thread(target=think)).start()
        thread.join()
        if os.fork() == 0:
            think()
            os._exit(0)
        os.wait()
        {IDLE}
    """
    hear(sandbox := start(script), "ready")
    before = sandbox.usage()
    assert before.ran > 0.38
    until(lambda: sandbox.usage().slept > before.slept + 0.3)
    assert sandbox.usage().ran < before.ran + 0.1
    sandbox.pause()
    assert sandbox.usage().elapsed == sandbox.usage().elapsed


def test_spinning_in_many_processes_earns_the_lowest_priority(start):
    script = """
        first = os.getpid()
        os.fork(); os.fork(); os.fork()
        while os.sched_getscheduler(0) != os.SCHED_IDLE:
            pass
        if os.getpid() == first:
            attempt(lambda: os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0)))
    """
    assert finish(start(script)) == "refused\n"


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("sys.exit(3)", "exited with code 3"),
        ("import no_such_module", "exited with code 1"),
        ("os.abort()", "was killed by SIGABRT"),
    ],
)
def test_the_end_is_told_in_words(start, script, reason):
    sandbox = start(script)
    until(lambda: not sandbox.alive)
    sandbox.stop()
    assert sandbox.exit_reason() == reason


def test_the_relay_carries_every_byte(start):
    script = """
link, sent = dial(), os.urandom(3 << 20)
threading.Thread(target=link.sendall, args=(sent,)).start()
print(link.makefile("rb").read(len(sent)) == sent)
"""
    assert finish(start(DIAL + script)) == "True\n"


def test_connections_are_bounded_and_given_back(start):
    script = """
links = [dial() for _ in range(4)]
print([ask(link) for link in links])
links[0].close()
while not ask(dial()):
    pass
"""
    assert finish(start(DIAL + script, limits=Limits(connections=2))) == "['?', '?', '', '']\n"


def test_it_outlives_the_thread_that_started_it(start):
    def start_and_wait():
        hear(sandbox := start("print('ready'); time.sleep(0.5)"), "ready\n")
        return sandbox

    with ThreadPoolExecutor(1) as thread:
        sandbox = thread.submit(start_and_wait).result()
    assert until(sandbox.exit_reason) == "exited with code 0"


def test_stopping_leaves_nothing(start, temp):
    sandbox = start(LEAVES_A_CHILD, args=["mark"])
    assert hear(sandbox, "ready").split() == ["refused", "refused", "ready"]
    processes = processes_with("mark")
    assert len(processes) >= 4
    assert list(temp.iterdir())
    sandbox.stop()
    assert all(map(ended, processes))
    assert not list(temp.iterdir())
    assert sandbox.exit_reason() == "was stopped by the arena"


def test_a_child_ends_with_its_parent(start):
    sandbox = start(LEAVES_A_CHILD, args=["mark"])
    hear(sandbox, "ready")
    processes = processes_with("mark")
    processes[2].kill()
    assert until(sandbox.exit_reason) == "was killed by SIGKILL"
    assert all(map(ended, processes))


def test_stopping_at_any_moment_of_start_up_leaks_nothing(start, temp):
    rng, descriptors = random.Random(3), psutil.Process().num_fds()
    for _ in range(15):
        sandbox = start(IDLE, args=["mark"])
        time.sleep(rng.uniform(0, 0.08))
        sandbox.stop()
        assert sandbox.exit_reason() == "was stopped by the arena"
    assert not processes_with("mark")
    assert not list(temp.iterdir())
    assert psutil.Process().num_fds() <= descriptors


def test_a_refused_start_leaves_nothing(start, temp):
    with pytest.raises(InvalidInputError, match="leaves"):
        start(IDLE, {"../out": ""})
    with pytest.raises(InvalidInputError, match="host:port"):
        start(IDLE, arbiter="nowhere")
    assert not list(temp.iterdir())


@pytest.mark.parametrize("then", ["pass", "box.pause()"])
def test_a_killed_worker_leaves_nothing_running_and_its_folder_is_swept(start, temp, then):
    with echo_server() as arbiter:
        program = f"""
import time
from unoarena_workers.sandbox import Sandbox
box = Sandbox({upload(LEAVES_A_CHILD)!r}, ["bot.py", "mark"], arbiter={arbiter!r}, env={{}})
while box.alive and "ready" not in box.drain_output():
    time.sleep(0.01)
{then}
print(flush=True)
time.sleep(120)
"""
        with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as worker:
            try:
                worker.stdout.readline()
                processes = processes_with("mark", worker.pid)
                (folder,) = temp.iterdir()
                finish(start("pass"))
                assert folder.exists()
            finally:
                worker.kill()
    assert len(processes) >= 4
    until(lambda: all(map(ended, processes)))
    finish(start("pass"))
    assert not folder.exists()


def test_a_worker_killed_while_bubblewrap_starts_leaves_nothing_running(temp):
    marker = f"mark-{os.getpid()}"
    with echo_server() as arbiter:
        program = f"""
import os, psutil, time
from unoarena_workers.sandbox import Sandbox, probe
probe()
for delay in range(20):
    if (worker := os.fork()) == 0:
        Sandbox({upload(IDLE)!r}, ["bot.py", {marker!r}], arbiter={arbiter!r}, env={{}})
        children = psutil.Process().children()
        while "bwrap" not in [child.name() for child in children]:
            pass
        time.sleep(delay / 4000)
        os.kill(os.getpid(), 9)
    assert os.waitpid(worker, 0)[1] == 9
"""
        subprocess.run([sys.executable, "-c", program], check=True)
    orphans = [p for p in psutil.process_iter(["cmdline"]) if marker in (p.info["cmdline"] or ())]
    until(lambda: all(map(ended, orphans)))


def test_a_bot_inherits_no_descriptor_but_its_streams(start):
    script = "print([n for n in range(256) if os.path.lexists(f'/proc/self/fd/{n}')])"
    assert finish(start(script)) == "[0, 1, 2]\n"
