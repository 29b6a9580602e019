"""The `unoarena` command: as it is installed, or in this process, which saves starting Python."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import click
from click.testing import CliRunner

from unoarena._cli.main import main

COMMAND = str(Path(sys.executable).with_name("unoarena"))


def run_installed(arguments, environment, folder):
    return subprocess.run(
        [COMMAND, *map(str, arguments)],
        env=environment,
        cwd=folder,
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
    )


def run_in_process(arguments, environment, folder):
    """Not for a command that imports a bot or handles signals, since those would stay behind."""
    words = [COMMAND, *map(str, arguments)]
    # The runner puts back only the variables that it is told of, and `main` sets this one.
    changes = dict.fromkeys(os.environ) | {"GRPC_VERBOSITY": None} | environment
    changes = {
        name: value
        for name, value in changes.items()
        if value is None or value != os.environ.get(name)
    }
    with contextlib.chdir(folder), mock.patch.object(sys, "argv", words):
        done = CliRunner().invoke(
            click.Command("unoarena", callback=main), env=changes, catch_exceptions=False
        )
    return subprocess.CompletedProcess(words, done.exit_code, done.stdout, done.stderr)
