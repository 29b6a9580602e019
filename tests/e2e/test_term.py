"""A teacher's term, from the roster to the marks, through the command."""

import csv
import io
import json
from collections import Counter

import pytest

from tests.support.arena import unique
from tests.support.waiting import wait_for
from unoarena._core.login import read_invitation
from unoarena_server.ratings.fit import fit

STUDENTS = ["Ada", "Bo", "Cy", "Dee", "Zoë Müller", "Copycat", "Absent", "Idle"]


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def import_class(arena):
    """Return each student's token by account, from a roster as a German Excel saves it."""
    rows = [f"00{at};{name};Class A;=1+{at}" for at, name in enumerate(STUDENTS)]
    roster = "\r\n".join(["Winter term;;;", "Student ID;NAME;Group;Note", *rows, ";;;"])
    (arena.folder / "roster.csv").write_bytes(roster.encode("cp1252"))
    assert arena.json("user", "import", "roster.csv")["created"] == 8
    mails = (arena.folder / "roster-invitations.csv").read_text(encoding="utf-8")
    again = arena.json("user", "import", "roster.csv")
    assert (
        again.items() >= {"created": 0, "updated": 0, "unchanged": 8, "invitations": None}.items()
    )
    assert [row["name"] for row in read_csv(mails)] == STUDENTS
    assert all(row["invitation"].startswith("unoarena login uno1_") for row in read_csv(mails))
    return {row["account"]: read_invitation(row["invitation"]).token for row in read_csv(mails)}


def enter_bots(arena, tokens):
    for name in ("ada", "bo"):
        arena.run("submit", arena.write_bot(f"by = {name!r}"), "--name", "bot", token=tokens[name])
    connected = {
        name: arena.spawn("connect", "greedy", "--name", "bot", token=tokens[name])
        for name in ("cy", "dee", "zoë-müller", "copycat", "absent")
    }
    wait_for(lambda: all(arena.is_online(f"{name}/bot") for name in connected))
    return connected


def run_a_series_twice(arena):
    file = arena.write_tournament(
        "group:class a", name="nightly", games=6, schedule="*/2 * * * * *"
    )
    arena.run("tournament", "create", file)
    assert "*/2 * * * * * UTC" in arena.run("tournament", "list").stdout
    wait_for(lambda: "nightly/2" in [each.name for each in arena.admin.list_tournaments()])
    arena.run("tournament", "cancel", "nightly")
    runs = [arena.finish(t.name) for t in arena.admin.list_tournaments() if "/" in t.name][::-1]
    assert [(run.name, run.games) for run in runs[:2]] == [("nightly/1", 126), ("nightly/2", 126)]
    assert runs[0].finished_at <= runs[1].started_at


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_a_whole_term(start_arena):
    arena = start_arena()
    if "Uploads cannot run" in arena.log.read_text():
        pytest.skip("no sandbox works here (Debian: bubblewrap)")
    tokens = import_class(arena)
    connected = enter_bots(arena, tokens)
    run_a_series_twice(arena)

    connected["absent"].kill()
    wait_for(lambda: not arena.is_online("absent/bot"))
    final = arena.write_tournament(
        "group:class a",
        name="final",
        variants=["zelda", "mario-kart"],
        yardsticks=["random"],
        seeding="tournament:nightly/2",
        show_up_time="4s",
        stages=[{"name": "groups", "groups": 2, "advance": 5}, {"format": "knockout"}],
    )
    said = arena.run("tournament", "create", final, "--dry-run").stdout
    assert "8 bots would play 40 matches and 800 games" in said
    assert "final" not in arena.run("tournament", "list").stdout
    arena.run("tournament", "create", final)
    wait_for(lambda: "absent/bot@1" in arena.admin.get_tournament("final").waiting_for)
    watched = arena.json("tournament", "show", "final", "--watch")
    assert watched["state"] == "finished"
    matches = arena.admin.list_matches("final")
    bracket = {bot for match in matches if match.stage == "knockout" for bot in match.bots}
    assert len(bracket) == 5
    assert bracket.isdisjoint({"absent/bot@1", "random@1"})
    assert {m.walkovers for m in matches if "absent/bot@1" in m.bots} == {20}

    arena.run("tournament", "disqualify", "final", "copycat/bot", "--reason", "Copied from Cy.")
    assert "copycat/bot: Copied from Cy." in arena.run("audit", "final").stdout
    assert arena.json("verify", "--tournament", "final")["games"] == watched["games"]
    exported = arena.run("export", "games", "--tournament", "final").stdout
    games = [json.loads(line) for line in exported.splitlines()]
    assert len({game["id"] for game in games}) == watched["games"]
    counted = [game for game in games if "copycat/bot" not in game["bots"]]
    assert counted == [game for game in games if game["counted"]] != games
    check_marks(arena, counted)
    check_ratings(arena, [game for game in counted if game["variant"] == "zelda"])

    arena.run("export", "submissions", "--tournament", "final", "-o", "code")
    sources = sorted((arena.folder / "code").rglob("*.py"))
    assert [source.parent.parts[-2:] for source in sources] == [("ada", "bot@1"), ("bo", "bot@1")]
    assert "by = 'ada'" in sources[0].read_text()
    assert "Traceback" not in arena.log.read_text()


