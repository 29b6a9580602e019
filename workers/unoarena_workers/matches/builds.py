"""The programs that one worker has built. It builds each once, when a match first needs it."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from unoarena._core.cores import usable_cores
from unoarena._core.programs.languages import LANGUAGES
from unoarena._core.states import VersionState
from unoarena._core.uploads import archive
from unoarena._core.uploads.layout import Place, find_in_upload
from unoarena.errors import UnavailableError
from unoarena_server.bots import output
from unoarena_server.runtime.times import TIMES
from unoarena_server.store.database import Database
from unoarena_server.store.models import Bot, Upload, Version
from unoarena_server.tournaments.lifecycle import trials
from unoarena_workers.matches.deaths import DOUBTS, FROM_OUTSIDE
from unoarena_workers.sandbox import BUILD_LIMITS, Sandbox
from unoarena_workers.sandbox.building import Build, build, toolchain_problem
from unoarena_workers.sandbox.workspace import Workspace

log = logging.getLogger(__name__)

MOST_KEPT_BYTES = 2 << 30
FEWEST_AT_ONCE = 4
"""Unless memory is short. So a few builds that hang keep no others waiting."""
TRY_AGAIN_SECONDS = 600.0
"""After a version that has passed its trial fails to build, or a toolchain is found broken."""

_REST_SECONDS = 5.0


@dataclass
class _Program:
    place: Place
    owner: int | None
    size: int | None = None
    """Of its built files, while they are kept."""
    resting_until: float = 0.0
    unbuildable: bool = False


class Builds:
    """Any thread may call any method, and none of them waits for a build."""

    def __init__(
        self, database: Database, python: Path | None, on_news: Callable[[], None]
    ) -> None:
        """`on_news` is called when what the properties give has changed."""
        self._database = database
        self._python = python
        self._on_news = on_news
        affordable = psutil.virtual_memory().total // (2 * BUILD_LIMITS.memory)
        self._at_once = max(1, min(max(FEWEST_AT_ONCE, usable_cores()), affordable))
        self._programs: dict[int, _Program] = {}  # The least recently used comes first.
        self._running: dict[int, Sandbox | None] = {}
        self._doubts: Counter[int] = Counter()
        self._broken_until: dict[str, float] = {}
        self._folder: Workspace | None = None
        self._closed = False
        self._lock = threading.Lock()

    @property
    def building(self) -> tuple[int, ...]:
        return tuple(self._running)

    @property
    def unbuildable(self) -> tuple[int, ...]:
        programs, now = self._programs.copy().items(), time.monotonic()
        return tuple(key for key, x in programs if x.unbuildable and now < x.resting_until)

    @property
    def broken_languages(self) -> tuple[str, ...]:
        now = time.monotonic()
        return tuple(name for name, until in self._broken_until.copy().items() if now < until)

    def prepare(self, version: int) -> bool:
        """Whether it is ready to run. If not, its build starts as soon as there is room."""
        program = self._program(version)
        assert program.place.program
        if not program.place.program.build or program.size is not None:
            return True
        with self._lock:
            # An author's uploads take turns, so that one author cannot take every place.
            busy = {self._programs[each].owner for each in self._running}
            has_room = len(self._running) < self._at_once and program.owner not in busy
            wanted = program.size is None and time.monotonic() >= program.resting_until
            if has_room and wanted and not self._closed:
                self._running[version] = None
                threading.Thread(
                    target=self._run, args=(version,), name="build", daemon=True
                ).start()
        return False

    def files(self, version: int) -> tuple[bytes, Place]:
        """A zip of a program that is ready, and where in it the program is."""
        program = self._program(version)
        assert program.place.program
        if not program.place.program.build:
            return self._upload(version), program.place
        try:
            return self._file(version).read_bytes(), program.place
        except OSError as error:
            program.size = None
            raise UnavailableError(
                f"A built program is gone, and is built again: {error}"
            ) from None

    def kept(self, version: int) -> bytes | None:
        """A zip of its built files, if they are here. No build is started."""
        program = self._programs.get(version)
        with suppress(UnavailableError):
            return self.files(version)[0] if program and program.size else None
        return None

    def close(self) -> None:
        with self._lock:
            self._closed = True
            sandboxes, folder, self._folder = list(self._running.values()), self._folder, None
        for sandbox in filter(None, sandboxes):
            sandbox.stop()
        if folder:
            folder.remove()

    def _program(self, version: int) -> _Program:
        if (found := self._programs.get(version)) is None:
            place = find_in_upload(archive.read(self._upload(version), archive.LARGEST))
            with self._database.read() as session:
                bot = session.get_one(Bot, session.get_one(Version, version).bot_id)
                found = _Program(place, bot.owner_id)
        with self._lock:
            self._programs[version] = program = self._programs.pop(version, found)
        return program

    def _upload(self, version: int) -> bytes:
        with self._database.read() as session:
            return session.get_one(Upload, version).archive

    def _file(self, version: int) -> Path:
        with self._lock:
            if self._closed:
                raise UnavailableError("The worker is shutting down.")
            # A cleaner of old temporary files may have taken it.
            if self._folder and not self._folder.root.exists():
                self._folder.remove()
                self._folder = None
            self._folder = self._folder or Workspace()
            return self._folder.root / f"{version}.zip"

    def _run(self, version: int) -> None:
        program = self._program(version)
        try:
            self._on_news()
            self._build(version, program)
        except (UnavailableError, OSError) as error:
            program.resting_until = time.monotonic() + _REST_SECONDS
            if not self._closed:
                log.warning("A build failed on the arena's side, and is tried again. %s", error)
        except Exception:
            program.resting_until = time.monotonic() + TRY_AGAIN_SECONDS
            log.exception("A build failed on the arena's side, and is tried again later.")
        finally:
            with self._lock:
                del self._running[version]
            self._on_news()

    def _build(self, version: int, program: _Program) -> None:
        def note_sandbox(sandbox: Sandbox) -> None:
            self._running[version] = sandbox

        config = program.place.program
        assert config
        program.unbuildable, upload = False, self._upload(version)
        done = build(upload, program.place, self._python, TIMES.build, on_start=note_sandbox)
        if self._closed:
            return
        if not done.failure:
            self._keep(version, program, done.result)
        elif not done.started or self._is_in_doubt(version, done):
            raise UnavailableError(done.verdict)
        elif problem := toolchain_problem(config.language, self._python, TIMES.build):
            self._broken_until[config.language] = time.monotonic() + TRY_AGAIN_SECONDS
            log.warning(
                "This worker takes no bots in %s for now, since even the simplest fails. %s",
                *(LANGUAGES[config.language].title, problem),
            )
            return
        self._record(version, program, done, " ".join(config.build)[:300])

    def _is_in_doubt(self, version: int, done: Build) -> bool:
        self._doubts[version] += 1
        if done.failure in FROM_OUTSIDE and self._doubts[version] <= DOUBTS:
            return True
        del self._doubts[version]
        return False

    def _keep(self, version: int, program: _Program, result: bytes) -> None:
        self._file(version).write_bytes(result)
        program.size = len(result)
        kept = [(key, each) for key, each in self._programs.copy().items() if each.size]
        excess = sum(each.size or 0 for _, each in kept) - MOST_KEPT_BYTES
        for key, each in kept:
            if excess > 0 and key != version:
                excess, each.size = excess - (each.size or 0), None
                self._file(key).unlink(missing_ok=True)

    def _record(self, key: int, program: _Program, done: Build, command: str) -> None:
        text = f"[arena] Building: {command}\n{done.output.rstrip()}".rstrip() + "\n"
        with self._database.write() as session:
            version = session.get_one(Version, key)
            passed = version.state == VersionState.READY
            if done.failure:
                text += f"[arena] The build {done.failure}.\n"
            if done.failure or not passed:
                output.add_output(session, key, text)
            if done.failure and not passed:
                trials.fail_version(session, version, done.verdict)
        if done.failure and passed:
            # It has been built before, so its matches wait for a worker that can, and are not lost.
            program.unbuildable, program.resting_until = True, time.monotonic() + TRY_AGAIN_SECONDS
            log.warning("An upload that passed its trial does not build here. %s", done.verdict)
