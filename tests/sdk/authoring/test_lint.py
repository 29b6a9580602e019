"""The mistakes that newcomers make, and what they are told."""

import pytest

from tests.support.authoring import as_json, refusal, unoarena, write_bot
from unoarena import Bot
from unoarena._authoring.lint import doubts
from unoarena.bots import HOUSE_BOTS, Greedy


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("def setup(self): pass", "@classmethod above: def setup(cls)"),
        ("def decide_batch(self, bots, views): pass", "@classmethod above: def decide_batch"),
        ("def __init__(self, name): pass", "no argument but self"),
        ("async def play(self, view): pass", "not async def"),
    ],
)
def test_a_class_that_cannot_be_called_is_refused(tmp_path, body, advice):
    assert advice in refusal("duel", write_bot(tmp_path / "a.py", body), "random")


@pytest.mark.parametrize(
    ("base", "method", "advice"),
    [
        (Bot, "choose_colour", "Did you mean choose_color?"),
        (Bot, "chooseTarget", "Did you mean choose_target?"),
        (Greedy, "Play", "Did you mean play?"),
        (Bot, "pick_card", "def play(self, view)"),
    ],
)
def test_a_method_that_is_never_called_is_doubted(base, method, advice):
    (doubt,) = doubts(type("Mine", (base,), {method: lambda self, view: None}))
    assert advice in doubt


def test_helpers_and_house_bots_are_not_doubted():
    class Mine(Bot):
        def plays(self, view):
            return view.playable

        def spare(self):
            pass

        def decide(self, view):
            return [self.plays(view) for _ in range(2)]

    assert not any(map(doubts, [Mine, Bot, *HOUSE_BOTS.values()]))


def test_duel_and_check_tell_their_doubts(tmp_path):
    bot = write_bot(tmp_path / "a.py", "def choose_colour(self, view): return 'red'")
    told = unoarena("duel", bot, bot, "--games", 2, "--jobs", 2, apart=True).stderr
    assert told.count("Did you mean choose_color") == 1
    (warning,) = as_json("check", bot, "--variant", "zelda")["warnings"]
    assert "Did you mean choose_color" in warning


def test_an_action_in_place_of_a_card_is_explained(tmp_path):
    bot = write_bot(tmp_path / "a.py", "def play(self, view): return view.legal_actions[0]")
    told = unoarena("duel", bot, "random", "--games", 2, "--jobs", 1).stderr
    assert "which is not a card" in told


@pytest.mark.parametrize(
    ("option", "advice"),
    [("--target=100", "--scoring"), ("--margin=20", "--sprt"), ("--variant=dorm", "dorm.toml")],
)
def test_an_option_that_lacks_something_says_what(option, advice):
    assert advice in refusal("duel", "greedy", "random", option)
