"""Running the command as an author does, on bots written for the test."""

import json
import os
import subprocess
import sys
import textwrap
from contextlib import contextmanager

COMMAND = [sys.executable, "-P", "-m", "unoarena"]


def environment():
    unset = ("PYTHONHASHSEED", "FORCE_COLOR", "NO_COLOR")
    return {name: value for name, value in os.environ.items() if name not in unset}


def unoarena(*words, status=0, stdin="", **variables):
    done = subprocess.run(
        [*COMMAND, *map(str, words)],
        input=stdin,
        capture_output=True,
        text=True,
        env=environment() | variables,
    )
    assert done.returncode == status, done.stderr
    return done


def as_json(*words, status=0):
    return json.loads(unoarena(*words, "--json", status=status).stdout)


def refusal(*words, status=1):
    message = unoarena(*words, status=status).stderr
    assert "Traceback" not in message
    return message


def write_bot(path, body, header=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    methods = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    path.write_text(f"{header}\nfrom unoarena import Bot\nclass Mine(Bot):\n{methods}\n")
    return path


@contextmanager
def listening_check(*options):
    """A running `check --listen --json`, and its address."""
    words = [*COMMAND, "check", "--listen", "--port", "0", "--json", *map(str, options)]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as check:
        try:
            yield check, check.stderr.readline().split()[2]
        finally:
            check.kill()
