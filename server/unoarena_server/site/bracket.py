"""Laying out a knockout's tables as a bracket, with the tables still to come."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

WIDTH = 216
"""Of a table, unless long names need more."""
ROW = 26
LINE = 16
"""What each further line adds to a row."""
_WIDEST = 320
_BESIDE_A_NAME = 72
_BETWEEN_LEGS = 36
_BETWEEN_TABLES = 12


@dataclass
class Box:
    """A table. One that is still to come has no entrants."""

    position: int
    entrants: Sequence[int] = ()
    index: int = 0
    """Its place in its leg's tables."""
    feeders: list["Box"] = field(default_factory=list)
    further_lines: int = 0
    x: int = 0
    width: int = WIDTH
    middle: float = 0.0

    @property
    def height(self) -> int:
        return ROW * (len(self.entrants) or len(self.feeders)) + LINE * self.further_lines

    @property
    def y(self) -> float:
        return self.middle - self.height / 2

    @property
    def lines(self) -> str:
        """An SVG path from each table whose winner comes here."""
        turn = self.x - _BETWEEN_LEGS / 2
        return "".join(
            f"M{each.x + each.width},{each.middle:g}H{turn:g}V{self.middle:g}H{self.x}"
            for each in self.feeders
        )


def columns(legs: Sequence[Sequence[Sequence[int]]], seats: int) -> list[list[Box]]:
    """`legs` holds each leg's tables as stored: a position, and then entrants."""
    found: list[list[Box]] = []
    for tables in legs:
        came_from = {each: box for box in (found[-1] if found else ()) for each in box.entrants}
        found.append(
            [
                Box(position, ids, index, [came_from[each] for each in ids if each in came_from])
                for index, (position, *ids) in enumerate(tables)
            ]
        )
    while found and len(found[-1]) > 1:
        meeting = defaultdict(list)
        for box in found[-1]:
            meeting[box.position // seats].append(box)
        found.append([Box(position, feeders=boxes) for position, boxes in meeting.items()])
    return found


def lay_out(shown: Sequence[Sequence[Box]], width: int = WIDTH) -> tuple[int, int]:
    """Place the boxes of some last columns, and return the drawing's width and height."""
    height = 0.0
    for number, column in enumerate(shown):
        free = 0.0
        for box in column:
            box.x, box.width = number * (width + _BETWEEN_LEGS), width
            if number == 0:
                box.feeders = []
            level = sum(each.middle for each in box.feeders) / max(1, len(box.feeders))
            box.middle = max(level, free + box.height / 2)
            free = box.y + box.height + _BETWEEN_TABLES
        height = max(height, free)
    return len(shown) * (width + _BETWEEN_LEGS) - _BETWEEN_LEGS, round(height)


def width_for(names: Iterable[str]) -> int:
    """A table's width, so that an author's name and a bot's each fit a line if they can."""
    longest = max((_length(part) for name in names for part in _halves(name)), default=0)
    return min(_WIDEST, max(WIDTH, longest + _BESIDE_A_NAME))


def fold(name: str, width: int) -> list[str]:
    """A name as lines for a table of that width. Any part of it may be what tells two apart."""
    room = width - _BESIDE_A_NAME
    if _length(name) <= room:
        return [name]
    lines = []
    for half in _halves(name):
        lines.append("")
        for word in re.findall("@?[^-_.@]*[-_.]*", half):
            for piece in [word] if _length(word) <= room else word:
                if _length(lines[-1] + piece) > room:
                    lines.append("")
                lines[-1] += piece
    return lines


def _halves(name: str) -> list[str]:
    owner, slash, own = name.rpartition("/")
    return [owner + slash, own] if owner else [own]


def _length(text: str) -> int:
    """SVG does not wrap text, so this is a generous guess at its pixels in bold."""
    return sum(map(_advance, text))


@cache
def _advance(letter: str) -> int:
    if letter in "mw@" or unicodedata.east_asian_width(letter) in "WF":
        return 14
    return 5 if letter in "fijlrt-./" else 8 if letter.isascii() else 10
