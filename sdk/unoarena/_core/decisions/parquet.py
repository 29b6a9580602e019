"""Writes the table as Parquet, a row group at a time. Importing this needs the parquet extra."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final

from unoarena._core.decisions.rows import Row
from unoarena._core.extras import needing

with needing("Writing Parquet", "parquet"):
    import pyarrow as pa  # type: ignore[import-untyped]
    import pyarrow.parquet as pq  # type: ignore[import-untyped]

ROWS_A_GROUP: Final = 50_000

_MARK: Final = {b"unoarena": b"decisions"}
# Narrower integers would overflow silently in a user's arithmetic, and are no smaller on disk.
_TYPES: Final[dict[object, Any]] = {
    bool: pa.bool_(),
    int: pa.int64(),
    str: pa.string(),
    str | None: pa.string(),
    list[int]: pa.list_(pa.int64()),
    list[str]: pa.list_(pa.string()),
}
_SCHEMA: Final = pa.schema(
    [(name, _TYPES[kind]) for name, kind in Row.__annotations__.items()], _MARK
)


@contextmanager
def writing(write: Callable[[bytes], object]) -> Iterator[Callable[[Sequence[Row]], None]]:
    """A function that adds rows. After an error the file gets no footer, so no reader takes it."""
    waiting: list[Row] = []
    buffer = io.BytesIO()
    # pyarrow imports more at first use. Later, a bot's modules might hide what it wants.
    pa.array([""], pa.string())

    def pass_on() -> None:
        write(buffer.getvalue())
        buffer.seek(0)
        buffer.truncate()

    def write_group() -> None:
        columns = zip(zip(*waiting, strict=True), _SCHEMA.types, strict=True)
        writer.write_table(pa.table([pa.array(*column) for column in columns], schema=_SCHEMA))
        waiting.clear()
        pass_on()

    def add(rows: Sequence[Row]) -> None:
        waiting.extend(rows)
        if len(waiting) >= ROWS_A_GROUP:
            write_group()

    with pq.ParquetWriter(buffer, _SCHEMA, compression="zstd") as writer:
        yield add
        if waiting:
            write_group()
    pass_on()


def holds_decisions(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return bool(pq.read_schema(file).metadata == _MARK)
    except (OSError, pa.ArrowException):
        return False
