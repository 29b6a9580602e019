"""Views as vectors and actions as indexes. A trained policy depends on this layout."""

import os
from collections.abc import Sequence
from typing import Final

import numpy as np
from numpy.typing import NDArray

from unoarena import Action, ActionKind, Card, Color, Game, IllegalActionError, Scoring, View
from unoarena.errors import InvalidInputError
from unoarena.rules import Variant, get_variant
from unoarena.rules._actions import FIRST_TARGET, MAX_SEATS, make_action
from unoarena.rules._cards import NO_COLOR
from unoarena.rules._history import latest_colors

_COLORS: Final = tuple(Color)
_SCORINGS: Final = tuple(Scoring)
FIRST_PLAY: Final = FIRST_TARGET + MAX_SEATS - 1
FULL_HAND: Final = 20
# A decision is known by its passive action. A turn on which a card must be played ends in a play.
_DECISIONS: Final = {
    ActionKind.DRAW: 0,
    ActionKind.PLAY: 0,
    ActionKind.PASS: 1,
    ActionKind.ACCEPT: 2,
    ActionKind.STAY_SILENT: 3,
    ActionKind.LET_GO: 4,
    ActionKind.COLOR: 5,
    ActionKind.TARGET: 6,
}


class Encoding:
    """One variant's observations and actions, the same at every table size.

    Seats are given as places: 0 is the view's own, 1 the next in the direction of play, and so on.
    """

    def __init__(self, variant: str | os.PathLike[str] | Variant = "wilderness") -> None:
        self.variant = get_variant(variant)
        cards = self.variant.cards
        self.actions: tuple[str, ...] = (
            *(make_action(index, None).name for index in range(FIRST_TARGET)),
            *(f"target +{place}" for place in range(1, MAX_SEATS)),
            *(f"play {card}" for card in cards),
        )
        """The name of each action index. `target +1` is the seat at place 1."""
        widths = {
            "hand": len(cards),
            "unseen": len(cards),
            "top": len(cards),
            "color": len(_COLORS),
            "color_before": len(_COLORS),
            "hand_sizes": MAX_SEATS,
            "drew_on": MAX_SEATS * len(_COLORS),
            "named": MAX_SEATS * len(_COLORS),
            "scores": MAX_SEATS,
            "scoring": len(_SCORINGS),
            "draw_pile": 1,
            "penalty": 1,
            "decision": len(set(_DECISIONS.values())),
        }
        self.parts: dict[str, slice] = {}
        """Where each part of an observation lies."""
        self.size = 0
        for name, width in widths.items():
            self.parts[name] = slice(self.size, self.size + width)
            self.size += width
        self.state_size = self.size + (MAX_SEATS - 1) * len(cards)
        self._copies = np.maximum(self._count(self.variant.deck), 1)

    def observation(self, view: View) -> NDArray[np.float32]:
        """A vector of `size` numbers from 0 to 1."""
        if view.variant.cards != self.variant.cards:
            raise InvalidInputError(
                f"This encoding is for the cards of {self.variant}, and {view.variant} has others. "
                "Make the encoding from `view.variant`."
            )
        vector = np.zeros(self.size, np.float32)
        part = {name: vector[where] for name, where in self.parts.items()}
        part["hand"][:] = self._count(view.hand) / self._copies
        part["unseen"][:] = self._count(view.unseen) / self._copies
        part["top"][view.top.id] = 1
        if view.color:
            part["color"][_COLORS.index(view.color)] = 1
        for seat, (size, score) in enumerate(zip(view.hand_sizes, view.scores, strict=True)):
            place = _place(view, seat)
            part["hand_sizes"][place] = size / FULL_HAND
            part["scores"][place] = score / view.target
        part["scoring"][_SCORINGS.index(view.scoring)] = 1
        part["draw_pile"][0] = view.draw_pile_size / len(view.variant.deck)
        part["penalty"][0] = view.penalty / FULL_HAND
        if view.legal_actions and view.legal_actions[-1].kind in _DECISIONS:
            part["decision"][_DECISIONS[view.legal_actions[-1].kind]] = 1
        _add_history(view, part)
        return np.minimum(vector, 1, out=vector)

    def state(self, game: Game, seat: int) -> NDArray[np.float32]:
        """For a critic: a seat's observation, and then the `hand` part of places 1 to 9."""
        view = game.view(seat)
        hands = np.zeros((MAX_SEATS, len(self.variant.cards)), np.float32)
        for other in range(game.seats):
            hands[_place(view, other)] = self._count(game.hand(other)) / self._copies
        return np.concatenate([self.observation(view), hands[1:].ravel()])

    def mask(self, view: View) -> NDArray[np.int8]:
        """1 at the index of each legal action, and 0 elsewhere."""
        mask = np.zeros(len(self.actions), np.int8)
        mask[[self.index(view, action) for action in view.legal_actions]] = 1
        return mask

    def index(self, view: View, action: Action) -> int:
        """The index that stands for `action` in this view."""
        if action.card:
            return FIRST_PLAY + action.card.id
        if action.target is not None:
            return FIRST_TARGET + _place(view, action.target) - 1
        return action.id

    def action(self, view: View, index: int) -> Action:
        """The legal action that `index` stands for in this view."""
        legal = {self.index(view, action): action for action in view.legal_actions}
        for known, action in legal.items():
            if np.ndim(index) == 0 and known == index:
                return action
        choices = ", ".join(f"{known} ({action})" for known, action in legal.items())
        raise IllegalActionError(f"Action {index} is not legal. The mask allows: {choices}.")

    def _count(self, cards: Sequence[Card]) -> NDArray[np.intp]:
        ids = np.array([card.id for card in cards], np.intp)
        return np.bincount(ids, minlength=len(self.variant.cards))


def _place(view: View, seat: int) -> int:
    return (seat - view.seat) * view.direction % len(view.hand_sizes)


def _add_history(view: View, part: dict[str, NDArray[np.float32]]) -> None:
    """Fill in the parts that come from this round's events."""
    latest = latest_colors(view)
    if latest.before != NO_COLOR:
        part["color_before"][latest.before] = 1
    for name, colors in (("drew_on", latest.drew_on), ("named", latest.named)):
        for seat, color in enumerate(colors):
            if color != NO_COLOR:
                part[name][_place(view, seat) * len(_COLORS) + color] = 1
