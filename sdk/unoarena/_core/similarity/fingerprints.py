"""Source code, reduced to hashes that renaming, re-commenting and reformatting do not change.

Pygments' patterns can take very long on odd text, so the arena runs this only in a sandbox.
"""

import dataclasses
import hashlib
import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import Final, TypedDict

from unoarena._core.programs.languages import LANGUAGES, PYTHON
from unoarena._core.text import decode
from unoarena.errors import InvalidInputError
from unoarena.rules import Card, Event, View

RUN: Final = 12
"""How many tokens in a row make one fingerprint."""
MAX_TOKENS: Final = 30_000
MAX_SOURCE_BYTES: Final = 256 << 10
"""Of one file. A larger one is a library or a table."""

# C is read as C++, so that a copy which changes only the suffix reads the same.
_LEXERS: Final = {
    **{suffix: each.name for each in LANGUAGES.values() for suffix in each.suffixes},
    **dict.fromkeys((".c", ".h", ".hh", ".hpp"), "cpp"),
    ".py": PYTHON,
}
_IMPORT: Final = re.compile(r"[ \t]*(import|from \S+ import|package|use|using|mod) +[\w\"'({*]")
_LAYOUT: Final = frozenset(";,{}\\")
_SYMBOL: Final = re.compile(r"\w+|\S")


def _folded(name: str) -> str:
    return name.replace("_", "").lower()


# Nobody can rename these, and they tell much of what a line is about.
_FIELDS: Final = frozenset(
    _folded(name)
    for name in (*vars(View), *vars(Card), *(field.name for field in dataclasses.fields(Event)))
    if not name.startswith("_")
)


class SourceFile(TypedDict):
    name: str
    lines: list[int]
    """The line of each token."""
    hashes: list[int]
    """Of the run that starts at each token, as far as a whole run fits."""


class Code(TypedDict):
    files: list[SourceFile]
    left_out: int
    """How many source files were past the limits."""


def is_source(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in _LEXERS


def read_code(contents: Mapping[str, bytes]) -> Code:
    """The smallest files come first, so that a library cannot crowd out the author's own."""
    names = sorted(filter(is_source, contents), key=lambda name: (len(contents[name]), name))
    files: list[SourceFile] = []
    room = MAX_TOKENS
    for name in names:
        if len(contents[name]) > MAX_SOURCE_BYTES:
            break
        tokens = list(_tokens(name, _text(contents[name])))
        if (room := room - len(tokens)) < 0:
            break
        words = [word for word, _ in tokens]
        hashes = [_hash(words[at : at + RUN]) for at in range(len(words) - RUN + 1)]
        files.append({"name": name, "lines": [line for _, line in tokens], "hashes": hashes})
    return {"files": sorted(files, key=lambda x: x["name"]), "left_out": len(names) - len(files)}


def _text(source: bytes) -> str:
    try:
        return decode(source).text
    except InvalidInputError:
        # What cannot be read is in comments and strings, which do not count.
        return source.decode(errors="replace").replace("\r\n", "\n")


def _hash(words: list[str]) -> int:
    return int.from_bytes(hashlib.blake2b(" ".join(words).encode(), digest_size=6).digest())


def _tokens(name: str, text: str) -> Iterator[tuple[str, int]]:
    """Each with its line. All names are one word, as are all numbers and all strings."""
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Comment, Name, Number, String, is_token_subtype

    lexer = get_lexer_by_name(_LEXERS[PurePosixPath(name).suffix.lower()], stripnl=False)
    imports = {at for at, each in enumerate(text.split("\n"), 1) if _IMPORT.match(each)}
    line, owner, last = 1, "", ""
    for kind, value in lexer.get_tokens(text.replace("->", ".")):
        is_a = partial(is_token_subtype, kind)
        if is_a(Comment) or is_a(String.Doc) or line in imports:
            words = []
        elif is_a(String):
            words = [] if last == '"' else ['"']
        elif is_a(Number):
            words = ["0"]
        elif is_a(Name):
            is_field = last == "." and owner not in ("self", "this") and _folded(value) in _FIELDS
            words = [_folded(value) if is_field else "$"]
        else:
            words = [x for x in _SYMBOL.findall(value) if x not in _LAYOUT]
        for word in words:
            yield word, line
            owner, last = (owner if word == "." else value), word
        line += value.count("\n")
