"""The commands that talk to an arena: finding it, their JSON, their exports and their errors."""

import gzip
import json
import os
import pty
import re
import socket
import subprocess
import tracemalloc
from contextlib import contextmanager
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from sqlalchemy import delete, insert, select, update

from tests.support.arena import unique
from tests.support.command import COMMAND, run_in_process, run_installed
from tests.support.project import PROJECT
from tests.support.waiting import wait_for
from unoarena import Client, errors, exports
from unoarena._core.game_log import GameLog
from unoarena_server.store.database import Database
from unoarena_server.store.models import Base, Game, Player

HOUSE = ["random", "greedy"]


@pytest.fixture
def home(arena, tmp_path, monkeypatch):
    """A user's own settings, on a machine where no arena is known."""
    for variable in ("UNOARENA_SERVER", "UNOARENA_TOKEN"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("UNOARENA_CONFIG_DIR", str(tmp_path / "config"))
    monkeypatch.setenv("UNOARENA_DATA_DIR", str(tmp_path / "data"))

    def run(*arguments):
        way = run_installed if arguments[0] == "connect" else run_in_process
        return way(arguments, dict(os.environ), tmp_path)

    return run


def assert_one_message(done, words):
    assert (done.returncode, done.stdout) == (1, "")
    assert re.fullmatch(f"Error: .*{words}.*\n", done.stderr), done.stderr


def test_flags_come_before_the_environment_the_login_and_the_local_arena(arena, home, monkeypatch):
    saved, exported, flagged = (arena.author() for _ in range(3))
    assert_one_message(home("bot", "list"), "No arena is known")
    monkeypatch.setenv("UNOARENA_DATA_DIR", str(arena.data_dir))
    assert Client().whoami().name == "admin"
    # As a mail program breaks it, and as people paste it.
    pasted = f"unoarena login {saved.invitation[:50]}\r\n{saved.invitation[50:]}"
    assert f"as {saved.account.name}, an author" in home("login", pasted).stdout
    assert Client().whoami() == saved.account
    monkeypatch.setenv("UNOARENA_TOKEN", exported.token)
    assert "UNOARENA_TOKEN is set" in home("login", saved.invitation).stderr
    assert Client().whoami() == exported.account
    assert Client(token=flagged.token).whoami() == flagged.account


def test_a_saved_token_is_private_survives_a_bad_login_and_goes_to_no_other_arena(arena, home):
    author = arena.author()
    assert home("login", "--server", arena.server, "--token", author.token).returncode == 0
    assert (Path(os.environ["UNOARENA_CONFIG_DIR"]) / "login.json").stat().st_mode & 0o077 == 0
    assert_one_message(home("login", author.invitation[:-8]), "(does not know this token|garbled)")
    assert_one_message(home("login", "hello"), "An invitation starts with")
    assert "Your saved login now has the new token" in home("user", "renew").stderr
    assert Client().whoami() == author.account
    with socket.socket() as other, pytest.raises(errors.AuthenticationError, match="No token for"):
        Client(f"127.0.0.1:{other.bind(('127.0.0.1', 0)) or other.getsockname()[1]}")


@pytest.mark.parametrize("command", ["login", "tournament list", "connect random"])
def test_a_wrong_token_and_an_arena_that_is_down_get_one_message(arena, home, command):
    wrong = home(*command.split(), "--server", arena.server, "--token", "uno_wrong")
    assert_one_message(wrong, "does not know this token")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = f"127.0.0.1:{closed.getsockname()[1]}"
        down = home(*command.split(), "--server", server, "--token", "uno_any")
    assert_one_message(down, f"Cannot reach the arena at {server}")


def test_a_bot_that_fails_to_import_is_told_why_and_is_not_entered(arena):
    author, file = arena.author(), arena.write_bot(before="import no_such_module")
    said = arena.run("connect", file, token=author.token, ok=False).stderr
    assert "No module named 'no_such_module'" in said
    assert "unoarena/_" not in said
    assert f"{author.account.name}/" not in arena.run("bot", "list").stdout


def test_a_files_mistakes_are_listed_and_nothing_is_created(arena):
    for fields, words in [
        ({"seats": 11, "gmes": 5}, ["from 2 to 10, not 11", "Did you mean 'games'?"]),
        ({"schedule": "0 25 * * *", "timezone": "Berlin"}, ["cron", "'Europe/Berlin'"]),
        ({"variants": ["missing.toml"]}, ["missing.toml"]),
    ]:
        file = arena.write_tournament(HOUSE, **fields)
        said = arena.run("tournament", "create", file, ok=False).stderr
        assert all(each in said for each in words), said
        assert file.stem not in [each.name for each in arena.admin.list_tournaments()]


def test_a_variant_file_is_found_beside_the_tournament_file(arena):
    example = PROJECT / "examples" / "variants" / "dorm.toml"
    (arena.folder / "dorm.toml").write_bytes(example.read_bytes())
    done = arena.play(HOUSE, name=f"{unique('t')}.toml", variants=["dorm.toml"])
    assert arena.admin.verify(done.name) == 20
    assert {rating.variant for rating in arena.admin.leaderboard("dorm")} == set(done.variants)


@pytest.mark.both_databases
def test_the_json_has_the_promised_fields(arena):
    assert {"name", "token"} <= arena.json("user", "add", unique("person")).keys()
    created = arena.json("tournament", "create", arena.write_tournament(HOUSE), "--wait")
    assert created == arena.json("tournament", "show", created["name"])
    assert (created["state"], created["games"]) == ("finished", 20)
    assert created["decisions"] > 20
    games = arena.run("export", "games", "--tournament", created["name"]).stdout.splitlines()
    for rows, fields in [
        (created["standings"], "bot games wins strikes forfeits walkovers"),
        (arena.json("bot", "list"), "bot version online"),
        (arena.json("tournament", "list"), "name state"),
        (arena.json("leaderboard", "--variant", "wilderness"), "bot version elo low high games"),
        (list(map(json.loads, games)), "id variant bots winner seed events"),
    ]:
        assert rows
        assert all(set(fields.split()) <= row.keys() for row in rows)
    assert re.fullmatch("[0-9a-f]{64}", json.loads(games[0])["seed"])


@pytest.mark.both_databases
def test_changed_source_is_a_new_version_with_a_warning_if_the_old_one_is_needed(arena):
    file, absent = arena.write_bot(), arena.absent_bot()
    first = arena.connect(file)
    waiting = arena.create([first.bot, absent.bot, "random"], show_up_time="1h")
    wait_for(lambda: arena.admin.get_tournament(waiting).started_at)
    same = arena.connect(file, author=first.author).log.read_text()
    assert same == f"Connected as {first.bot}@1.\n"
    file.write_text(file.read_text() + "# Better now.\n")
    warning, welcome = arena.connect(file, author=first.author).log.read_text().splitlines()
    assert f"not {first.bot}@1, which the tournament {waiting} still needs" in warning
    assert welcome == f"Connected as {first.bot}@2."
    shown = arena.run("bot", "show", "bot", token=first.author.token).stdout
    assert f"{first.bot}@2  current" in shown
    assert f"Entered in {waiting}" in shown


def test_at_a_terminal_watch_draws_the_standings_and_what_is_awaited(arena):
    absent = arena.absent_bot()
    name = arena.create([absent.bot, *HOUSE], show_up_time="1h")
    screen, terminal = pty.openpty()
    environment = arena.environment | {"TERM": "xterm", "COLUMNS": "100"}
    command = [COMMAND, "tournament", "show", name, "--watch"]
    with subprocess.Popen(command, env=environment, stderr=terminal, stdout=subprocess.PIPE) as run:
        os.close(terminal)
        drawn = b""
        while not (f"for {absent.bot}@1 to connect".encode() in drawn and b"20 games" in drawn):
            drawn += os.read(screen, 65536)
        arena.admin.cancel_tournament(name)
        with pytest.raises(OSError):  # noqa: PT011, PT012 (the terminal closes)
            while True:
                os.read(screen, 65536)
        assert f"{name}: cancelled" in run.stdout.read().decode()
    os.close(screen)


@pytest.mark.both_databases
def test_a_series_name_stands_for_its_latest_run(arena):
    name = arena.create(HOUSE, schedule="*/2 * * * * *")
    watched = arena.json("tournament", "show", name, "--watch")
    assert (watched["name"].partition("/")[0], watched["state"]) == (name, "finished")
    latest = arena.admin.pause_tournament(name).latest_run
    arena.finish(latest)
    assert arena.json("verify", "--tournament", name) == {"tournament": latest, "games": 20}
    arena.run("export", "games", "--tournament", name, "-o", "run.jsonl.gz")
    assert len(gzip.decompress((arena.folder / "run.jsonl.gz").read_bytes()).splitlines()) == 20


@pytest.mark.both_databases
def test_an_author_exports_standings_for_each_variant_but_no_roster(arena):
    roster = arena.folder / "secret.csv"
    roster.write_text(f"name,mark\n{unique('pupil')},excellent\n")
    bot = arena.connect(author=arena.admin.import_roster(roster).created[0])
    name = arena.play([bot.bot, "greedy"], variants=["zelda", "wilderness"]).name
    command = ["export", "standings", "--tournament", name, "--by-variant"]
    assert "excellent" in arena.run(*command).stdout
    rows = arena.json(*command, token=arena.author().token)
    assert "excellent" not in json.dumps(rows)
    variants = [("", 40), ("zelda", 20), ("wilderness", 20)]
    assert [(row["variant"], row["games"]) for row in rows[::2]] == variants
    assert all(row["low"] <= row["win_rate"] <= row["high"] for row in rows)


def test_an_export_that_fails_leaves_the_earlier_file(arena):
    name = arena.play(HOUSE).name
    file, table = arena.folder / "kept.jsonl", arena.folder / "kept.parquet"
    file.write_text("earlier")
    table.write_text("earlier")
    (match,) = arena.admin.list_matches(name)
    with altered(arena, update(Game).values(log=b"UNO\1garbage"), match.id):
        arena.run("export", "games", "--tournament", name, "-o", file, ok=False)
        arena.run("export", "decisions", "--tournament", name, "-o", table, ok=False)
    assert [each.read_text() for each in arena.folder.glob("kept.*")] == ["earlier"] * 2


def test_decisions_are_exported_as_a_table(arena):
    name = arena.play(HOUSE).name
    arena.run("export", "decisions", "--tournament", name)
    rows = pq.read_table(arena.folder / "decisions.parquet").to_pylist()
    assert rows == list(exports.decisions(arena.admin, name))
    winners = {(row["game"], row["seat"], row["bot"], row["version"]) for row in rows if row["won"]}
    assert winners == {
        (game["id"], seat := game["winner"], game["bots"][seat], game["versions"][seat])
        for game in exports.games(arena.admin, name)
    }
    for words, told in [
        (["decisions", "-o", "a.csv"], "Name the file .parquet"),
        (["games", "-o", "a.parquet"], "unoarena export decisions"),
        (["standings", "-o", "a.parquet"], "CSV or JSON"),
    ]:
        assert told in arena.run("export", *words, "--tournament", name, ok=False).stderr


def test_exporting_games_takes_no_more_memory_for_more_of_them(arena, monkeypatch):
    monkeypatch.setattr("unoarena._client._PAGE_SIZE", 20)

    def peak(count):
        name = arena.play(HOUSE, games=count, rated=False).name
        next(exports.games(arena.admin, name))
        tracemalloc.start()
        try:
            assert sum(1 for _ in exports.games(arena.admin, name)) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(40) * 2 > peak(240)


@contextmanager
def altered(arena, statement, match, number=3):
    """One row is falsified, and put right afterwards, since other tests read this arena."""
    database, table = Database(arena.database_url), Base.metadata.tables[statement.table.name]
    row = table.c.match_id == match, table.c.get("number", table.c.get("position")) == number
    with database.write() as session:
        true = dict(session.execute(select(table).where(*row)).mappings().one())
        session.execute(statement.where(*row))
    try:
        yield
    finally:
        with database.write() as session:
            session.execute(delete(table).where(*row))
            session.execute(insert(table).values(true))
        database.engine.dispose()


def with_another_seed(log):
    game = GameLog.from_bytes(log)
    return GameLog(**{**vars(game), "seed": "0" * 64}).to_bytes()


def with_a_move_left_out(log):
    game = GameLog.from_bytes(log)
    return GameLog(**{**vars(game), "_codes": game._codes[:-8] + game._codes[-7:]}).to_bytes()


@pytest.mark.both_databases
def test_verify_fails_on_what_was_altered_in_sql(arena):
    name = arena.play(HOUSE, games=5, rated=False).name
    assert arena.admin.verify(name) == 5
    (match,) = arena.admin.list_matches(name)
    logs = [game.log for game in arena.admin.iter_games(name)]
    for what, statement, number, words in [
        ("seed", update(Game).values(log=with_another_seed(logs[2])), 3, "-3"),
        ("move", update(Game).values(log=with_a_move_left_out(logs[2])), 3, "-3"),
        ("cut", update(Game).values(log=logs[2][:-3]), 3, "-3"),
        ("swapped", update(Game).values(log=logs[1]), 3, "another game"),
        ("winner", update(Game).values(winner=1 - Game.winner), 3, "was credited"),
        ("deleted", delete(Game), 3, "stored wins"),
        ("count", update(Player).values(wins=Player.wins + 1), 0, "stored wins"),
    ]:
        with altered(arena, statement, match.id, number):
            assert words in arena.run("verify", "--tournament", name, ok=False).stderr, what
        assert arena.admin.verify(name) == 5
