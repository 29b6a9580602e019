"""The pages for organisers and authors say what the product does."""

import re
import shlex
from pathlib import Path

import click
import pytest

from tests.support.arena import unique
from unoarena import Client, exports
from unoarena._cli.main import _commands
from unoarena_server import names, roster
from unoarena_server.api import calls, gate, service
from unoarena_server.store import accounts, bots
from unoarena_server.tournaments import corrections, size, spec, trials

DOCS = Path(__file__).parents[2] / "docs"


def page(name):
    return (DOCS / f"{name}.md").read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


@pytest.mark.parametrize("name", ["organising", "entering"])
def test_every_command_exists_and_takes_its_options(name):
    lines = re.findall(r"(?:^|`)unoarena ([^`\n]+)", page(name), re.MULTILINE)
    assert len(lines) > 10
    for line in lines:
        command, words = click.Group(commands=list(_commands())), shlex.split(line)
        while isinstance(command, click.Group):
            command = command.commands[words.pop(0)]
        command.make_context(line, words)


def test_the_terms_files_are_read_and_fit_a_class_of_120():
    (listed,) = blocks("organising", "csv")
    for row in roster.read_roster(listed.encode()):
        assert f"`{row.account}`" in page("organising")
    for text in blocks("organising", "toml"):
        parsed = spec.parse_spec(text)
        assert parsed.group == row.group
        assert size.plan_size(parsed, 120, len(parsed.yardsticks)).matches


def test_the_clients_example_runs_and_the_export_has_the_listed_columns(arena, monkeypatch, capsys):
    file = arena.write_tournament(["random", "greedy"], name=unique("friday"))
    monkeypatch.chdir(arena.folder)
    monkeypatch.setenv("UNOARENA_SERVER", arena.server)
    monkeypatch.setenv("UNOARENA_TOKEN", arena.admin_token)
    file.rename("friday.toml")
    example = {}
    exec(blocks("client", "python")[0], example)
    assert re.match(r"1 \w+ .*%\)\n2 ", capsys.readouterr().out)
    assert all(f"`{column}`" in page("organising") for column in example["marks"][0])


def test_the_client_page_lists_every_method():
    methods = {name for name in dir(Client) if not name.startswith("_")}
    listed = set(re.findall(r"`(?:Client\.)?(\w+)", page("client")))
    assert methods | set(exports.__all__) <= listed | {"close"}


def test_the_stated_limits_are_the_real_ones():
    for name, words in [
        ("client", f"{gate.CALLS_A_SECOND} a second, after a burst of {gate.CALLS_IN_A_BURST:,}"),
        ("client", f"| {gate.CALLS_SIDE_BY_SIDE}; its others"),
        ("client", f"| {gate.FAILED_LOGINS_A_MINUTE} a minute"),
        ("client", f"| {service.MAX_REQUEST_BYTES >> 20} MiB"),
        ("client", f"| {service.MAX_TEXT:,} characters"),
        ("client", f"| {names.MAX_NAME_LENGTH} characters"),
        ("client", f"| {calls.MAX_PAGE_SIZE:,} items; {calls.DEFAULT_PAGE_SIZE} unless"),
        ("client", f"call | {corrections.MAX_REPEATS:,} |"),
        ("client", f"bot | {bots.MAX_VERSIONS:,} |"),
        ("organising", f"{roster.MAX_ROSTER_BYTES >> 20} MiB, {roster.MAX_ROWS:,} rows"),
        ("organising", f"{roster.MAX_COLUMNS} columns, {roster.MAX_CELL_LENGTH:,} characters"),
        ("organising", f"{accounts.DEFAULT_MAX_BOTS} bots, and {accounts.DEFAULT_MAX_UPLOADS} up"),
        ("entering", f"trial is {trials.GAMES_AN_EDITION} rated games"),
        ("entering", f"more than {trials.STRIKES_FORGIVEN} strikes"),
        ("entering", f"up to {bots.MAX_OUTPUT >> 10} KiB"),
    ]:
        assert words in page(name)
