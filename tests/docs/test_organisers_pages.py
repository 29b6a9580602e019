"""The pages for organisers and authors say what the product does."""

import re
import shlex

import click
import pytest

from tests.support.arena import unique
from tests.support.project import doc
from unoarena import Client, exports
from unoarena._cli.main import _commands
from unoarena_server.accounts import roster, users
from unoarena_server.api import calls, gate, service
from unoarena_server.bots import output, registry
from unoarena_server.tournaments.file import parsing
from unoarena_server.tournaments.formats import size
from unoarena_server.tournaments.lifecycle import corrections, trials
from unoarena_server.validation import names


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", doc(name), re.DOTALL)


@pytest.mark.parametrize("name", ["guides/organising", "guides/entering-a-bot"])
def test_every_command_exists_and_takes_its_options(name):
    lines = re.findall(r"(?:^|`)unoarena ([^`\n]+)", doc(name), re.MULTILINE)
    assert len(lines) > 10
    for line in lines:
        command, words = click.Group(commands=list(_commands())), shlex.split(line)
        while isinstance(command, click.Group):
            command = command.commands[words.pop(0)]
        command.make_context(line, words)


def test_the_terms_files_are_read_and_fit_a_class_of_120():
    (listed,) = blocks("guides/organising", "csv")
    for row in roster.read_roster(listed.encode()):
        assert f"`{row.account}`" in doc("guides/organising")
    for text in blocks("guides/organising", "toml"):
        parsed = parsing.parse_spec(text)
        assert parsed.group == row.group
        assert size.plan_size(parsed, 120, len(parsed.yardsticks)).matches


def test_the_clients_example_runs_and_the_export_has_the_listed_columns(arena, monkeypatch, capsys):
    file = arena.write_tournament(["random", "greedy"], name=unique("friday"))
    monkeypatch.chdir(arena.folder)
    monkeypatch.setenv("UNOARENA_SERVER", arena.server)
    monkeypatch.setenv("UNOARENA_TOKEN", arena.admin_token)
    file.rename("friday.toml")
    example = {}
    exec(blocks("reference/client", "python")[0], example)
    assert re.match(r"1 \w+ .*%\)\n2 ", capsys.readouterr().out)
    assert all(f"`{column}`" in doc("guides/organising") for column in example["marks"][0])


def test_the_client_page_lists_every_method():
    methods = {name for name in dir(Client) if not name.startswith("_")}
    listed = set(re.findall(r"`(?:Client\.)?(\w+)", doc("reference/client")))
    assert methods | set(exports.__all__) <= listed | {"close"}


def test_the_stated_limits_are_the_real_ones():
    for name, words in [
        (
            "reference/client",
            f"{gate.CALLS_A_SECOND} a second, after a burst of {gate.CALLS_IN_A_BURST:,}",
        ),
        ("reference/client", f"| {gate.CALLS_SIDE_BY_SIDE}; its others"),
        ("reference/client", f"| {gate.FAILED_LOGINS_A_MINUTE} a minute"),
        ("reference/client", f"| {service.MAX_REQUEST_BYTES >> 20} MiB"),
        ("reference/client", f"| {service.MAX_TEXT:,} characters"),
        ("reference/client", f"| {names.MAX_NAME_LENGTH} characters"),
        ("reference/client", f"| {calls.MAX_PAGE_SIZE:,} items; {calls.DEFAULT_PAGE_SIZE} unless"),
        ("reference/client", f"call | {corrections.MAX_REPEATS:,} |"),
        ("reference/client", f"bot | {registry.MAX_VERSIONS:,} |"),
        ("guides/organising", f"{roster.MAX_ROSTER_BYTES >> 20} MiB, {roster.MAX_ROWS:,} rows"),
        (
            "guides/organising",
            f"{roster.MAX_COLUMNS} columns, {roster.MAX_CELL_LENGTH:,} characters",
        ),
        ("guides/organising", f"{users.DEFAULT_MAX_BOTS} bots, and {users.DEFAULT_MAX_UPLOADS} up"),
        ("guides/entering-a-bot", f"trial is {trials.GAMES_AN_EDITION} rated games"),
        ("guides/entering-a-bot", f"more than {trials.STRIKES_FORGIVEN} strikes"),
        ("guides/entering-a-bot", f"up to {output.MAX_OUTPUT >> 10} KiB"),
    ]:
        assert words in doc(name)
