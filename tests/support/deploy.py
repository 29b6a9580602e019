"""The files in deploy/, and the programs that check them."""

import shutil
import subprocess

import pytest

from tests.support.project import PROJECT

DEPLOY = PROJECT / "deploy"


def program(name, package=None):
    return shutil.which(name) or pytest.skip(f"{name} is not installed (Debian: {package or name})")


def promtool(*arguments, text=None):
    command = [program("promtool", "prometheus"), *map(str, arguments)]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
