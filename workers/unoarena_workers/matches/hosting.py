"""The uploaded bots that one worker runs: their sandboxes, tokens and output."""

import json
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import psutil

from unoarena._core.address import Address
from unoarena._core.programs.languages import PYTHON, silence_advice
from unoarena._core.uploads.archive import LARGEST
from unoarena._core.uploads.needs import NUMBA
from unoarena.errors import LimitError, UnavailableError, UnoArenaError
from unoarena.records import Environment
from unoarena_server.accounts import tokens
from unoarena_server.bots import output
from unoarena_server.runtime.metrics import WorkerMetrics
from unoarena_server.runtime.times import TIMES
from unoarena_server.store.database import Database
from unoarena_server.store.models import Upload, Version
from unoarena_server.store.offers import Offer
from unoarena_workers.matches.builds import Builds
from unoarena_workers.matches.deaths import DOUBTS, Blame, Death, Witness
from unoarena_workers.matches.placement import Lineup
from unoarena_workers.sandbox import ARBITER_SOCKET, BOT_FOLDER, Limits, Sandbox, SandboxPool, probe
from unoarena_workers.sandbox.simulator import Simulator
from unoarena_workers.sandbox.survey import survey

log = logging.getLogger(__name__)

START_SECONDS = TIMES.start_up
MEMORY_A_SANDBOX = 256 << 20
"""Of the machine's, which sets how many a worker may have. A bot in Python uses about a fifth."""
FEWEST_SANDBOXES, MOST_SANDBOXES = 16, 256
WARM_SECONDS = 5.0
"""How long a sandbox is kept, paused, for its bot's next match."""

_STORE_OUTPUT_EVERY = 1.0
_REST_SECONDS = 5.0
# A bot that was hardly kept waiting gets no second wait.
_NEARLY = 0.8
# A bundle with more uploads than this leaves a quarter of the sandboxes to trials and the like.
_FEW_UPLOADS = 4


class SandboxKey(NamedTuple):
    version: int
    arbiter: Address


@dataclass
class _Hosted:
    sandbox: Sandbox
    token: tuple[int, str]
    """Its id and its text."""
    language: str
    witness: Witness = field(default_factory=Witness)
    death: Death | None = None
    reported: bool = False


