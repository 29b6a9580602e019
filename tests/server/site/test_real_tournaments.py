"""The site's account of tournaments that a real arena plays."""

import csv
import io
import json
from urllib.parse import quote

import pytest
from sqlalchemy import update

from tests.support.arena import unique
from tests.support.waiting import wait_for
from unoarena import exports
from unoarena_server.store.database import Database
from unoarena_server.store.models import Game

pytestmark = pytest.mark.both_databases

HOUSE = ["random", "greedy", "tactician"]


def test_downloads_equal_the_commands_exports(arena, site):
    done = arena.play(HOUSE, name=unique("pokal-ü"), games=60, variants=["zelda", "mario-kart"])
    address = f"/tournaments/{quote(done.name)}"
    lines = site.get(f"{address}/games.jsonl").body.splitlines()
    assert [json.loads(line) for line in lines] == list(exports.games(arena.admin, done.name))
    assert len(lines) == 360

    wanted = [(r.bot, r.variant, r.wins) for r in (*done.standings, *done.variant_standings)]
    rows = site.get(f"{address}/standings.json").json()
    assert [(row["bot"], row["variant"], row["wins"]) for row in rows] == wanted
    table = csv.DictReader(io.StringIO(site.get(f"{address}/standings.csv").source))
    assert [(row["bot"], row["variant"], int(row["wins"])) for row in table] == wanted


def test_one_variant_lists_each_bot_once(arena, site):
    name = arena.play(HOUSE, games=2).name
    table = csv.DictReader(io.StringIO(site.get(f"/tournaments/{name}/standings.csv").source))
    for rows in (table, arena.json("export", "standings", "--tournament", name, "--by-variant")):
        assert sorted(row["bot"] for row in rows) == sorted(HOUSE)


def test_a_cancelled_knockout_has_no_winner_and_says_how_much_was_played(arena, site):
    name = arena.create([*HOUSE, arena.absent_bot().bot], format="knockout", show_up_time="1h")
    wait_for(lambda: arena.admin.get_tournament(name).games == 20, "one semi-final")
    arena.admin.cancel_tournament(name)
    table = csv.DictReader(io.StringIO(site.get(f"/tournaments/{name}/standings.csv").source))
    for rows in (table, arena.json("export", "standings", "--tournament", name)):
        said = {(row["place"] or "", row["tournament_status"]) for row in rows}
        assert said == {("", "cancelled after 20 of 60 games")}
    for text in (
        site.get(f"/tournaments/{name}").text,
        arena.run("tournament", "show", name).stdout,
    ):
        assert "no winner" in text
        assert "20 of 60" in text


def test_an_absent_bot_does_not_hand_a_knockout_to_the_top_seed(arena, site):
    entrants = ["random", "tactician", arena.absent_bot().bot]
    fields = {"format": "knockout", "seats": 3, "seeding": "listed", "show_up_time": 0}
    done = arena.play(entrants, games=600, **fields)
    assert (done.games, done.standings[0].bot) == (600, "tactician")
    drawn = site.get(f"/tournaments/{done.name}/bracket").source
    assert "tactician, seed 2, wins this table" in drawn


def test_strikes_show_their_reason_and_nothing_private_appears(arena, site):
    author = arena.admin.add_user(unique("author"), group="hidden group")
    roster = arena.folder / "roster.csv"
    roster.write_text(f"login,full name,matric\n{author.account.name},Hidden Name,hidden-4711\n")
    arena.admin.import_roster(roster)
    failing = arena.write_bot("def decide(self, view):\n    raise ValueError('hidden traceback')")
    bot = arena.connect(failing, "--version", "hidden-print", author=author).bot
    name = arena.play([bot, "greedy"], games=4).name
    assert "hidden traceback" in arena.admin.list_versions(bot)[0].recent_strikes[0].detail
    assert any("Hidden Name" in repr(account) for account in arena.admin.list_users())

    answer = site.get(f"/bots/{bot}")
    assert "It raised an error forfeit" in answer.text
    game = next(link for link in answer.links if link.startswith("/games/")).partition("?")[0]
    assert f"Strike: {bot} raised an error." in site.get(f"{game}/game.txt").source
    for start in (f"/bots/{bot}", f"/tournaments/{name}", game):
        for path, found in site.crawl(start, each_kind=1).items():
            for secret in ("hidden group", "hidden name", "hidden-", "hidden traceback"):
                assert secret not in found.source.lower(), path
            assert author.token not in found.source
            assert arena.admin_token not in found.source


def test_a_game_in_flight_cannot_be_seen(arena, site):
    gate = arena.folder / unique("gate")
    body = f"""
    def decide(self, view):
        open({str(gate)!r}, "w").close()
        time.sleep(600)
    """
    bot = arena.connect(arena.write_bot(body)).bot
    name = arena.create([bot, "greedy"], move_time="60s")
    wait_for(gate.exists, "the first decision")
    (match,) = arena.admin.list_matches(name)
    assert "No game has been finished" in site.get(f"/matches/{match.id}").text
    for ending in ("", "/steps.json", "/game.json", "/game.txt"):
        site.get(f"/games/{match.id}-1{ending}", 404)
    assert site.get(f"/tournaments/{name}/games.jsonl").body == b""


