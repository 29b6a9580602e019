"""`unoarena db`: upgrade, back up, restore, copy and prune an arena's database."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unoarena._core.durations import to_seconds
from unoarena._core.terminal.output import F, note, print_table, progress, say
from unoarena.errors import ConflictError, InvalidInputError

if TYPE_CHECKING:
    from unoarena_server.store.database import Database

_LONGEST_AGE = timedelta(days=36_500)


def _database_options(command: F) -> F:
    data_dir = click.option(
        "--data-dir",
        envvar="UNOARENA_DATA_DIR",
        show_envvar=True,
        type=click.Path(file_okay=False, path_type=Path),
        help="Where the arena keeps its data.",
    )
    url = click.option(
        "--database-url",
        envvar="UNOARENA_DATABASE_URL",
        show_envvar=True,
        metavar="URL",
        help="PostgreSQL, in place of SQLite.",
    )
    return data_dir(url(command))


@contextmanager
def _opened(data_dir: Path | None, url: str | None, *, new: bool = False) -> Iterator["Database"]:
    """The database that `serve` would use. With `new`, SQLite's file is made if it is missing."""
    from unoarena._core.login import default_data_dir
    from unoarena_server.runtime.settings import embedded_database
    from unoarena_server.store.database import Database

    database = Database(url or embedded_database(data_dir or default_data_dir()))
    if new and database.is_sqlite and not (file := Path(str(database.url.database))).exists():
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)
    # Unwind as for Ctrl-C, so that no half-written file is left.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield database
    finally:
        signal.signal(signal.SIGTERM, before)
        database.engine.dispose()


def _contents(counts: dict[str, int]) -> str:
    return ", ".join(f"{name}: {counts[name]:,}" for name in ("accounts", "tournaments", "games"))


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"


@click.group()
def db() -> None:
    """Look after an arena's database."""


@db.command()
@_database_options
def upgrade(data_dir: Path | None, database_url: str | None) -> None:
    """Migrate to this release's schema, as `serve` does when it starts."""
    from unoarena_server.store import copying, schema

    with _opened(data_dir, database_url, new=True) as database:
        before, after = schema.upgrade(database)
    place = copying.describe(database)
    if before is None:
        say(f"{place} was empty, and now has schema {after}.")
    elif before == after:
        say(f"{place} is up to date, at schema {after}.")
    else:
        say(f"Upgraded {place} from schema {before} to {after}.")


@db.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--force", is_flag=True, help="Replace FILE, once the new backup is whole.")
@_database_options
def backup(file: Path, force: bool, data_dir: Path | None, database_url: str | None) -> None:
    """Write the whole arena to FILE, even while it runs.

    Given a folder, it writes a file there that is named for the time.
    """
    from unoarena_server.store import backups, copying
    from unoarena_server.store.database import utc_now

    if file.is_dir():
        file /= f"arena-{utc_now():%Y%m%dT%H%M%SZ}.db"
    with _opened(data_dir, database_url) as database:
        place = copying.describe(database)
        own = {Path(place + ending).resolve() for ending in ("", "-wal", "-shm")}
        if database.is_sqlite and file.resolve() in own:
            raise InvalidInputError(f"{file} is the database itself. Give another file.")
        if file.exists() and not file.is_file():
            raise InvalidInputError(f"{file} is not an ordinary file. Give a file or a folder.")
        if file.exists() and not force:
            raise ConflictError(f"{file} exists. Give another name, or add --force to replace it.")
        with progress("Backing up") as update:
            backups.back_up(database, file, update)
    say(f"Backed up {place} to {file} ({_megabytes(file.stat().st_size)}).")
    note("Keep it private: it holds the roster, uploads, tokens' hashes and the arena's TLS key.")


@db.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@_database_options
def restore(file: Path, data_dir: Path | None, database_url: str | None) -> None:
    """Fill a new data folder or an empty database from the backup FILE."""
    from unoarena_server.store import backups, copying

    with _opened(data_dir, database_url, new=True) as database, progress("Restoring") as update:
        counts = backups.restore(file, database, update)
    say(f"Restored {file} to {copying.describe(database)} ({_contents(counts)}).")


@db.command()
@_database_options
def copy(data_dir: Path | None, database_url: str | None) -> None:
    """Copy the stopped arena in --data-dir to the empty PostgreSQL at --database-url."""
    from sqlalchemy import exists, select

    from unoarena_server.runtime import processes
    from unoarena_server.store import copying

    if not database_url:
        raise InvalidInputError(
            "Say where to copy to, with --database-url postgresql://USER:PASSWORD@HOST/NAME."
        )
    with _opened(data_dir, None) as source:
        copying.revision_of(source)
        with source.read() as session:
            if session.scalar(select(exists().where(processes.is_alive()))):
                raise ConflictError(
                    f"An arena is running on {copying.describe(source)}, and the copy would miss "
                    "what it does next. Stop it first. If it was killed, wait ten seconds."
                )
        with _opened(None, database_url, new=True) as target, progress("Copying") as update:
            counts = copying.copy(source, target, update)
    say(f"Copied {copying.describe(source)} to {copying.describe(target)} ({_contents(counts)}).")
    note("The original is unchanged. Start `serve` with this --database-url to use the copy.")


def _age(text: str) -> timedelta:
    seconds = to_seconds(text)
    # A bare 90 would be read as seconds, where days were surely meant.
    if (
        seconds is not None
        and text.strip()[-1].isalpha()
        and seconds <= _LONGEST_AGE.total_seconds()
    ):
        return timedelta(seconds=seconds)
    raise InvalidInputError(
        f"--older-than takes days or hours with their unit, such as 90d or 12h, not {text[:40]!r}."
    )


@db.command()
@click.option("--older-than", required=True, metavar="AGE", help="Since its end, such as 90d.")
@click.option("--dry-run", is_flag=True, help="List what would go, and change nothing.")
@_database_options
def prune(older_than: str, dry_run: bool, data_dir: Path | None, database_url: str | None) -> None:
    """Drop the game logs of tournaments that ended long ago. Results and ratings stay.

    Those games can then no longer be replayed, verified or exported. The arena may be running.
    """
    from unoarena_server.store import copying, pruning
    from unoarena_server.store.database import utc_now

    before = utc_now() - _age(older_than)
    with _opened(data_dir, database_url) as database:
        copying.revision_of(database)
        found = pruning.find_old(database, before)
        if not found:
            say(f"No tournament that ended over {older_than} ago has logs.")
            return
        print_table(
            ["tournament", "ended", ">logs", ">size"],
            [(o.tournament, f"{o.ended_at:%Y-%m-%d}", o.games, _megabytes(o.size)) for o in found],
        )
        total = sum(old.games for old in found)
        if dry_run:
            size = _megabytes(sum(old.size for old in found))
            say(f"Without --dry-run, {total:,} logs ({size}) would be dropped.")
            return
        with progress("Pruning", total) as update:
            dropped = pruning.prune(database, found, update)
    say(f"Dropped {dropped:,} logs. Results and ratings are kept.")
    shrink = "`VACUUM FULL games` in psql"
    if database.is_sqlite:
        shrink = f"`sqlite3 {copying.describe(database)} VACUUM`"
    note(
        f"New games reuse the space. To give it back to the disk, stop the arena and run {shrink}."
    )


COMMANDS = [db]
