"""Laying out a knockout's tables as a bracket, with the tables still to come."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

WIDTH = 216
ROW = 26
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
    x: int = 0
    middle: float = 0.0

    @property
    def height(self) -> int:
        return ROW * (len(self.entrants) or len(self.feeders))

    @property
    def y(self) -> float:
        return self.middle - self.height / 2

    @property
    def lines(self) -> str:
        """An SVG path from each table whose winner comes here."""
        turn = self.x - _BETWEEN_LEGS / 2
        return "".join(
            f"M{each.x + WIDTH},{each.middle:g}H{turn:g}V{self.middle:g}H{self.x}"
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


def lay_out(shown: Sequence[Sequence[Box]]) -> tuple[int, int]:
    """Place the boxes of some last columns, and return the drawing's width and height."""
    height = 0.0
    for number, column in enumerate(shown):
        free = 0.0
        for box in column:
            box.x = number * (WIDTH + _BETWEEN_LEGS)
            if number == 0:
                box.feeders = []
            level = sum(each.middle for each in box.feeders) / max(1, len(box.feeders))
            box.middle = max(level, free + box.height / 2)
            free = box.y + box.height + _BETWEEN_TABLES
        height = max(height, free)
    return len(shown) * (WIDTH + _BETWEEN_LEGS) - _BETWEEN_LEGS, round(height)
