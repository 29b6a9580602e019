import re
from pathlib import Path

from tests.support.authoring import as_json, unoarena
from tests.support.project import doc

PAGES = doc("guides/writing-a-bot") + doc("reference/sdk")


def _blocks(language, pages=PAGES):
    return re.findall(rf"```{language}\n(.*?)```", pages, re.DOTALL)


def test_the_python_examples_run_and_their_bots_play_without_a_strike(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = "\n".join(_blocks("python"))
    Path("page.py").write_text(source, encoding="utf-8")
    bots = [f"page.py:{name}" for name in re.findall(r"^class (\w+)", source, re.MULTILINE)]
    result = as_json("duel", *bots, "--games", 12, "--jobs", 1)
    assert [row["strikes"] for row in result["standings"]] == [0, 0, 0]


def test_the_duel_prints_what_the_page_shows():
    command, _, shown = _blocks("console")[0].partition("\n")
    assert unoarena(*command.split()[2:]).stdout == shown


def test_the_analysis_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(_blocks("python", doc("guides/analysing"))[0], {})
    assert "wins in 100 games" in capsys.readouterr().out
