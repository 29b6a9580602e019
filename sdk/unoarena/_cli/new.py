"""`unoarena new`."""

import re
from pathlib import Path

import click

from unoarena._cli import local_bots
from unoarena._core.programs.languages import ALIASES, LANGUAGES, PYTHON
from unoarena._core.terminal import output
from unoarena.errors import InvalidInputError


class _Language(click.Choice[str]):
    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return super().convert(ALIASES.get(value.lower(), value), param, ctx)


@click.command()
@click.argument("name")
@click.option(
    "--language",
    type=_Language([PYTHON, *LANGUAGES], case_sensitive=False),
    default=PYTHON,
    show_default=True,
    help="Any but python makes a program, which speaks lines of JSON.",
)
def new(name: str, language: str) -> None:
    """Start a bot: a folder NAME with a working bot to edit."""
    from unoarena._authoring.loading import RESERVED_NAMES
    from unoarena._core import starters

    folder = Path(name).expanduser()
    words = re.findall("[a-z0-9]+", _ascii(folder.resolve().name).lower())
    bot_name = "-".join(words)[:32].strip("-")
    if not bot_name:
        raise InvalidInputError("A bot's name needs a letter or a digit. Try: unoarena new sly")
    if bot_name in RESERVED_NAMES:
        raise InvalidInputError(f"The name {bot_name} is taken. Try: unoarena new my-{bot_name}")
    cls = "".join(word.capitalize() for word in words)
    if cls[0].isdigit() or cls in ("Bot", "Card", "View", "None", "True", "False"):
        cls = f"My{cls}"
    files = {folder / file: text for file, text in starters.files(language, cls).items()}
    for path in (*files, folder, folder / "bot.py", folder / "bot.toml"):
        if path.is_file():
            raise InvalidInputError(f"{path} already exists. Choose another name, or move it.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")

    main = next(iter(files))
    if language == PYTHON:
        test = local_bots.command_line(["python", str(folder / "test_bot.py")])
        output.say(f"Wrote {main}, and its tests, which run with: {test}\n\nNext:")
    else:
        output.say(f"Wrote {main}. Its `play` function picks the card.\n\nNext:")
    for step in (["duel", name, "greedy"], ["check", name], ["submit", name, "--name", bot_name]):
        output.say(f"  {local_bots.command_line(['unoarena', *step])}")


def _ascii(text: str) -> str:
    import unicodedata

    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


COMMANDS = [new]
