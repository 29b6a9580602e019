"""What one seat may know."""

from collections.abc import Sequence
from typing import Final, Protocol

from unoarena.rules import _codes
from unoarena.rules._actions import Action
from unoarena.rules._cards import NO_COLOR, Card, Color
from unoarena.rules._catalogue import NO_CHOICES, Choices
from unoarena.rules._errors import UnoArenaError
from unoarena.rules._events import Event
from unoarena.rules._newer import member
from unoarena.rules._rounds import Scoring
from unoarena.rules._table import Table
from unoarena.rules._variant import Variant


class Position(Protocol):
    """The table at one moment, in ids. The contract's `Decision` has this shape."""

    @property
    def hand(self) -> Sequence[int]: ...
    @property
    def top(self) -> int: ...
    @property
    def color(self) -> int: ...
    @property
    def direction(self) -> int: ...
    @property
    def hand_sizes(self) -> Sequence[int]: ...
    @property
    def scores(self) -> Sequence[int]: ...
    @property
    def draw_pile_size(self) -> int: ...
    @property
    def penalty(self) -> int: ...
    @property
    def time_allowed(self) -> float: ...


class Snapshot:
    """A `Position` copied from a table, so that a view outlives the move."""

    def __init__(self, table: Table, seat: int, time_allowed: float) -> None:
        self.hand = table.hands[seat].copy()
        self.top = table.top
        self.color = table.color
        self.direction = table.direction
        self.hand_sizes = [len(hand) for hand in table.hands]
        self.scores = table.scores.copy()
        self.draw_pile_size = len(table.pile)
        self.penalty = table.penalty
        self.time_allowed = time_allowed

    def follow(self, table: Table) -> None:
        """Move on to the seat's next decision. It then shares the table's lists."""
        self.hand = table.hands[table.seat]
        self.top = table.top
        self.color = table.color
        self.direction = table.direction
        self.hand_sizes = list(map(len, table.hands))
        self.scores = table.scores
        self.draw_pile_size = len(table.pile)
        self.penalty = table.penalty


class Perspective:
    """What all of one seat's views in a game share. Events are decoded only when asked for."""

    def __init__(self, variant: Variant, seat: int, seats: int, scoring: str, target: int) -> None:
        self.variant = variant
        self.catalogue = variant._rules.catalogue
        self.seat = seat
        self.seats = seats
        self.scoring = scoring
        self.target = target
        self.unredacted_codes: list[int] | None = None
        """A local game's own events, with every seat's cards. Show them only by `seen_by`."""
        self.packed = bytearray()
        """Otherwise, the events that the arena sent."""
        self._codes: list[int] = []
        self._events: list[Event] = []

    def codes(self, count: int) -> list[int]:
        """A list that starts with the first `count` events."""
        if count < 0:
            raise UnoArenaError("This game records no events. Make or copy it with record=True.")
        known = len(self._codes)
        if known < count:
            self._codes += self.news(known, count)
        return self._codes

    def news(self, start: int, stop: int) -> list[int]:
        """Some events, for a reader that needs each only once."""
        if self.unredacted_codes is not None:
            return _codes.seen_by(self.unredacted_codes, start, stop, self.seat)
        size = _codes.EVENT_BYTES
        return _codes.unpack(bytes(self.packed[size * start : size * stop]))

    def events(self, start: int, stop: int) -> list[Event]:
        codes = self.codes(stop)
        if len(self._events) < stop:
            self._events += self.catalogue.events(codes[len(self._events) : stop])
        return self._events[start:stop]

    def round_codes(self, count: int) -> list[int]:
        """The events of the round that was in play after `count` events."""
        codes = self.codes(count)
        start = count - 1
        while start > 0 and _codes.kind_of(codes[start]) != _codes.ROUND_START:
            start -= 1
        return codes[max(start, 0) : count]


def discard_pile(codes: list[int]) -> list[int]:
    """The discards after a round's events, top card last."""
    pile: list[int] = []
    for code in codes:
        kind = _codes.kind_of(code)
        if kind in (_codes.PLAY, _codes.FLIP, _codes.TURN_UP):
            pile.append(_codes.value_of(code))
        elif kind == _codes.RESHUFFLE:
            del pile[:-1]
        elif kind == _codes.DISCARD:
            pile.insert(-1, _codes.value_of(code))
        elif kind == _codes.PUT_BACK:
            pile.pop()
    return pile


