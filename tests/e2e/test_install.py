"""The project as users get it: installed away from the checkout, and by the README's commands."""

import contextlib
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.project import PROJECT
from unoarena._authoring.loading import load_bot

README = (PROJECT / "README.md").read_text()

pytestmark = pytest.mark.timeout(900)


def run(folder, *words):
    clean = {k: v for k, v in os.environ.items() if not k.startswith(("UNOARENA_", "PYTHON"))}
    return subprocess.run(
        [str(word) for word in words],
        cwd=folder,
        env=clean | {f"UNOARENA_{kind}_DIR": str(folder / kind) for kind in ("DATA", "CONFIG")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def install(folder, requirement):
    # Most of what pip would compile to bytecode is never imported.
    options = ["--no-compile", "--constraint", PROJECT / "constraints.txt"]
    done = run(folder, folder / "venv/bin/python", "-m", "pip", "install", *options, requirement)
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.skipif(not (PROJECT / ".git").exists(), reason="this is not a git checkout")
@pytest.mark.slow
def test_the_sdk_stands_alone_and_the_extra_adds_the_demo(tmp_path):
    command = tmp_path / "venv/bin/unoarena"
    assert run(tmp_path, sys.executable, "-m", "venv", "venv").returncode == 0
    install(tmp_path, f"git+{PROJECT.as_uri()}")
    assert run(tmp_path, command, "new", "mine").returncode == 0
    assert "random" in run(tmp_path, command, "duel", "mine", "random", "--games", 50).stdout
    for words in (["demo"], ["serve"], ["db", "upgrade"], ["bench"]):
        done = run(tmp_path, command, *words)
        assert (done.returncode, "pip install '.[server]'" in done.stderr) == (1, True), done.stderr

    assert run(PROJECT, sys.executable, "-m", "hatchling", "build", "-d", tmp_path).returncode == 0
    (wheel,) = tmp_path.glob("*.whl")
    run(tmp_path, tmp_path / "venv/bin/python", "-m", "pip", "uninstall", "--yes", "unoarena")
    install(tmp_path, f"{wheel}[server]")
    done = run(tmp_path, command, "demo", "--games", 10, "--data-dir", tmp_path / "demo")
    assert "demo: finished, 300 of 300 games" in done.stdout, done.stderr
    assert done.stdout.count("Elo: ") == 3
    with contextlib.closing(sqlite3.connect(tmp_path / "demo" / "arena.db")) as stored:
        assert ("ladder",) in stored.execute("SELECT kind FROM tournaments").fetchall()


def test_the_readmes_bot_plays(tmp_path):
    file = tmp_path / "readme.py"
    file.write_text(re.search(r"```python\n(.*?)```", README, re.DOTALL)[1])
    assert load_bot(str(file)).bot.__name__ == "Greedy"
    done = run(tmp_path, Path(sys.executable).with_name("unoarena"), "check", file)
    assert done.returncode == 0, done.stdout


@pytest.mark.slow
def test_the_readmes_commands_put_a_new_bot_on_a_leaderboard(start_arena):
    arena = start_arena()
    if "Uploads cannot run" in arena.log.read_text():
        pytest.skip("no sandbox works here (Debian: bubblewrap)")
    shutil.copytree(PROJECT / "examples", arena.folder / "examples", ignore=lambda *_: ["node"])
    commands = [
        shlex.split(line, comments=True)
        for line in README.splitlines()
        if line.startswith("unoarena ")
    ]
    served = commands.index(["unoarena", "serve"])
    said = "".join(arena.run(*words[1:], installed=True).stdout for words in commands[served + 1 :])
    assert "friday: finished, 1,800 of 1,800 games" in said
    invitation = re.search(r"unoarena login (\S+)", said)[1]
    for words in commands[:served]:
        words = [invitation if word == "INVITATION" else word for word in words]
        said = arena.run(*words[1:], installed=True).stdout
    assert said.count("ada/mybot@1") == 3
