"""A variant's cards by id, and the shared objects made from ids.

A set of cards is an integer with bit `id` set for each card in it.
"""

from collections.abc import Mapping, Sequence
from typing import Final

from unoarena.rules import _actions
from unoarena.rules._actions import Action, ActionKind, make_action
from unoarena.rules._cards import COLORS, NO_COLOR, Card, Color, any_color
from unoarena.rules._events import Event, decode

# Few enough that a busy process has filled its caches, and stops growing, within minutes.
_MOST_CACHED: Final = 8000
_MOST_IN_A_CACHED_SET: Final = 3
_IDS: Final = 256


class Choices:
    """The legal actions of a decision, in order."""

    __slots__ = ("actions", "count", "ids", "passive", "playable", "sensible")

    def __init__(self, ids: bytes, actions: tuple[Action, ...], playable: tuple[Card, ...]) -> None:
        self.ids = ids
        self.actions = actions
        self.playable = playable
        self.count = len(ids)
        self.passive = ids[-1] if ids else -1
        self.sensible = ids[: len(playable)] if playable else _sensible(ids)
        """Those that a quick playout picks from."""


def _sensible(ids: bytes) -> bytes:
    if _actions.CALL_UNO in ids or _actions.CATCH in ids:
        return ids[:1]
    return ids[-1:] if _actions.ACCEPT in ids else ids


NO_CHOICES: Final = Choices(b"", (), ())


def _members(cards: int) -> list[int]:
    found = []
    while cards:
        rest = cards & (cards - 1)
        found.append((cards - rest).bit_length() - 1)
        cards = rest
    return found


class Catalogue:
    def __init__(self, cards: Sequence[Card]) -> None:
        self.cards: tuple[Card, ...] = tuple(cards)
        self.actions: list[Action] = [make_action(i, None) for i in range(_actions.FIRST_PLAY)]
        self.actions += [make_action(_actions.FIRST_PLAY + card.id, card) for card in cards]
        self.points: list[int] = [card.points for card in cards]
        self.colors: list[int] = [
            COLORS.index(card.color) if card.color in COLORS else NO_COLOR for card in cards
        ]
        self.palette: list[Color | None] = [*COLORS]
        """The colours by id."""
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

    def learn(self, colors: Sequence[str], actions: Mapping[int, str]) -> None:
        """Take in a newer arena's names, so that no id which it may send is out of range."""
        self.palette = [any_color(name) for name in colors]
        self.palette += [None] * (_IDS - len(self.palette))
        self.actions += [make_action(i, None) for i in range(len(self.actions), _IDS)]
        for number, name in actions.items():
            if number < _IDS and self.actions[number].card is None:
                word, _, rest = name.partition(" ")
                if word == ActionKind.COLOR and name != self.actions[number].name:
                    self.actions[number] = Action(
                        number, ActionKind.COLOR, name, None, any_color(rest)
                    )
                elif self.actions[number].kind is ActionKind.OTHER:
                    self.actions[number] = Action(number, ActionKind.OTHER, name)

    def choices(self, ids: bytes) -> Choices:
        found = self._by_ids.get(ids)
        if found is None:
            actions = tuple([self.actions[i] for i in ids])
            playable = tuple([action.card for action in actions if action.card is not None])
            found = Choices(ids, actions, playable)
            if len(self._by_ids) < _MOST_CACHED:
                self._by_ids[ids] = found
        return found

    def plays(self, cards: int, then: bytes) -> Choices:
        """A play for each card in the set, and then some other actions."""
        return self.choices(bytes([_actions.FIRST_PLAY + card for card in _members(cards)]) + then)

    def plays_or_draw(self, cards: int) -> Choices:
        ids, actions, playable = [], [], []
        for card in _members(cards):
            ids.append(_actions.FIRST_PLAY + card)
            actions.append(self.actions[_actions.FIRST_PLAY + card])
            playable.append(self.cards[card])
        ids.append(_actions.DRAW)
        actions.append(self.actions[_actions.DRAW])
        found = Choices(bytes(ids), tuple(actions), tuple(playable))
        # A larger set seldom comes again, and would only crowd the processor's cache.
        if len(playable) <= _MOST_IN_A_CACHED_SET and len(self.turn_choices) < _MOST_CACHED:
            self.turn_choices[cards] = found
        return found

    def events(self, codes: list[int]) -> list[Event]:
        known = self._events
        return [known.get(code) or self._decode(code) for code in codes]

    def _decode(self, code: int) -> Event:
        if len(self._events) >= _MOST_CACHED:
            self._events.clear()
        event = self._events[code] = decode(code, self.cards, self.palette)
        return event
