"""Inserting a row or changing the one that has its key, alike on SQLite and PostgreSQL."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sqlalchemy import inspect
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from unoarena_server.store.models import Base


class Upsert:
    def __init__(self, model: type[Base], changes: Callable[[Any], dict[str, Any]]) -> None:
        """From the columns of the row that was to be inserted, `changes` gives what to set."""
        key = inspect(model).primary_key
        inserts: dict[str, sqlite.Insert | postgresql.Insert] = {
            "sqlite": sqlite.insert(model),
            "postgresql": postgresql.insert(model),
        }
        self._statements = {
            dialect: insert.on_conflict_do_update(index_elements=key, set_=changes(insert.excluded))
            for dialect, insert in inserts.items()
        }

    def execute(self, session: Session, rows: Sequence[Mapping[str, Any]]) -> None:
        connection = session.connection()
        connection.execute(self._statements[connection.dialect.name], rows)
