"""The database's clock. Leases and heartbeats use it, so that machines need not agree."""

from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from unoarena_server.store.columns import UtcTime
from unoarena_server.store.database import utc_now

_NOW = select(func.timezone("UTC", func.statement_timestamp(), type_=UtcTime))


def database_now(session: Session) -> datetime:
    """Asked once in a session. SQLite runs in this process, and so shares its clock."""
    if "now" not in session.info:
        connection = session.connection()
        is_sqlite = connection.dialect.name == "sqlite"
        session.info["now"] = utc_now() if is_sqlite else connection.scalar(_NOW)
    now: datetime = session.info["now"]
    return now
