"""The attributes to tune, each mapped from its range to a scale from 0 to 1."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from unoarena._authoring.settings import default_of
from unoarena._bot import Bot
from unoarena.errors import InvalidInputError

MAX_PARAMETERS: Final = 20
MAX_BOUND: Final = 10**12

_NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*"
_FORM = re.compile(rf"\s*(\w+)\s*={_NUMBER}:{_NUMBER}")
# A fractional value is rounded to about a thousandth of its range, which no duel could tell.
_DIGITS = 3


@dataclass(frozen=True)
class Parameter:
    name: str
    low: float
    high: float
    whole: bool
    default: float | None

    @property
    def grain(self) -> float:
        """How much of the scale each value takes."""
        return 1 / (self.high - self.low + 1) if self.whole else 0.0

    @property
    def start(self) -> float:
        """The default's place on the scale, or the middle if it has none."""
        if self.default is None or not self.low <= self.default <= self.high:
            return 0.5
        if self.whole:
            return (self.default - self.low + 0.5) * self.grain
        return (self.default - self.low) / (self.high - self.low)

    def value(self, place: float) -> float:
        span = self.high - self.low
        if self.whole:
            found: float = self.low + math.floor(place * (span + 1))
        elif self.default is not None and math.isclose(self.low + place * span, self.default):
            found = float(self.default)
        else:
            found = round(self.low + place * span, _DIGITS - math.ceil(math.log10(span)))
        found = min(max(found, self.low), self.high)
        return bool(found) if self.whole and self._is_switch else found

    @property
    def _is_switch(self) -> bool:
        return isinstance(self.default, bool) and (self.low, self.high) == (0, 1)


def parse(texts: Sequence[str], bot: type[Bot]) -> list[Parameter]:
    """From the values of `--param`."""
    if len(texts) > MAX_PARAMETERS:
        raise InvalidInputError(f"Tune at most {MAX_PARAMETERS} attributes at once.")
    found = [_parse(text, bot) for text in texts]
    names = [parameter.name for parameter in found]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InvalidInputError(f"--param gives {twice[0]} twice. Keep one range.")
    return found


def _parse(text: str, bot: type[Bot]) -> Parameter:
    if not (form := _FORM.fullmatch(text)):
        raise InvalidInputError(
            f"--param {text[:80]} is not NAME=LOW:HIGH. Write it as bonus=0:5, or as "
            "bonus=0.0:5.0 for fractions."
        )
    name, *bounds = form.groups()
    low, high = map(float, bounds)
    if not -MAX_BOUND <= low < high <= MAX_BOUND:
        raise InvalidInputError(
            f"The range of {name} must go from a lower number to a higher one, "
            f"within {MAX_BOUND:,} of zero."
        )
    default = default_of(bot, name)
    if not isinstance(default, int | float | None):
        raise InvalidInputError(
            f"{bot.__name__}.{name} is {repr(default)[:80]}, and only a number can be tuned. "
            "Give each number an attribute of its own, and compare other values with: unoarena duel"
        )
    if not isinstance(default, float) and all(each.lstrip("+-").isdigit() for each in bounds):
        return Parameter(name, int(low), int(high), True, default)
    return Parameter(name, low, high, False, default)
