"""One build of an uploaded program, in a sandbox that has no way out but a pipe for the result."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from unoarena._core.hosted_output import CANNOT_LOAD, STARTED
from unoarena._core.uploads import archive
from unoarena._core.uploads.layout import Place, find_in_upload
from unoarena._core.uploads.names import MAX_FILES
from unoarena.errors import UnoArenaError
from unoarena_workers.sandbox.bubblewrap import BOT_FOLDER, without_jvm_notice
from unoarena_workers.sandbox.limits import BUILD_LIMITS, Limits
from unoarena_workers.sandbox.pipes import result_pipe
from unoarena_workers.sandbox.process import Sandbox

MAX_BUILT_BYTES = 100 << 20
"""What a build may add to the upload's own files."""

_MOST_ERRORS_QUOTED = 3
_IS_ERROR = re.compile(
    r"\berror\b|^\S+:\d+:\d+: (?!warning|note)|undefined reference|^ +--> |not found$|No such file"
)
# Each needs its language's standard library, and whatever links it.
_SAMPLES = {
    "c": ("bot.c", '#include <stdio.h>\nint main(void) { puts("0"); }'),
    "cpp": ("bot.cpp", "#include <iostream>\nint main() { std::cout << 0; }"),
    "go": ("bot.go", 'package main\nimport "fmt"\nfunc main() { fmt.Println(0) }'),
    "java": ("Bot.java", "class Bot { public static void main(String[] words) {} }"),
    "rust": ("bot.rs", 'fn main() { println!("0"); }'),
}


@dataclass(frozen=True)
class Build:
    output: str
    result: bytes = b""
    """A zip of the program's files after the build, if that succeeded."""
    failure: str = ""
    """Otherwise why not, in words that follow "The build"."""
    started: bool = True
    """Whether it came as far as the upload's own command."""

    @property
    def verdict(self) -> str:
        lines = [line for line in self.output.splitlines() if line.strip()]
        errors = [line for line in lines if _IS_ERROR.search(line)][:_MOST_ERRORS_QUOTED]
        quoted = " ".join(line.strip()[:250] for line in errors or lines[-1:])
        return f"The build {self.failure}. {quoted}".strip()


def build(
    upload: bytes,
    place: Place,
    python: Path | None,
    seconds: float,
    *,
    limits: Limits = BUILD_LIMITS,
    on_start: Callable[[Sandbox], object] = lambda sandbox: None,
) -> Build:
    """`seconds` are the build's own, without its waits for a core. May raise UnavailableError."""
    assert place.program
    most = MAX_BUILT_BYTES + sum(map(len, archive.read(upload, archive.LARGEST).values()))
    with result_pipe(most + archive.MAX_OVERHEAD) as (writing, result):
        plan = json.dumps([place.folder, place.program.build, writing])
        sandbox = Sandbox(
            upload,
            ["-P", "-m", "unoarena._play.build", BOT_FOLDER, plan],
            arbiter=None,
            env={},
            python=python,
            limits=limits,
            toolchains=True,
            pipes=[writing],
        )
    with sandbox:
        on_start(sandbox)
        if not sandbox.ends_within(seconds):
            sandbox.stop(f"took longer than its limit of {seconds:.0f} s")
    printed = sandbox.drain_output()
    output = without_jvm_notice(printed).replace(STARTED, "").replace(CANNOT_LOAD, "")
    if (data := result.result()) is None:
        return Build(output, failure=f"made over {MAX_BUILT_BYTES >> 20} MiB of files, the limit")
    if sandbox.exit_code != 0:
        return Build(output, failure=str(sandbox.exit_reason()), started=STARTED in printed)
    try:
        archive.read(data, most)
    except UnoArenaError as error:
        limit = f"It may leave {MAX_FILES:,} files, and add {MAX_BUILT_BYTES >> 20} MiB"
        return Build(f"{output}\n{error}\n", failure=f"left files that cannot be kept. {limit}")
    return Build(output, data)


def toolchain_problem(language: str, python: Path | None, seconds: float) -> str | None:
    """Why even the least of programs does not build, or None if it does."""
    if language not in _SAMPLES:
        return None
    name, source = _SAMPLES[language]
    files = {name: source.encode(), "bot.toml": f'language = "{language}"'.encode()}
    sample = build(archive.zipped(files), find_in_upload(files), python, seconds)
    return sample.verdict if sample.failure else None
