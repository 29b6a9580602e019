"""A variant as flat tables, derived from the steps that the referee has compiled for it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Final

import numpy as np

from unoarena.errors import InvalidInputError
from unoarena.rules import Variant, _effects, _table, _turns
from unoarena.rules._cards import NO_COLOR
from unoarena.rules._variant import MAX_CARD_KINDS
from unoarena.sim._records import Array, Record, array
from unoarena.sim._sets import words

# What a step does. The first four belong to no card, and these are their places in `steps` too.
TURN, AFTER_DRAWING, UNO_CALL, CATCH = range(4)
NAME_COLOR, CHOOSE_TARGET, PENALTY, DEMAND = range(4, 8)
SKIP, REVERSE, PLAY_AGAIN, DEALER_BEGINS_REVERSED, DRAW, DRAW_UNTIL_COLOR = range(8, 14)
FLIP, SWAP_HANDS, PASS_HANDS, DISCARD_COLOR = range(14, 18)

KINDS: Final[dict[type[_table.Step], int]] = {
    _turns.Turn: TURN,
    _turns.AfterDrawing: AFTER_DRAWING,
    _turns.UnoCall: UNO_CALL,
    _turns.Catch: CATCH,
    _effects.NameColor: NAME_COLOR,
    _effects.ChooseTarget: CHOOSE_TARGET,
    _effects.Penalty: PENALTY,
    _effects.Demand: DEMAND,
    _effects.Skip: SKIP,
    _effects.Reverse: REVERSE,
    _effects.PlayAgain: PLAY_AGAIN,
    _effects.DealerBeginsReversed: DEALER_BEGINS_REVERSED,
    _effects.Draw: DRAW,
    _effects.DrawUntilColor: DRAW_UNTIL_COLOR,
    _effects.Flip: FLIP,
    _effects.SwapHands: SWAP_HANDS,
    _effects.PassHands: PASS_HANDS,
    _effects.DiscardColor: DISCARD_COLOR,
}

SELF, NEXT, PREVIOUS, CHOSEN, OTHERS = range(5)
_WHO: Final = ("self", "next", "previous", "chosen", "others")

NO_FLIPPED_CARD: Final = NO_COLOR + 1
# No card has more steps than one that flips, counting its items' and its opening.
_MOST_STEPS: Final = 12 * MAX_CARD_KINDS


class Step(Record):
    kind: int
    then: int
    """The step that follows. A card's last step is followed by TURN."""
    who: int
    count: int
    lapses: int
    challenge: int
    stack: int
    cards: Array = array(np.int64, 2)
    branches: Array = array(np.int16, NO_FLIPPED_CARD + 1)
    """The step that follows a flip, by the colour of the flipped card."""


class Rules(Record):
    """Its arrays are indexed by card id unless they say otherwise."""

    kinds: int
    deck_size: int
    hand_size: int
    may_decline: int
    most_drawn: int
    wilds_bluff: int
    put_back: Array = array(np.int64, 2)
    passed_over: Array = array(np.int64, 2)
    honest_only: Array = array(np.int64, 2)
    of_color: Array = array(np.int64, NO_COLOR + 1, 2)
    """By colour, and then the wilds."""
    deck: Array = array(np.uint8, 256)
    """Every copy of every card."""
    copies: Array = array(np.uint8, MAX_CARD_KINDS)
    colors: Array = array(np.uint8, MAX_CARD_KINDS)
    points: Array = array(np.uint8, MAX_CARD_KINDS)
    challengeable: Array = array(np.uint8, MAX_CARD_KINDS)
    program: Array = array(np.uint16, MAX_CARD_KINDS)
    """The first step after the card is played."""
    opening: Array = array(np.uint16, MAX_CARD_KINDS)
    same_symbol: Array = array(np.int64, MAX_CARD_KINDS, 2)
    steps: Array = array(Step.dtype, _MOST_STEPS)


class FlatVariant:
    """A variant's `Rules`, and the place in them of each of the referee's steps."""

    def __init__(self, variant: Variant) -> None:
        self.rules = rules = Rules.new()
        self._places: dict[_table.Step, int] = {}
        for step in (_turns.TURN, _turns.AFTER_DRAWING, _turns.UNO_CALL, _turns.CATCH):
            self._add([step])
        book, catalogue, kinds = variant._rules, variant._rules.catalogue, len(variant.cards)
        rules.kinds, rules.deck_size, rules.hand_size = kinds, len(book.deck), book.hand_size
        rules.may_decline, rules.most_drawn = book.may_decline, book.most_drawn
        rules.wilds_bluff = variant.wilds_bluff
        rules.put_back[:] = words(book.put_back)
        rules.passed_over[:] = words(book.passed_over)
        rules.honest_only[:] = words(book.honest_only)
        rules.of_color[:] = [words(cards) for cards in catalogue.of_color]
        rules.deck[: len(book.deck)] = book.deck
        rules.copies[:kinds] = np.bincount(book.deck, minlength=kinds)
        rules.colors[:kinds] = catalogue.colors
        rules.points[:kinds] = catalogue.points
        rules.challengeable[:kinds] = [any(map(_may_be_challenged, x)) for x in book.steps]
        rules.program[:kinds] = [self._add(steps) for steps in book.steps]
        rules.opening[:kinds] = [self._add(steps) for steps in book.opening]
        rules.same_symbol[:kinds] = [words(cards) for cards in catalogue.same_symbol]

    def place_of(self, step: _table.Step) -> int:
        return self._places[step]

    def _add(self, program: Sequence[_table.Step]) -> int:
        """Link steps that are listed last first, and return the place of the first."""
        then = TURN
        for step in program:
            place = self._places[step] = len(self._places)
            row: Step = self.rules.steps[place]
            row.kind, row.then = KINDS[type(step)], then
            row.who = _WHO.index(getattr(step, "who", "self"))
            row.cards[:] = words(getattr(step, "cards", 0))
            for name in ("count", "lapses", "challenge", "stack"):
                setattr(row, name, getattr(step, name, 0))
            if isinstance(step, _effects.Flip):
                row.branches[:] = [self._add(item) for item in (*step.by_color, step.naming)]
            then = place
        return then


def _may_be_challenged(step: _table.Step) -> bool:
    return isinstance(step, _effects.Penalty) and step.challenge


def flatten(variant: Variant) -> FlatVariant:
    if not variant.known:
        raise InvalidInputError(
            f"This SDK cannot simulate {variant.name}, which is newer than it. Update the SDK, "
            "or search only where view.variant.known is true."
        )
    return _flattened(variant, variant._rules)


@lru_cache(maxsize=64)
def _flattened(variant: Variant, _: _table.Rulebook) -> FlatVariant:
    """Kept by rulebook, since equal variants may each have steps of their own."""
    return FlatVariant(variant)