class Hosting:
    """Shared by the worker's tasks, whose matches share a sandbox wherever its key is the same."""

    def __init__(self, database: Database, python: Path | None, metrics: WorkerMetrics) -> None:
        self.on_trouble: Callable[[str], None] = lambda problem: None
        """Is told why sandboxes have stopped working, and then "" when they work again."""
        self.on_offer: Callable[[], None] = lambda: None
        """Is called when `offer` has changed."""
        self.works = False
        """Whether a sandbox is known to start here."""
        self._database = database
        self._metrics = metrics
        self.python = python
        self._builds = Builds(database, python, lambda: self.on_offer())
        self._simulator = Simulator(python)
        self._environment: Environment | None = None
        affordable = psutil.virtual_memory().total // MEMORY_A_SANDBOX
        self._pool = SandboxPool[SandboxKey](min(max(FEWEST_SANDBOXES, affordable), MOST_SANDBOXES))
        self._hosted: dict[SandboxKey, _Hosted] = {}
        self._at_sittings: Counter[SandboxKey] = Counter()
        self._busy: Mapping[int, Sandbox] = {}
        self._stored_at = self._extended_at = self._resting_until = 0.0
        self._doubts: Counter[int] = Counter()
        """By version."""
        self._rechecking = threading.Lock()
        self._lock = threading.RLock()

    def find_out(self, on_problem: Callable[[str], None], wait: float) -> None:
        """Try a sandbox. On a busy machine that is slow, and goes on after `wait` seconds."""

        def try_one() -> None:
            try:
                if problem := probe(self.python):
                    raise UnavailableError(problem)
                self._environment = survey(self.python)
            except UnavailableError as error:
                on_problem(str(error))
            else:
                self.works = True
                self.on_offer()

        thread = threading.Thread(target=try_one, name="probe", daemon=True)
        thread.start()
        thread.join(wait)

    def offer(self) -> Offer | None:
        """None until it is known."""
        if self._environment is None:
            return None
        builds = self._builds
        return Offer(
            self._environment, builds.building, builds.unbuildable, builds.broken_languages
        )

    def prepare(self, lineup: Lineup) -> bool:
        """Whether a match's uploads could start here now. It begins the builds that they lack."""
        if not lineup.needs and not lineup.programs:
            return True
        offer = self.offer()
        if not (self.works and offer and offer.can_run(lineup.needs, lineup.hosted)):
            return False
        ready = [self._builds.prepare(version) for version in lineup.programs]
        return all([*ready, NUMBA not in lineup.needs or self._simulator.prepare()])

    def already_built(self, version: int) -> bytes | None:
        return self._builds.kept(version)

    def with_room(
        self, wanted: Mapping[int, Collection[SandboxKey]], *, sitting: bool = False
    ) -> list[int]:
        """Those of a bundle's matches whose sandboxes could all run now.

        None can for a while after one could not be started, as on a full disk.
        """
        if not self.works or time.monotonic() < self._resting_until:
            return [match for match, keys in wanted.items() if not keys]
        needed = {key for keys in wanted.values() for key in keys}
        few = sitting or len(needed) <= _FEW_UPLOADS
        most = self._pool.size if few else self._pool.size * 3 // 4
        with self._lock:
            running = self._pool.in_use
            # People hold sandboxes for minutes. Just over half is enough for one full table.
            if sitting and len(needed | self._at_sittings.keys()) > self._pool.size // 2 + 1:
                return []
        fitting = []
        for match, keys in wanted.items():
            if not (more := set(keys) - running) or len(running) + len(more) <= most:
                running |= more
                fitting.append(match)
        return fitting

    def busy(self) -> Mapping[int, Sandbox]:
        """The sandboxes that matches are using, by their tokens' ids. It never waits."""
        return self._busy

    def acquire(self, key: SandboxKey, *, sitting: bool = False) -> int:
        """Have a sandbox running, and return its token's id. Raises LimitError if all are busy."""
        with self._lock:
            try:
                self._pool.acquire(key, lambda: self._start(key))
            except LimitError:
                raise
            except UnoArenaError as error:
                self._resting_until = time.monotonic() + _REST_SECONDS
                raise UnavailableError(str(error)) from None
            self._at_sittings += Counter({key: int(sitting)})
            self._note_busy()
            return self._hosted[key].token[0]

    def release(self, key: SandboxKey, *, sitting: bool = False) -> None:
        with self._lock:
            self._pool.release(key)
            self._at_sittings -= Counter({key: int(sitting)})
            self._note_busy()

    def restart(self, key: SandboxKey, death: str) -> None:
        """Start a bot again that died in a match. It keeps its token, and so its seats."""
        with self._lock:
            if not self._hosted[key].sandbox.alive:
                self.report(key, death)
                self.acquire(key)
                self.release(key)

    def stop(self, key: SandboxKey) -> None:
        """End a bot that its matches have given up on."""
        if hosted := self._hosted.get(key):
            hosted.sandbox.stop("stopped answering, as in an endless loop, and did not come back")

    def may_yet_start(self, key: SandboxKey) -> bool:
        """Time spent waiting for a busy machine is not counted against a bot's start-up."""
        return self._hosted[key].sandbox.own_seconds() < _NEARLY * START_SECONDS

    def death(self, key: SandboxKey) -> Death | None:
        """Why the bot's process has ended, or None while it runs. The blame is never unclear."""
        hosted = self._hosted[key]
        if reason := hosted.sandbox.exit_reason():
            with self._lock:
                self.store_output([key])
                hosted.death = hosted.death or self._judge(key, hosted.witness.death(reason))
        return hosted.death

    def too_slow(self, key: SandboxKey) -> Death:
        """End a bot that has had its time to start."""
        hosted = self._hosted[key]
        what = "start" if hosted.language == PYTHON else "answer its first line"
        advice = silence_advice(hosted.language)
        hosted.sandbox.stop(f"did not {what} within {START_SECONDS:.0f} s.{advice}".rstrip("."))
        death = self.death(key)
        assert death
        return death

    def _judge(self, key: SandboxKey, death: Death) -> Death:
        if death.blame is Blame.ARENA:
            self._resting_until = time.monotonic() + _REST_SECONDS
            threading.Thread(target=self._recheck, name="probe", daemon=True).start()
        elif death.blame is Blame.UNCLEAR:
            self._doubts[key.version] += 1
            if self._doubts[key.version] <= DOUBTS:
                return replace(death, blame=Blame.ARENA)
            del self._doubts[key.version]
            return replace(death, blame=Blame.BOT)
        return death

    def report(self, key: SandboxKey, sentence: str) -> None:
        """Tell the author what became of their bot, once however many bundles notice."""
        with self._lock:
            self.store_output([key])
            if not self._hosted[key].reported:
                self._hosted[key].reported = True
                self._metrics.sandbox_failures.inc()
                with self._database.write() as session:
                    output.add_output(session, key.version, f"[arena] {sentence}\n")

    def store_output(self, keys: Collection[SandboxKey]) -> None:
        for key in keys:
            with self._lock:
                if (hosted := self._hosted.get(key)) and (text := hosted.sandbox.drain_output()):
                    self._store(key, hosted.witness, text)

    def tend(self) -> None:
        """Store new output, keep tokens alive, and stop the sandboxes that have long been idle."""
        now = time.monotonic()
        if not self._hosted or now - self._stored_at < _STORE_OUTPUT_EVERY:
            return
        self._stored_at = now
        self._pool.stop_idle(WARM_SECONDS)
        self._forget_ended()
        if now - self._extended_at > tokens.SHORT_LIFE.total_seconds() / 4:
            with self._lock, self._database.write() as session:
                tokens.extend(session, [hosted.token[0] for hosted in self._hosted.values()])
            self._extended_at = now

    def close(self) -> None:
        self._builds.close()
        self._simulator.close()
        self._pool.close()
        self._forget_ended()

    def _forget_ended(self) -> None:
        for key in list(self._hosted):
            with self._lock:
                hosted = self._hosted[key]
                ended = not hosted.sandbox.alive and key not in self._pool.in_use
                self.store_output([key])
                if ended:
                    with self._database.write() as session:
                        tokens.revoke(session, hosted.token[0])
                    del self._hosted[key]

    def _store(self, key: SandboxKey, witness: Witness, text: str) -> None:
        # Until the bot's code runs, what is printed is the operator's business.
        if (text := witness.read(text)) and witness.started:
            with self._database.write() as session:
                output.add_output(session, key.version, text)

    def _recheck(self) -> None:
        """Take no uploads for as long as a bare sandbox does not start either."""
        if not self._rechecking.acquire(blocking=False):
            return
        while problem := probe(self.python):
            if self.works:
                log.warning("Uploads cannot run on this worker until this is mended. %s", problem)
            self.works = False
            self.on_trouble(problem)
            time.sleep(_REST_SECONDS)
        self.works = True
        self.on_trouble("")
        self._rechecking.release()

    def _note_busy(self) -> None:
        # A new mapping each time, so that its readers need no lock.
        in_use = [self._hosted[key] for key in self._pool.in_use]
        self._busy = {hosted.token[0]: hosted.sandbox for hosted in in_use}
        self._metrics.sandboxes.set(len(in_use))

    def _start(self, key: SandboxKey) -> Sandbox:
        earlier = self._hosted.get(key)
        self.store_output([key])
        with self._database.read() as session:
            version = session.get_one(Version, key.version)
            language, needs = version.language or PYTHON, (version.needs or "").split()
            archive = session.get_one(Upload, key.version).archive if language == PYTHON else b""
        program = []
        if language != PYTHON:
            archive, place = self._builds.files(key.version)
            program = [json.dumps([place.folder, place.program and asdict(place.program)])]
        if earlier and key in self._pool.in_use:
            token = earlier.token
        else:
            with self._database.write() as session:
                if earlier:
                    tokens.revoke(session, earlier.token[0])
                token = tokens.issue(session, version=key.version)
        sandbox = Sandbox(
            archive,
            # With -P, no file of the upload's can stand in for a module that starts it.
            ["-P", "-m", "unoarena._play.hosted", BOT_FOLDER, *program],
            arbiter=key.arbiter.target,
            env={
                "UNOARENA_SERVER": str(key.arbiter.at(f"unix:{ARBITER_SOCKET}")),
                "UNOARENA_TOKEN": token[1],
                "GRPC_VERBOSITY": "NONE",
            },
            python=self.python,
            # The API has already held the upload to the operator's limit.
            limits=Limits(upload=LARGEST),
            toolchains=bool(program),
            simulator=self._simulator.cache if NUMBA in needs else None,
        )
        self._hosted[key] = _Hosted(sandbox, token, language)
        return sandbox
