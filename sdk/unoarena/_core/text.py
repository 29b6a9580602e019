"""Reading text as people really save it, and showing users' text safely."""

import importlib.util
import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from unoarena.errors import InvalidInputError
from unoarena.rules._spelling import unknown as unknown

MAX_FILE_BYTES = 1 << 20

# Control characters, bidirectional overrides and lone surrogates; tab and newline are kept.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Each with its rank among readings that are all plausible. A few words in an 8-bit encoding can
# also pass for Chinese in UTF-16.
_ENCODINGS = {"utf_8": 0, "cp1252": 1, "utf_16": 2, "utf_16_le": 2, "utf_16_be": 2}
_CURLY_QUOTES = str.maketrans("“”„‘’\u00a0", '"""\'\' ')


class Decoded(NamedTuple):
    text: str
    legacy: bool = False
    """It is not Unicode and was taken for Windows-1252, which other code pages resemble."""


def decode(data: bytes) -> Decoded:
    """Read UTF-8, UTF-16 or Windows-1252, with any byte order mark and line ending."""
    from charset_normalizer import from_bytes

    # Names from many languages look like noise to it, so it is told to allow for much.
    readings = from_bytes(data, cp_isolation=list(_ENCODINGS), threshold=1.0)
    best = min(readings, key=lambda each: _ENCODINGS[each.encoding], default=None)
    if best is None:
        raise InvalidInputError("This is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    text = str(best).replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    return Decoded(text, best.encoding == "cp1252")


def to_utf8(data: bytes, encoding: str) -> bytes:
    """For a file whose encoding the user has named."""
    try:
        return data.decode(encoding).encode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidInputError(
            f"Line {line} is not {encoding} text. Name the encoding that the file was saved in, "
            "or retype that line and save the file as UTF-8."
        ) from None
    except (LookupError, ValueError):
        raise InvalidInputError(
            f"Unknown encoding {encoding[:40]!r}. Give one such as cp1250, cp1251 or shift_jis."
        ) from None


def read_source(path: Path) -> str:
    """Read a Python file as Python does, which obeys a line that declares the encoding."""
    data = path.read_bytes()
    with suppress(SyntaxError, UnicodeDecodeError):
        if b"\0" not in data:
            return importlib.util.decode_source(data)
    # Saved by an editor or shell of Windows, in an encoding that Python itself would refuse.
    return decode(data).text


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
