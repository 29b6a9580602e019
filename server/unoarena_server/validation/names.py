"""The names of accounts, bots, groups and tournaments."""

import re
import unicodedata
from collections.abc import Iterable

from unoarena._core.text import unknown
from unoarena.errors import InvalidInputError

MAX_NAME_LENGTH = 64

_MOST_SUGGESTED = 5
_PUNCTUATION = "-_."
_APOSTROPHES = re.compile("['’‘`´]")


def check_name(text: str, what: str) -> str:
    """Return the one spelling under which a name is stored and looked up, or say what is wrong.

    `what` is the kind of thing named, such as "bot". Only a "group" may have spaces.
    """
    name = " ".join(fold(text).split())
    spaces = what.split()[0] == "group"
    if not name:
        raise InvalidInputError(f"The {what} name is empty.")
    if len(name) > MAX_NAME_LENGTH:
        raise InvalidInputError(
            f"The {what} name {name[:20] + '…'!r} has {len(name):,} characters;"
            f" the limit is {MAX_NAME_LENGTH}."
        )
    for character in name:
        if not (in_word(character) or character in _PUNCTUATION or (spaces and character == " ")):
            raise InvalidInputError(
                f"The {what} name {text.strip()[:80]!r} cannot contain {character!r}."
                f" Use letters, digits, {'spaces, ' if spaces else ''}'-', '_' and '.'."
            )
    if not name[0].isalnum():
        raise InvalidInputError(f"The {what} name {name!r} must start with a letter or a digit.")
    return name


def account_name(text: str) -> str:
    """Make an account's name from a login or a full name: "Zoë O'Neil" gives "zoë-oneil".

    A name that is already valid is only case-folded, so it never matters which was given.
    """
    folded = fold(_APOSTROPHES.sub("", text))
    spaced = "".join(
        character if in_word(character) or character in _PUNCTUATION else " "
        for character in folded
        if unicodedata.category(character) != "Cf"
    )
    words = spaced.split()
    if len(words) > 1:
        words = [word.strip(_PUNCTUATION) for word in words]
    name = "-".join(filter(None, words))
    start = next((at for at, character in enumerate(name) if character.isalnum()), None)
    if start is None:
        raise InvalidInputError(f"The name {text[:80]!r} needs at least one letter or digit.")
    return check_name(name[start : start + MAX_NAME_LENGTH], "account")


def unknown_name(what: str, text: str, known: Iterable[str]) -> str:
    """Say that an account or bot is not known. People often give a part, such as a first name."""
    choices, given = list(known), _words(text)
    fitting = sorted(name for name in choices if given and given <= _words(name))
    if not fitting:
        return unknown(what, text, choices)
    listed = " or ".join(map(repr, fitting[:_MOST_SUGGESTED]))
    more = f", or one of {len(fitting[_MOST_SUGGESTED:])} more" if fitting[_MOST_SUGGESTED:] else ""
    return f"Unknown {what} {text[:80]!r}. Did you mean {listed}{more}?"


def _words(name: str) -> set[str]:
    return set(plain_words(fold(name)))


def plain_words(text: str) -> list[str]:
    """Without accents, which not every keyboard has."""
    letters = unicodedata.normalize("NFKD", text)
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))


def fold(text: str) -> str:
    # NFKC, so that full-width and other look-alike forms cannot pass for another name.
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def in_word(character: str) -> bool:
    # Many scripts write their vowels as combining marks.
    return character.isalnum() or unicodedata.category(character) in ("Mn", "Mc")
