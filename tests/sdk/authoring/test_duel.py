import json
import os
import shlex
import signal
import subprocess
import time
from collections import Counter

import psutil
import pytest

from tests.support.authoring import COMMAND, as_json, environment, refusal, unoarena, write_bot
from tests.support.project import PROJECT
from unoarena import logs

EXAMPLES = PROJECT / "examples"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_real_difference_is_put_in_words(tmp_path):
    write_bot(tmp_path / "idle.py", "def play(self, view): return None")
    told = unoarena("duel", "idle.py", "greedy", "--games", 40, "--seed", 1, apart=True).stdout
    assert "40 games of wilderness, seed 1" in told
    assert "The difference is real: greedy is stronger than idle." in told


def test_a_seed_repeats_a_run_whatever_the_jobs_and_the_bots_habits(tmp_path):
    body = """
        def play(self, view):
            return random.choice(view.playable)
        def choose_color(self, view):
            return list({"red", "yellow", "green", "blue"})[numpy.random.randint(2)]
    """
    write_bot(tmp_path / "loose.py", body, "import random, numpy")
    words = ["duel", "loose.py", "random", "loose.py", "--games", 61]
    first = as_json(*words, "--jobs", 1, "--save", "1.jsonl", apart=True)
    words += ["--seed", first["seed"]]
    assert first == as_json(*words, "--jobs", 3, "--save", "3.jsonl", apart=True)
    assert (tmp_path / "1.jsonl").read_text() == (tmp_path / "3.jsonl").read_text()
    assert [row["bot"] for row in first["standings"]] == ["loose", "random", "loose#2"]
    assert sum(row["wins"] for row in first["standings"]) == first["games"] == 61


def test_each_deal_is_played_from_every_seat():
    bots = ["random", "greedy", "random", "greedy"]
    unoarena("duel", *bots, "--games", 24, "--seed", 1, "--jobs", 1, "--save", "games.jsonl.gz")
    games = list(logs.read("games.jsonl.gz"))
    assert set(Counter(game.seed for game in games).values()) == {4}
    assert len({(game.seed, *place) for game in games for place in enumerate(game.bots)}) == 24 * 4
    neighbours = {game.bots[game.bots.index("random") - 1] for game in games}
    assert len(neighbours) > 1


def test_any_table_scoring_and_variant_file_can_be_played():
    variant = EXAMPLES / "variants" / "dorm.toml"
    settings = ["--variant", variant, "--scoring", "low-score", "--target", 80, "--jobs", 1]
    result = as_json("duel", *["random"] * 10, *settings, "--games", 10, "--save", "games.jsonl")
    assert (result["variant"], len(result["standings"])) == ("dorm", 10)
    for game in logs.read("games.jsonl"):
        game.verify()


def test_the_sprt_stops_early_and_at_the_same_game_whatever_the_jobs():
    words = ["duel", "random", "greedy", "--sprt", "--margin", 30, "--seed", 2]
    result = as_json(*words, "--jobs", 1)
    assert result["sprt"]["better"] is False
    assert result["games"] < 2000
    assert as_json(*words, "--jobs", 2, apart=True) == result
    assert "undecided" in unoarena(*words, "--games", 4, "--jobs", 1).stdout


@pytest.mark.parametrize("jobs", [1, 2])
def test_what_a_bot_prints_stays_out_of_the_json(tmp_path, jobs):
    body = "def play(self, view):\n    print('thinking'); os.write(1, b'raw')"
    write_bot(tmp_path / "loud.py", body, "import os; print('loading')")
    done = unoarena("duel", "loud.py", "random", "--games", 2, "--jobs", jobs, "--json", apart=True)
    assert json.loads(done.stdout)["games"] == 2
    assert all(word in done.stderr for word in ("loading", "thinking", "raw"))


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("def play(self, view): return 1 / 0", "ZeroDivisionError"),
        ("def play(self, view): raise SystemExit", "SystemExit"),
        ("def play(self, view): return 'blue-99'", "the legal actions are"),
        ("def decide(self, view): return None", "decide() chose 'None'"),
        ("def __init__(self): self.depth", "depth"),
        ("def observe(self, event): raise KeyError", "in observe"),
        ("@classmethod\ndef decide_batch(cls, bots, views): return []", "gave 0 actions"),
    ],
)
def test_a_fault_gets_the_passive_action_and_the_third_forfeits(tmp_path, body, told):
    write_bot(tmp_path / "bad.py", body)
    words = ["--games", 4, "--seed", 1, "--jobs", 1, "--save", "games.jsonl", "--json"]
    done = unoarena("duel", "bad.py", "random", *words)
    bad = json.loads(done.stdout)["standings"][0]
    assert (bad["wins"], bad["strikes"], bad["forfeits"]) == (0, 12, 4)
    assert told in done.stderr
    assert done.stderr.count("A strike for bad") == 1
    for game in logs.read("games.jsonl"):
        for decision in logs.decisions(game, game.bots.index("bad")):
            assert decision.action is decision.view.legal_actions[-1]


def test_the_printed_command_repeats_an_exception_where_a_debugger_works(tmp_path):
    body = """
        def challenge(self, view):
            luck = self.rng.random()
            assert luck > 0.1, luck
    """
    write_bot(tmp_path / "my bot.py", body)
    words = ["--games", 200, "--seed", 1, "--jobs", 2]
    errors = unoarena("duel", "my bot.py", "random", *words, apart=True).stderr
    lines = [line.strip() for line in errors.splitlines()]
    failure = next(line for line in lines if line.startswith("AssertionError"))
    command = shlex.split(next(line for line in lines if line.startswith("unoarena duel")))
    again = unoarena(*command[1:], "--pdb", stdin="p 'luck', luck\ncontinue\n", apart=True)
    assert f"('luck', {failure.split()[-1]})" in again.stderr
    assert again.stdout.startswith("1 game of wilderness")


