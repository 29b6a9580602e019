import re
import shlex

import click
import pytest

from tests.support.project import PROJECT
from unoarena._cli.main import _commands

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/guides/*.md"))]
PAGES += [page for page in sorted(PROJECT.glob("docs/reference/*.md")) if page.stem != "commands"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_command_exists_and_takes_its_options(page):
    root = click.Group(commands=list(_commands()))
    for line in re.findall(r"(?:^|`)unoarena ([^`>\n]+)", page.read_text("utf-8"), re.MULTILINE):
        command, words = root, shlex.split(line, comments=True)
        while isinstance(command, click.Group):
            command = command.commands[words.pop(0)]
        # Only parsed, since the files that it names are the reader's.
        context = click.Context(command)
        _, left_over, _ = command.make_parser(context).parse_args(words)
        assert left_over == [], line
