"""Copying every row of an arena into an empty database, of either kind."""

from collections.abc import Callable
from pathlib import Path

from alembic import command
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, MetaData, Table, exc, exists, func, insert, select

from unoarena.errors import ConflictError, InvalidInputError, NotFoundError
from unoarena_server.store.database import Database
from unoarena_server.store.schema import alembic_config

OnProgress = Callable[[int, int], None]
"""Is told how much is done, and the total."""

_REVISIONS = "alembic_version"
# The copy's workers would otherwise call on the original's arbiters.
_LEFT_OUT = (_REVISIONS, "processes", "presences")
_ROWS_AT_ONCE = 2000
_LARGE_ROWS_AT_ONCE = {"uploads": 1, "legs": 1, "standings": 10, "output": 20, "variants": 100}


def describe(database: Database) -> str:
    """Where it is, without its password."""
    url = database.url
    if database.is_sqlite:
        return str(url.database)
    return url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)


def revision_of(database: Database) -> str:
    """The schema's revision. Raises unless it is an arena's database that this release knows."""
    revision = None
    # Connecting to SQLite would make the file.
    if not database.is_sqlite or Path(describe(database)).is_file():
        with database.read() as session:
            revision = MigrationContext.configure(session.connection()).get_current_revision()
    if revision is None:
        raise NotFoundError(
            f"There is no arena in {describe(database)}. "
            "Give the --data-dir or --database-url that `serve` has."
        )
    scripts = ScriptDirectory.from_config(alembic_config())
    if revision not in {each.revision for each in scripts.walk_revisions()}:
        raise ConflictError(
            f"{describe(database)} has schema {revision}, which is newer than this release's. "
            "Upgrade unoarena. Nothing was changed."
        )
    return revision


def copy(source: Database, target: Database, on_progress: OnProgress) -> dict[str, int]:
    """Copy one state of `source`, whole or not at all. Return each table's count of rows.

    The tables are those that the source has, not the models', so an older schema is copied as it
    is and can be backed up before it is upgraded.
    """
    revision = revision_of(source)
    with source.read() as session, target.explaining(), target.engine.connect() as writer:
        reader = session.connection()
        target.begin_writing(writer)
        for connection in (reader, writer):
            _allow_long_pauses(connection)
        _make_tables(writer, revision, describe(target))
        originals, copies = _tables(reader), _tables(writer)
        counts = {name: _count(reader, originals[name]) for name in copies if name not in _LEFT_OUT}
        done, total = 0, sum(counts.values())
        for name, count in counts.items():
            # In order of their keys, a series comes before the runs that refer to it.
            rows = select(originals[name]).order_by(*originals[name].primary_key)
            rows = rows.execution_options(yield_per=_LARGE_ROWS_AT_ONCE.get(name, _ROWS_AT_ONCE))
            with reader.execute(rows) as result:
                for batch in result.mappings().partitions():
                    _insert(writer, copies[name], [dict(row) for row in batch])
                    done += len(batch)
                    on_progress(done, total)
            if (arrived := _count(writer, copies[name])) != count:
                raise ConflictError(
                    f"{arrived:,} of the {count:,} rows of {name} arrived, so nothing was kept. "
                    "Check that nothing else uses the new database, and try again."
                )
            _move_sequence_on(writer, copies[name])
        if not target.is_sqlite:
            # Without statistics, the first queries would be planned for empty tables.
            writer.exec_driver_sql("ANALYZE")
        writer.commit()
    return counts


def _allow_long_pauses(connection: Connection) -> None:
    """Each side waits while the other works."""
    if connection.dialect.name == "postgresql":
        for limit in ("idle_in_transaction_session_timeout", "statement_timeout"):
            connection.exec_driver_sql(f"SET LOCAL {limit} = 0")


def _tables(connection: Connection) -> dict[str, Table]:
    """Each comes after those that it refers to."""
    found = MetaData()
    found.reflect(connection)
    return {table.name: table for table in found.sorted_tables}


def _make_tables(writer: Connection, revision: str, place: str) -> None:
    present = MigrationContext.configure(writer).get_current_revision()
    tables = [table for name, table in _tables(writer).items() if name != _REVISIONS]
    # The tables that `db upgrade` makes will do, while nothing is in them.
    in_use = any(writer.scalar(select(exists().select_from(table))) for table in tables)
    if in_use or ((tables or present) and present != revision):
        raise ConflictError(
            f"{place} is not empty, and nothing is ever overwritten. "
            "Give a new --data-dir, or the --database-url of a new database."
        )
    config = alembic_config()
    config.attributes["connection"] = writer
    command.upgrade(config, revision)


def _count(connection: Connection, table: Table) -> int:
    return connection.execute(select(func.count()).select_from(table)).scalar_one()


def _insert(writer: Connection, table: Table, rows: list[dict[str, object]]) -> None:
    try:
        writer.execute(insert(table), rows)
    except (exc.DataError, exc.IntegrityError) as error:
        reason = str(error.orig).strip().partition("\n")[0]
        raise InvalidInputError(
            f"A row of {table.name} was refused, so nothing was kept: {reason}. "
            "Mend that row in the original, or use an earlier backup."
        ) from None


def _move_sequence_on(writer: Connection, table: Table) -> None:
    """PostgreSQL's next id knows nothing of rows that came with theirs."""
    key = table.autoincrement_column
    if writer.dialect.name == "postgresql" and key is not None:
        sequence = func.pg_get_serial_sequence(table.name, key.name)
        writer.execute(select(func.setval(sequence, func.max(key))))
