"""What the pages say, against the database behind them."""

import re
from urllib.parse import quote

import pytest
from sqlalchemy import func, select

from tests.support.office import Office
from unoarena_benchmarks.history import fill
from unoarena_server.ratings import leaderboard
from unoarena_server.store.models import Bot, Game, Pool, Tournament
from unoarena_server.tournaments.lifecycle import lookup, standings

pytestmark = pytest.mark.both_databases


def table_of(site, name, variant=""):
    with site.database.read() as session:
        rows = standings.read(session, lookup.find(session, name))
    return [row for row in rows if row.variant == variant]


def bots_in(answer):
    return [given["href"][6:] for _, given in answer.tags if given.get("class") == "bot"]


def cells(answer):
    """A heat map's wins, by row and column."""
    found = re.findall(r'title="(\S+)@1 (\d+), (\S+)@1 (\d+) \(', answer.source)
    return {(row, column): (int(won), int(lost)) for row, won, column, lost in found}


def test_every_link_leads_to_a_page_of_this_site_under_a_strict_policy(crowded):
    answers = crowded.crawl("/")
    assert len(answers) > 40
    for path, answer in answers.items():
        policy = answer.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        if "text/html" in answer.headers["Content-Type"]:
            assert all(re.match("/(?!/)", link) for link in answer.links), path
            ids = [given["id"] for _, given in answer.tags if "id" in given]
            assert len(ids) == len(set(ids)), path
            for tag, given in answer.tags:
                assert tag != "style", path
                assert tag != "script" or "src" in given, path
                assert not [name for name in given if name == "style" or name[:2] == "on"], path


@pytest.mark.parametrize("variant", ["", "zelda"])
def test_standings_are_the_stored_ones(crowded, variant):
    rows = table_of(crowded, "past-cup", variant)
    answer = crowded.get(f"/tournaments/past-cup?variant={variant}")
    assert bots_in(answer) == [f"{row.bot}@1" for row in rows[:3] + rows]
    assert f"{rows[0].wins} wins in {rows[0].games} games" in answer.text


def test_the_list_of_tournaments_names_each_winner(crowded):
    winners = [table_of(crowded, f"past-{name}")[0].bot for name in ("week-1", "cup", "league")]
    assert bots_in(crowded.get("/tournaments")) == [f"{bot}@1" for bot in winners]


def test_the_heat_maps_blocks_add_up_to_the_standings(crowded):
    found = {}
    for rows in (1, 2, 3):
        for columns in (1, 2, 3):
            address = f"/tournaments/past-league/head-to-head?rows={rows}&columns={columns}"
            found |= cells(crowded.get(address))
    assert len(found) == 45 * 44
    for row in table_of(crowded, "past-league"):
        assert sum(won for (bot, _), (won, _) in found.items() if bot == row.bot) == row.wins
    assert crowded.get("/tournaments/past-league/head-to-head.png").body.startswith(b"\x89PNG")


def test_a_cell_of_the_heat_map_leads_to_that_pairs_match(crowded):
    answer = crowded.get("/tournaments/past-cup/head-to-head?variant=zelda")
    (row, column), (won, lost) = next(iter(cells(answer).items()))
    listed = crowded.get(next(link for link in answer.links if "opponent=" in link))
    assert len({link for link in listed.links if link.startswith("/matches/")}) == 1
    assert f"{won} {row}@1" in listed.text
    assert f"{lost} {column}@1" in listed.text


def test_the_bracket_has_every_table_and_ends_with_the_champion(crowded):
    answer = crowded.get("/tournaments/past-cup/bracket?from=1")
    winners = re.findall(r"<title>(\S+)@1, seed \d+, wins this table", answer.source)
    assert len(winners) == 44
    assert winners[-1] == table_of(crowded, "past-cup")[0].bot
    final = crowded.get([link for link in answer.links if "table=" in link][-1])
    assert set(bots_in(final)) == {f"{row.bot}@1" for row in table_of(crowded, "past-cup")[:2]}


def test_a_leaderboard_has_the_stored_ratings_with_their_intervals(crowded):
    with crowded.database.read() as session:
        ratings = leaderboard.ratings(session, Pool.variant == "zelda")
    answer = crowded.get("/leaderboards/zelda")
    assert bots_in(answer) == [f"{each.bot}@1" for each in ratings]
    assert f"{ratings[0].elo:.0f} {ratings[0].low:.0f}–{ratings[0].high:.0f}" in answer.text


def test_a_leaderboard_speaks_of_random_only_where_it_played(database, open_site):
    office = Office(database)
    office.run(["greedy", "tactician"], name="without", variants=["zelda"])
    office.run(["greedy", "random"], name="with")
    site = open_site()
    assert "Lead over random" in site.get("/leaderboards/wilderness").text
    alone = site.get("/leaderboards/zelda").text
    assert "Lead over" not in alone
    assert "only the mean" in alone


