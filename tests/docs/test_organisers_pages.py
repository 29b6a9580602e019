"""The pages for organisers and authors say what the product does."""

import re

from tests.support.arena import unique
from tests.support.project import doc
from unoarena import Client, exports
from unoarena_server.accounts.rosters.reading import read_roster
from unoarena_server.tournaments.file import parsing
from unoarena_server.tournaments.formats import size


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", doc(name), re.DOTALL)


def test_the_terms_files_are_read_and_fit_a_class_of_120():
    (listed,) = blocks("guides/organising", "csv")
    rows = read_roster(listed.encode()).rows
    for row in rows:
        assert f"`{row.account}`" in doc("guides/organising")
    for text in blocks("guides/organising", "toml"):
        parsed = parsing.parse_spec(text)
        assert parsed.group in row.groups
        plan = size.ladder_size if parsed.is_ladder else size.plan_size
        assert plan(parsed, 120, len(parsed.yardsticks)).matches


def test_the_clients_example_runs_and_the_export_has_the_listed_columns(arena, monkeypatch, capsys):
    file = arena.write_tournament(["random", "greedy"], name=unique("friday"))
    monkeypatch.chdir(arena.folder)
    monkeypatch.setenv("UNOARENA_SERVER", arena.server)
    monkeypatch.setenv("UNOARENA_TOKEN", arena.admin_token)
    file.rename("friday.toml")
    example = {}
    exec(blocks("reference/client", "python")[0], example)
    assert re.match(r"1 \w+ .*%\)\n2 ", capsys.readouterr().out)
    assert all(f"`{column}`" in doc("reference/spreadsheets") for column in example["marks"][0])


def test_the_client_page_lists_every_method():
    methods = {name for name in dir(Client) if not name.startswith("_")}
    listed = set(re.findall(r"`(?:Client\.)?(\w+)", doc("reference/client")))
    assert methods | set(exports.__all__) <= listed | {"close"}
