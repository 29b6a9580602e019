"""Finds out what a sandbox offers here: its Python, its packages and its toolchains."""

import json
import logging
import platform
import re
import tempfile
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from packaging.utils import canonicalize_name

from unoarena._core.programs.languages import LANGUAGES
from unoarena.errors import UnavailableError
from unoarena.records import Environment, Package, Toolchain
from unoarena_workers.sandbox import toolchains
from unoarena_workers.sandbox.bubblewrap import without_jvm_notice
from unoarena_workers.sandbox.readiness import run_script

log = logging.getLogger(__name__)

_VERSION_COMMANDS = {
    "c": "gcc -dumpfullversion -dumpversion",
    "cpp": "g++ -dumpfullversion -dumpversion",
    "go": "go version",
    # The compiler takes ten times as long to say the same.
    "java": "java -version",
    "javascript": "node --version",
    "rust": "rustc --version",
}
_INTERPRETED = ("java", "javascript")
_NOT_FOR_BOTS = {"pip", "unoarena"}
_ASK_PYTHON = """
import json, platform
from importlib import metadata
modules = {}
for module, names in metadata.packages_distributions().items():
    for name in names if module.isidentifier() and module[0] != "_" else ():
        modules.setdefault(name, []).append(module)
found = [[x.name, x.version, modules.get(x.name, [])] for x in metadata.distributions() if x.name]
print(json.dumps([platform.python_version(), found]))
"""
_ASK_TOOLS = """
import json, os, subprocess
said = {{}}
for language, command in {commands!r}.items():
    try:
        done = subprocess.run(command.split(), capture_output=True, text=True, errors="replace")
        said[language] = [done.returncode, done.stdout + done.stderr]
    except OSError as error:
        said[language] = [1, str(error)]
print(json.dumps([os.access(__file__, os.X_OK), said]))
"""


def survey(python: Path | None) -> Environment:
    """Raises an UnavailableError if a sandbox does not start."""
    version, packages = _ask_python(python) if python else _own_python()
    return Environment(python=version, packages=packages, languages=_working_toolchains(python))


def _own_python() -> tuple[str, tuple[Package, ...]]:
    # The SDK's own dependencies are there too, but are not promised to bots.
    names = [name for name in ("numba", "numpy") if find_spec(name)]
    packages = (Package(name=x, version=metadata.version(x), modules=(x,)) for x in names)
    return platform.python_version(), tuple(packages)


def _ask_python(python: Path) -> tuple[str, tuple[Package, ...]]:
    version, found = json.loads(run_script(_ASK_PYTHON, python).strip().rpartition("\n")[2])
    # Of two of one name, the first on the path counts.
    packages = {
        canonicalize_name(name): Package(
            name=canonicalize_name(name), version=release, modules=tuple(sorted(set(modules)))
        )
        for name, release, modules in reversed(found)
    }
    return version, tuple(packages[name] for name in sorted(packages.keys() - _NOT_FOR_BOTS))


def _working_toolchains(python: Path | None) -> tuple[Toolchain, ...]:
    commands = {name: _VERSION_COMMANDS[name] for name in toolchains.installed()}
    if not commands:
        return ()
    try:
        printed = run_script(_ASK_TOOLS.format(commands=commands), python, toolchains=True)
    except UnavailableError as error:
        log.warning("Only bots in Python can run on this worker. %s", error)
        return ()
    may_execute, answers = json.loads(printed.strip().rpartition("\n")[2])
    if not may_execute:
        answers = {name: answers[name] for name in answers if name in _INTERPRETED}
        log.warning(
            "Compiled programs cannot run on this worker, since %s is mounted noexec. Set TMPDIR "
            "to a folder that is not.",
            tempfile.gettempdir(),
        )
    working = []
    for name, (status, said) in answers.items():
        said = without_jvm_notice(said).strip()
        if not status and (version := re.search(r"\d+(\.\d+)*", said)):
            working.append(Toolchain(name=name, tool=LANGUAGES[name].tools[0], version=version[0]))
        else:
            log.warning(
                "%s is installed, but does not run in the sandbox, so this worker takes no bots in "
                "it. Install it from the system's packages, readable by every user. It said: %s",
                *(LANGUAGES[name].title, " ".join(said.split())[:300]),
            )
    return tuple(working)
