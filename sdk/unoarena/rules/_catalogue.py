"""A variant's cards by id, and the shared objects made from ids.

A set of cards is an integer with bit `id` set for each card in it.
"""

from collections.abc import Sequence
from typing import Final

from unoarena.rules import _actions
from unoarena.rules._actions import Action, make_action
from unoarena.rules._cards import COLORS, NO_COLOR, Card
from unoarena.rules._events import Event, decode

_MOST_CACHED: Final = 20_000


class Choices:
    """The legal actions of a decision, in order."""

    __slots__ = ("actions", "count", "ids", "passive", "playable", "sensible")

    def __init__(self, ids: bytes, actions: tuple[Action, ...]) -> None:
        self.ids = ids
        self.actions = actions
        self.count = len(ids)
        self.passive = ids[-1] if ids else -1
        self.playable: tuple[Card, ...] = tuple([a.card for a in actions if a.card is not None])
        self.sensible = _sensible(ids, len(self.playable))
        """Those that a quick playout picks from."""


def _sensible(ids: bytes, plays: int) -> bytes:
    if plays:
        return ids[:plays]
    if _actions.CALL_UNO in ids or _actions.CATCH in ids:
        return ids[:1]
    return ids[-1:] if _actions.ACCEPT in ids else ids


NO_CHOICES: Final = Choices(b"", ())


class Catalogue:
    def __init__(self, cards: Sequence[Card]) -> None:
        self.cards: tuple[Card, ...] = tuple(cards)
        self.actions: list[Action] = [make_action(i, None) for i in range(_actions.FIRST_PLAY)]
        self.actions += [make_action(_actions.FIRST_PLAY + card.id, card) for card in cards]
        self.points: list[int] = [card.points for card in cards]
        self.colors: list[int] = [
            NO_COLOR if card.color is None else COLORS.index(card.color) for card in cards
        ]
        # The entry at NO_COLOR is the wilds.
        self.of_color: list[int] = [0] * (NO_COLOR + 1)
        by_symbol: dict[str, int] = {}
        for card in cards:
            self.of_color[self.colors[card.id]] |= 1 << card.id
            by_symbol[card.symbol] = by_symbol.get(card.symbol, 0) | 1 << card.id
        self.same_symbol: list[int] = [by_symbol[card.symbol] for card in cards]
        self.matching: list[list[int]] = [
            [same | colored | self.of_color[NO_COLOR] for colored in self.of_color]
            for same in self.same_symbol
        ]
        """The playable cards, by top card and active colour."""
        self._by_ids: dict[bytes, Choices] = {}
        self.turn_choices: dict[int, Choices] = {}
        """What `plays_or_draw` has returned, for the turn loop to look up first."""
        self._events: dict[int, Event] = {}
        self.play_or_pass: list[Choices] = [
            self.plays(1 << card.id, bytes([_actions.PASS])) for card in cards
        ]

    def choices(self, ids: bytes) -> Choices:
        found = self._by_ids.get(ids)
        if found is None:
            if len(self._by_ids) >= _MOST_CACHED:
                self._by_ids.clear()
                self.turn_choices.clear()
            found = self._by_ids[ids] = Choices(ids, tuple([self.actions[i] for i in ids]))
        return found

    def plays(self, cards: int, then: bytes) -> Choices:
        """A play for each card in the set, and then some other actions."""
        ids = []
        while cards:
            lowest = cards & -cards
            ids.append(_actions.FIRST_PLAY + lowest.bit_length() - 1)
            cards ^= lowest
        return self.choices(bytes(ids) + then)

    def plays_or_draw(self, cards: int) -> Choices:
        found = self.turn_choices[cards] = self.plays(cards, bytes([_actions.DRAW]))
        return found

    def events(self, codes: list[int]) -> list[Event]:
        known = self._events
        return [known.get(code) or self._decode(code) for code in codes]

    def _decode(self, code: int) -> Event:
        if len(self._events) >= _MOST_CACHED:
            self._events.clear()
        event = self._events[code] = decode(code, self.cards)
        return event
