"""What each card of a variant does, as numbers, so that a new card needs no training of its own."""

from functools import lru_cache
from typing import Final

from unoarena.rules import Variant
from unoarena.rules._cards import NO_COLOR
from unoarena.rules._variant import MAX_CARD_KINDS

WILD: Final = NO_COLOR
SYMBOLS: Final = 32
"""Room for those of coloured cards."""

# The families of coloured cards, and those of wilds.
PLAIN, STOPPER, REVERSER, ATTACK = range(4)
DEMANDING, GAMBLE = STOPPER, REVERSER
FAMILIES: Final = 4

_UNTIL_A_COLOR: Final = 4
"""About how many cards it takes to draw one of a given colour."""


class Traits:
    """Its lists are indexed by card id."""

    def __init__(self, variant: Variant) -> None:
        design = variant._design
        self.kinds = len(variant.cards)
        self.stacking, self.challenges = design.stacking, design.challenges
        self.may_decline, self.wilds_bluff = design.may_decline, design.wilds_bluff
        self.draws_on = design.draw_until_playable
        self.copies, self.color, self.points, self.family = (_column() for _ in range(4))
        self.symbol = _column()
        """A wild has its family here."""
        self.stops, self.again, self.reverses, self.guarded = (_column() for _ in range(4))
        self.flips, self.swaps, self.passes, self.sheds = (_column() for _ in range(4))
        self.hits_next, self.hits_others, self.hits_self = (_column() for _ in range(3))
        self.demands = _column()
        """A bit for each symbol that answers it."""
        colored = (card.symbol for card in variant.cards if not card.is_wild)
        symbols = list(dict.fromkeys(colored))
        for rule in design.cards:
            card = rule.card.id
            self.copies[card], self.points[card] = rule.count, rule.card.points
            self.color[card] = variant._rules.catalogue.colors[card]
            for effect in rule.effects:
                self._read(card, effect.split(), symbols)
            self.family[card] = self._family(card)
            is_wild = rule.card.is_wild
            self.symbol[card] = self.family[card] if is_wild else symbols.index(rule.card.symbol)
        self.hands_move = any(self.swaps) or any(self.passes)

    def _read(self, card: int, effect: list[str], symbols: list[str]) -> None:
        flags = {
            "skip": self.stops,
            "play-again": self.again,
            "reverse": self.reverses,
            "flip-item": self.flips,
            "swap-hands": self.swaps,
            "pass-hands": self.passes,
            "discard-color": self.sheds,
        }
        hits = {"next": self.hits_next, "self": self.hits_self}
        match effect:
            case [word] if word in flags:
                flags[word][card] = 1
            case ["penalty" | "challengeable-penalty" as word, count]:
                self.stops[card], self.guarded[card] = 1, word != "penalty"
                self.hits_next[card] += int(count)
            case ["draw", who, count]:
                hits.get(who, self.hits_others)[card] += int(count)
            case ["draw-until-color", who]:
                hits.get(who, self.hits_others)[card] += _UNTIL_A_COLOR
            case ["demand", *numbers, "or-draw", count]:
                self.demands[card] = sum({1 << symbols.index(number) for number in numbers})
                self.hits_next[card] += int(count)

    def _family(self, card: int) -> int:
        if self.demands[card]:
            return DEMANDING
        if self.stops[card] and self.hits_next[card]:
            return ATTACK
        if self.stops[card] or self.again[card]:
            return STOPPER
        if self.color[card] == WILD:
            return GAMBLE if self.flips[card] else PLAIN
        return REVERSER if self.reverses[card] else PLAIN


def _column() -> list[int]:
    return [0] * MAX_CARD_KINDS


traits_of = lru_cache(maxsize=64)(Traits)
