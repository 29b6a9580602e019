"""The colours in a round's history that say most about the hands."""

from typing import NamedTuple

from unoarena.rules import _codes
from unoarena.rules._cards import NO_COLOR
from unoarena.rules._view import View


class LatestColors(NamedTuple):
    """Colours by id, or NO_COLOR."""

    before: int
    """The colour on which the top card was laid."""
    drew_on: list[int]
    """By seat, the colour on which it last drew."""
    named: list[int]
    """By seat, the colour that it last named."""


def latest_colors(view: View) -> LatestColors:
    seen = view._perspective
    color = before = NO_COLOR
    drew_on, named = [NO_COLOR] * seen.seats, [NO_COLOR] * seen.seats
    for code in seen.round_codes(view._heard):
        kind = _codes.kind_of(code)
        if kind == _codes.COLOR:
            color = named[_codes.seat_of(code)] = _codes.value_of(code)
        elif kind == _codes.DRAW:
            drew_on[_codes.seat_of(code)] = color
        elif kind in (_codes.PLAY, _codes.FLIP, _codes.TURN_UP):
            before, color = color, seen.catalogue.colors[_codes.value_of(code)]
    return LatestColors(before, drew_on, named)
