"""A variant: a deck, an opening rule and its cards' effects."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from unoarena.rules._actions import MAX_SEATS
from unoarena.rules._cards import COLORS, NO_COLOR, Card, make_card
from unoarena.rules._catalogue import Catalogue
from unoarena.rules._errors import InvalidInputError
from unoarena.rules._spelling import unknown
from unoarena.rules._table import Rulebook
from unoarena.rules._vocabulary import Setting, compile_effects, compile_opening, first_word

MAX_DECK = 255
MAX_CARD_KINDS = 128
MAX_POINTS = 250


@dataclass(frozen=True)
class CardRule:
    """One card of a variant: how many there are, and what it does."""

    card: Card
    count: int
    effects: tuple[str, ...] = ()


@dataclass(frozen=True)
class Design:
    """Everything that sets one variant apart from another."""

    cards: tuple[CardRule, ...]
    """By card id."""
    hand_size: int = 7
    opening: str = "classic"
    """`classic`, or `number`: cards are turned up until a number shows."""
    wilds_bluff: bool = False
    """Whether holding another wild makes a challengeable card a bluff."""
    stacking: bool = False
    challenges: bool = True
    may_decline: bool = True
    draw_until_playable: bool = False
    house_rules: tuple[str, ...] = field(default=())
    """The names of the house rules that were applied, for people to read."""

    def changing(self, symbol: str, change: Callable[[CardRule], CardRule]) -> "Design":
        """The design with a change to the cards that have this symbol or name."""
        cards = (change(r) if symbol in (r.card.symbol, r.card.name) else r for r in self.cards)
        return replace(self, cards=tuple(cards))

    def counting(self, counts: dict[str, int]) -> "Design":
        """The design with other counts for some symbols."""
        cards = (replace(r, count=counts.get(r.card.symbol, r.count)) for r in self.cards)
        return replace(self, cards=tuple(cards))


def _standard_cards() -> tuple[CardRule, ...]:
    colored = [(str(number), number, ()) for number in range(10)]
    actions = [("skip", 20, ("skip",)), ("reverse", 20, ("reverse",))]
    wilds = [
        ("wild", ()),
        ("wild-draw-four", ("challengeable-penalty 4",)),
        ("wild-triforce", ("demand 3 6 9 or-draw 3",)),
        ("wild-item-box", ("flip-item",)),
    ]
    rules: list[CardRule] = []
    for color in COLORS:
        for symbol, points, effects in [*colored, *actions, ("draw-two", 20, ("penalty 2",))]:
            card = make_card(len(rules), color, symbol, points)
            rules.append(CardRule(card, 1 if symbol == "0" else 2, effects))
    for symbol, effects in wilds:
        rules.append(CardRule(make_card(len(rules), None, symbol, 50), 0, effects))
    return tuple(rules)


STANDARD = Design(_standard_cards())
"""The 100 coloured cards, and each edition's wilds with a count of 0, so that ids agree."""


class Variant:
    """A set of rules to play by. `get_variant` finds one by name."""

    def __init__(self, name: str, design: Design, definition: str | None = None) -> None:
        self.name = name
        self.definition = definition or name
        """Text from which `get_variant` makes this variant again, for ever."""
        self.key = name
        """The name; for a variant from a file, with a digest of its definition."""
        if definition:
            self.key += "@" + hashlib.sha256(definition.encode()).hexdigest()[:12]
        self.known = True
        """False for an arena's variant that is newer than this SDK, which then has no effects."""
        self.hand_size = design.hand_size
        self.house_rules = design.house_rules
        self.wilds_bluff = design.wilds_bluff
        """Whether holding another wild makes a Wild Draw Four a bluff."""
        self.cards: tuple[Card, ...] = tuple(rule.card for rule in design.cards)
        """Every card by its id, including those of which the deck has none."""
        self.deck: tuple[Card, ...] = tuple(r.card for r in design.cards for _ in range(r.count))
        self._design = design
        self._by_name = {card.name: card for card in self.cards}
        self._rules = _compile(design)
        blocked = self._rules.put_back | self._rules.passed_over
        openers = sum(not (blocked >> card.id) & 1 for card in self.deck)
        self.max_seats = min(MAX_SEATS, max(0, openers - 1) // design.hand_size)
        """The largest table at which a card is sure to be left to open the round."""

    def card(self, name: str) -> Card:
        """The card with this name."""
        found = self._by_name.get(name.strip().lower())
        if found is None:
            raise InvalidInputError(unknown("card", name, self._by_name))
        return found

    def effects(self, card: Card) -> tuple[str, ...]:
        """What a card does, in the words of a variant file."""
        return self._design.cards[card.id].effects

    def check_seats(self, seats: int) -> None:
        """Raise unless a table of this size can be dealt."""
        if not 2 <= seats <= MAX_SEATS:
            raise InvalidInputError(f"A table has 2 to {MAX_SEATS} seats, not {seats}.")
        if seats > self.max_seats:
            raise InvalidInputError(
                f"The deck of {self.name} cannot deal {self.hand_size} cards to each of {seats} "
                "seats and be sure to open. Use fewer seats, smaller hands or more cards."
            )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Variant) and other.definition == self.definition

    def __hash__(self) -> int:
        return hash(self.definition)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<Variant {self.key}>"


def _compile(design: Design) -> Rulebook:
    catalogue = Catalogue([rule.card for rule in design.cards])
    deck = [rule.card.id for rule in design.cards for _ in range(rule.count)]
    rules = Rulebook(catalogue, deck, design.hand_size)
    setting = Setting(catalogue.cards, design.stacking, design.challenges)
    rules.steps = [compile_effects(rule.card, rule.effects, setting) for rule in design.cards]
    guarded = _set_of(design.cards, lambda r: "challengeable-penalty" in map(first_word, r.effects))
    if design.opening == "number":
        rules.opening = [[] for _ in design.cards]
        rules.passed_over = _set_of(design.cards, lambda rule: rule.card.number is None)
    else:
        rules.opening = [compile_opening(rule.card, rule.effects) for rule in design.cards]
        rules.put_back = guarded
    rules.honest_only = 0 if design.challenges else guarded
    rules.bluff_with = catalogue.of_color[NO_COLOR] if design.wilds_bluff else 0
    rules.may_decline = design.may_decline
    rules.most_drawn = MAX_DECK if design.draw_until_playable else 1
    return rules


def _set_of(cards: Sequence[CardRule], test: Callable[[CardRule], bool]) -> int:
    return sum(1 << rule.card.id for rule in cards if test(rule))
