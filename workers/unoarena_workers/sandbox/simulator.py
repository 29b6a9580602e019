"""The simulator's machine code, which a worker compiles once so that no upload has to."""

import logging
import threading
import time
from pathlib import Path

from unoarena._core.uploads import archive
from unoarena.errors import UnavailableError
from unoarena_workers.sandbox.limits import BUILD_LIMITS
from unoarena_workers.sandbox.pipes import result_pipe
from unoarena_workers.sandbox.process import Sandbox

log = logging.getLogger(__name__)

_SECONDS = 300.0
_TRY_AGAIN_SECONDS = 600.0


class Simulator:
    """It is compiled in a sandbox, since that may have another Python and Numba than the worker."""

    def __init__(self, python: Path | None) -> None:
        self.cache: bytes | None = None
        """A zip, once it has been compiled."""
        self._python = python
        self._resting_until = 0.0
        self._compiling = threading.Lock()
        self._sandbox: Sandbox | None = None

    def prepare(self) -> bool:
        """Whether uploads that use it may start. If not, it is being compiled.

        After a failure they do start, so that the error shows and no match waits for ever.
        """
        if self.cache or time.monotonic() < self._resting_until:
            return True
        if self._compiling.acquire(blocking=False):
            threading.Thread(target=self._run, name="simulator", daemon=True).start()
        return False

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.stop()

    def _run(self) -> None:
        log.info("Compiling the simulator for the uploads that use it.")
        try:
            self.cache = self._compile()
        except UnavailableError as error:
            log.warning(
                "Each upload that uses the simulator must compile it as it starts. %s", error
            )
            self._resting_until = time.monotonic() + _TRY_AGAIN_SECONDS
        finally:
            self._compiling.release()

    def _compile(self) -> bytes:
        with result_pipe(archive.DEFAULT_LIMIT) as (pipe, result):
            self._sandbox = sandbox = Sandbox(
                archive.zipped({"empty": b""}),
                ["-P", "-m", "unoarena._play.compile", str(pipe)],
                arbiter=None,
                env={},
                python=self._python,
                limits=BUILD_LIMITS,
                pipes=[pipe],
            )
        with sandbox:
            if not sandbox.ends_within(_SECONDS):
                sandbox.stop(f"took longer than {_SECONDS:.0f} s")
        if sandbox.exit_code == 0 and (cache := result.result()):
            return cache
        last = sandbox.drain_output().strip().rpartition("\n")[2]
        raise UnavailableError(f"The worker's own attempt {sandbox.exit_reason()}. {last}")
