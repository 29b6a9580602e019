import shlex
from functools import cache
from pathlib import Path

import pytest

from benchmarks.bots.odd import FlawedTactician
from tests.support.authoring import as_json, refusal, unoarena, write_bot
from tests.support.played import played
from unoarena import Bot, analysis, logs
from unoarena.bots import Champion, Greedy, Tactician
from unoarena.bots.samples.sly import Sly
from unoarena.errors import InvalidInputError, NotFoundError


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def flawed(flaw):
    return type("Flawed", (FlawedTactician,), {"flaw": flaw})


@cache
def analysed(flaw):
    games = [played([flawed(flaw), Tactician], x, ["ada/mine@2", "tactician@1"]) for x in range(40)]
    return analysis.analyse(games, "Mine", examples=1)


@pytest.mark.parametrize("flaw", ["forgetting-uno", "naming-colors", "spending-wilds"])
def test_a_planted_flaw_comes_first_and_costs_far_less_without_it(flaw):
    first = analysed(flaw).costs[0]
    without = {each.kind: each.cost for each in analysed("").costs}
    assert (first.kind, analysed(flaw).bot) == (flaw, "ada/mine@2")
    assert first.low > 0.03 > without.get(flaw, 0)
    assert first.advice.startswith(f"{first.title} costs about ")


def test_an_examples_test_fails_for_the_bot_and_passes_for_a_better_one():
    found = analysed("spending-wilds")
    (example,) = found.examples
    assert (example.kind, example.played[:9]) == ("spending-wilds", "play wild")
    exec(found.tests("champion"), file := {})
    test = file[f"test_game_{example.game}_move_{example.move}"]
    test()
    file["BOT"] = flawed("spending-wilds")
    with pytest.raises(AssertionError):
        test()


def test_the_noise_of_the_estimates_is_no_loss_for_the_judge_itself():
    games = [played([Champion, Greedy], seed) for seed in range(20)]
    costs = analysis.analyse(games, "a", examples=0).costs
    assert {each.kind for each in costs} <= {"challenging", "not-challenging"}


class Suspicious(Bot):
    def play(self, view):
        return view.playable[-1]

    def challenge(self, view):
        return True


def test_a_challenge_is_judged_by_how_often_that_opponent_bluffs_and_habits_are_counted():
    found = {
        rival: analysis.analyse(
            [played([Suspicious, rival], x) for x in range(60)], "a", examples=0
        )
        for rival in (Sly, Greedy)
    }
    wrong = {r: sum(c.per_game for c in found[r].costs if c.kind == "challenging") for r in found}
    habits = {rival: {each.name: each for each in found[rival].habits} for rival in found}
    shares = {r: 60 * wrong[r] / habits[r]["challenges"].chances for r in found}
    assert shares[Sly] > 2 * shares[Greedy]
    honest, bluffing = habits[Sly], habits[Greedy]
    assert honest["bluffs"].opponents == honest["is-right"].bot == 0
    assert bluffing["bluffs"].opponents == bluffing["is-right"].bot > 0.5
    assert (honest["challenges"].bot, honest["challenges"].opponents) == (1, 0)
    assert honest["draws-by-choice"].bot == 0 < honest["draws-by-choice"].opponents
    assert (honest["spends-wilds"].bot, honest["spends-wilds"].opponents) == (1, 0)
    assert honest["forgets-uno"].bot == honest["forgets-uno"].champion == 0
    assert honest["names-longest"].bot == 1
    assert honest["left-with-wilds"].bot < honest["left-with-wilds"].opponents


def test_a_name_that_is_missing_or_ambiguous_is_refused():
    games = [played([Greedy, Greedy], 1, ["ada/sly@1", "bo/sly@2"])]
    with pytest.raises(InvalidInputError, match="could be ada/sly@1, bo/sly@2"):
        analysis.analyse(games, "sly")
    with pytest.raises(NotFoundError, match="They have: ada/sly@1"):
        analysis.analyse(games, "bully")
    assert analysis.analyse(games, "BO/sly").games == 1


def test_the_command_plays_a_duel_and_its_examples_can_be_watched_and_tested():
    write_bot(Path("Mine.py"), "def play(self, view): return view.playable[-1]")
    words = ["analyse", "Mine.py", "greedy", "--games", 24, "--seed", 1, "--examples", 1]
    text = unoarena(*words, "--save", "games.jsonl", "--tests", "test_mine.py").stdout
    assert text.startswith("mine won ")
    assert "1. Spending wilds too early costs about" in text
    assert "The judge is a bot, not the truth." in text
    assert 'BOT = "Mine.py"' in Path("test_mine.py").read_text()

    found = as_json("analyse", "Mine.py", "--from", "games.jsonl", "--examples", 1)
    (example,) = found["examples"]
    assert found["games"] == 24
    assert example["replay"] in text
    watched = unoarena(*shlex.split(example["replay"])[1:]).stdout
    assert f"After move {example['move']}:" in watched
    assert " hidden" in watched
    assert as_json("analyse", "greedy", "--from", "games.jsonl", "--games", 2)["games"] == 2


@pytest.mark.parametrize(
    ("words", "why"),
    [
        ("mine --from games.jsonl", "mine is not in these games. They have: a, b"),
        ("a --from missing.jsonl", "Cannot read the games in missing.jsonl"),
        ("a games.jsonl", "write: --from games.jsonl"),
        ("a greedy --from games.jsonl", "only one source"),
        ("a --from games.jsonl --seed 1", "--seed is for a fresh duel"),
        ("a --from games.jsonl --tests games.jsonl", "--tests takes a new file"),
    ],
)
def test_the_command_says_what_is_wrong(words, why):
    logs.write("games.jsonl", [played([Greedy, Greedy], 1)])
    assert why in refusal("analyse", *words.split())
