"""Luck and analysis on a real arena, through the commands."""

import csv
import io
import json
import sqlite3
from contextlib import closing

from tests.support.site import Site


def test_a_tournament_is_ranked_without_luck_verified_exported_and_analysed(arena):
    bot = arena.connect("greedy")
    cup = arena.play([bot.bot, "random", "tactician"], games=8, ranking="luck-adjusted")
    rates = [row.adjusted.win_rate for row in cup.standings]
    assert rates == sorted(rates, reverse=True)
    assert {row.adjusted.measured_games for row in cup.standings} == {16}
    assert (
        "Places go by the results without luck" in arena.run("tournament", "show", cup.name).stdout
    )
    assert "without luck" in arena.run("leaderboard").stdout
    assert "Without luck it is" in arena.run("compare", bot.bot, "random").stdout
    assert (
        "The luck of 24 games was measured" in arena.run("verify", "--tournament", cup.name).stdout
    )

    site = Site(arena.endpoints["http"])
    assert "Places and bars go by it" in site.get(f"/tournaments/{cup.name}").text
    for text in (
        arena.run("export", "standings", "--tournament", cup.name).stdout,
        site.get(f"/tournaments/{cup.name}/standings.csv").source,
    ):
        first = next(csv.DictReader(io.StringIO(text)))
        assert (float(first["adjusted_win_rate"]), first["measured_games"]) == (
            round(rates[0], 4),
            "16",
        )
    game = json.loads(arena.run("export", "games", "--tournament", cup.name).stdout.splitlines()[0])
    assert game["luck"][0] == -game["luck"][1] != 0

    found = arena.json("analyse", "bot", "--tournament", cup.name, token=bot.author.token)
    assert (found["bot"], found["games"]) == (f"{bot.bot}@1", 16)
    assert found["examples"][0]["replay"].startswith(f"{site.url}/games/")

    match, number = game["id"].split("-")
    with closing(sqlite3.connect(arena.data_dir / "arena.db", timeout=30)) as database, database:
        database.execute(
            "UPDATE luck SET seats = '[5, -5]' WHERE match_id = ? AND number = ?", (match, number)
        )
    refusal = arena.run("verify", "--tournament", cup.name, ok=False).stderr
    assert f"Game {game['id']}: its stored luck is not what its log gives." in refusal
    assert f"Match {match}: its stored luck is not that of its games." in refusal
    assert "its luck-adjusted win rate does not follow from its games." in refusal
    arena.run("verify", "--tournament", cup.name, "--no-luck")
