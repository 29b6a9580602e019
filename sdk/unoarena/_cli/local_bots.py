"""What the commands that run an author's code in this process share."""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout

import click

from unoarena._core.durations import to_seconds
from unoarena._core.interrupts import ending_in_time
from unoarena._core.terminal.output import note

INTERRUPTED = 130
"""The exit status after Ctrl-C."""


def duration(text: str) -> float:
    """An option's type, in seconds."""
    seconds = to_seconds(str(text)) or 0
    if not 0 < seconds <= 3600:
        raise click.BadParameter(f"{text!r} is not a time such as 250ms or 1s, of at most an hour.")
    return seconds


name_option = click.option(
    "--name", default="", help="The bot's name. [default: its file's or folder's]"
)
pdb_option = click.option(
    "--pdb", "debug", is_flag=True, help="Open the debugger at a bot's error."
)


def post_mortem(error: BaseException) -> None:
    import pdb

    note(f"{type(error).__name__}: {error}")
    debugger = pdb.Pdb()
    debugger.reset()
    debugger.interaction(None, error.__traceback__)
    if debugger.quitting:
        raise KeyboardInterrupt


def ending_at_ctrl_c(debug: bool) -> AbstractContextManager[None]:
    """Whatever the bot does about it. In the debugger, Ctrl-C only clears the line."""
    return nullcontext() if debug else ending_in_time()


@contextmanager
def bot_output_to_stderr() -> Iterator[None]:
    """Keep whatever a bot prints, from Python or from C, out of the results."""
    results = sys.stdout
    results.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        results.flush()
        os.dup2(saved, 1)
        os.close(saved)


def command_line(words: list[str]) -> str:
    """A command to copy into this system's shell."""
    import shlex
    import subprocess

    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def restart_with_fixed_hashes(command: str) -> None:
    """Python orders a set of strings anew in each process, so a bot that uses one would not repeat.

    Only a plain run restarts: under a debugger or profiler, the process is theirs.
    """
    launch = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]
    plain = sys.argv[1:2] == [command] and sum(not word.startswith("-") for word in launch) == 1
    if not plain or "PYTHONHASHSEED" in os.environ or sys.gettrace():
        return
    os.environ["PYTHONHASHSEED"] = "0"
    words = [sys.executable, *sys.orig_argv[1:]]
    if os.name != "nt":
        os.execv(sys.executable, words)
    import signal
    import subprocess

    child = subprocess.Popen(words)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.exit(child.wait())