_COMPARED: Final = (
    *("variant", "seat", "hand", "legal_actions", "top", "color", "direction", "hand_sizes"),
    *("scores", "draw_pile_size", "penalty", "events"),
)


class View:
    """What one seat may know at one moment. It never changes, so a bot may keep it."""

    def __init__(
        self, perspective: Perspective, position: Position, choices: Choices, heard: int
    ) -> None:
        self._perspective = perspective
        self._position = position
        self._choices = choices
        self._heard = heard
        self._guess: object = None

    @property
    def seat(self) -> int:
        return self._perspective.seat

    @property
    def variant(self) -> Variant:
        return self._perspective.variant

    @property
    def scoring(self) -> Scoring:
        return member(Scoring, self._perspective.scoring)

    @property
    def target(self) -> int:
        """The score that ends a `points` or `low-score` game."""
        return self._perspective.target

    @property
    def hand(self) -> tuple[Card, ...]:
        """This seat's cards, in the order that it got them."""
        cards = self._perspective.catalogue.cards
        return tuple([cards[card] for card in self._position.hand])

    @property
    def playable(self) -> tuple[Card, ...]:
        """The cards that may be played now, each once."""
        return self._choices.playable

    @property
    def legal_actions(self) -> tuple[Action, ...]:
        """The last is the passive action. Empty when another seat is to decide."""
        return self._choices.actions

    @property
    def top(self) -> Card:
        return self._perspective.catalogue.cards[self._position.top]

    @property
    def color(self) -> Color | None:
        """The active colour; None while a wild waits for one."""
        color = self._position.color
        return None if color == NO_COLOR else self._perspective.catalogue.palette[color]

    @property
    def direction(self) -> int:
        """1 when play goes to higher seats, -1 when it goes to lower ones."""
        return self._position.direction

    @property
    def hand_sizes(self) -> tuple[int, ...]:
        """By seat. A seat that has left has none."""
        return tuple(self._position.hand_sizes)

    @property
    def opponents(self) -> tuple[int, ...]:
        """The other seats that hold cards, the next player first."""
        sizes, step = self._position.hand_sizes, self._position.direction
        order = [(self.seat + step * i) % len(sizes) for i in range(1, len(sizes))]
        return tuple([seat for seat in order if sizes[seat]])

    @property
    def scores(self) -> tuple[int, ...]:
        return tuple(self._position.scores) or (0,) * self._perspective.seats

    @property
    def draw_pile_size(self) -> int:
        return self._position.draw_pile_size

    @property
    def penalty(self) -> int:
        """How many cards `accept` would draw; 0 in any other decision."""
        return self._position.penalty

    @property
    def time_allowed(self) -> float:
        """Seconds for this decision. Where no clock runs, this is the arena's default."""
        return self._position.time_allowed

    @property
    def events(self) -> tuple[Event, ...]:
        """The game so far, as this seat saw it."""
        return tuple(self._perspective.events(0, self._heard))

    @property
    def discards(self) -> tuple[Card, ...]:
        """The discard pile, top card last."""
        cards = self._perspective.catalogue.cards
        return tuple([cards[i] for i in discard_pile(self._perspective.round_codes(self._heard))])

    @property
    def unseen(self) -> tuple[Card, ...]:
        """Every card that is in another hand or the draw pile, a copy at a time."""
        counts = [rule.count for rule in self.variant._design.cards]
        for card in discard_pile(self._perspective.round_codes(self._heard)):
            counts[card] -= 1
        for card in self._position.hand:
            counts[card] -= 1
        cards = self._perspective.catalogue.cards
        return tuple([cards[i] for i, count in enumerate(counts) for _ in range(count)])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, View):
            return False
        return all(getattr(self, name) == getattr(other, name) for name in _COMPARED)

    def __hash__(self) -> int:
        return hash((self.seat, self.hand, self._heard))

    def __repr__(self) -> str:
        hand = " ".join([card.name for card in self.hand])
        return f"<View seat {self.seat}, top {self.top}, color {self.color}, hand {hand}>"


def view_of(table: Table, perspective: Perspective, time_allowed: float) -> View:
    seat = perspective.seat
    choices = table.choices if seat == table.seat else NO_CHOICES
    heard = len(table.events) if table.recording else -1
    return View(perspective, Snapshot(table, seat, time_allowed), choices, heard)
