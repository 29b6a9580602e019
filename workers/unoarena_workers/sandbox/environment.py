"""Which of the host's files make up the Python that a sandbox sees."""

import json
import os
import re
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.util import cache_from_source
from pathlib import Path

import unoarena
from unoarena.errors import UnavailableError

PACKAGES = "/packages"

_SDK = {f"{PACKAGES}/unoarena": str(Path(unoarena.__file__).resolve().parent)}
_SYSTEM_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache")
_DESCRIBE = "import json, sys; print(json.dumps([sys.executable, sys.prefix, sys.base_prefix]))"


@dataclass(frozen=True, eq=False)
class Environment:
    python: str
    binds: dict[str, str]
    """The host's path for each path inside."""
    path: tuple[str, ...]
    """Where commands are looked for."""
    hidden: tuple[str, ...] = ()
    """Folders within the binds that appear empty."""
    library_path: tuple[str, ...] = ()


@cache
def environment(python: Path | None) -> Environment:
    """The operator's environment, whole, or else the least of ours that a bot needs."""
    _leave_bytecode()
    return _whole(python) if python else _least()


def _leave_bytecode() -> None:
    """Some installers compile nothing, and a sandbox cannot keep what it compiles."""
    hosted = Path(unoarena.__file__).with_name("_play") / "hosted.py"
    may_write = not sys.dont_write_bytecode and os.access(hosted.parent, os.W_OK)
    if may_write and not os.path.exists(cache_from_source(str(hosted))):
        ask(sys.executable, "-P", "-c", "import unoarena._play.hosted, grpc._channel")


def _whole(python: Path) -> Environment:
    try:
        executable, *prefixes = json.loads(ask(str(python), "-I", "-c", _DESCRIBE))
    except ValueError:
        raise UnavailableError(
            f"{python} does not answer as Python does. Name an environment's bin/python."
        ) from None
    real = os.path.realpath(executable)
    if "/" in prefixes:
        raise UnavailableError(f"{python} is installed at /. Name one in a virtual environment.")
    paths = [*_SYSTEM_LIBRARIES, *prefixes, *map(os.path.realpath, prefixes)]
    paths += [*_links(executable), *libraries([real])]
    # The SDK is always the worker's own, so that it speaks as the arbiter does. So is what it
    # reads source files with, which an environment made for an earlier release does not have.
    ours = _SDK | dict(_packages(["charset-normalizer"], set()))
    return Environment(executable, in_place(paths) | ours, (os.path.dirname(executable),))


def _least() -> Environment:
    python = os.path.realpath(sys.executable)
    if not Path(python).is_relative_to(os.path.realpath(sys.base_prefix)):
        # A virtual environment made with copies.
        python = os.path.realpath(getattr(sys, "_base_executable", python))
    base = {"platbase": sys.base_exec_prefix}
    stdlib = {
        Path(sysconfig.get_path(name, vars=base)).resolve() for name in ("stdlib", "platstdlib")
    }
    packages = _SDK | dict(_packages(["unoarena", "numpy", "numba"], set()))
    extensions = [file for folder in stdlib for file in folder.glob("lib-dynload/*.so")]
    extensions += [file for path in packages.values() for file in Path(path).rglob("*.so")]
    shared = [
        library
        for library in libraries([python, *map(str, extensions)])
        if not any(Path(library).resolve().is_relative_to(path) for path in packages.values())
    ]
    return Environment(
        python,
        in_place([python, *map(str, stdlib), *shared]) | packages,
        (os.path.dirname(python),),
        hidden=tuple(str(site) for folder in stdlib for site in folder.glob("site-packages")),
        library_path=tuple(dict.fromkeys(map(os.path.dirname, shared))),
    )


def _packages(names: list[str], seen: set[str]) -> Iterator[tuple[str, str]]:
    """The files of these distributions and of all that they require, extras aside."""
    for name in names:
        if name in seen:
            continue
        seen.add(name)
        try:
            distribution = metadata.distribution(name)
        except metadata.PackageNotFoundError:
            continue  # It is required on another platform only.
        for parts in {file.parts[:2] for file in distribution.files or ()}:
            top = Path(str(distribution.locate_file(parts[0])))
            if top.suffix == ".dist-info":
                parts = (top.name, "METADATA")
            elif name == "unoarena" or parts[0] in ("..", "__pycache__"):
                continue  # That distribution holds the server too.
            elif (top / "__init__.py").exists():
                parts = parts[:1]  # Otherwise others may share the folder, as with `google`.
            if (path := top.joinpath(*parts[1:])).exists():
                yield "/".join((PACKAGES, *parts)), str(path.resolve())
                # A module that stands alone has its bytecode in a folder shared with others.
                if top.suffix == ".py" and (code := Path(cache_from_source(str(top)))).exists():
                    yield f"{PACKAGES}/__pycache__/{code.name}", str(code.resolve())
        yield from _packages(list(requirements(distribution)), seen)


def requirements(distribution: metadata.Distribution) -> dict[str, str]:
    """What it requires, extras aside: each line by its package's name."""
    lines = (line for line in distribution.requires or () if "extra ==" not in line)
    return {re.split(r"[^\w.-]", line)[0]: line for line in lines}


def libraries(binaries: list[str]) -> list[str]:
    """The shared libraries that these load, and the loader itself."""
    found = re.findall(r"^\t(?:\S+ => )?(/.+) \(0x", ask("ldd", *binaries), re.MULTILINE)
    return list(dict.fromkeys(map(os.path.normpath, found)))


def _links(path: str) -> Iterator[str]:
    """Every name on the way from a link to its file."""
    yield path
    if os.path.islink(path):
        folder = os.path.realpath(os.path.dirname(path))
        yield from _links(os.path.normpath(os.path.join(folder, os.readlink(path))))


def in_place(paths: list[str]) -> dict[str, str]:
    """Bind each path where it is on the host, unless it comes with its folder."""
    binds: dict[str, str] = {}
    for path in sorted(map(Path, paths)):
        if path.exists() and not any(path.is_relative_to(bound) for bound in binds):
            binds[str(path)] = str(path.resolve())
    return binds


def ask(*command: str) -> str:
    try:
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60
        ).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = error.strerror if isinstance(error, OSError) else "it does not answer"
        raise UnavailableError(
            f"Cannot run {command[0]}: {cause}. Check that it is installed there."
        ) from None