def test_a_tournament_says_whom_it_waits_for_and_its_bracket_what_is_to_come(arena, site):
    gone = arena.connect()
    gone.kill()
    wait_for(lambda: not arena.is_online(gone.bot))
    name = arena.create([gone.bot, *HOUSE], format="knockout", games=5)
    waiting = f"Waiting for {gone.bot}@1 to connect."
    wait_for(lambda: waiting in site.get(f"/tournaments/{name}").text, "the notice")
    assert waiting in site.get("/").text
    address = f"/tournaments/{name}/bracket"
    wait_for(lambda: site.get(address).text.count("wins this table") == 1, "the other table")
    assert "Final" in site.get(address).text
    assert "about " not in site.get(address).text

    arena.admin.disqualify(name, gone.bot)
    champion = arena.finish(name).standings[0].bot
    assert site.get(address).text.count(f"{champion}, seed") == 2
    assert site.get(address).text.count("wins this table") == 3
    assert "disqualified" in site.get(f"/tournaments/{name}").text
    assert f"{name} finished knockout {champion}" in site.get("/tournaments").text
    assert gone.bot not in site.get(f"/tournaments/{name}/head-to-head").text


def test_a_series_shows_its_next_run(arena, site):
    name = arena.create(HOUSE, schedule="0 18 1 1 *")
    assert f"{name}/1 1 Jan" in site.get("/").text
    assert "Next run: 1 Jan" in site.get(f"/tournaments/{name}").text
    assert "no run yet" in site.get(f"/tournaments/{name}/matches", 404).text


def test_a_match_that_was_played_again_counts_once(arena, site):
    name = arena.play(HOUSE[:2], games=10).name
    (void,) = arena.admin.list_matches(name)
    arena.admin.repeat_matches([void.id])
    first, second = arena.finish(name).standings
    assert "does not count: it was played again" in site.get(f"/matches/{void.id}").text
    heat = site.get(f"/tournaments/{name}/head-to-head").source
    assert f"{first.bot}@1 {first.wins}, {second.bot}@1 {second.wins} (" in heat
    assert len(site.get(f"/tournaments/{name}/games.jsonl").body.splitlines()) == 10


def test_the_list_follows_a_change_of_leader(arena, site):
    done = arena.play(HOUSE, games=5)
    assert f"{done.name} finished round-robin {done.standings[0].bot}" in site.get("/").text
    arena.admin.disqualify(done.name, done.standings[0].bot)

    def new_leader():
        leader = arena.admin.get_tournament(done.name).standings[0].bot
        return leader != done.standings[0].bot and leader

    leader = wait_for(new_leader, "new standings")
    assert f"{done.name} finished round-robin {leader}" in site.get("/").text


def test_a_pruned_game_keeps_its_winner(arena, site):
    name = arena.play(HOUSE[:2], games=2).name
    (match,) = arena.admin.list_matches(name)
    log = arena.admin.get_game(f"{match.id}-1")
    database = Database(arena.database_url)
    with database.write() as session:
        session.execute(update(Game).filter_by(match_id=match.id, number=1).values(log=None))
    database.engine.dispose()
    winner = log.bots[log.winner].partition("@")[0]
    assert f"{winner} won this game. Its log has been pruned" in site.get(f"/games/{log.id}").text
    assert len(site.get(f"/tournaments/{name}/games.jsonl").body.splitlines()) == 1


def test_a_paused_series_is_coming_up_and_not_playing(arena, site):
    name = arena.create(HOUSE, schedule="0 18 1 1 *")
    arena.admin.pause_tournament(name)
    playing, _, ahead = site.get("/").text.partition("Coming up")
    assert name not in playing
    assert f"{name}/1 waiting for an organiser to resume it" in ahead


def test_the_entry_deadline_shows_before_the_start(arena, site):
    name = arena.create(HOUSE, entry_deadline="2099-02-06 12:00Z", starts_at="2099-02-07 18:00Z")
    assert "entry deadline6 Feb 2099" in site.get(f"/tournaments/{name}").text


def test_the_standings_name_the_groups_that_played(arena, site):
    bot = arena.connect().bot
    name = arena.play([*HOUSE, bot], groups=2, seeding="listed", games=2).name
    assert {match.bots for match in arena.admin.list_matches(name)} == {
        ("random@1", f"{bot}@1"),
        ("greedy@1", "tactician@1"),
    }
    text = site.get(f"/tournaments/{name}").text
    for row in ("random group A", f"{bot}@1 group A", "greedy group B", "tactician group B"):
        assert row in text
    assert "Places follow the format" in text


def test_a_bracket_tells_two_versions_of_one_bot_apart(arena, site):
    first = arena.connect("random", "--version", "one")
    arena.connect("random", "--version", "two", author=first.author)
    versions = [f"{first.bot}@1", f"{first.bot}@2"]
    name = arena.play(versions, format="knockout", games=2, show_up_time=0).name
    text = site.get(f"/tournaments/{name}/bracket").text
    assert all(f"{version}, seed" in text for version in versions)


def test_a_ladder_shows_elo_and_a_challenge_is_in_no_list(arena, site):
    file = arena.write_tournament(HOUSE[1:], format="ladder", precision=120)
    done = arena.json("tournament", "create", file, "--wait")
    page = site.get(f"/tournaments/{done['name']}").text
    for row in done["standings"]:
        assert f"{row['elo']:.0f} ±{row['elo_high'] - row['elo']:.0f}" in page
    rows = site.get(f"/tournaments/{done['name']}/standings.json").json()
    assert [row["elo"] for row in rows] == [row["elo"] for row in done["standings"]]

    bot = arena.connect()
    result = arena.json("challenge", "bot", "greedy", "--games", 10, token=bot.author.token)
    assert sum(row["wins"] for row in result["standings"]) == 10
    assert "challenge" not in site.get("/tournaments").text + arena.run("tournament", "list").stdout
    own = arena.client(bot.author.token)
    assert own.cancel_tournament(own.challenge("bot", "searcher", games=9000).name).over
    (match,) = arena.admin.list_matches(result["tournament"])
    assert "A challenge" in site.get(f"/matches/{match.id}").text
