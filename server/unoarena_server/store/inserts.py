"""Inserting thousands of rows with one statement.

PostgreSQL would parse and plan a statement for each row of an ordinary batch, while other writers
wait. Here the rows are bound as one JSON value.
"""

from collections.abc import Sequence

from sqlalchemy import JSON, column, func, insert, inspect, literal, select
from sqlalchemy.orm import Session

from unoarena_server.store.models import Base


def insert_rows(
    session: Session,
    model: type[Base],
    names: Sequence[str],
    rows: Sequence[Sequence[int]],
    **common: object,
) -> None:
    """Each row has an integer for each of the named columns. `common` is the same in all."""
    connection, columns = session.connection(), inspect(model).columns
    unpack = func.json_each if connection.dialect.name == "sqlite" else func.json_array_elements
    row = unpack(literal(rows, JSON)).table_valued(column("value", JSON)).c.value
    values = select(
        *(row[at].as_string().cast(columns[name].type) for at, name in enumerate(names)),
        *(literal(value, columns[name].type) for name, value in common.items()),
    )
    connection.execute(insert(model).from_select([*names, *common], values))
