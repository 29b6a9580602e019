"""Reading text as people really save it, and showing users' text safely."""

import codecs
import importlib.util
import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from unoarena.errors import InvalidInputError
from unoarena.rules._spelling import unknown as unknown

MAX_FILE_BYTES = 1 << 20

# Control characters, bidirectional overrides and lone surrogates; tab and newline are kept.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CURLY_QUOTES = str.maketrans("“”„‘’\u00a0", '"""\'\' ')


def decode(data: bytes) -> str:
    """Decode UTF-8, UTF-16 or Windows-1252, with any byte order mark and line ending."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", errors="replace")
    elif b"\x00" in data[:2]:
        text = data.decode("utf-16-le" if data[0] else "utf-16-be", errors="replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def read_source(path: Path) -> str:
    """Read a Python file."""
    data = path.read_bytes()
    with suppress(SyntaxError, UnicodeDecodeError):
        if b"\0" not in data:
            return importlib.util.decode_source(data)
    # Saved by an editor or shell of Windows, in an encoding that Python itself would refuse.
    return decode(data)


def read_bytes(path: Path, what: str, limit: int = MAX_FILE_BYTES) -> bytes:
    """Read a user's file, where `what` says what kind of file was wanted."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InvalidInputError(f"Cannot read the {what} {path}: {error.strerror}.") from None
    if len(data) > limit:
        raise InvalidInputError(f"{path} is over the limit of {limit:,} bytes for a {what}.")
    return data


def parse_toml(text: str) -> dict[str, Any]:
    """Parse TOML, forgiving the curly quotes that word processors put in."""
    text = text.removeprefix("\ufeff")
    try:
        try:
            return tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            return tomllib.loads(text.translate(_CURLY_QUOTES))
    except RecursionError:
        raise InvalidInputError("The file nests its lists or tables too deeply.") from None
    except ValueError as error:
        raise InvalidInputError(
            f'This is not valid TOML: {error}. Lines look like: name = "friday"'
        ) from None


def printable(text: str, limit: int | None = None) -> str:
    """Make text from a user safe for a terminal or a database, and cut it to `limit`."""
    return _UNSAFE.sub("\ufffd", text[:limit])


def some(names: Sequence[str], most: int = 10) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
