"""Comparing columns' headers, and writing CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import IO, cast

from unoarena._core.text import printable
from unoarena.errors import InvalidInputError

# A spreadsheet set to split at semicolons or tabs starts a cell after each, whatever the quotes.
_FORMULA = re.compile(r'(^|[;\t\n])(?=[ "\u00a0\u3000]*[-=+@＝＋－＠])')
# A lone dash is how Moodle writes "no grade".
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?|-")


def column_key(title: str) -> str:
    """What two spellings of one header have in common."""
    return re.sub(r"[-_\s]", "", title.casefold())


def readable(value: object) -> object:
    """A value as exports show it: "yes" for True, and four decimal places at most."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return round(value, 4) if isinstance(value, float) else value


def write_csv(
    file: Path | IO[str] | IO[bytes], header: Sequence[str], rows: Iterable[Iterable[object]]
) -> None:
    """Write a table as UTF-8, to a path or an open file. None is an empty cell.

    Text that could run as a formula gets an apostrophe in front. Numbers stay numbers.
    """
    table = io.StringIO()
    csv.writer(table).writerows(map(_cell, row) for row in chain([header], rows))
    text = table.getvalue()
    # Excel needs the byte order mark to see UTF-8; other programs are happier without one.
    text = text if text.isascii() else f"\ufeff{text}"
    if isinstance(file, Path):
        try:
            file.write_bytes(text.encode())
        except OSError as error:
            raise InvalidInputError(f"Cannot write {file}: {error.strerror}.") from None
    elif isinstance(file, io.TextIOWrapper):
        # Past the text layer, which on Windows would change the encoding and the line endings.
        file.flush()
        file.buffer.write(text.encode())
        file.buffer.flush()
    elif isinstance(file, io.RawIOBase | io.BufferedIOBase):
        file.write(text.encode())
    else:
        cast("IO[str]", file).write(text)


def _cell(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    text = printable(str(value).replace("\r\n", "\n").replace("\r", "\n"))
    return text if _NUMBER.fullmatch(text) else _FORMULA.sub(r"\1'", text)
