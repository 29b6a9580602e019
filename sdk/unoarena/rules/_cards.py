"""Colours and cards."""

import threading
from dataclasses import dataclass
from enum import StrEnum
from typing import Final
from weakref import WeakValueDictionary

from unoarena.rules._newer import member


class Color(StrEnum):
    """One of the four colours. It equals its name: `Color.RED == "red"`."""

    RED = "red"
    YELLOW = "yellow"
    GREEN = "green"
    BLUE = "blue"


COLORS: Final[tuple[Color, ...]] = tuple(Color)
NO_COLOR: Final = 4


def any_color(name: str) -> Color | None:
    """The colour that an arena names, even one that this SDK does not know."""
    return member(Color, name) if name else None


@dataclass(frozen=True, slots=True, weakref_slot=True, eq=False, repr=False)
class Card:
    """A card. Its copies in a deck are one object, so `==`, `in` and `count` work on hands."""

    id: int
    """Its place in `Variant.cards`."""
    name: str
    """`red-5`, `blue-draw-two`, `wild-draw-four`."""
    color: Color | None
    """None for a wild."""
    symbol: str
    """What it matches by, other than colour: `5`, `draw-two`; a wild's whole name."""
    number: int | None
    """0 to 9 for a number card."""
    points: int

    @property
    def is_wild(self) -> bool:
        return self.color is None

    def __hash__(self) -> int:
        # Not by address, so that a set of these has the same order in every process.
        return self.id

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<Card {self.name}>"

    def __reduce__(self) -> tuple[object, ...]:
        return make_card, (self.id, self.color, self.symbol, self.points)


# Weak, since variant files can name new cards without end.
_CARDS: WeakValueDictionary[tuple[int, str, int], Card] = WeakValueDictionary()
_LOCK = threading.Lock()


def make_card(card_id: int, color: Color | None, symbol: str, points: int, /) -> Card:
    """The one object for a card. Identity makes comparing and hashing cards cheap."""
    name = symbol if color is None else f"{color}-{symbol}"
    number = int(symbol) if symbol in tuple("0123456789") else None
    card = Card(card_id, name, color, symbol, number, points)
    with _LOCK:
        return _CARDS.setdefault((card_id, name, points), card)
