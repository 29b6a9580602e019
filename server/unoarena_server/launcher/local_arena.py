"""An arena and its bots as child processes, for the demo and the benchmarks."""

import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Self

from unoarena import Client
from unoarena._core.cache_root import cache_root
from unoarena._core.login import local_login
from unoarena.errors import UnavailableError, UnoArenaError
from unoarena.records import Credentials
from unoarena_server.launcher import supervisor
from unoarena_server.runtime.times import TIMES

_EACH_STOP_SECONDS = 2 * supervisor.STOP_SECONDS + 5
STOP_SECONDS = 2 * _EACH_STOP_SECONDS
"""Time enough for the bots to stop, and then the arena."""
# Longer than `serve` waits for its roles, so that its reason is the one that is heard.
_PATIENCE_SECONDS = TIMES.role_start + 2 * supervisor.STOP_SECONDS + 30

# Runs the command, and stops it when its input closes, as it does however the parent ends.
_TETHERED = """
import os, signal, threading
from unoarena._cli.main import main
def watch():
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
threading.Thread(target=watch, daemon=True).start()
main()
"""


class LocalArena:
    def __init__(
        self, data_dir: Path, grpc: str = "127.0.0.1:0", http: str = "127.0.0.1:0", *options: str
    ) -> None:
        self.data_dir = data_dir
        self.bots: list[subprocess.Popen[bytes]] = []
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._log = data_dir / "serve.log"
        self._log.write_text("")
        endpoints = data_dir / "endpoints.json"
        before = _stamp(endpoints)
        self.serve = self._spawn(
            ["serve", "--data-dir", str(data_dir), "--grpc", grpc, "--http", http, *options]
        )
        try:
            self._wait(lambda: _stamp(endpoints) not in (before, None), "The arena")
            self.endpoints = json.loads(endpoints.read_text())
            login = local_login(data_dir)
            assert login
            self.client = Client(str(login.address), login.token)
        except BaseException:
            self._stop()
            raise

    def enrol(self, name: str, role: str = "author") -> Credentials:
        """A new token for an account, which is added if need be."""
        known = any(account.name == name for account in self.client.list_users())
        return self.client.renew_token(name) if known else self.client.add_user(name, role)

    def connect(self, token: str, bot: str, name: str, server: str = "") -> None:
        login = {"UNOARENA_SERVER": server or self.endpoints["server"], "UNOARENA_TOKEN": token}
        self.bots.append(self._spawn(["connect", bot, "--name", name], login))

    def wait_until_online(self, names: Iterable[str]) -> None:
        wanted = set(names)
        self._wait(lambda: wanted <= {b.bot for b in self.client.list_bots() if b.online}, "A bot")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.client.close()
        self._stop()

    def _spawn(
        self, arguments: list[str], more: dict[str, str] | None = None
    ) -> subprocess.Popen[bytes]:
        # The user's own settings are for their own arena.
        clean = {
            name: value for name, value in os.environ.items() if not name.startswith("UNOARENA_")
        }
        # The data folder is often temporary, and compiling takes a while.
        clean["UNOARENA_CACHE_DIR"] = str(cache_root())
        with self._log.open("ab") as log:
            return subprocess.Popen(
                [sys.executable, "-P", "-c", _TETHERED, *arguments],
                env=clean | (more or {}),
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _wait(self, done: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not done():
            if any(process.poll() is not None for process in (self.serve, *self.bots)):
                last = self._log.read_text().strip().rpartition("\n")[2]
                raise UnoArenaError(last.removeprefix("Error: ") or f"{what} failed to start.")
            if time.monotonic() > deadline:
                raise UnavailableError(f"{what} did not start in time. See {self._log}.")
            time.sleep(0.05)

    def _stop(self) -> None:
        everything = [*self.bots, self.serve]
        for process in everything:
            process.terminate()
        for process in everything:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_EACH_STOP_SECONDS)
            process.kill()
            process.communicate()


def _stamp(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except FileNotFoundError:
        return None
