"""A game, as programs use it."""

from __future__ import annotations

import operator
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from random import Random
from typing import Any, Final

from unoarena.rules import _rounds, _turns
from unoarena.rules._actions import Action
from unoarena.rules._cards import COLORS, NO_COLOR, Card, Color
from unoarena.rules._errors import InvalidInputError
from unoarena.rules._events import Event
from unoarena.rules._guess import guess_from
from unoarena.rules._lookup import get_variant
from unoarena.rules._pickling import restore_table, table_state
from unoarena.rules._rounds import Scoring
from unoarena.rules._shuffle import SEED_BYTES, make_seed
from unoarena.rules._spelling import unknown
from unoarena.rules._table import NOBODY, Table
from unoarena.rules._variant import Variant
from unoarena.rules._view import Perspective, View, view_of

MAX_TARGET: Final = 2000
DEFAULT_MOVE_TIME: Final = 1.0

_SCORINGS: Final = tuple([scoring.value for scoring in Scoring])


class IllegalActionError(InvalidInputError):
    """The action is not one of the legal ones. The game is unchanged."""


class Game:
    """One game, from the first deal until it has a winner.

    `seed` is a number or 64 hex digits; without it the deal is secret and random. Without a
    `dealer` the seats cut for the deal. `deck` names every card, top first, and replaces the
    first round's shuffle. With `record=False` no events are kept.
    """

    def __init__(
        self,
        variant: str | os.PathLike[str] | Variant = "wilderness",
        seats: int = 2,
        *,
        seed: int | bytes | str | None = None,
        dealer: int | None = None,
        scoring: str = "round",
        target: int = 500,
        deck: Iterable[str | Card] | None = None,
        record: bool = True,
        _table: Table | None = None,
    ) -> None:
        self._variant = get_variant(variant)
        self._perspectives: dict[int, Perspective] = {}
        self._stacked: list[int] | None = None
        if _table is not None:
            self._table = _table
            return
        seats, target = _whole(seats, "seats"), _whole(target, "target")
        self._variant.check_seats(seats)
        if scoring not in _SCORINGS:
            raise InvalidInputError(unknown("scoring", str(scoring), _SCORINGS))
        if not 1 <= target <= MAX_TARGET:
            raise InvalidInputError(f"The target is from 1 to {MAX_TARGET} points, not {target}.")
        table = Table(self._variant._rules, seats, make_seed(seed), str(scoring), target)
        table.recording = bool(record)
        self._table = table
        if deck is not None:
            self._stacked = _whole_deck(self._variant, deck)
        dealer = _rounds.cut_for_dealer(table) if dealer is None else self._checked(dealer)
        _rounds.start_round(table, dealer, self._stacked)
        _turns.advance(table)

    @staticmethod
    def from_view(
        view: View,
        rng: Random,
        *,
        record: bool = False,
        hands: Mapping[int, Iterable[Card | str]] | None = None,
    ) -> Game:
        """A game at the decision of `view`, with the cards that it hides dealt at random.

        Cards that the seat saw in a challenge, gave away or saw reshuffled stay where they must
        be. What a seat cannot be holding is not inferred: `hands` gives opponents, by seat, some
        or all of their cards. With `record=True` the events go on from the view's own.
        """
        variant = view.variant
        if not variant.known and any(card.color not in (*COLORS, None) for card in variant.cards):
            raise InvalidInputError(
                f"This SDK cannot simulate {variant.name}, which has colours that it does not "
                "know. Update the SDK, or search only where view.variant.known is true."
            )
        imposed: dict[int, list[int]] = {}
        if hands:
            for seat, cards in hands.items():
                imposed[_whole(seat, "seat")] = [variant.card(str(card)).id for card in cards]
        table = guess_from(view).deal(rng.randbytes(SEED_BYTES), imposed, bool(record))
        return Game(variant, _table=table)

    @property
    def variant(self) -> Variant:
        return self._variant

    @property
    def seats(self) -> int:
        return self._table.seats

    @property
    def seed(self) -> str:
        """64 hex digits."""
        return self._table.seed.hex()

    @property
    def over(self) -> bool:
        return self._table.winner != NOBODY

    @property
    def winner(self) -> int | None:
        """A seat, once the game is over."""
        return self._table.winner if self.over else None

    @property
    def seat(self) -> int:
        """The seat that is to decide; -1 once the game is over."""
        return self._table.seat

    @property
    def dealer(self) -> int:
        return self._table.dealer

    @property
    def scores(self) -> tuple[int, ...]:
        return tuple(self._table.scores)

    @property
    def top(self) -> Card:
        return self._variant.cards[self._table.top]

    @property
    def color(self) -> Color | None:
        """The active colour; None while a wild waits for one."""
        return None if self._table.color == NO_COLOR else COLORS[self._table.color]

    @property
    def direction(self) -> int:
        return self._table.direction

    @property
    def draw_pile(self) -> tuple[Card, ...]:
        """Top card first."""
        return self._cards(self._table.pile[::-1])

    @property
    def discards(self) -> tuple[Card, ...]:
        """Top card last."""
        return self._cards(self._table.discards)

    @property
    def events(self) -> tuple[Event, ...]:
        """Everything that has happened, with nothing hidden."""
        return tuple(self._table.catalogue.events(self._table.events))

    def hand(self, seat: int) -> tuple[Card, ...]:
        return self._cards(self._table.hands[self._checked(seat)])

    def view(self, seat: int, time_allowed: float = DEFAULT_MOVE_TIME) -> View:
        """What `seat` may know now."""
        perspective = self._perspectives.get(seat) or self._perspective(seat)
        return view_of(self._table, perspective, float(time_allowed))

    def legal_actions(self) -> tuple[Action, ...]:
        """What `game.seat` may do, the passive action last. Empty once the game is over."""
        return self._table.choices.actions

    def apply(self, action: Action | str) -> None:
        """Take an action, or its text, for `game.seat`."""
        table = self._table
        if _turns.apply_if_legal(table, action):
            return
        text = " ".join(str(action).lower().split())
        for legal in table.choices.actions:
            if legal.name == text:
                _turns.apply(table, legal.id)
                return
        if self.over:
            raise IllegalActionError(f"Cannot {text!r}: the game is over.")
        choices = ", ".join([legal.name for legal in table.choices.actions])
        raise IllegalActionError(f"Seat {table.seat} cannot {text!r}. It may: {choices}.")

    def leave(self, seat: int) -> None:
        """Take a seat out of the game, as a forfeit does."""
        seat = self._checked(seat)
        if self.over or not self._table.present[seat]:
            raise IllegalActionError(f"Seat {seat} is not in a running game.")
        _turns.leave(self._table, seat)

    def copy(self, *, record: bool = True) -> Game:
        """An independent game with the same future. `record=False` drops the events."""
        game = Game(self._variant, _table=self._table.copy(bool(record) and self._table.recording))
        game._stacked = self._stacked
        return game

    def play_out(self, rng: Random) -> int:
        """Finish the game quickly and return the winner.

        Every seat plays a random playable card if it has one, names a random colour or target,
        calls and catches UNO, and never challenges.
        """
        return _turns.play_out(self._table, rng.random)

    def __copy__(self) -> Game:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Game:
        return self.copy()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_table": table_state(self._table), "_perspectives": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _table=restore_table(state["_variant"]._rules, state["_table"]))

    def __repr__(self) -> str:
        state = f"won by seat {self.winner}" if self.over else f"seat {self.seat} to decide"
        return f"<Game {self._variant}, {self.seats} seats, {state}>"

    def _perspective(self, seat: int) -> Perspective:
        found = self._perspectives.get(seat)
        if found is None:
            table = self._table
            seat = self._checked(seat)
            found = Perspective(self._variant, seat, table.seats, table.scoring, table.target)
            found.unredacted_codes = table.events
            self._perspectives[seat] = found
        return found

    def _cards(self, ids: list[int]) -> tuple[Card, ...]:
        cards = self._variant.cards
        return tuple([cards[card] for card in ids])

    def _checked(self, seat: int) -> int:
        seat = _whole(seat, "seat")
        if not 0 <= seat < self._table.seats:
            raise InvalidInputError(f"The seats are 0 to {self._table.seats - 1}, not {seat}.")
        return seat


def _whole(number: int, name: str) -> int:
    """A plain int, from NumPy's too: the compiled modules take no other."""
    try:
        return int(operator.index(number))
    except TypeError:
        raise InvalidInputError(f"`{name}` is a whole number, not {number!r}.") from None


def _whole_deck(variant: Variant, names: Iterable[str | Card]) -> list[int]:
    cards = [variant.card(str(name)) for name in names]
    given, wanted = Counter(cards), Counter(variant.deck)
    for problem, odd in (("too many", given - wanted), ("too few", wanted - given)):
        if odd:
            listed = ", ".join([card.name for card in odd][:5])
            raise InvalidInputError(
                f"A deck lists all {len(variant.deck)} cards of {variant}. "
                f"This one has {problem} of: {listed}."
            )
    return [card.id for card in cards]
