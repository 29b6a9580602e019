"""Syntax that this Python takes, and an arena's older one would not."""

import ast
import io
import sys
import tokenize
import warnings
from dataclasses import dataclass

_FREE_F_STRINGS = (3, 12)


def too_new(source: str, version: tuple[int, int]) -> SyntaxError | None:
    """The first thing in `source` that Python `version` could not parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source, feature_version=min(version, sys.version_info[:2]))
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError):
        return None
    # `feature_version` does not bring back the older rules for f-strings.
    return _in_f_strings(source) if version < _FREE_F_STRINGS <= sys.version_info[:2] else None


@dataclass
class _FString:
    quote: str
    depth: int = 0
    """Of the braces around the token at hand."""


def _in_f_strings(source: str) -> SyntaxError | None:
    around: list[_FString] = []
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        kind, text = tokenize.tok_name[token.type], token.string
        if kind == "FSTRING_END":
            around.pop()
        holding = [each.quote for each in around if each.depth]
        if holding and (problem := _forbidden(kind, text, holding)):
            error = SyntaxError(f"inside an f-string's braces, {problem} needs Python 3.12")
            error.lineno = token.start[0]
            return error
        if kind == "FSTRING_START":
            around.append(_FString(text.lstrip("fFrR")))
        elif around and kind == "OP":
            around[-1].depth += (text == "{") - (text == "}")
    return None


def _forbidden(kind: str, text: str, quotes: list[str]) -> str:
    if any(quote in text for quote in quotes):
        return "using its own kind of quote again"
    if "\\" in text and (kind != "FSTRING_MIDDLE" or len(quotes) > 1):
        return "a backslash"
    if kind == "COMMENT":
        return "a comment"
    return "a line break" if "\n" in text and kind == "NL" and min(map(len, quotes)) == 1 else ""
