"""`unoarena new`."""

import re
from pathlib import Path

import click

from unoarena._cli import local_bots
from unoarena._core.terminal import output
from unoarena.errors import InvalidInputError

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


@click.command()
@click.argument("name")
def new(name: str) -> None:
    """Start a bot: a folder NAME with a working bot and its tests."""
    from unoarena.bots import HOUSE_BOTS

    folder = Path(name).expanduser()
    words = re.findall("[a-z0-9]+", _ascii(folder.resolve().name).lower())
    bot_name = "-".join(words)[:32].strip("-")
    if not bot_name:
        raise InvalidInputError("A bot's name needs a letter or a digit. Try: unoarena new sly")
    if bot_name in (*HOUSE_BOTS, "human"):
        raise InvalidInputError(f"The name {bot_name} is taken. Try: unoarena new my-{bot_name}")
    cls = "".join(word.capitalize() for word in words)
    if cls[0].isdigit() or cls in ("Bot", "Card", "View", "None", "True", "False"):
        cls = f"My{cls}"
    files = {folder / "bot.py": _BOT, folder / "test_bot.py": _TEST}
    for path in (*files, folder):
        if path.is_file():
            raise InvalidInputError(f"{path} already exists. Choose another name, or move it.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, template in files.items():
        path.write_text(template.format(cls=cls), encoding="utf-8")

    test = local_bots.command_line(["python", str(folder / "test_bot.py")])
    output.say(f"Wrote {folder / 'bot.py'}, and its tests, which run with: {test}\n\nNext:")
    for step in (["duel", name, "greedy"], ["check", name], ["submit", name, "--name", bot_name]):
        output.say(f"  {local_bots.command_line(['unoarena', *step])}")


def _ascii(text: str) -> str:
    import unicodedata

    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


COMMANDS = [new]
