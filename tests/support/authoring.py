"""Running the command as an author does, on bots written for the test."""

import io
import json
import os
import subprocess
import sys
import tempfile
import textwrap
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from unoarena._cli.main import main

COMMAND = [sys.executable, "-P", "-m", "unoarena"]
_STREAMS = ("stdout", "stderr")
_UNSET = ("PYTHONHASHSEED", "FORCE_COLOR", "NO_COLOR")


def environment():
    return {name: value for name, value in os.environ.items() if name not in _UNSET}


def unoarena(*words, status=0, stdin="", apart=False, **variables):
    """Run the command in this process, or with `apart` in one of its own.

    Starting Python takes longer than most commands do. `apart` is for what belongs to a process:
    its hash seed, its signals, its children, a debugger, or a bot that may hang or end it.
    """
    run = _run_apart if apart else _run_here
    done = run(list(map(str, words)), stdin, variables)
    assert done.returncode == status, done.stderr
    return done


def as_json(*words, **options):
    return json.loads(unoarena(*words, "--json", **options).stdout)


def refusal(*words, status=1, **options):
    message = unoarena(*words, status=status, **options).stderr
    assert "Traceback" not in message
    return message


def _run_apart(words, stdin, variables):
    return subprocess.run(
        [*COMMAND, *words],
        input=stdin,
        capture_output=True,
        text=True,
        env=environment() | variables,
    )


def _run_here(words, stdin, variables):
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        stack.enter_context(forgetting_bots())
        stack.callback(_set_environment, dict(os.environ))
        # With no hash seed, `duel` would replace this process to get one.
        _set_environment(environment() | {"PYTHONHASHSEED": "0"} | variables)
        patch.setattr(sys, "argv", ["unoarena", *words])
        patch.setattr(sys, "stdin", io.StringIO(stdin))
        files = [stack.enter_context(_captured(*each)) for each in enumerate(_STREAMS, 1)]
        with pytest.raises(SystemExit) as ending:
            main()
        printed = [_read_back(file) for file in files]
    return subprocess.CompletedProcess(words, ending.value.code or 0, *printed)


def _set_environment(variables):
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)


@contextmanager
def _captured(descriptor, name):
    """The descriptor too, since the commands redirect it and their children inherit it."""
    saved = os.dup(descriptor)
    with tempfile.TemporaryFile() as file, pytest.MonkeyPatch.context() as patch:
        os.dup2(file.fileno(), descriptor)
        try:
            with open(descriptor, "w", buffering=1, encoding="utf-8", closefd=False) as stream:
                patch.setattr(sys, name, stream)
                patch.setattr(sys, f"__{name}__", stream)
                yield file
        finally:
            os.dup2(saved, descriptor)
            os.close(saved)


def _read_back(file):
    sys.stdout.flush()
    sys.stderr.flush()
    file.seek(0)
    return file.read().decode()


@contextmanager
def forgetting_bots():
    """Loading a bot puts its folder on the path and its modules in the table. This undoes both."""
    path, modules = sys.path.copy(), set(sys.modules)
    try:
        yield
    finally:
        folders = {Path(folder) for folder in sys.path if folder not in path}
        sys.path[:] = path
        for name in sys.modules.keys() - modules:
            top = name.partition(".")[0]
            theirs = any((each / top).is_dir() or (each / f"{top}.py").exists() for each in folders)
            if theirs or top.startswith("_unoarena_bot_"):
                del sys.modules[name]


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
