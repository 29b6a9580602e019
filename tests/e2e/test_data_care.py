"""`unoarena db`, on arenas that really play."""

import shutil
import sqlite3
import stat
import subprocess
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from sqlalchemy import create_engine, insert, select, update

from tests.support.arena import Arena
from tests.support.command import COMMAND
from tests.support.heartbeats import beating
from tests.support.waiting import wait_for
from unoarena.errors import UnoArenaError
from unoarena_server.commands.db import db as command
from unoarena_server.store import backups, pruning
from unoarena_server.store.database import Database, parse_url, utc_now
from unoarena_server.store.models import AuditEntry, Base, Secret, Tournament

# More than one of the batches in which games are copied and pruned.
LONG = 2100


def db(*arguments, ok=True):
    """In this process, which saves seconds. `Arena.run` gives the installed command."""
    done = CliRunner().invoke(command, list(map(str, arguments)), env={"UNOARENA_DATABASE_URL": ""})
    if ok:
        assert done.exit_code == 0, done.exception
        return done.output
    assert isinstance(done.exception, UnoArenaError), done.exception
    return str(done.exception)


def contents(url):
    """Every row that outlives the arena's processes."""
    engine = create_engine(parse_url(url))
    with engine.connect() as connection:
        found = {
            name: connection.execute(select(table).order_by(*table.primary_key)).all()
            for name, table in Base.metadata.tables.items()
            if name not in ("processes", "presences")
        }
    engine.dispose()
    return found


@pytest.fixture(scope="module")
def played_by_backend():
    return {}


@pytest.fixture
def played(played_by_backend, backend, new_urls, tmp_path_factory):
    """A stopped arena, its backup from the middle of `open`, and another from the end."""
    if backend not in played_by_backend:
        played_by_backend[backend] = play_and_back_up(tmp_path_factory.mktemp("played"), new_urls())
    return played_by_backend[backend]


def play_and_back_up(folder, urls):
    arena = Arena(folder, "--public-host", "localhost", urls=urls)
    try:
        author = arena.author()
        short = arena.play(["random", "greedy"], name="short", variants=["zelda"], games=30)
        arena.play(["random", "greedy"], name="long", games=LONG)
        away = arena.absent_bot(author)
        arena.create(["random", "greedy", away.bot], name="open", show_up_time="1h")
        wait_for(lambda: arena.admin.get_tournament("open").games == 20)
        arena.run("db", "backup", "running.db")
        ratings = arena.admin.leaderboard("zelda")
    finally:
        arena.close()
    arena.run("db", "backup", "stopped.db")
    return SimpleNamespace(arena=arena, author=author, short=short, ratings=ratings, folder=folder)


@pytest.mark.slow
@pytest.mark.both_databases
def test_a_backup_from_mid_tournament_restores_to_the_other_database_and_plays_on(
    played, backend, postgres, redis_server, tmp_path
):
    urls, where = {}, ["--data-dir", tmp_path / "data"]
    if backend == "sqlite":
        where = ["--database-url", postgres.new_database()]
        urls = {
            "UNOARENA_DATABASE_URL": where[1],
            "UNOARENA_BROKER_URL": redis_server.new_database(),
        }
    assert "tournaments: 3" in db("restore", played.folder / "running.db", *where)
    arena = Arena(tmp_path, "--public-host", "localhost", urls=urls)
    try:
        assert arena.server.partition("#")[2] == played.arena.server.partition("#")[2]
        assert arena.client(played.author.token).whoami() == played.author.account
        assert arena.admin.get_tournament("short").standings == played.short.standings
        assert arena.admin.leaderboard("zelda") == played.ratings
        assert arena.admin.verify("short") == 30
        assert arena.admin.get_tournament("open").games == 20
        arena.connect(author=played.author)
        assert arena.finish("open").games == arena.admin.verify("open") == 60
        # New rows need ids that the restored ones do not have.
        arena.author()
        assert arena.play(["random", "greedy"]).games == 20

        standings, ratings = (
            arena.admin.get_tournament("long").standings,
            arena.admin.leaderboard("zelda"),
        )
        assert (
            f"Dropped {LONG + 110:,} logs" in arena.run("db", "prune", "--older-than", "0s").stdout
        )
        assert arena.admin.get_tournament("long").standings == standings
        assert arena.admin.leaderboard("zelda") == ratings
        assert "have been pruned" in arena.run("verify", "--tournament", "short").stdout
    finally:
        arena.close()


@pytest.mark.slow
@pytest.mark.both_databases
def test_a_restore_has_every_row_and_only_its_owner_reads_it(played, tmp_path):
    backup = played.folder / "stopped.db"
    db("restore", backup, "--data-dir", tmp_path / "new")
    assert contents(f"sqlite:///{tmp_path}/new/arena.db") == contents(played.arena.database_url)
    for file in (backup, tmp_path / "new/arena.db"):
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert not list(played.folder.glob(".*")) + list(played.folder.glob("*.db-*"))
    assert "is not empty" in db("restore", backup, "--data-dir", tmp_path / "new", ok=False)


