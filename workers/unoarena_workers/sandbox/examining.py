"""Reading an upload's code and putting the fixed positions to it, each in a sandbox."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from unoarena._core.similarity.positions import POSITIONS
from unoarena._core.uploads import archive
from unoarena._core.uploads.layout import Place
from unoarena_workers.sandbox.bubblewrap import BOT_FOLDER
from unoarena_workers.sandbox.limits import Limits
from unoarena_workers.sandbox.pipes import result_pipe
from unoarena_workers.sandbox.process import Sandbox

READING_SECONDS = 20.0
ANSWERING_SECONDS = 45.0
"""Of the bot's own time, for its start and all its answers."""

_MAX_CODE_BYTES = 4 << 20
# The API has already held the upload to the operator's limit.
_LIMITS = Limits(upload=archive.LARGEST)


class Outcome(NamedTuple):
    data: bytes
    failure: str
    """Why it did not end well, in words that follow "The bot", or nothing."""


@dataclass(frozen=True)
class Examiner:
    """Its methods may raise UnavailableError."""

    on_start: Callable[[Sandbox], object] = lambda sandbox: None

    def read(self, upload: bytes | None) -> Outcome:
        """Its `Code` as JSON. Without an upload, that of the starters."""
        arguments = [BOT_FOLDER] if upload else []
        files = upload or archive.zipped({"empty": b""})
        return self._run("read", arguments, files, READING_SECONDS, _MAX_CODE_BYTES)

    def ask(
        self,
        built: bytes,
        place: Place,
        plan: Sequence[str],
        python: Path | None,
        seconds: float = ANSWERING_SECONDS,
    ) -> Outcome:
        """A byte for each position that it came to. `plan` is as `_play.answer` takes it."""
        program = json.dumps([place.folder, asdict(place.program)]) if place.program else ""
        arguments = [BOT_FOLDER, program, *plan]
        return self._run("answer", arguments, built, seconds, POSITIONS, python, bool(program))

    def _run(
        self,
        module: str,
        arguments: Sequence[str],
        files: bytes,
        seconds: float,
        most: int,
        python: Path | None = None,
        toolchains: bool = False,
    ) -> Outcome:
        with result_pipe(most) as (pipe, result):
            sandbox = Sandbox(
                files,
                ["-P", "-m", f"unoarena._play.{module}", str(pipe), *arguments],
                arbiter=None,
                env={},
                python=python,
                limits=_LIMITS,
                toolchains=toolchains,
                pipes=[pipe],
            )
        with sandbox:
            self.on_start(sandbox)
            if not sandbox.ends_within(seconds):
                sandbox.stop(f"ran out of its {seconds:.0f} s")
        if (data := result.result()) is None:
            return Outcome(b"", "wrote more than it was asked for")
        return Outcome(data, "" if sandbox.exit_code == 0 else str(sandbox.exit_reason()))
