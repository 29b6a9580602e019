import re
import sys
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

from tests.support.authoring import refusal, unoarena, write_bot
from tests.support.project import PROJECT, doc
from unoarena import logs
from unoarena._core import decisions
from unoarena._core.decisions import parquet
from unoarena._core.decisions.rows import Row
from unoarena.errors import InvalidInputError

DUEL = ["duel", "random", "greedy", "random", "--games", 3, "--seed", 1, "--jobs", 1]


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_row_holds_what_a_seat_saw_and_did_in_groups_of_bounded_size(monkeypatch):
    monkeypatch.setattr(parquet, "ROWS_A_GROUP", 10)
    variant = PROJECT / "examples" / "variants" / "dorm.toml"
    for name in ("games.jsonl", "games.parquet"):
        unoarena(
            *DUEL, "--variant", variant, "--scoring", "points", "--target", 150, "--save", name
        )
    file = pq.ParquetFile("games.parquet")
    assert file.num_row_groups == 3
    played = [
        (game, step, decision)
        for game in logs.read("games.jsonl")
        for step, decision in enumerate(logs.decisions(game), 1)
    ]
    for row, (game, step, decision) in zip(file.read().to_pylist(), played, strict=True):
        view, action = decision.view, decision.action
        same = ("seat", "color", "direction", "draw_pile_size", "penalty", "scoring", "target")
        assert row == {
            **{name: getattr(view, name) for name in same},
            **{name: list(getattr(view, name)) for name in ("hand_sizes", "scores")},
            **{name: list(map(str, getattr(view, name))) for name in ("hand", "legal_actions")},
            "game": game.id,
            "step": step,
            "seed": game.seed,
            "variant": "dorm",
            "seats": 3,
            "bot": decision.bot,
            "version": decision.bot,
            "stand_in": False,
            "counted": True,
            "action": action.name,
            "kind": action.kind,
            "top": view.top.name,
            "won": decision.won,
            "final_scores": list(decision.final_scores),
            "round": sum(event.kind == "round-start" for event in view.events),
            "card": action.card and action.card.name,
            "hand_size": len(view.hand),
        }


def test_the_page_describes_every_column_and_its_example_runs():
    section = doc("reference/game-logs").partition("## The table")[2].partition("\n## ")[0]
    cells = " ".join(re.findall(r"^\| (`.+?) \|", section, re.MULTILINE))
    unoarena(*DUEL, "--save", "games.parquet")
    assert re.findall(r"\w+", cells) == list(pd.read_parquet("games.parquet")) == list(Row._fields)
    names = {}
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], names)
    assert set(names["declined"].index) == {"random", "greedy", "random#2"}


def test_a_failure_leaves_the_earlier_file_and_no_other(monkeypatch):
    monkeypatch.setattr(parquet, "ROWS_A_GROUP", 10)
    unoarena(*DUEL, "--save", "games.jsonl")
    assert logs.write("a.parquet", []) == len(pd.read_parquet("a.parquet")) == 0
    unoarena(*DUEL, "--save", "a.parquet")
    before = Path("a.parquet").read_bytes()

    def interrupted():
        yield from logs.read("games.jsonl")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        logs.write("a.parquet", interrupted())
    assert Path("a.parquet").read_bytes() == before
    assert {path.name for path in Path().iterdir()} == {"a.parquet", "games.jsonl"}
    assert "is a Parquet table" in refusal("replay", "a.parquet")
    pd.DataFrame({"mark": [1]}).to_parquet("marks.parquet")
    assert "does not hold games" in refusal(*DUEL, "--save", "marks.parquet")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_gets_one_clear_message():
    Path("full.parquet").symlink_to("/dev/full")
    with pytest.raises(InvalidInputError, match="No space left"):
        logs.write("full.parquet", [])


def test_without_pyarrow_nothing_is_played(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.delitem(sys.modules, parquet.__name__)
    monkeypatch.delattr(decisions, "parquet")
    write_bot(Path("loud.py"), "def play(self, view): print('playing')")
    told = refusal("duel", "loud.py", "random", "--jobs", 1, "--save", "a.parquet")
    assert "pip install '.[parquet]'" in told
    assert "playing" not in told
