"""Refusing a roster that was taken for Windows-1252, when its names then are no names."""

import re
from collections.abc import Iterable

from unoarena.errors import InvalidInputError

# Besides letters and ASCII, what people write in a name.
_PUNCTUATION = "‘’´“”„–—·°©®™\xa0"
# No word of a language that Windows-1252 serves is without a letter from a to z.
_FOREIGN_WORD = re.compile(r"\b[^\W\x00-\x7f]{3,}\b")


def wrong_encoding(cause: str) -> InvalidInputError:
    return InvalidInputError(
        f'{cause} Save it as "CSV UTF-8", or name its encoding with --encoding: '
        "cp1250 for Central Europe or cp1251 for Cyrillic."
    )


def check_windows_1252(line: int, cells: Iterable[str], names: Iterable[str]) -> None:
    if any(map(_is_utf8, cells)):
        raise InvalidInputError(
            f"The roster mixes encodings: line {line} is UTF-8, but some other text is not. Import "
            "it with --encoding utf-8 to find that text, and retype it."
        )
    for name in names:
        odd = any(not (c.isascii() or c.isalpha() or c in _PUNCTUATION) for c in name)
        if odd or _FOREIGN_WORD.search(name):
            raise wrong_encoding(
                f"The roster is not UTF-8, and as Windows-1252 the name on line {line} is garbled."
            )


def _is_utf8(cell: str) -> bool:
    try:
        return cell.encode("cp1252").decode() != cell
    except UnicodeError:
        return False
