"""Made-up bots of the kinds that people write: a few preferences, in some order of importance."""

from collections.abc import Callable
from random import Random

from unoarena import Bot, Card, Color, Event, EventKind, View


class RuleOfThumb(Bot):
    """`made_up` gives it its settings."""

    preferences: tuple[tuple[Callable[["RuleOfThumb", Card, View], float], float], ...] = ()
    danger = 2
    """An opponent with this few cards is about to win."""
    hoards_above = 99
    """With more coloured cards than this, it draws rather than play a wild."""
    suspects_from = 99
    """It challenges a hand of this many."""
    naming = "longest"
    ties = "playable"

    lacking: Color | None = None
    _color: Color | None = None
    _seat = -1

    def observe(self, event: Event) -> None:
        if event.kind is EventKind.DRAW and event.seat != self._seat:
            self.lacking = self._color
        elif event.kind in (EventKind.PLAY, EventKind.FLIP, EventKind.COLOR):
            self._color = event.color or (event.card.color if event.card else None)

    def in_danger(self, view: View) -> bool:
        return view.hand_sizes[view.opponents[0]] <= self.danger

    def play(self, view: View) -> Card | None:
        self._seat = view.seat
        cards = [
            c for c in (view.hand if self.ties == "hand" else view.playable) if c in view.playable
        ]
        if self.ties == "lot":
            self.rng.shuffle(cards)
        colored = sum(not card.is_wild for card in view.hand)
        hoards = colored > self.hoards_above and not (self.in_danger(view) or view.penalty)
        if hoards and all(card.is_wild for card in cards):
            return None
        return max(
            cards, key=lambda c: sum(w * like(self, c, view) for like, w in self.preferences)
        )

    def choose_color(self, view: View) -> Color:
        def appeal(color: Color) -> float:
            cards = [card for card in view.hand if card.color == color]
            if self.naming == "points":
                return sum(card.points for card in cards)
            if self.naming == "lacking":
                return len(cards) + 1.5 * (color == self.lacking and bool(cards))
            return len(cards) + self.rng.random() * (self.naming == "lot")

        return max(Color, key=appeal)

    def challenge(self, view: View) -> bool:
        return view.hand_sizes[view.opponents[-1]] >= self.suspects_from


def _held(card: Card, view: View) -> int:
    return 0 if card.is_wild else sum(other.color == card.color for other in view.hand)


def _acts(card: Card) -> bool:
    return card.number is None and not card.is_wild


_PREFERENCES: list[tuple[Callable[[RuleOfThumb, Card, View], float], float]] = [
    (lambda bot, card, view: _held(card, view), 0.7),
    (lambda bot, card, view: card.points / 10, 0.35),
    (lambda bot, card, view: -card.points / 10, 0.05),
    (lambda bot, card, view: 2 * _acts(card), 0.35),
    (lambda bot, card, view: -2 * _acts(card), 0.2),
    (lambda bot, card, view: card.color == view.color, 0.1),
    (lambda bot, card, view: 2 * (card.color == bot.lacking), 0.2),
    (lambda bot, card, view: 4 * (card.number is None and bot.in_danger(view)), 0.35),
    (lambda bot, card, view: 4 * ("draw" in card.symbol and bot.in_danger(view)), 0.15),
    (lambda bot, card, view: sum(other.symbol == card.symbol for other in view.hand), 0.1),
]
"""Each with the share of bots that have it."""


def made_up(number: int) -> type[Bot]:
    rng = Random(number)
    liked = [
        (like, 2 ** rng.uniform(-2, 2)) for like, share in _PREFERENCES if rng.random() < share
    ]
    thrift = rng.choices([0, -8, -1000], [1, 2, 4])[0]
    settings = {
        "preferences": (*liked, (lambda bot, card, view: card.is_wild, thrift)),
        "danger": rng.choice([1, 2, 2, 3]),
        "hoards_above": rng.choice([1, 2, 3]) if thrift and rng.random() < 0.2 else 99,
        "suspects_from": rng.choice([0, 4, 6, 99, 99, 99, 99, 99]),
        "naming": rng.choice(["longest"] * 6 + ["lot", "points", "lacking"]),
        "ties": rng.choice(["playable", "playable", "hand", "lot"]),
    }
    return type(f"RuleOfThumb{number}", (RuleOfThumb,), settings)