@pytest.mark.both_databases
def test_a_backup_is_one_moment_though_commits_go_on(database, tmp_path):
    entry = {"account": "", "action": "", "subject": ""}
    with database.write() as session:
        # Enough for several steps on either database.
        session.execute(insert(AuditEntry), [{**entry, "detail": "x" * 4000}] * 5000)
    steps = []

    def commit_meanwhile(done, total):
        steps.append(done)
        with database.write() as session:
            session.add_all([AuditEntry(**entry), Secret(name=str(len(steps)), value=b"")])

    backups.back_up(database, tmp_path / "backup.db", commit_meanwhile)
    rows = contents(f"sqlite:///{tmp_path}/backup.db")
    assert len(steps) > 2
    assert (len(rows["audit_entries"]), rows["secrets"]) == (5000, [])


@pytest.mark.slow
@pytest.mark.both_databases
def test_a_backup_that_does_not_fit_leaves_the_earlier_one(played, tmp_path):
    earlier = tmp_path / "backup.db"
    earlier.write_text("earlier")
    done = subprocess.run(
        ["prlimit", "--fsize=400000", COMMAND, "db", "backup", earlier, "--force"],
        env=played.arena.environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert f"No backup was written to {earlier}: disk I/O error" in done.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.slow
def test_copy_moves_every_row_to_postgresql_once(played, postgres, tmp_path):
    db("restore", played.folder / "stopped.db", "--data-dir", tmp_path)
    source, url = f"sqlite:///{tmp_path}/arena.db", postgres.new_database()
    options = ["--data-dir", tmp_path, "--database-url", url.replace("@", ":hidden@")]
    assert "was empty" in db("upgrade", *options)
    said = db("copy", *options)
    assert f"games: {LONG + 50:,}" in said
    assert "hidden" not in said
    assert "is not empty" in db("copy", *options, ok=False)
    assert contents(url) == contents(source)
    assert "up to date" in db("upgrade", *options)


@pytest.mark.slow
def test_a_copy_that_fails_or_would_miss_games_leaves_nothing(played, postgres, tmp_path):
    shutil.copy(played.folder / "stopped.db", tmp_path / "arena.db")
    url = postgres.new_database()
    options = ["--data-dir", tmp_path, "--database-url", url]
    with closing(sqlite3.connect(tmp_path / "arena.db", isolation_level=None)) as source:
        source.execute("UPDATE games SET match_id = 999 WHERE number = ?", [LONG])
        assert "A row of games was refused" in db("copy", *options, ok=False)
    database = Database(f"sqlite:///{tmp_path}/arena.db")
    with beating(database, "worker"):
        assert "Stop it first" in db("copy", *options, ok=False)
    database.engine.dispose()
    assert "was empty" in db("upgrade", *options)


@pytest.mark.slow
@pytest.mark.both_databases
def test_prune_drops_only_the_logs_of_tournaments_that_ended_long_enough_ago(played, database_url):
    options = ["--database-url", database_url]
    db("restore", played.folder / "stopped.db", *options)
    database = Database(database_url)

    def set_long(**values):
        with database.write() as session:
            session.execute(update(Tournament).filter_by(name="long").values(**values))

    set_long(finished_at=utc_now() - timedelta(days=100))
    before = contents(database_url)
    assert "No tournament" in db("prune", "--older-than", "101d", *options)
    assert f"{LONG:,} logs" in db("prune", "--older-than", "90 days", "--dry-run", *options)
    assert contents(database_url) == before

    found = pruning.find_old(database, utc_now() - timedelta(days=90))
    set_long(state="running", finished_at=None)
    assert pruning.prune(database, found, print) == 0
    set_long(state="finished", finished_at=found[0].ended_at)

    said = db("prune", "--older-than", "90d", *options)
    assert f"Dropped {LONG:,} logs" in said
    assert "VACUUM" in said
    after = contents(database_url)
    assert [game for game in after["games"] if game.log] == [
        *before["games"][:30],
        *before["games"][-20:],
    ]
    assert [game[:3] for game in after["games"]] == [game[:3] for game in before["games"]]
    assert {name for name in after if after[name] != before[name]} == {"games", "audit_entries"}
    database.engine.dispose()


def test_mistakes_are_refused_with_the_way_out(tmp_path):
    arena, absent = ["--data-dir", tmp_path / "arena"], ["--data-dir", tmp_path / "absent"]
    good, cut, newer, empty = (tmp_path / name for name in ("a b?%20.db", "cut", "newer", "empty"))
    db("upgrade", *arena)
    db("backup", good, *arena)
    db("backup", good, "--force", *arena)
    cut.write_bytes(good.read_bytes()[:20_000])
    empty.touch()
    with closing(sqlite3.connect(shutil.copy(good, newer), isolation_level=None)) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    new = ["--data-dir", tmp_path / "new"]
    for arguments, way_out in [
        (["backup", good, *arena], "--force"),
        (["backup", tmp_path / "arena/arena.db", "--force", *arena], "the database itself"),
        (["backup", tmp_path / "no/such.db", *arena], "Cannot write in"),
        (["backup", tmp_path, *absent], "There is no arena"),
        (["restore", cut, *new], "is damaged"),
        (["restore", __file__, *new], "is no backup"),
        (["restore", empty, *new], "holds no arena"),
        (["restore", newer, *new], "Upgrade unoarena"),
        (["copy", *arena], "--database-url"),
        (["prune", "--older-than", "90", *arena], "such as 90d"),
    ]:
        assert way_out in db(*arguments, ok=False)
    assert not (tmp_path / "absent").exists()
    db("restore", good, *new)
