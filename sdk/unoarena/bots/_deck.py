"""What a variant's cards do, read from their effects, and sets of cards as integers.

A set has one bit for each copy in the deck, so counting cards is `int.bit_count`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from unoarena import Card, Color, Variant

COLORS = tuple(Color)


class Role(IntEnum):
    """The familiar card that a card is most like."""

    NUMBER = 0
    SKIP = 1
    REVERSE = 2
    ATTACK = 3
    WILD = 4
    WILD_ATTACK = 5


@dataclass(frozen=True, slots=True)
class Traits:
    role: Role
    words: frozenset[str]
    """The first word of each effect."""
    stops: bool
    """The next player misses the turn, or most likely will."""
    keeps_turn: bool
    """With two players, it is certain or up to a challenge that its player goes again."""
    self_draw: int
    demands: frozenset[str]
    """The symbols with which the next player must answer."""


def _traits(card: Card, effects: tuple[str, ...]) -> Traits:
    parts = [effect.split() for effect in effects]
    words = frozenset(part[0] for part in parts)
    stops = bool(words & {"skip", "penalty", "challengeable-penalty", "demand"})
    hurts = bool(words & {"penalty", "challengeable-penalty", "demand"}) or any(
        part[0] in ("draw", "draw-until-color") and part[1] != "self" for part in parts
    )
    if card.is_wild:
        role = Role.WILD_ATTACK if hurts else Role.WILD
    elif hurts:
        role = Role.ATTACK
    elif stops or "play-again" in words:
        role = Role.SKIP
    else:
        role = Role.REVERSE if "reverse" in words else Role.NUMBER
    return Traits(
        role,
        words,
        stops,
        keeps_turn=bool(words & {"reverse", "play-again"}) or (stops and "demand" not in words),
        self_draw=sum(int(part[2]) for part in parts if part[:2] == ["draw", "self"]),
        demands=frozenset(word for part in parts if part[0] == "demand" for word in part[1:-2]),
    )


class Deck:
    """One variant's cards."""

    def __init__(self, variant: Variant) -> None:
        self.cards = variant.deck
        """By bit."""
        self.traits = {card: _traits(card, variant.effects(card)) for card in variant.cards}
        self.everything = (1 << len(self.cards)) - 1
        self.copies = dict.fromkeys(variant.cards, 0)
        self.of_color: dict[Color | None, int] = dict.fromkeys([*COLORS, None], 0)
        self.of_symbol = {card.symbol: 0 for card in variant.cards}
        self.of_role = [0] * len(Role)
        for bit, card in enumerate(self.cards):
            self.copies[card] |= 1 << bit
            self.of_color[card.color] |= 1 << bit
            self.of_symbol[card.symbol] |= 1 << bit
            self.of_role[self.traits[card].role] |= 1 << bit
        self.wilds = self.of_color[None]
        self.fits = {card: self.colored_matches(card, card.color) for card in variant.cards}
        """The coloured cards that a coloured card can be played on."""
        self.bluff_with = self.wilds if variant.wilds_bluff else 0
        """What makes a play a bluff, besides a card of the active colour."""

    def colored_matches(self, top: Card, color: Color | None) -> int:
        """The cards other than wilds that can be played on `top`."""
        return (self.of_color[color] | self.of_symbol[top.symbol]) & ~self.wilds

    def adding(self, cards: Iterable[Card], to: int) -> int:
        """The set `to`, with one more copy of each card."""
        for card in cards:
            free = self.copies[card] & ~to
            to |= free & -free
        return to


@lru_cache(maxsize=64)
def deck_of(variant: Variant) -> Deck:
    return Deck(variant)
