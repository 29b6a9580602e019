"""Finding the table in a roster's file: its encoding, its delimiter or sheet, and its header."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from unoarena._core.spreadsheet import column_key
from unoarena._core.text import decode, printable, some
from unoarena.errors import InvalidInputError, LimitError
from unoarena_server.accounts.rosters import workbook
from unoarena_server.accounts.rosters.garbling import wrong_encoding
from unoarena_server.accounts.rosters.limits import MAX_ROSTER_BYTES

Record = tuple[int, list[str] | None]
"""A row that is not empty, with its first line. None stands for one whose quotes are broken."""

_ROWS_ABOVE_HEADER = 50
_HEADER_WITHIN = 100_000  # Characters.
# Semicolons first: under a lone `name` header, the comma in "Müller, Zoë" is part of the name.
_DELIMITERS = ";,\t|"
_SEPARATOR_LINE = re.compile(r'\A"?sep=(.)"?[,;\t ]*$', re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Table:
    line: int
    """The header's."""
    titles: list[str]
    records: Callable[[], Iterable[Record]]
    delimiter: str = ""
    legacy: bool = False
    """It was taken for Windows-1252."""
    sheet: str = ""

    def rows(self) -> Iterator[Record]:
        keys = [column_key(title) for title in self.titles]
        for line, cells in self.records():
            # Lists that were pasted together repeat their header.
            if line > self.line and not (cells and keys == [column_key(each) for each in cells]):
                yield line, cells


def find_table(data: bytes, is_header: Callable[[Sequence[str]], bool]) -> Table:
    """Under the widest early row that is a header; if none is, under the widest of all."""
    if len(data) > MAX_ROSTER_BYTES:
        raise LimitError(f"The roster has {len(data):,} bytes; the limit is {MAX_ROSTER_BYTES:,}.")
    tables = list(_in_workbook(data) if workbook.is_workbook(data) else _in_text(data))
    if not tables:
        raise InvalidInputError(
            "The roster has no columns: the file is empty. Its first line should be like: "
            "name,group"
        )
    headed = [each for each in tables if is_header(each.titles)]
    if len(sheets := list(dict.fromkeys(each.sheet for each in headed))) > 1:
        raise InvalidInputError(
            f"The workbook has a roster on each of the sheets {listed(sheets)}. "
            'Save each as "CSV UTF-8", and import those.'
        )
    return max(headed or tables, key=lambda each: (sum(map(bool, each.titles)), len(each.titles)))


def listed(titles: Iterable[str]) -> str:
    """Short enough for a refusal, whatever the file held."""
    return some([repr(printable(title, 30)) for title in titles if title], 15)


def _in_text(data: bytes) -> Iterator[Table]:
    try:
        text, legacy = decode(data)
    except InvalidInputError:
        raise wrong_encoding("The roster is not UTF-8, UTF-16 or Windows-1252 text.") from None
    text = text.lstrip("\ufeff")
    declared = _SEPARATOR_LINE.match(text)
    for delimiter in declared[1] if declared and declared[1] != '"' else _DELIMITERS:
        for line, cells in islice(_records(text[:_HEADER_WITHIN], delimiter), _ROWS_ABOVE_HEADER):
            if cells:
                yield Table(line, cells, partial(_records, text, delimiter), delimiter, legacy)


def _in_workbook(data: bytes) -> Iterator[Table]:
    for sheet, rows in workbook.read_sheets(data).items():
        cleaned = ((line, [_clean(cell) for cell in cells]) for line, cells in rows)
        records = [(line, cells) for line, cells in cleaned if any(cells)]
        for line, cells in records[:_ROWS_ABOVE_HEADER]:
            yield Table(line, cells, records.copy, sheet=sheet)


def _records(text: str, delimiter: str) -> Iterator[Record]:
    # Strict, or a quote that is never closed would swallow the people below it in silence.
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            cells = [_clean(cell) if cell else cell for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            yield line, None
        else:
            if any(cells):
                yield line, cells


def _clean(cell: str) -> str:
    cell = unicodedata.normalize("NFC", cell).strip().strip("\ufeff\u200b").strip()
    # Some systems write ="00123" to keep a spreadsheet from dropping the zeros.
    quoted = re.fullmatch(r'="([^"]*)"', cell)
    return quoted[1] if quoted else cell
