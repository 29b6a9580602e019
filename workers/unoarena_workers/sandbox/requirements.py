"""The environment that a worker makes from the operator's --sandbox-requirements."""

import hashlib
import logging
import os
import shutil
import subprocess
import sys
from collections import deque
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from unoarena._core.text import decode, read_bytes
from unoarena.errors import InvalidInputError
from unoarena_workers.sandbox import environment

log = logging.getLogger(__name__)

_COMPLETE = "complete"
_PROGRESS = ("Collecting", "Downloading", "Installing", "Successfully")


def make_environment(file: Path, data_dir: Path) -> Path:
    """Its interpreter. It is made once for each content of the file, and kept."""
    import fcntl

    ours = [*environment.requirements(metadata.distribution("unoarena")).values(), "numpy"]
    data = read_bytes(file, "requirements file")
    key = hashlib.sha256(data + f"{ours} {sys.version} {sys.base_prefix}".encode()).hexdigest()
    parent = data_dir / "sandbox-environments"
    folder = parent / key[:16]
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with (parent / "lock").open("w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            _remove_unused(parent, folder)
            if not (folder / _COMPLETE).exists():
                _install(file, ours, folder)
            # Held until the worker ends, so that no other removes it.
            fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)
    except OSError as error:
        raise InvalidInputError(
            f"Cannot make the environment for --sandbox-requirements in {parent}: "
            f"{error.strerror}. Check its permissions and the disk's free space."
        ) from None
    return folder / "bin" / "python"


def _remove_unused(parent: Path, wanted: Path) -> None:
    """All but the latest, to which an operator whose new file fails will go back."""
    import fcntl

    others = [folder for folder in parent.iterdir() if folder.is_dir() and folder != wanted]
    for folder in sorted(others, key=os.path.getmtime)[:-1]:
        descriptor = os.open(folder, os.O_RDONLY)
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder, ignore_errors=True)
        os.close(descriptor)


def _install(file: Path, ours: list[str], folder: Path) -> None:
    log.info("Installing the packages of %s for uploads. It is done once for this file.", file)
    try:
        _run(
            [sys.executable, "-I", "-m", "venv", "--clear", str(folder)],
            file.parent,
            "On Debian and Ubuntu, install python3-venv.",
        )
        # pip reads any Unicode, and finds the files that this one names beside it.
        listed = file
        if (data := file.read_bytes()).strip() and (read := decode(data)).legacy:
            (listed := folder / "requirements.txt").write_text(read.text, encoding="utf-8-sig")
        pip = [str(folder / "bin" / "python"), "-I", "-m", "pip", "install"]
        options = ["--no-input", "--disable-pip-version-check", "--only-binary", ":all:"]
        _run(
            [*pip, *options, "-r", str(listed), *ours],
            file.parent,
            f"Check the names and versions in {file}. Each package needs a wheel for this Python "
            f"({sys.version.split()[0]}), and must get on with: {' '.join(ours)}",
        )
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    (folder / _COMPLETE).touch()


def _run(command: list[str], folder: Path, way_out: str) -> None:
    last = deque[str](maxlen=12)
    # Bots may run as another user, who must be able to read it all.
    with subprocess.Popen(
        command,
        cwd=folder,
        umask=0o022,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        assert process.stdout
        try:
            for line in map(str.strip, process.stdout):
                if line.startswith(_PROGRESS):
                    log.info("%s", line[:300])
                elif line:
                    last.append(line[:300])
        except BaseException:
            process.kill()
            raise
    if process.returncode:
        errors = [line for line in last if line.startswith("ERROR")] or list(last)[-3:]
        raise InvalidInputError(
            f"The packages of --sandbox-requirements cannot be installed. {' '.join(errors)} "
            f"{way_out}"
        )
