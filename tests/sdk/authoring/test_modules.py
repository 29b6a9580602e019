"""Each bot has its own modules, wherever and whenever it imports them."""

import pickle
import sys
from importlib import import_module

import pytest

from tests.support.authoring import as_json, forgetting_bots, refusal, write_bot
from tests.support.command import run_installed
from tests.support.programs import write_files
from unoarena.rl import env

PLAYS = "def pick(view): return view.playable[0] if view.playable else None"
NEVER_PLAYS = "def pick(view): return None"
PICKLED = b"chelper\npick\n."

HEADER = """
import importlib, pickle, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
def get():
    import helper
    return helper
"""
WAYS = {
    "in setup": "@classmethod\ndef setup(cls): cls.it = get()\ndef play(s, v): return s.it.pick(v)",
    "at each move": "def play(self, view): return get().pick(view)",
    "in a batch": (
        "def play(self, view): return get().pick(view)\n@classmethod\n"
        "def decide_batch(cls, bots, views): return [b.decide(v) for b, v in zip(bots, views)]"
    ),
    "by name": "def play(self, view): return importlib.import_module('helper').pick(view)",
    "by unpickling": f"def play(self, view): return pickle.loads({PICKLED!r})(view)",
    "in a thread": (
        "pool = ThreadPoolExecutor(1)\n"
        "def play(self, view): return self.pool.submit(get).result().pick(view)"
    ),
}


def wins(*bots, **options):
    result = as_json("duel", *bots, "--games", 20, "--seed", 1, "--jobs", 1, **options)
    return [(row["wins"], row["strikes"]) for row in result["standings"]]


def pair(tmp_path, body, header=HEADER, helper="helper.py"):
    for name, code in {"new": PLAYS, "old": NEVER_PLAYS}.items():
        write_bot(tmp_path / name / "bot.py", body, header)
        write_files(tmp_path / name, {helper: code})
    return tmp_path / "new", tmp_path / "old"


@pytest.mark.parametrize("way", WAYS)
def test_two_bots_each_get_their_own_helper(tmp_path, way):
    assert wins(*pair(tmp_path, WAYS[way])) == [(20, 0), (0, 0)]


@pytest.mark.parametrize(
    ("header", "module", "file"),
    [
        ("sys.path.append(str(Path(__file__).parent / 'lib'))", "helper", "lib/helper.py"),
        ("", "kit.helper", "kit/helper.py"),
        ("", "statistics", "statistics.py"),
        ("", "click", "click/__init__.py"),
    ],
)
def test_so_do_they_in_a_folder_and_under_a_librarys_name(tmp_path, header, module, file):
    body = f"def play(self, view):\n    from {module} import pick\n    return pick(view)"
    before = sys.modules.get(module)
    assert wins(*pair(tmp_path, body, HEADER + header, file)) == [(20, 0), (0, 0)]
    assert sys.modules.get(module) is before


def test_a_thread_that_imports_during_the_other_bots_turn_gets_its_own(tmp_path):
    body = """
        found, wanted = [], threading.Event()
        def play(self, view):
            get()
            for other in sys.UNO_BOTS:
                other.wanted.set()
                while not other.found:
                    time.sleep(0.01)
            return self.found[0].pick(view)
        @classmethod
        def setup(cls):
            sys.UNO_BOTS = [*getattr(sys, "UNO_BOTS", []), cls]
            threading.Thread(target=lambda: cls.wanted.wait() and cls.found.append(get())).start()
    """
    assert wins(*pair(tmp_path, body), apart=True) == [(20, 0), (0, 0)]


def test_two_files_of_one_folder_do_not_share_a_helpers_state(tmp_path):
    (tmp_path / "helper.py").touch()
    body = "def play(self, view): return helper.pick(view)"
    for name, code in {"new": PLAYS, "old": NEVER_PLAYS}.items():
        write_bot(tmp_path / f"{name}.py", body, f"import helper\n{code}\nhelper.pick = pick")
    assert wins(tmp_path / "new.py", tmp_path / "old.py") == [(20, 0), (0, 0)]


def test_a_bot_that_is_named_by_its_module_does_not_get_the_others(tmp_path, monkeypatch):
    new, old = pair(tmp_path, WAYS["by name"])
    monkeypatch.chdir(new)
    assert wins("bot:Mine", old) == [(20, 0), (0, 0)]


def test_a_folder_that_the_upload_leaves_out_is_no_package_here_either(tmp_path):
    write_bot(tmp_path / "kit" / "bot.py", "pass", "import kit.helper")
    (tmp_path / "kit" / "helper.py").touch()
    assert "No module named 'kit'" in refusal("duel", tmp_path, "greedy")


def test_an_environment_with_an_opponent_from_a_file_can_be_pickled(tmp_path):
    new, _ = pair(tmp_path, WAYS["at each move"])
    with forgetting_bots():
        table = env(opponents=[str(new)]).unwrapped
        table.reset(seed=1)
        copy = pickle.loads(pickle.dumps(table))
        while not copy.game.over:
            copy.step(int(copy.last()[0]["action_mask"].nonzero()[0][-1]))
    assert (copy.game.winner, table.game.winner) == (1, None)


@pytest.mark.parametrize("module", ["helper", "kit.helper"])
def test_an_environments_opponent_and_its_trainer_keep_theirs(tmp_path, module):
    header = HEADER.replace("import helper", f"import {module} as helper")
    _, old = pair(tmp_path, WAYS["at each move"], header, f"{module.replace('.', '/')}.py")
    with forgetting_bots():
        sys.path.insert(0, str(tmp_path / "new"))
        own = import_module(module)
        table = env(opponents=[str(old)])
        table.reset(seed=1)
        while not table.unwrapped.game.over:
            table.step(int(table.last()[0]["action_mask"].nonzero()[0][-1]))
            assert import_module(module) is own
    assert table.unwrapped.game.winner == 0


USES_RANDOM = "def play(self, view): return random.choice([*view.playable, None])"


def test_a_random_py_hides_nothing_even_from_processes_that_start_in_its_folder(tmp_path):
    write_bot(tmp_path / "bot.py", USES_RANDOM, "import random")
    (tmp_path / "random.py").write_text("raise SystemExit")
    done = run_installed(["duel", ".", "greedy", "--jobs", 2, "--games", 4], None, tmp_path)
    assert done.returncode == 0, done.stderr
    assert "random.py is never imported" in done.stderr


def test_a_bot_may_be_called_random_py_but_a_helper_may_not(tmp_path):
    named = write_bot(tmp_path / "a" / "random.py", USES_RANDOM, "import random")
    checked = as_json("check", named, "--variant", "zelda", "--upload")
    assert (checked["passed"], checked["warnings"]) == (True, [])
    needy = write_bot(tmp_path / "b" / "bot.py", "pass", "from random import pick")
    (tmp_path / "b" / "random.py").write_text(PLAYS)
    assert "random.py is never imported" in refusal("duel", needy, "greedy")