def test_a_bots_page_counts_its_games_in_every_tournament(crowded):
    tables = [table_of(crowded, f"past-{name}") for name in ("league", "cup", "week-1")]
    games = sum(row.games for table in tables for row in table if row.bot == "past-7/bot")
    answers = [crowded.get(f"/bots/past-7/bot?opponents={number}") for number in (1, 2, 3)]
    assert f"games{games:,} " in answers[0].text
    scores = [pair for each in answers for pair in re.findall(r">(\d+)–(\d+)</a>", each.source)]
    assert len(scores) == 44
    assert sum(int(won) + int(lost) for won, lost in scores) == games


def test_paging_shows_each_match_once(crowded):
    seen, address = [], "/tournaments/past-cup/matches"
    while address:
        answer = crowded.get(address)
        seen += dict.fromkeys(link for link in answer.links if link.startswith("/matches/"))
        address = next((a["href"] for _, a in answer.tags if a.get("rel") == "next"), None)
    assert len(seen) == len(set(seen)) == 44 * 3


def test_a_game_whose_log_is_another_games_does_not_verify(crowded):
    assert "Does not verify" in crowded.get("/games/2-1").text


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/nowhere", 404, "Try the tournaments"),
        ("/tournaments/past-leage", 404, "Did you mean 'past-league'?"),
        ("/tournaments/past-league?variant=zelda", 404, "Unknown variant"),
        ("/tournaments/past-league/bracket", 404, "no bracket"),
        ("/tournaments/past-league?page=9", 404, "ends before page 9"),
        ("/tournaments/past-league?groups=1", 404, "no such stage of groups"),
        ("/tournaments/past-league/matches?stage=2", 404, "no stage 2"),
        ("/tournaments/past-week-1/matches?stage=1&group=Z", 404, "Unknown group"),
        ("/matches?bot=greedy&only=rate", 404, "Did you mean 'rated'?"),
        ("/tournaments?page=two", 400, "whole number"),
        ("/tournaments?page=0", 400, "from 1 up"),
        (f"/bots?page={'9' * 15}", 404, "ends before"),
        (f"/matches/{'9' * 30}", 400, "whole number"),
        (f"/bots?search={'x' * 300}", 400, "more than 200 characters"),
        ("/bots/gredy", 404, "Did you mean 'greedy'?"),
        ("/bots/greedy@0", 404, "no such version"),
        ("/bots/gre%00edy%ff", 404, "cannot contain"),
        ("/tournaments/%00%ed%a0%80", 404, "Unknown tournament"),
        ("/matches", 400, "Start from its page"),
        ("/games/seven", 404, "looks like 17-203"),
        ("/games/1-5", 404, "no finished game"),
        ("/games/1-1?seat=2", 404, "seats 0 to 1"),
        ("/leaderboards/zelda?seats=9", 404, "No rated game"),
        ("/variants/dorm.toml", 404, "Unknown variant"),
        ("/static/nothing.css", 404, "No such page"),
        ("/join/unoarena/v1/referee.proto", 404, "Unknown file"),
        ("/join/sdk/unoarena.whl", 404, "no such wheel"),
    ],
)
def test_a_wrong_address_is_explained(crowded, path, status, words):
    assert words in crowded.get(path, status).text


def test_what_a_visitor_types_comes_back_as_text(crowded):
    typed = quote('"><img src=x>', safe="")
    for path, status in ((f"/bots?search={typed}", 200), (f"/tournaments/{typed}", 404)):
        answer = crowded.get(path, status)
        assert "<img src=x>" in answer.text
        assert "img" not in dict(answer.tags)
    assert bots_in(crowded.get("/bots?search=%25")) == []
    assert bots_in(crowded.get("/bots?search=GREE")) == ["greedy"]


def test_the_site_is_read_only(crowded):
    assert "read-only" in crowded.get("/tournaments", 405, "POST").text


def test_an_empty_arena_says_what_to_do_next(open_site):
    site = open_site()
    answers = site.crawl("/")
    assert "unoarena tournament create first.toml" in answers["/"].text
    assert "Ratings appear with" in answers["/leaderboards"].text
    assert "flipped red card is the Mushroom" in site.get("/variants/mario-kart").text


def test_a_history_is_topped_up_to_the_games_asked_for(database):
    for games in (100, 700, 700):
        fill(database, 6, games)
        with database.read() as session:
            assert session.scalar(select(func.count()).select_from(Game)) == games
            assert session.scalar(select(func.sum(Tournament.games))) == games
            assert session.scalar(select(func.count()).where(Bot.owner_id.is_not(None))) == 6
