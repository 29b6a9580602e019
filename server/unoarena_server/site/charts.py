"""The geometry of charts, in percent of their width and height. Templates draw it as SVG."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    step: float

    def at(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(100 * min(1.0, max(0.0, share)), 2)

    @property
    def ticks(self) -> list[float]:
        count = round((self.high - self.low) / self.step)
        return [self.low + self.step * index for index in range(count + 1)]


def scale(values: Iterable[float], least_span: float, steps: int = 4) -> Scale:
    """An axis that holds the values and ends on round numbers."""
    given = list(values) or [0.0]
    low = min(given)
    high = max(*given, low + least_span)
    rough = (high - low) / steps
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough * 0.999)
    return Scale(step * math.floor(low / step), step * math.ceil(high / step - 1e-9), step)


@dataclass(frozen=True)
class Plot:
    """A line over a shaded band, as SVG `points` in a square of 100."""

    scale: Scale
    line: str
    band: str


def plot(points: Sequence[tuple[float, float, float, float]], axis: Scale) -> Plot:
    """Each point is x from 0 to 1, a value, and the low and high ends of its band."""

    def path(pairs: Iterable[tuple[float, float]]) -> str:
        return " ".join(f"{100 * x:.2f},{100 - axis.at(y):.2f}" for x, y in pairs)

    upper = [(x, high) for x, _, _, high in points]
    lower = [(x, low) for x, _, low, _ in reversed(points)]
    return Plot(axis, path((x, value) for x, value, _, _ in points), path(upper + lower))
