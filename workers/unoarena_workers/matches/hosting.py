"""The uploaded bots that one worker runs: their sandboxes, tokens and output."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from unoarena._core.address import Address
from unoarena._core.archive import CANNOT_LOAD
from unoarena._core.cores import usable_cores
from unoarena._core.text import printable
from unoarena.errors import UnavailableError, UnoArenaError
from unoarena_server.accounts import tokens
from unoarena_server.bots import output
from unoarena_server.runtime.metrics import WorkerMetrics
from unoarena_server.runtime.settings import Settings
from unoarena_server.runtime.times import TIMES
from unoarena_server.store.database import Database
from unoarena_server.store.models import Upload
from unoarena_workers.sandbox import ARBITER_SOCKET, BOT_FOLDER, Limits, Sandbox, SandboxPool, probe

START_SECONDS = TIMES.start_up

_UPLOAD_CEILING = 1 << 30
_STORE_OUTPUT_EVERY = 1.0
_REST_SECONDS = 5.0
# A bot that was hardly kept waiting gets no second wait.
_NEARLY = 0.8


@dataclass
class _Hosted:
    sandbox: Sandbox
    token: tuple[int, str]
    """Its id and its text."""
    address: Address
    last_line: str = ""


class Hosting:
    """Used from one thread at a time, but for `busy`."""

    def __init__(self, database: Database, settings: Settings, metrics: WorkerMetrics) -> None:
        self._database = database
        self._metrics = metrics
        self._python = Path(settings.sandbox_python) if settings.sandbox_python else None
        self._probed = threading.Event()
        self._problem = ""
        self._cores = usable_cores()
        self._pool = SandboxPool(max(16, 2 * self._cores))
        self._hosted: dict[int, _Hosted] = {}
        self._users: Counter[int] = Counter()
        self._busy: Mapping[int, Sandbox] = {}
        self._stored_at = self._extended_at = self._resting_until = 0.0

    def find_out(self, on_problem: Callable[[str], None]) -> None:
        """Try a sandbox. On a busy machine that is slow, and other matches do not wait for it."""

        def try_one() -> None:
            if problem := probe(self._python):
                self._problem = problem
                on_problem(problem)
            self._probed.set()

        threading.Thread(target=try_one, name="probe", daemon=True).start()

    def wait_to_know(self, seconds: float) -> None:
        self._probed.wait(seconds)

    def is_able(self) -> bool:
        """False too for a while after a sandbox could not be started, as on a full disk."""
        works = self._probed.is_set() and not self._problem
        return works and time.monotonic() >= self._resting_until

    def fits(self, busy: Collection[int], wanted: Collection[int]) -> bool:
        """Each bot needs a core. A table too large for that must have the worker to itself."""
        together = {*busy, *wanted}
        return len(together) <= self._cores or not busy or together == set(busy) == set(wanted)

    def busy(self) -> Mapping[int, Sandbox]:
        """The sandboxes that matches are using, by their tokens' ids. Any thread may ask."""
        return self._busy

    def acquire(self, version: int, arbiter: Address) -> int:
        """Have the version running and led to an arbiter; return its token's id."""
        known = self._hosted.get(version)
        if known and not self._users[version] and known.address.fingerprint != arbiter.fingerprint:
            known.sandbox.stop()
        try:
            sandbox = self._pool.acquire(version, lambda: self._start(version, arbiter))
        except UnoArenaError as error:
            self._resting_until = time.monotonic() + _REST_SECONDS
            raise UnavailableError(str(error)) from None
        self._users[version] += 1
        sandbox.redirect(arbiter.target)
        self._note_busy()
        return self._hosted[version].token[0]

    def release(self, version: int) -> None:
        self._users[version] -= 1
        self._pool.release(version)
        self._note_busy()

    def restart(self, version: int, arbiter: Address) -> None:
        """Start a bot again that died in a match. It keeps its token, and so its seats."""
        self.acquire(version, arbiter)
        self.release(version)

    def stop(self, version: int) -> None:
        """End a bot that its matches have given up on."""
        if hosted := self._hosted.get(version):
            hosted.sandbox.stop("stopped answering, as in an endless loop, and did not come back")

    def may_yet_start(self, version: int) -> bool:
        """Time spent waiting for a busy machine is not counted against a bot's start-up."""
        return self._hosted[version].sandbox.own_seconds() < _NEARLY * START_SECONDS

    def death(self, version: int) -> str | None:
        """A sentence on why the bot's process has ended, or None while it runs."""
        hosted = self._hosted[version]
        reason = hosted.sandbox.exit_reason()
        if reason is None:
            return None
        self._store_output(version, hosted)
        if hosted.sandbox.exit_code == CANNOT_LOAD and hosted.last_line:
            return hosted.last_line
        return f"The bot {reason}."

    def report(self, version: int, sentence: str) -> None:
        """Tell the author what became of their bot."""
        self._metrics.sandbox_failures.inc()
        with self._database.write() as session:
            output.add_output(session, version, f"[arena] {sentence}\n")

    def tend(self, *, now: bool = False) -> None:
        """Store new output, keep tokens alive, and end those of sandboxes that have gone."""
        moment = time.monotonic()
        if not now and moment - self._stored_at < _STORE_OUTPUT_EVERY:
            return
        self._stored_at = moment
        for version, hosted in list(self._hosted.items()):
            self._store_output(version, hosted)
            if not hosted.sandbox.alive and not self._users[version]:
                with self._database.write() as session:
                    tokens.revoke(session, hosted.token[0])
                del self._hosted[version]
        if self._hosted and moment - self._extended_at > tokens.SHORT_LIFE.total_seconds() / 4:
            with self._database.write() as session:
                tokens.extend(session, [hosted.token[0] for hosted in self._hosted.values()])
            self._extended_at = moment

    def stop_all(self) -> None:
        for hosted in self._hosted.values():
            hosted.sandbox.stop()

    def _note_busy(self) -> None:
        # A new mapping each time, so that its readers need no lock.
        in_use = [self._hosted[version] for version in +self._users]
        self._busy = {hosted.token[0]: hosted.sandbox for hosted in in_use}
        self._metrics.sandboxes.set(len(in_use))

    def _start(self, version: int, arbiter: Address) -> Sandbox:
        earlier = self._hosted.get(version)
        if earlier:
            self._store_output(version, earlier)
        with self._database.read() as session:
            archive = session.get_one(Upload, version).archive
        if earlier and self._users[version]:
            token = earlier.token
        else:
            with self._database.write() as session:
                if earlier:
                    tokens.revoke(session, earlier.token[0])
                token = tokens.issue(session, version=version)
        sandbox = Sandbox(
            archive,
            ["-m", "unoarena._play.hosted", str(BOT_FOLDER)],
            arbiter=arbiter.target,
            env={
                "UNOARENA_SERVER": str(arbiter.at(f"unix:{ARBITER_SOCKET}")),
                "UNOARENA_TOKEN": token[1],
                "GRPC_VERBOSITY": "NONE",
            },
            python=self._python,
            # The API has already held the upload to the operator's limit.
            limits=Limits(upload=_UPLOAD_CEILING),
        )
        self._hosted[version] = _Hosted(sandbox, token, arbiter)
        return sandbox

    def _store_output(self, version: int, hosted: _Hosted) -> None:
        if text := hosted.sandbox.drain_output():
            hosted.last_line = printable(text.strip().rpartition("\n")[2], 500) or hosted.last_line
            with self._database.write() as session:
                output.add_output(session, version, text)
