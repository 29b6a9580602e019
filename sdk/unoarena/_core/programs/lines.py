"""The protocol's two kinds of line: a decision as JSON, and an answer.

A decision's line is put together from pieces that are encoded once, since `json.dumps` of the
whole would take several times as long as the game's own move.
"""

import json
from collections.abc import Callable, Hashable
from functools import lru_cache, partial
from typing import Any, Final

from unoarena.rules import Action, ActionKind, IllegalActionError, Variant, View
from unoarena.rules._actions import MAX_SEATS
from unoarena.rules._cards import NO_COLOR
from unoarena.rules._codes import seen_by

MAX_ANSWER_BYTES: Final = 1000
INDICES: Final = {str(index).encode(): index for index in range(256)}
"""The answers that need no parsing."""

_MOST_PIECES: Final = 20_000
_FIRST_WORDS: Final = {kind.value for kind in ActionKind}

_dumps: Final = json.JSONEncoder(separators=(",", ":")).encode


class _Pieces(dict[Any, str]):
    def __init__(self, make: Callable[[Any], str]) -> None:
        self._make = make

    def __missing__(self, key: Hashable) -> str:
        if len(self) >= _MOST_PIECES:
            self.clear()
        piece = self[key] = self._make(key)
        return piece


class Encoder:
    """For one variant."""

    def __init__(self, variant: Variant) -> None:
        self._catalogue = catalogue = variant._rules.catalogue
        self._cards = [_dumps(card.name) for card in catalogue.cards]
        self._actions = [_dumps(action.name) for action in catalogue.actions]
        self._colors = [_dumps(color) for color in catalogue.palette]
        self._colors[NO_COLOR : NO_COLOR + 1] = ["null"]
        self._events = [_Pieces(partial(self._describe_event, seat)) for seat in range(MAX_SEATS)]
        self._choices = _Pieces(self._describe_choices)
        self._tables = _Pieces(_describe_table)
        self._numbers = _Pieces(_dumps)

    def _describe_event(self, seat: int, code: int) -> str:
        return _dumps(self._catalogue.events(seen_by([code], 0, 1, seat))[0].to_dict())

    def _describe_choices(self, ids: bytes) -> str:
        legal = ",".join([self._actions[each] for each in ids])
        playable = ",".join([self._cards[c.id] for c in self._catalogue.choices(ids).playable])
        return f'"legal_actions":[{legal}],"playable":[{playable}]'

    def line(self, head: str, view: View, told: int, tail: str) -> str:
        """For a seat that has had its first `told` events. `tail` has the last fields."""
        at, cards, perspective = view._position, self._cards, view._perspective
        hand = ",".join([cards[each] for each in at.hand])
        codes = perspective.unredacted_codes
        # The pieces are for this seat, and so hide what it may not see.
        news = perspective.news(told, view._heard) if codes is None else codes[told : view._heard]
        pieces = self._events[perspective.seat]
        events = ",".join([pieces[code] for code in news])
        table = self._tables[perspective.seat, at.direction, at.penalty, *at.hand_sizes]
        scores = self._numbers[tuple(at.scores) or (0,) * perspective.seats]
        return (
            f'{head},{self._choices[view._choices.ids]},"hand":[{hand}],"top":{cards[at.top]},'
            f'"color":{self._colors[at.color]},{table},"scores":{scores},'
            f'"draw_pile_size":{at.draw_pile_size},"time_allowed":{self._numbers[at.time_allowed]},'
            f'"events":[{events}],{tail}}}\n'
        )

    def optional_fields(self, view: View, names: tuple[str, ...]) -> str:
        lists = (",".join([self._cards[card.id] for card in getattr(view, x)]) for x in names)
        return "".join(f'"{name}":[{cards}],' for name, cards in zip(names, lists, strict=True))


encoder_for: Final = lru_cache(maxsize=64)(Encoder)


def head(game: int, seed: int, view: View) -> str:
    """The start of each line of one seat's game."""
    seat = view._perspective
    rules = _describe_rules(seat.variant.name, seat.scoring, seat.target)
    return f'{{"game":{game},"seat":{seat.seat},"seed":{seed},{rules}'


@lru_cache(maxsize=64)
def _describe_rules(variant: str, scoring: str, target: int) -> str:
    return _dumps({"variant": variant, "scoring": scoring, "target": target})[1:-1]


def _describe_table(key: tuple[int, ...]) -> str:
    seat, direction, penalty, *sizes = key
    order = [(seat + direction * step) % len(sizes) for step in range(1, len(sizes))]
    opponents = [other for other in order if sizes[other]]
    fields = {"direction": direction, "hand_sizes": sizes, "opponents": opponents}
    return _dumps(fields | {"penalty": penalty})[1:-1]


def read_answer(line: bytes, view: View) -> Action | IllegalActionError | None:
    """None if the line is no answer at all, as when it was printed for debugging."""
    text = line.decode("utf-8-sig", errors="replace").strip().strip('"').lower()
    actions = view.legal_actions
    if text.isascii() and text.removeprefix("-").isdigit():
        if 0 <= int(text) < len(actions):
            return actions[int(text)]
        problem = f"chose index {text[:20]}, but those of legal_actions are 0 to {len(actions) - 1}"
        return IllegalActionError(f"The program {problem}.")
    for action in actions:
        if action.name in (text, f"play {text}"):
            return action
    words = text.split()
    is_card = any(card.name == text for card in view._perspective.catalogue.cards)
    if is_card or (0 < len(words) <= 2 and words[0] in _FIRST_WORDS):
        legal = ", ".join(action.name for action in actions)
        return IllegalActionError(
            f"The program chose {text[:80]!r}, but the legal actions are: {legal}."
        )
    return None
