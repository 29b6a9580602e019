"""What is printed on a card. A card that the site has never met gets its initials and name."""

import textwrap
from dataclasses import dataclass

from unoarena.rules import Card

_MARKS = {"draw-two": "+2", "wild-draw-four": "+4", "wild-triforce": "369"}
_ICONS = {"skip": "skip", "reverse": "reverse", "wild": "wild", "wild-item-box": "parcel"}
_CAPTIONS = {"wild-triforce": ("triforce",), "wild-item-box": ("item box",)}


@dataclass(frozen=True)
class Face:
    name: str
    color: str
    """`wild` for a card without one."""
    mark: str
    icon: str
    """One of the sprite's, in place of a mark."""
    caption: tuple[str, ...]


def face(card: Card) -> Face:
    symbol = card.symbol
    mark = symbol if card.number is not None else _MARKS.get(symbol, "")
    icon, caption = _ICONS.get(symbol, ""), _CAPTIONS.get(symbol, ())
    if mark or icon:
        return Face(card.name, card.color or "wild", mark, icon, caption)
    words = symbol.removeprefix("wild-").replace("-", " ").split()
    initials = "".join(word[0] for word in words[:2]).upper()
    mark = initials if len(initials) > 1 else "".join(words)[:2].capitalize()
    lines = textwrap.wrap(" ".join(words), 10, max_lines=2, placeholder="…")
    return Face(card.name, card.color or "wild", mark, "", tuple(lines))


def numbered(number: int, color: str) -> Face:
    """A card that shows a number of the site's own, such as a place."""
    return Face(str(number), color, str(number), "", ())
