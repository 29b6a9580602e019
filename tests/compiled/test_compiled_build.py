"""Builds the wheel both ways. The compiled one must play and behave as the source does."""

import os
import pickle
import shutil
import subprocess
import sys
import zipfile
from random import Random

import pytest

from hatch_build import COMPILED, CompileHook
from tests.support.project import PROJECT
from unoarena import Game

NATIVE = (".so", ".pyd")

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


def run(*words, **environment):
    command, env = [sys.executable, *map(str, words)], os.environ | environment
    # In a session of its own, the compiler does not take the other tests' share of the processor.
    done = subprocess.run(
        command, cwd=PROJECT, env=env, capture_output=True, text=True, start_new_session=True
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def build(folder, compile):
    run("-m", "hatchling", "build", "-t", "wheel", "-d", folder, UNOARENA_COMPILE=compile)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
        return wheel, [name for name in archive.namelist() if name.endswith(NATIVE)]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if sys.platform != "win32" and not shutil.which("cc"):
        pytest.skip("There is no C compiler.")
    wheel, _ = build(tmp_path_factory.mktemp("compiled"), "1")
    assert "none-any" not in wheel.name
    return str(wheel.parent / "site")


def test_a_plain_wheel_is_pure_python(tmp_path):
    wheel, native = build(tmp_path, "")
    assert (wheel.name.endswith("py3-none-any.whl"), native) == (True, [])


def test_an_editable_install_is_never_compiled(tmp_path, monkeypatch):
    monkeypatch.setenv("UNOARENA_COMPILE", "1")
    data = {"force_include": {}}
    CompileHook(str(PROJECT), {}, None, None, str(tmp_path), "wheel").initialize("editable", data)
    assert data == {"force_include": {}}


def test_every_listed_module_runs_compiled(site):
    show = f"import importlib\nfor m in {COMPILED}: print(importlib.import_module(m).__file__)"
    files = run("-c", show, PYTHONPATH=site).splitlines()
    assert [file.endswith(NATIVE) for file in files] == [True] * len(COMPILED)
    assert "(compiled)" in run("-m", "unoarena", "--version", PYTHONPATH=site)


def test_compiling_leaves_nothing_in_the_source_tree(site):
    tops = ("sdk", "server", "workers", "benchmarks")
    sources = [path for top in tops for path in (PROJECT / top).rglob("*")]
    found = [path for path in sources if path.suffix in (".c", *NATIVE)]
    assert found == [PROJECT / "sdk/unoarena/_core/starters/c/bot.c"]


def test_it_plays_the_recorded_games_and_passes_the_engines_tests(site):
    tests = [
        "tests/sdk/rules",
        "tests/sdk/sim/test_win_chances.py",
        "tests/sdk/core/test_game_log.py",
        "tests/sdk/core/test_variant_files.py",
    ]
    run("-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", *tests, PYTHONPATH=site)


def test_its_arbiter_and_its_bots_pass_their_tests(site):
    tests = [
        *PROJECT.glob("tests/server/arbiter/test_referee*.py"),
        "tests/e2e/test_play_stream.py",
        "tests/sdk/programs/test_protocol.py",
    ]
    options = ["-q", "-x", "-p", "no:cacheprovider", "-m", "not slow"]
    run("-m", "pytest", *options, *tests, PYTHONPATH=site)


def test_a_game_pickled_by_one_build_goes_on_in_the_other(site, tmp_path):
    game, path = Game("mario-kart", 4, seed=3, scoring="points"), tmp_path / "game"
    path.write_bytes(pickle.dumps(game))
    finish = (
        "import pathlib, pickle, random, sys; path = pathlib.Path(sys.argv[1]);"
        "game = pickle.loads(path.read_bytes()); game.play_out(random.Random(3));"
        "path.write_bytes(pickle.dumps(game))"
    )
    run("-c", finish, path, PYTHONPATH=site)
    game.play_out(Random(3))
    assert pickle.loads(path.read_bytes()).events == game.events
