"""Reading a class list as a spreadsheet or a course system saves it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from unoarena._core.login import INVITATION_PREFIX
from unoarena._core.text import decode, printable
from unoarena.errors import InvalidInputError, LimitError
from unoarena_server.accounts.garbling import check_windows_1252, wrong_encoding
from unoarena_server.validation.error_list import refuse
from unoarena_server.validation.names import account_name, check_name

MAX_ROSTER_BYTES = 2 << 20
MAX_ROWS = 5_000
MAX_COLUMNS = 200
MAX_CELL_LENGTH = 1_000
MAX_NAME_CELL_LENGTH = 200

_ROWS_ABOVE_HEADER = 50
_HEADER_WITHIN = 100_000  # Characters.
# Semicolons first: under a lone `name` header, the comma in "Müller, Zoë" is part of the name.
_DELIMITERS = ";,\t|"
_SEPARATOR_LINE = re.compile(r'\A"?sep=(.)"?[,;\t ]*$', re.IGNORECASE | re.MULTILINE)
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# The headers that give a person's name, best first.
_NAME_HEADERS = (
    ("name",),
    ("fullname",),
    ("studentname",),
    ("firstname", "lastname"),
    ("firstname", "surname"),
)


@dataclass(frozen=True, slots=True)
class RosterRow:
    """One person. `details` holds the roster's other columns, as text under their own headers."""

    line: int
    name: str
    account: str
    group: str | None
    details: dict[str, str]


@dataclass(frozen=True, slots=True)
class _Header:
    line: int
    delimiter: str
    titles: list[str]
    name: list[int]


def read_roster(data: bytes) -> list[RosterRow]:
    """Read every row, or raise InvalidInputError with the line of each bad one."""
    if len(data) > MAX_ROSTER_BYTES:
        raise LimitError(f"The roster has {len(data):,} bytes; the limit is {MAX_ROSTER_BYTES:,}.")
    if data.startswith(_WORKBOOKS):
        raise InvalidInputError('This is a workbook. Save it as "CSV UTF-8", and import that.')
    try:
        text, legacy = decode(data)
    except InvalidInputError:
        raise wrong_encoding("The roster is not UTF-8, UTF-16 or Windows-1252 text.") from None
    text = text.lstrip("\ufeff")
    header = _find_header(text[:_HEADER_WITHIN])
    keys = [column_key(title) for title in header.titles]
    group = keys.index("group") if "group" in keys else None
    people: dict[str, RosterRow] = {}
    mistakes: list[str] = []
    for line, cells in _records(text, header.delimiter):
        # Lists that were pasted together repeat their header.
        if line <= header.line or (cells and [column_key(cell) for cell in cells] == keys):
            continue
        if len(people) + len(mistakes) == MAX_ROWS:
            raise LimitError(f"The roster has over {MAX_ROWS:,} rows. Import it in parts.")
        if legacy and cells:
            check_windows_1252(line, cells, [cells[at] for at in header.name if at < len(cells)])
        try:
            row = _person(line, cells, header, group)
        except InvalidInputError as error:
            mistakes.append(f"Line {line}: {error}")
            continue
        first = people.setdefault(row.account, row)
        if first is not row:
            mistakes.append(
                f"Line {line}: {row.name!r} and line {first.line}'s {first.name!r} both give the"
                f" account {row.account!r}. Remove one, or add an initial to tell them apart."
            )
    refuse("The roster", mistakes)
    if not people:
        raise InvalidInputError(f"The roster lists nobody under its header on line {header.line}.")
    return list(people.values())


def _find_header(text: str) -> _Header:
    """The widest early row with a name column, under whichever delimiter makes it so."""
    declared = _SEPARATOR_LINE.match(text)
    found = []
    for delimiter in declared[1] if declared and declared[1] != '"' else _DELIMITERS:
        for line, cells in islice(_records(text, delimiter), _ROWS_ABOVE_HEADER):
            keys = [column_key(cell) for cell in cells or ()]
            wanted = next((each for each in _NAME_HEADERS if set(each) <= set(keys)), None)
            if cells and wanted:
                found.append(_Header(line, delimiter, cells, [keys.index(key) for key in wanted]))
    if not found:
        start = text.strip().partition("\n")[0]
        raise InvalidInputError(
            'The roster has no column headed "name". Its first line should be like: name,group'
            + (f" but is {start[:80]!r}." if start else ", but the file is empty.")
        )
    header = max(found, key=lambda each: (sum(map(bool, each.titles)), len(each.titles)))
    _check_titles(header)
    return header


def _check_titles(header: _Header) -> None:
    if len(header.titles) > MAX_COLUMNS:
        raise LimitError(f"The roster has over {MAX_COLUMNS} columns. Remove some.")
    seen = set()
    for title in filter(None, header.titles):
        if len(title) > MAX_NAME_CELL_LENGTH:
            raise InvalidInputError(
                f"Line {header.line}: A header is over {MAX_NAME_CELL_LENGTH} characters long."
            )
        if column_key(title) in seen:
            raise InvalidInputError(
                f"Line {header.line}: Two columns are headed {title!r}. Rename or remove one."
            )
        seen.add(column_key(title))


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str] | None]]:
    """Each row that is not empty, with its first line; None for one whose quotes are broken."""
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


def column_key(title: str) -> str:
    """What two spellings of one header have in common."""
    return re.sub(r"[-_\s]", "", title.casefold())


def _person(line: int, cells: list[str] | None, header: _Header, group: int | None) -> RosterRow:
    if cells is None:
        raise InvalidInputError('A cell that opens with a quote (") does not end with one.')
    width = len(header.titles)
    if any(cells[width:]):
        raise InvalidInputError(
            f"The row has {len(cells)} cells and the header {width}."
            f" Put quotes around any cell that contains {header.delimiter!r}."
        )
    if max(map(len, cells)) > MAX_CELL_LENGTH:
        raise InvalidInputError(f"A cell is over the limit of {MAX_CELL_LENGTH:,} characters.")
    if any(f"unoarena login {INVITATION_PREFIX}" in cell for cell in cells):
        raise InvalidInputError("This is an invitation, which is secret. Import the roster itself.")
    row = dict(enumerate(cells))
    name = " ".join(word for at in header.name for word in row.get(at, "").split())
    if not name:
        raise InvalidInputError("The name is missing.")
    if len(name) > MAX_NAME_CELL_LENGTH:
        raise InvalidInputError(f"The name is over {MAX_NAME_CELL_LENGTH} characters long.")
    if "\ufffd" in printable(name):
        raise InvalidInputError(
            f'The name {name!r} has a damaged character. Retype it and save as "CSV UTF-8".'
        )
    # First and last names stay as columns, so that an export can be matched to its source.
    used = {group, header.name[0]} if len(header.name) == 1 else {group}
    details = {
        printable(title) or f"column {at + 1}": printable(row.get(at, ""))
        for at, title in enumerate(header.titles)
        if at not in used and (title or row.get(at))
    }
    in_group = "" if group is None else row.get(group, "")
    return RosterRow(
        line, name, account_name(name), check_name(in_group, "group") if in_group else None, details
    )
