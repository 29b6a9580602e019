"""Whether an arena would take a bot's files, and could run the bot from those alone."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from unoarena._authoring.check import rehearsal
from unoarena._authoring.check.rehearsal import Cause
from unoarena._authoring.check.syntax import too_new
from unoarena._authoring.loading import LoadedBot, SeveralBotsError, candidates, name_for
from unoarena._authoring.upload_source import files_with_settings
from unoarena._core.imports import imports, neighbours
from unoarena._core.text import read_source
from unoarena._core.uploads import archive, layout
from unoarena._core.uploads.needs import DEFAULT_ENVIRONMENT, needs_of
from unoarena.errors import UnoArenaError
from unoarena.records import Environment

_LOAD_SECONDS = 60


@dataclass(frozen=True)
class Upload:
    problem: str | None
    """Why it would be refused."""
    files: int = 0
    size: int = 0
    missing_imports: list[str] = field(default_factory=list)
    """Modules that its code names and that hosted bots do not get."""


def try_upload_of(loaded: LoadedBot, environment: Environment) -> Upload:
    """With its settings, as `submit` would send it."""
    try:
        with files_with_settings(loaded) as source:
            return try_upload(source, environment)
    except SeveralBotsError as error:
        return Upload(f"{error.keep_one}.")
    except UnoArenaError as error:
        return Upload(str(error))


def try_upload(source: Path, environment: Environment = DEFAULT_ENVIRONMENT) -> Upload:
    try:
        data = archive.pack(source, environment.upload_limit)
        manifest = archive.inspect(data, environment.upload_limit)
        needs_of(manifest.contents, environment)
    except UnoArenaError as error:
        return Upload(str(error))
    place = layout.find_in_upload(manifest.contents)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary).resolve() / name_for(source)
        archive.unpack(data, folder, environment.upload_limit, executable=bool(place.program))
        has_python = not (place.program and place.program.language)
        missing = _missing_imports(folder, environment) if has_python else []
        problem, cause = None, Cause.OTHER
        if not place.program:
            problem = _unparsable(folder / place.folder, environment.python)
        if not problem:
            problem, cause = _rehearse(folder, folder / place.folder, missing)
    if problem:
        problem = f"{problem.replace(str(folder), source.name).rstrip('.')}."
        alone = source.suffix.lower() == ".py"
        if cause is Cause.READ_ONLY:
            problem += " An upload can write only in /tmp."
        elif alone and (
            cause is Cause.NO_FILE or (cause is Cause.NO_MODULE and neighbours(source))
        ):
            problem += " A file is uploaded alone: if it needs others, give its folder."
    return Upload(problem, len(manifest.files), manifest.size, missing)


def _missing_imports(folder: Path, environment: Environment) -> list[str]:
    paths = list(folder.rglob("*.py"))
    own = {part for path in paths for part in path.relative_to(folder).with_suffix("").parts}
    used = {
        name
        for path in paths
        if not path.name.startswith(("test_", "conftest"))
        for name in imports(path)
    }
    offered = {module for package in environment.packages for module in package.modules}
    return sorted(used - own - offered - {*sys.stdlib_module_names, "unoarena"})


def _unparsable(folder: Path, python: str) -> str | None:
    """Only in the files that the bot imports: a script for training may be in any syntax."""
    major, minor = map(int, python.split(".")[:2])
    starts = candidates(folder)
    for path in sorted({*starts, *(file for start in starts for file in neighbours(start))}):
        if error := too_new(read_source(path), (major, minor)):
            return (
                f"The arena's Python {major}.{minor} cannot parse line {error.lineno} of "
                f"{path.relative_to(folder).as_posix()}: {error.msg}"
            )
    return None


def _rehearse(folder: Path, start: Path, missing: list[str]) -> tuple[str | None, Cause]:
    verdict = folder.with_name(f"{folder.name}.verdict")
    try:
        subprocess.run(
            [sys.executable, "-P", "-m", rehearsal.__name__, str(folder), str(verdict), *missing],
            cwd=start,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_LOAD_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"The bot took over {_LOAD_SECONDS} s to start and play.", Cause.OTHER
    if not verdict.exists():
        return "The bot ended its process as it started.", Cause.OTHER
    problem, cause = json.loads(verdict.read_bytes())
    return problem, Cause(cause)
