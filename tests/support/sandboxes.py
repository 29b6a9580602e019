"""What the sandbox's tests share: small scripts as uploads, and a stand-in for the far end."""

import io
import socketserver
import textwrap
import threading
import time
import zipfile
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest

from unoarena_workers.sandbox import Sandbox, probe

_obstacle = probe()
needs_sandbox = pytest.mark.skipif(_obstacle is not None, reason=str(_obstacle))

IDLE = "print('ready'); time.sleep(120)"
PRELUDE = """
import os, socket, subprocess, sys, threading, time
def attempt(action):
    try:
        action()
        print("allowed")
    except (OSError, ImportError):
        print("refused")
"""


def upload(script, files=None):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("bot.py", PRELUDE + textwrap.dedent(script))
        for name, content in (files or {}).items():
            archive.writestr(name, content)
    return buffer.getvalue()


@contextmanager
def echo_server(prefix=b""):
    class Echo(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                while data := self.request.recv(1 << 16):
                    self.request.sendall(prefix + data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Echo) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


@contextmanager
def starter():
    """Gives a function that starts scripts in sandboxes, and stops them all afterwards."""
    with ExitStack() as stack:
        arbiter = stack.enter_context(echo_server())

        def start(script, files=None, args=(), **options):
            options = {"arbiter": arbiter, "env": {}} | options
            return stack.enter_context(Sandbox(upload(script, files), ["bot.py", *args], **options))

        yield start


def until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


def hear(sandbox, word):
    heard = []

    def said():
        alive = sandbox.alive
        heard.append(sandbox.drain_output())
        assert alive or word in "".join(heard), "".join(heard)
        return word in "".join(heard)

    until(said)
    return "".join(heard)


def finish(sandbox):
    assert sandbox.wait(60)
    output = sandbox.drain_output()
    assert sandbox.exit_reason() == "exited with code 0", output
    return output


def processes_with(marker, ancestor=None):
    """The descendants that have `marker` among their arguments."""
    found = []
    for process in psutil.Process(ancestor).children(recursive=True):
        with suppress(psutil.Error):
            if marker in process.cmdline():
                found.append(process)
    return found


def ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
