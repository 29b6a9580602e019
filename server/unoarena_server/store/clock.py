"""The database's clock. Leases and heartbeats use it, so that machines need not agree."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, literal_column, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import Session
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from unoarena_server.store.columns import UtcTime
from unoarena_server.store.database import utc_now


class _Time(FunctionElement[datetime]):
    type = UtcTime()
    inherit_cache = True


@compiles(_Time, "postgresql")
def _on_postgresql(time: _Time, compiler: SQLCompiler, **options: Any) -> str:
    offset = compiler.process(time.clauses, **options)
    return f"(timezone('UTC', statement_timestamp()) + interval {offset})"


@compiles(_Time)
def _on_sqlite(time: _Time, compiler: SQLCompiler, **options: Any) -> str:
    # Times are compared as text, so this pads its milliseconds to the stored microseconds.
    return f"strftime('%Y-%m-%d %H:%M:%f000', 'now', {compiler.process(time.clauses, **options)})"


def database_time(offset: timedelta = timedelta()) -> ColumnElement[datetime]:
    """In SQL, the time when the statement runs, plus a constant. It costs no round trip."""
    return _Time(literal_column(f"'{offset.total_seconds():+.3f} seconds'"))


_NOW = select(database_time())


def database_now(session: Session) -> datetime:
    """Asked once in a session. SQLite runs in this process, and so shares its clock."""
    if "now" not in session.info:
        connection = session.connection()
        is_sqlite = connection.dialect.name == "sqlite"
        session.info["now"] = utc_now() if is_sqlite else connection.scalar(_NOW)
    now: datetime = session.info["now"]
    return now