def check_marks(arena, games):
    played = Counter(bot for game in games for bot in game["bots"])
    won = Counter(game["bots"][game["winner"]] for game in games)
    arena.run("export", "standings", "--tournament", "final", "--by", "author", "-o", "marks.csv")
    marks = {r["name"]: r for r in read_csv((arena.folder / "marks.csv").read_text("utf-8"))}
    assert sorted(marks) == sorted(STUDENTS)
    assert (marks["Zoë Müller"]["Student ID"], marks["Zoë Müller"]["Note"]) == ("004", "'=1+4")
    assert (marks["Copycat"]["disqualified"], marks["Copycat"]["place"]) == ("yes", "")
    assert (marks["Absent"]["walkovers"], marks["Absent"]["wins"]) == (
        marks["Absent"]["games"],
        "0",
    )
    assert marks["Idle"]["bot"] == ""
    assert marks["Ada"]["hash"] == arena.admin.list_versions("ada/bot")[0].fingerprint
    placed = [row for row in marks.values() if row["place"]]
    assert [row["place"] for row in placed] == list("123456")
    for row in placed:
        assert int(row["games"]) - int(row["walkovers"]) == played[row["bot"]]
        assert int(row["wins"]) == won[row["bot"]]


def check_ratings(arena, games):
    """The series played another variant, so only the trials add to the final's games."""
    for trial in ("trial/ada/bot@1", "trial/bo/bot@1"):
        lines = arena.run("export", "games", "--tournament", trial).stdout.splitlines()
        games += [game for game in map(json.loads, lines) if game["variant"] == "zelda"]
    names = sorted({bot for game in games for bot in game["bots"]})
    tables = [
        (tuple(map(names.index, game["bots"])), (1 - game["winner"], game["winner"]))
        for game in games
    ]
    fitted = fit(tables, names.index("random"))
    rows = arena.json("export", "ratings", "--variant", "zelda")
    assert sorted(row["bot"] for row in rows) == names
    for row in rows:
        assert row["elo"] == pytest.approx(fitted[names.index(row["bot"])].elo, abs=0.01)


SLOW = """
def decide(self, view):
    time.sleep(0.02)
    return super().decide(view)
"""


@pytest.mark.slow
@pytest.mark.both_databases
def test_a_small_tournament_is_not_stuck_behind_a_huge_one_or_a_slow_bot(arena):
    slow = arena.connect(arena.write_bot(SLOW))
    huge = arena.create(["random", "greedy"], games=1_000_000, variants=["zelda", "wilderness"])
    crawling = arena.create([slow.bot, "greedy"], games=100_000)
    wait_for(lambda: arena.admin.get_tournament(huge).games)
    small = arena.play(["random", "greedy"], games=100)
    assert [(row.games, row.strikes) for row in small.standings] == [(100, 0)] * 2
    assert [arena.admin.get_tournament(name).state for name in (huge, crawling)] == ["running"] * 2


@pytest.mark.both_databases
def test_a_paused_tournament_comes_to_rest_and_then_goes_on(arena):
    # Its games in flight are finished first, and a house bot would have thousands.
    bot = arena.connect("random", "--max-games", 16).bot
    name = arena.create([bot, "greedy"], games=1_000_000)
    wait_for(lambda: arena.admin.get_tournament(name).games)
    assert "waiting for an organiser" in arena.run("tournament", "pause", name).stdout
    wait_for(lambda: arena.admin.list_matches(name)[0].state == "queued")
    at_rest = arena.admin.get_tournament(name).games
    arena.play(["random", "greedy"])
    assert arena.admin.get_tournament(name).games == at_rest
    assert "only part of its games" in arena.run("export", "standings", "--tournament", name).stderr
    arena.run("tournament", "resume", name)
    wait_for(lambda: arena.admin.get_tournament(name).games > at_rest)
    ended = arena.json("tournament", "cancel", name)
    assert ended["state"] == "cancelled"
    assert sum(row["wins"] for row in ended["standings"]) == ended["games"]


@pytest.mark.both_databases
def test_after_an_outage_all_of_a_bots_walkovers_are_played_again(arena):
    bot = arena.absent_bot()
    name = unique("t")
    assert arena.play([bot.bot, "random", "greedy"], name=name, show_up_time="2s").walkovers == 40
    arena.connect(author=bot.author)
    assert (
        len(arena.json("tournament", "repeat-match", "--tournament", name, "--bot", bot.bot)) == 2
    )
    done = arena.finish(name)
    assert (done.games, done.walkovers) == (60, 0)
    assert arena.run("tournament", "matches", name).stdout.count(" void ") == 2