def test_a_clock_strikes_late_answers_and_ends_an_endless_loop(tmp_path):
    body = """
        def play(self, view):
            while not stuck:
                stuck.append(1)
                while True:
                    pass
            time.sleep(0.3)
    """
    write_bot(tmp_path / "slow.py", body, "import time; stuck = []")
    words = ["--games", 1, "--seed", 1, "--move-time", "200ms", "--json"]
    done = unoarena("duel", "slow.py", "random", *words, apart=True)
    assert json.loads(done.stdout)["standings"][0]["forfeits"] == 1
    assert "It was stopped here" in done.stderr
    assert "ms of 200 ms" in done.stderr


def test_a_batch_holds_many_positions_and_plays_like_single_decisions(tmp_path):
    body = """
        @classmethod
        def decide_batch(cls, bots, views):
            print("batch", len(views))
            return [view.legal_actions[0] for view in views]
    """
    write_bot(tmp_path / "batch" / "mine.py", body)
    write_bot(tmp_path / "single" / "mine.py", "def decide(s, view): return view.legal_actions[0]")
    words = ["random", "--games", 300, "--seed", 3]
    done = unoarena("duel", "batch/mine.py", *words, "--jobs", 2, "--json", apart=True)
    assert "batch 256" in done.stderr
    assert json.loads(done.stdout) == as_json("duel", "single/mine.py", *words, "--jobs", 1)


def test_a_bot_observes_each_event_once_and_is_set_up_once(tmp_path):
    body = """
        @classmethod
        def setup(cls):
            print("setting up")
        def __init__(self):
            self.heard = []
        def observe(self, event):
            self.heard.append(event)
            if event.kind == "game-end":
                print("heard the end")
        def decide(self, view):
            assert tuple(self.heard) == view.events
            return super().decide(view)
    """
    write_bot(tmp_path / "ears.py", body)
    done = unoarena("duel", "ears.py", "ears.py", "--games", 4, "--jobs", 1)
    assert done.stderr.splitlines() == ["setting up", *["heard the end"] * 8]


def test_an_authors_file_may_share_its_name_with_a_standard_module(tmp_path):
    write_bot(tmp_path / "bots" / "random.py", "pass")
    result = as_json("duel", "bots/random.py", "random", "--games", 4, "--jobs", 2, apart=True)
    assert [row["bot"] for row in result["standings"]] == ["bots/random.py", "random"]


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("def play(self, view): os._exit(7)", "A process died with status 7"),
        ("@classmethod\ndef setup(cls): open('weights')", "Mine.setup() failed"),
    ],
)
def test_a_process_that_fails_ends_the_duel_with_one_message(tmp_path, body, told):
    write_bot(tmp_path / "bad.py", body, "import os")
    assert told in refusal("duel", "bad.py", "random", "--jobs", 2, apart=True)


@pytest.mark.skipif(os.name == "nt", reason="sends a signal to a process group")
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_reports_the_games_so_far_and_leaves_no_process(tmp_path, jobs):
    words = ["duel", "random", "greedy", "--games", "9999999", "--jobs", jobs, "--json"]
    with subprocess.Popen(
        [*COMMAND, *words, "--save", "games.jsonl"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=environment(),
        start_new_session=True,
    ) as duel:
        while not any(path.stat().st_size for path in tmp_path.iterdir()):
            assert duel.poll() is None
            time.sleep(0.02)
        children = psutil.Process(duel.pid).children()
        os.killpg(duel.pid, signal.SIGINT)
        result, errors = duel.communicate()
    assert duel.returncode == 130
    assert "Traceback" not in errors
    assert json.loads(result)["games"] == sum(1 for _ in logs.read("games.jsonl")) > 0
    alive = psutil.wait_procs(children, timeout=5)[1]
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)


def test_a_person_plays_and_sees_only_their_own_cards():
    done = unoarena("duel", "human", "greedy", "--seed", 1, stdin="what?\n" + "1\n" * 500)
    assert "Your hand:" in done.stderr
    assert "Type a number" in done.stderr
    assert "greedy is dealt 7 cards." in done.stderr
    assert "wins the game." in done.stderr
    left = unoarena("duel", "human", "greedy", stdin="quit\n", status=130, apart=True)
    assert "Traceback" not in left.stderr


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["greedy"], "2 to 10 bots"),
        (["random"] * 11, "2 to 10 seats"),
        (["gredy", "random"], "Did you mean 'greedy'?"),
        (["greedy", "random", "--variant", "zelds"], "Did you mean 'zelda'?"),
        (["greedy", "random", "--game", "3"], "needs the --seed"),
        (["greedy", "random", "--scoring", "points", "--target", "0"], "The target is from 1"),
        (["greedy", "random", "--save", "."], "is a folder"),
        (["greedy", "random", "--save", "notes.txt"], "does not hold games"),
    ],
)
def test_bad_settings_get_one_clear_message(tmp_path, words, told):
    (tmp_path / "notes.txt").write_text("keep me")
    assert told in refusal("duel", *words)
    assert (tmp_path / "notes.txt").read_text() == "keep me"
