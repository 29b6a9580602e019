"""A variant's deck and rules in words, for the terminal and the site. All of it is plain text."""

from dataclasses import dataclass

from unoarena.rules import Card, Variant
from unoarena.rules._cards import COLORS
from unoarena.rules._vocabulary import ITEMS, in_order

_WHO = {
    "next": "the next player",
    "previous": "the previous player",
    "chosen": "an opponent of the player's choice",
    "others": "each opponent in turn",
    "self": "the player",
}
_EFFECTS = {
    "draw": "{who} draws {last}",
    "draw-until-color": "{who} draws until a card of the active colour comes",
    "reverse": "the direction changes, and with two players the player goes again",
    "swap-hands": "the player swaps hands with an opponent of their choice",
    "pass-hands": "every hand passes on in the direction of play",
    "discard-color": "the player discards every card of the active colour",
    "skip": "the next player misses the turn",
    "play-again": "the player takes another turn",
    "penalty": "the next player draws {last} and misses the turn",
    "challengeable-penalty": "the next player draws {last} and misses the turn",
    "demand": "the next player must play a {numbers} of the active colour, "
    "or draws {last} and misses the turn",
    "flip-item": "the top card of the draw pile becomes the card to match, and its item acts",
}
_OPENINGS = {
    "classic": "The first card turned up acts on the first player; "
    "a card that can be a bluff is shuffled back.",
    "number": "Cards are turned up until a number shows, and none of them acts.",
}
_HOUSE_RULES = {
    "draw-until-playable": "A player who draws goes on until a playable card comes.",
    "must-play": "A player who holds a playable card may not draw.",
    "no-bluff": "A bluff may not be played, so there are no challenges.",
    "seven-o": "A 7 swaps hands with a chosen opponent, and a 0 passes every hand on.",
    "stacking": "A player hit by a penalty may play a card with the same symbol and pass the sum "
    "on. Whoever does not draws the sum and misses the turn.",
}


@dataclass(frozen=True)
class DeckRow:
    """Cards that are alike but for their colour."""

    symbol: str
    colors: tuple[str, ...]
    """Empty for a wild."""
    count: int
    """Of each colour."""
    total: int
    points: int
    effect: str
    """A sentence; empty for a card that does nothing."""


def deck_rows(variant: Variant) -> list[DeckRow]:
    """The deck, in the order of `variant.cards`."""
    alike: dict[tuple[str, int, int], list[Card]] = {}
    for rule in variant._design.cards:
        if rule.count:
            alike.setdefault((rule.card.symbol, rule.count, rule.card.points), []).append(rule.card)
    return [
        DeckRow(
            symbol,
            tuple(card.color.value for card in cards if card.color),
            count,
            count * len(cards),
            points,
            card_effect(variant, cards[0]),
        )
        for (symbol, count, points), cards in alike.items()
    ]


def card_effect(variant: Variant, card: Card) -> str:
    """What a card does, as a sentence; empty if it does nothing."""
    effects = in_order(variant.effects(card))
    names_color = card.is_wild and "flip-item" not in effects
    clauses = ["the player names a colour"] * names_color + [_clause(e) for e in effects]
    text = "; ".join(clauses)
    return f"{text[0].upper()}{text[1:]}." if text else ""


def _clause(effect: str) -> str:
    word, *args = effect.split()
    args = args or [""]
    numbers = " or ".join(", ".join(args[:-2]).rsplit(", ", 1))
    return _EFFECTS[word].format(who=_WHO.get(args[0]), last=args[-1], numbers=numbers)


def rule_sentences(variant: Variant) -> list[str]:
    """What a player who knows UNO has to be told, besides the deck."""
    design = variant._design
    words = {e.split()[0] for rule in design.cards if rule.count for e in rule.effects}
    seats = "2" if variant.max_seats == 2 else f"2 to {variant.max_seats}"
    found = [
        f"The deck has {len(variant.deck)} cards, and {seats} players are dealt "
        f"{variant.hand_size} each.",
        _OPENINGS[design.opening],
    ]
    guarded = [
        rule.card.name
        for rule in design.cards
        if rule.count and any(e.startswith("challengeable-penalty") for e in rule.effects)
    ]
    if guarded:
        held = "a card of the active colour" + ", or any other wild" * variant.wilds_bluff
        found.append(f"A {' or '.join(guarded)} is a bluff if its player holds {held}.")
    if guarded and design.challenges:
        found.append(
            "The next player may challenge it. A bluffer draws the penalty instead; "
            "a challenger who was wrong draws 2 more."
        )
    if "flip-item" in words:
        for color, (item, effects) in zip([*COLORS, "wild"], ITEMS, strict=True):
            clauses = [*map(_clause, effects), *["the player names a colour"] * (color == "wild")]
            found.append(f"A flipped {color} card is the {item}: {'; '.join(clauses)}.")
    return found + [f"House rule {rule}: {_HOUSE_RULES[rule]}" for rule in variant.house_rules]
