"""The working bots that `unoarena new` writes. All play by the same rule of thumb."""

from pathlib import Path

from unoarena._core.programs.config import CONFIG_FILE
from unoarena._core.programs.languages import PYTHON

_BOT = '''\
from unoarena import Bot, Card, View


class {cls}(Bot):
    """One instance plays one seat of one game.

    You can also override choose_color, challenge, choose_target and observe.
    """

    def play(self, view: View) -> Card | None:
        """Return one of view.playable, or None to draw."""
        colors = [card.color for card in view.hand]

        def keenness(card: Card) -> int:
            if card.is_wild:
                return 0  # A wild always fits, so keep it for when nothing else does.
            return colors.count(card.color)

        return max(view.playable, key=keenness, default=None)
'''

_TEST = '''\
"""Run these with `python test_bot.py`, or with pytest."""

from bot import {cls}

from unoarena.bots import Greedy
from unoarena.testing import make_view, play, stacked_game


def test_keeps_a_wild_for_later():
    view = make_view(hand="wild red-5 blue-2", top="red-9")
    assert str({cls}().decide(view)) == "play red-5"


def test_wins_with_the_wild_that_it_kept():
    game = stacked_game(hands=["wild red-5", "blue-5 blue-6 blue-7"], top="red-9")
    assert play(game, [{cls}, Greedy]) == 0


if __name__ == "__main__":
    for name, test in list(globals().items()):
        if name.startswith("test_"):
            test()
            print(name, "passed")
'''

_CONFIG = """\
language = "{language}"

# The language gives the commands that build and run the bot. To choose your own:
# build = ["make", "bot"]
# run = ["./bot"]

# To be sent the discard pile, and the cards that you have not seen:
# include = ["discards", "unseen"]
"""


def files(language: str, cls: str) -> dict[str, str]:
    """By name, with the file to edit first. `cls` names the class of a bot in Python."""
    if language == PYTHON:
        return {"bot.py": _BOT.format(cls=cls), "test_bot.py": _TEST.format(cls=cls)}
    paths = sorted(Path(__file__).with_name(language).iterdir())
    sources = {path.name: path.read_text(encoding="utf-8") for path in paths}
    return sources | {CONFIG_FILE: _CONFIG.format(language=language)}
