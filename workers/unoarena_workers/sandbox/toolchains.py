"""The compilers and interpreters of this machine, and what a sandbox needs to see of them."""

import glob
import os
import shutil
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from unoarena._core.programs.languages import LANGUAGES
from unoarena.errors import UnavailableError
from unoarena_workers.sandbox.environment import PACKAGES, Environment, ask, in_place, libraries

_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_SYSTEM = (
    *_SYSTEM_PATH,
    *("/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives", "/etc/java*"),
    *("/etc/crypto-policies", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/include"),
    *("/usr/share", "/usr/local/lib", "/usr/local/include"),
)
# For a toolchain that is installed apart from the system's: how to ask it where its files are.
_ASK_FOR_HOME = {"go": ("env", "GOROOT"), "rustc": ("--print", "sysroot")}


@dataclass(frozen=True)
class _Tool:
    file: str
    needs: tuple[str, ...]


def installed() -> list[str]:
    """The languages whose tools are on the worker's PATH."""
    return [each.name for each in LANGUAGES.values() if all(map(_find, each.tools))]


@cache
def with_toolchains(python: Environment) -> Environment:
    """A program's environment: a bot's Python, the system's commands, and every toolchain."""
    tools = [tool for each in LANGUAGES.values() for tool in map(_find, each.tools) if tool]
    system = [path for pattern in _SYSTEM for path in glob.glob(pattern)]
    outside = [inside for inside in python.binds if not inside.startswith(f"{PACKAGES}/")]
    binds = in_place([*system, *outside, *(path for tool in tools for path in tool.needs)])
    # The SDK and its packages are at other paths inside than on the host.
    moved = {inside: source for inside, source in python.binds.items() if inside not in outside}
    folders = [os.path.dirname(tool.file) for tool in tools]
    first = [folder for folder in folders if folder not in _SYSTEM_PATH]
    path = dict.fromkeys([*first, *python.path, *_SYSTEM_PATH])
    return replace(python, binds=binds | moved, path=tuple(path))


@cache
def _find(name: str) -> _Tool | None:
    """Never a whole folder merely for holding the tool: that may be somebody's home."""
    if (found := shutil.which(name)) is None:
        return None
    try:
        if name in _ASK_FOR_HOME:
            home = ask(found, *_ASK_FOR_HOME[name]).strip()
            file = os.path.join(home, "bin", name)
            if home and os.path.exists(file):
                return _Tool(file, () if home in ("/usr", "/usr/local") else (home,))
        real = Path(found).resolve()
        if name.startswith("java") and (real.parents[1] / "release").exists():
            return _Tool(str(real), (str(real.parents[1]),))
        if real.name == name == "node":
            return _Tool(str(real), (str(real), *libraries([str(real)])))
    except UnavailableError:
        return None
    system = shutil.which(name, path=os.pathsep.join(_SYSTEM_PATH))
    return _Tool(system, ()) if system else None
