"""With UNOARENA_COMPILE=1, a wheel gets its hot modules compiled by mypyc from the same source."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# A compiled class cannot be subclassed or given new attributes, and a compiled function raises
# TypeError for what its annotations do not allow. So the modules of Game, Bot, Card and the other
# classes that users build on are not listed: those check their arguments and call into these.
COMPILED = [
    "unoarena._core.programs.lines",
    "unoarena._core.stream.driver",
    "unoarena._core.wire",
    "unoarena.rules._catalogue",
    "unoarena.rules._codes",
    "unoarena.rules._effects",
    "unoarena.rules._guess",
    "unoarena.rules._recall",
    "unoarena.rules._rounds",
    "unoarena.rules._shuffle",
    "unoarena.rules._table",
    "unoarena.rules._turns",
    "unoarena.rules._view",
    "unoarena_server.arbiter.batches",
    "unoarena_server.arbiter.games",
    "unoarena_server.arbiter.hosted",
    "unoarena_server.arbiter.own_time",
    "unoarena_server.arbiter.referee",
    "unoarena_server.arbiter.reports",
    "unoarena_server.arbiter.state",
    "unoarena_server.arbiter.timekeeper",
]

_COMPILER = ["mypy>=1.18", "setuptools>=75"]

# The build's environment has none of our dependencies, so their types are unknown to it.
_SETUP = """
import sys

from mypyc.build import mypycify
from setuptools import setup

options = ["--config-file=", "--ignore-missing-imports", "--follow-imports=silent"]
modules = mypycify(options + {paths!r}, debug_level="0", group_name="unoarena._native")
if sys.platform == "linux":
    for module in modules:
        # Otherwise no function of a shared library is inlined, not even a list's indexing.
        module.extra_compile_args.append("-fno-semantic-interposition")
setup(name="unoarena", packages=[], ext_modules=modules)
"""


def _wanted() -> bool:
    return os.environ.get("UNOARENA_COMPILE", "").strip().lower() not in ("", "0", "false", "no")


class CompileHook(BuildHookInterface):
    _scratch: Path | None = None

    def dependencies(self) -> list[str]:
        return _COMPILER if _wanted() else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable" or not _wanted():
            return
        # Compiling a copy leaves nothing in the source tree to shadow a later edit.
        self._scratch = scratch = Path(tempfile.mkdtemp(prefix="unoarena-build-"))
        for package in self.build_config.packages:
            shutil.copytree(Path(self.root, package), scratch / Path(package).name)
        paths = [module.replace(".", "/") + ".py" for module in COMPILED]
        (scratch / "setup.py").write_text(_SETUP.format(paths=paths))
        command = [sys.executable, "setup.py", "--quiet", "build_ext", "--build-lib", "out"]
        if subprocess.run(command, cwd=scratch, check=False).returncode:
            shutil.rmtree(scratch, ignore_errors=True)
            raise SystemExit(
                "Compiling failed; the reason is above. It needs a C compiler and Python's "
                "headers. Without UNOARENA_COMPILE, unoarena installs as pure Python."
            )
        for path in (scratch / "out").rglob("*"):
            if path.name.endswith(tuple(EXTENSION_SUFFIXES)):
                inside = path.relative_to(scratch / "out").as_posix()
                build_data["force_include"][str(path)] = inside
        build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)
