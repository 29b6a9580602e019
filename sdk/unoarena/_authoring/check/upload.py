"""Whether the arena would take a bot's files, and could load the bot from those alone."""

import errno
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import partial
from pathlib import Path
from typing import Any

from unoarena._authoring.loading import SeveralBotsError, load_bot, set_up
from unoarena._core import archive
from unoarena._core.imports import imports, neighbours
from unoarena.errors import UnoArenaError

_HOSTED = {*sys.stdlib_module_names, "unoarena", "numpy"}
_LOAD_SECONDS = 60
_READ_ONLY = "Read-only file system"


@dataclass(frozen=True)
class Upload:
    problem: str | None
    """Why it would be refused."""
    files: int = 0
    size: int = 0
    missing_imports: list[str] = field(default_factory=list)
    """Modules that its code names and that hosted bots do not get."""


class _Cause(StrEnum):
    """Of a failure to load, where there is advice to give."""

    READ_ONLY = auto()
    NO_FILE = auto()
    NO_MODULE = auto()
    OTHER = auto()


def try_upload(source: Path) -> Upload:
    try:
        data = archive.pack(source)
        manifest = archive.inspect(data)
    except UnoArenaError as error:
        return Upload(str(error))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary).resolve() / "upload"
        archive.unpack(data, folder)
        missing = _missing_imports(folder)
        problem, cause = _load_apart(folder)
    if problem:
        problem = f"{problem.replace(str(folder), source.name).rstrip('.')}."
        if cause is _Cause.READ_ONLY:
            problem += " An upload can write only in /tmp."
        elif source.is_file() and (
            cause is _Cause.NO_FILE or (cause is _Cause.NO_MODULE and neighbours(source))
        ):
            problem += " A file is uploaded alone: if it needs others, give its folder."
    return Upload(problem, len(manifest.files), manifest.size, missing)


def _missing_imports(folder: Path) -> list[str]:
    paths = list(folder.rglob("*.py"))
    own = {part for path in paths for part in path.relative_to(folder).with_suffix("").parts}
    used = {
        name
        for path in paths
        if not path.name.startswith(("test_", "conftest"))
        for name in imports(path)
    }
    return sorted(used - own - _HOSTED)


def _load_apart(folder: Path) -> tuple[str | None, _Cause]:
    verdict = folder.with_name("verdict")
    try:
        subprocess.run(
            [sys.executable, "-P", "-m", __name__, str(folder), str(verdict)],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_LOAD_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"The bot took over {_LOAD_SECONDS} s to start.", _Cause.OTHER
    if not verdict.exists():
        return "The bot ended its process as it started.", _Cause.OTHER
    problem, cause = json.loads(verdict.read_bytes())
    return problem, _Cause(cause)


def _refuse_writing(folder: Path, event: str, details: tuple[Any, ...]) -> None:
    """A hosted bot's own folder is read-only."""
    opens = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
    if (opens or event == "os.mkdir") and not isinstance(details[0], int):
        path = Path(os.fsdecode(details[0]))
        if path.resolve().is_relative_to(folder) and not path.is_dir():
            raise OSError(errno.EROFS, _READ_ONLY, str(path))


def _load_as_hosted(folder: Path, verdict: Path) -> None:
    # None in this table makes an import fail, as it would where the module is not installed.
    sys.modules.update(dict.fromkeys(_missing_imports(folder)))  # type: ignore[arg-type]
    sys.dont_write_bytecode = True
    sys.addaudithook(partial(_refuse_writing, folder))
    try:
        set_up(load_bot(str(folder)).bot)
    except SeveralBotsError as error:
        found: tuple[str | None, _Cause] = error.keep_one, _Cause.OTHER
    except UnoArenaError as error:
        text = re.sub(r"import of (\S+) halted; None in sys.modules", r"no module \1", str(error))
        found = text, _cause_of(error.__cause__)
    else:
        found = None, _Cause.OTHER
    verdict.write_text(json.dumps(found))


def _cause_of(error: BaseException | None) -> _Cause:
    match error:
        case OSError(errno=errno.EROFS):
            return _Cause.READ_ONLY
        case FileNotFoundError():
            return _Cause.NO_FILE
        case ModuleNotFoundError():
            return _Cause.NO_MODULE
    return _Cause.OTHER


if __name__ == "__main__":
    _load_as_hosted(Path(sys.argv[1]), Path(sys.argv[2]))
