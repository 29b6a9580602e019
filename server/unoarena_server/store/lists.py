"""Lists of any length in a statement.

`column.in_(values)` binds a parameter for each value, and a statement may have only 32,766 on
SQLite and 65,535 on PostgreSQL. `among` binds the whole list as one.
"""

import json
from collections.abc import Iterable
from typing import Any

from sqlalchemy import ColumnElement, Dialect, SQLColumnExpression, Text, TypeDecorator, bindparam
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

_Values = list[int] | list[str]


def among(
    column: SQLColumnExpression[Any],
    values: Iterable[int] | Iterable[str] = (),
    *,
    parameter: str | None = None,
) -> ColumnElement[bool]:
    """Whether a column of integers or text holds one of `values`. `~` negates it.

    A statement that is built once names a `parameter`, and is given a list each time it runs.
    """
    return column.bool_op("IN")(_Rows(bindparam(parameter, list(values), _List()), column))


class _List(TypeDecorator[_Values]):
    """A list as text: in JSON for SQLite, and as an array for PostgreSQL."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: _Values | None, dialect: Dialect) -> str:
        if dialect.name == "sqlite":
            return json.dumps(value, ensure_ascii=False)
        return "{" + ",".join(map(_array_item, value or ())) + "}"


def _array_item(value: int | str) -> str:
    if isinstance(value, int):
        return str(value)
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


class _Rows(FunctionElement[Any]):
    """A subquery of a list's values. Its second argument is there to give their type."""

    inherit_cache = True


@compiles(_Rows)
def _compile_rows(rows: _Rows, compiler: SQLCompiler, **options: Any) -> str:
    values, column = rows.clauses
    bound = compiler.process(values, **options)
    if compiler.dialect.name == "sqlite":
        return f"(SELECT value FROM json_each({bound}))"
    return f"(SELECT unnest(CAST({bound} AS {column.type.compile(compiler.dialect)}[])))"
