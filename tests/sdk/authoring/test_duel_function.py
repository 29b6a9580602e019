import random
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

import unoarena
from tests.support.authoring import as_json, write_bot
from unoarena import Bot, logs
from unoarena.errors import InvalidInputError


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Mine(Bot):
    def play(self, view):
        return random.choice(view.playable)


def test_a_class_plays_the_commands_duel_and_leaves_the_callers_generator_alone():
    write_bot(
        Path("mine.py"), "def play(s, view): return random.choice(view.playable)", "import random"
    )
    options = {"games": 30, "seed": 5, "variant": "zelda", "scoring": "points", "target": 20}
    words = [word for name, value in options.items() for word in (f"--{name}", value)]
    told = as_json("duel", "mine.py", "greedy", "greedy", *words, "--jobs", 1, "--save", "a.jsonl")
    state = random.getstate()
    result = unoarena.duel(Mine, "greedy", "greedy", **options, save="b.jsonl")
    assert random.getstate() == state
    assert list(logs.read("a.jsonl")) == list(logs.read("b.jsonl"))
    for rows in ("standings", "comparisons"):
        expected = [pytest.approx(row | {"adjusted": None}, abs=1e-6) for row in told[rows]]
        assert list(map(asdict, getattr(result, rows))) == expected
    assert str(result).startswith("30 games of zelda, points to 20, seed 5\nmine wins ")


def test_a_script_needs_no_guard_to_use_several_processes():
    script = """
import sys, unoarena
print("unoarena._authoring" in sys.modules)
result = unoarena.duel("idle.py(idle=True)", "idle.py", sprt=True, margin=200, seed=1, jobs=2)
print(result.standings[0].wins, result.better, result.games < 100)
"""
    write_bot(Path("idle.py"), "idle = 0\ndef play(s, v): return None if s.idle else v.playable[0]")
    Path("script.py").write_text(script)
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("False\n0 False True\n", "")


def test_a_bot_that_imports_everything_keeps_its_own_modules():
    write_bot(Path("kit/bot.py"), "pass", "from unoarena import *\nfrom statistics import MARK")
    Path("kit/statistics.py").write_text("MARK = 7")
    script = "from unoarena._authoring.loading import load_bot; load_bot('kit')"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_bots_error_is_counted_and_logged(caplog):
    class Broken(Bot):
        def play(self, view):
            raise KeyError("oops")

    result = unoarena.duel(Broken, "random", games=2, seed=1)
    assert (result.standings[0].strikes, caplog.text.count("KeyError: 'oops'")) == (6, 1)


@pytest.mark.parametrize(
    ("bots", "options", "told"),
    [
        (["greedy"], {}, "2 to 10 bots"),
        ([["greedy", "random"]], {}, "an argument of its own"),
        ([Mine(), "random"], {}, "neither a Bot class"),
        ([Mine, Mine], {"games": 0}, "`games` is a whole number from 1"),
        ([Mine, Mine], {"seed": "1"}, "`seed` is a whole number"),
        ([Mine, Mine], {"move_time": "1s"}, "`move_time` is a number"),
        ([Mine, Mine], {"scoring": "pionts"}, "Did you mean 'points'"),
    ],
)
def test_bad_arguments_get_one_clear_message(bots, options, told):
    with pytest.raises(InvalidInputError, match=told):
        unoarena.duel(*bots, **options)
