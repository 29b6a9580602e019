"""Events as values."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from unoarena.rules import _codes
from unoarena.rules._cards import Card, Color


class EventKind(StrEnum):
    """What happened. It equals its name: `EventKind.PLAY == "play"`."""

    ROUND_START = "round-start"
    CUT = "cut"
    DEAL = "deal"
    TURN_UP = "turn-up"
    PUT_BACK = "put-back"
    PLAY = "play"
    DRAW = "draw"
    NO_CARD = "no-card"
    PASS = "pass"
    TAKE = "take"
    COLOR = "color"
    SKIP = "skip"
    REVERSE = "reverse"
    PLAY_AGAIN = "play-again"
    CALL_UNO = "call-uno"
    STAY_SILENT = "stay-silent"
    CATCH = "catch"
    LET_GO = "let-go"
    CHALLENGE = "challenge"
    ACCEPT = "accept"
    SHOW = "show"
    BLUFF = "bluff"
    HONEST = "honest"
    TARGET = "target"
    FLIP = "flip"
    CANNOT_ANSWER = "cannot-answer"
    SWAP_HANDS = "swap-hands"
    PASS_HANDS = "pass-hands"
    RECEIVE = "receive"
    DISCARD = "discard"
    RESHUFFLE = "reshuffle"
    LEAVE = "leave"
    TURN_LIMIT = "turn-limit"
    ROUND_END = "round-end"
    SCORE = "score"
    GAME_END = "game-end"
    OTHER = "other"
    """An event of an arena that is newer than this SDK."""


KINDS: dict[int, EventKind] = {
    getattr(_codes, kind.name): kind for kind in EventKind if kind is not EventKind.OTHER
}

_FIELDS = {
    "card": "cut deal turn-up put-back play draw take show flip receive discard",
    "color": "color",
    "target": "catch challenge target swap-hands",
    "amount": "round-start reshuffle score",
}
VALUE_FIELD: dict[EventKind, str] = {
    EventKind(name): field for field, names in _FIELDS.items() for name in names.split()
}


@dataclass(frozen=True, slots=True, repr=False)
class Event:
    """One thing that happened. A field that does not apply, or is hidden, is None."""

    kind: EventKind
    seat: int | None = None
    card: Card | None = None
    color: Color | None = None
    target: int | None = None
    amount: int | None = None

    def to_dict(self) -> dict[str, str | int]:
        """The event as `export games` writes it."""
        fields = (
            ("kind", self.kind.value),
            ("seat", self.seat),
            ("card", self.card.name if self.card else None),
            ("color", self.color.value if self.color else None),
            ("target", self.target),
            ("amount", self.amount),
        )
        return {name: value for name, value in fields if value is not None}

    def __str__(self) -> str:
        who = "" if self.seat is None else f"{self.seat}: "
        return who + " ".join(str(v) for name, v in self.to_dict().items() if name != "seat")

    def __repr__(self) -> str:
        return f"<Event {self}>"


def decode(code: int, cards: Sequence[Card], colors: Sequence[Color | None]) -> Event:
    """Raises IndexError for a card or colour that does not exist."""
    kind = KINDS.get(_codes.kind_of(code), EventKind.OTHER)
    seat = None if _codes.seat_of(code) == _codes.NO_SEAT else _codes.seat_of(code)
    value = _codes.value_of(code)
    match VALUE_FIELD.get(kind):
        case "card":
            return Event(kind, seat, card=None if value == _codes.HIDDEN else cards[value])
        case "color":
            return Event(kind, seat, color=colors[value])
        case "target":
            return Event(kind, seat, target=value)
        case "amount":
            return Event(kind, seat, amount=value)
    return Event(kind, seat)
