import json
import re
from dataclasses import replace

import pytest

from tests.support.authoring import refusal, unoarena, write_bot
from unoarena import logs


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("replay") / "games.jsonl"
    settings = ["--variant", "mario-kart", "--games", 4, "--seed", 1, "--jobs", 1]
    unoarena("duel", "random", "greedy", *settings, "--save", path)
    return path


def test_a_game_is_told_move_by_move(saved):
    game = list(logs.read(saved))[2]
    told = unoarena("replay", saved, "--game", 3).stdout
    plays = [(game.bots[e.seat], e.card.name) for e in game.events if e.kind == "play"]
    assert re.findall(r"^(\w+) plays ([\w-]+)\.", told, re.MULTILINE) == plays
    assert told.endswith(f"{game.bots[game.winner]} wins the game.\n")
    assert "\x1b" not in told
    assert "\x1b[31m" in unoarena("replay", saved, FORCE_COLOR="1").stdout


def test_a_seat_sees_only_its_own_cards(saved):
    told = unoarena("replay", saved, "--seat", 0).stdout
    assert re.search(r"random is dealt \w+-", told)
    assert "greedy draws a card." in told
    assert not re.search(r"greedy (draws|is dealt|has to take) [a-z]{3}|greedy plays.*left:", told)


def test_the_bot_that_played_makes_the_same_choices_and_another_differs(saved):
    assert "differs in 0 and fails in 0" in _compare(saved, "random")
    assert "greedy would: " in _compare(saved, "greedy")


def _compare(path, bot, status=0):
    return unoarena("replay", path, "--seat", 0, "--bot", bot, status=status).stdout


def test_every_failure_is_shown_including_the_one_that_forfeited(tmp_path):
    bot, path = write_bot(tmp_path / "bad.py", "def decide(s, view): 1 / 0"), tmp_path / "games"
    unoarena("duel", bot, "random", "--games", 1, "--seed", 1, "--jobs", 1, "--save", path)
    assert _compare(path, bot, status=1).count("ZeroDivisionError") == 3


def test_names_cannot_drive_the_terminal(saved, tmp_path):
    logs.write(tmp_path / "games", [replace(next(logs.read(saved)), bots=("\x1b]0;x\a", "b"))])
    assert "\x1b]" not in unoarena("replay", tmp_path / "games", FORCE_COLOR="1").stdout


def test_mistakes_get_one_clear_message(saved, tmp_path):
    assert "ids run from 1 to 4" in refusal("replay", saved, "--game", 9)
    assert "no seat 2" in refusal("replay", saved, "--seat", 2)
    assert "needs a --seat" in refusal("replay", saved, "--bot", "greedy")
    assert "There is no file" in refusal("replay", tmp_path / "absent.jsonl")
    (tmp_path / "empty").touch()
    assert "has no games" in refusal("replay", tmp_path / "empty")
    altered = next(logs.read(saved)).to_dict() | {"seed": "0" * 64}
    (tmp_path / "altered").write_text(json.dumps(altered))
    assert "does not follow from the seed" in refusal("replay", tmp_path / "altered")
