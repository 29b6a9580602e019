"""Reading a workbook's cells, in a process of its own.

A workbook of a few bytes can have cells in opposite corners of a sheet. Calamine then asks for
room for all those between, and aborts its process if there is none.
"""

import io
import json
import subprocess
import sys
import zipfile
from contextlib import suppress

from unoarena.errors import InvalidInputError, LimitError
from unoarena_server.accounts.rosters import limits

Sheets = dict[str, list[tuple[int, list[str]]]]
"""By the sheet's name, each row that is not empty, with its number."""

_ZIP, _COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_UNREADABLE = 3
_WAY_OUT = 'Save the class list as "CSV UTF-8", and import that.'


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _COMPOUND_FILE))


def read_sheets(data: bytes) -> Sheets:
    """The visible sheets of an .xlsx, .xls or .ods file."""
    command = [sys.executable, "-P", "-m", __name__]
    try:
        done = subprocess.run(
            command, input=data, capture_output=True, timeout=limits.MAX_WORKBOOK_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise LimitError(
            f"The workbook takes over {limits.MAX_WORKBOOK_SECONDS} s to read. {_WAY_OUT}"
        ) from None
    if done.returncode == _UNREADABLE:
        raise InvalidInputError(
            f"This file is no workbook, or is damaged, or has a password. {_WAY_OUT}"
        )
    if done.returncode:
        raise LimitError(
            f"The workbook is too large to read, or has cells far from the rest. {_WAY_OUT}"
        )
    sheets: Sheets = json.loads(done.stdout)
    return sheets


def _read(data: bytes) -> Sheets:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if data.startswith(_ZIP):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(each.file_size for each in archive.infolist()) > limits.MAX_WORKBOOK_BYTES:
                raise MemoryError
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets: Sheets = {}
    # As much text as a CSV file of the largest size could hold, with room for its empty cells.
    room = 2 * limits.MAX_ROSTER_BYTES
    for sheet in book.sheets_metadata:
        if sheet.visible != SheetVisibleEnum.Visible or sheet.typ != SheetTypeEnum.WorkSheet:
            continue
        sheets[sheet.name] = []
        rows = book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
        for number, row in enumerate(rows, 1):
            if any(cells := [_text(value) for value in row]):
                sheets[sheet.name].append((number, cells))
                room -= len(cells) + sum(map(len, cells))
            if room < 0:
                raise MemoryError
    return sheets


def _text(value: object) -> str:
    # Every number is stored as a float, a student's id too.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _main() -> None:
    with suppress(ImportError, ValueError, OSError):  # Not every system has these limits.
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (limits.MAX_WORKBOOK_MEMORY,) * 2)
    try:
        json.dump(_read(sys.stdin.buffer.read()), sys.stdout)
    except BaseException as error:  # A panic in Calamine is no Exception.
        if isinstance(error, MemoryError) or "limit exceeded" in str(error):
            raise
        sys.exit(_UNREADABLE)


if __name__ == "__main__":
    _main()
