"""The evaluator's network: from a seat's row to its prospects in the round.

Every sum is taken in one fixed order, so that each machine gets the very same numbers.
"""

from pathlib import Path
from typing import Any, Final

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from unoarena.analysis._features import FEATURES, Row
from unoarena.sim._jit import jit
from unoarena.sim._records import Array, Record, array

WEIGHTS = Path(__file__).with_name("weights.npz")

WIDE: Final = 128
NARROW: Final = 32
OUTPUTS: Final = 2
POINTS: Final = 100
"""What a hand is worth for each unit of the second output."""


class Network(Record):
    first: Array = array(np.float32, FEATURES, WIDE)
    first_biases: Array = array(np.float32, WIDE)
    second: Array = array(np.float32, WIDE, NARROW)
    second_biases: Array = array(np.float32, NARROW)
    last: Array = array(np.float32, NARROW, OUTPUTS)
    last_biases: Array = array(np.float32, OUTPUTS)


class Activations(Record):
    wide: Array = array(np.float32, WIDE)
    narrow: Array = array(np.float32, NARROW)


def summing(width: int) -> Any:
    """A function `(weights, places, values, count, start, sums)` for rows of `width` floats.

    It sets `sums` to `start` plus some rows of `weights`, each times its value. The sum is one
    vector, which stays in registers. Numba's own loop would keep it in memory, at thrice the time.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> object:
        vector = ir.VectorType(ir.FloatType(), width)
        weights, places, values, start, sums = (
            context.make_array(signature.args[at])(context, builder, arguments[at]).data
            for at in (0, 1, 2, 4, 5)
        )

        def load(floats: object) -> object:
            return builder.load(builder.bitcast(floats, vector.as_pointer()), align=4)

        total = cgutils.alloca_once_value(builder, load(start))  # type: ignore[no-untyped-call]
        with cgutils.for_range(builder, arguments[3]) as loop:
            place, value = (builder.load(builder.gep(x, [loop.index])) for x in (places, values))
            row = load(builder.gep(weights, [builder.mul(place, place.type(width))]))
            one = builder.insert_element(vector(ir.Undefined), value, place.type(0))
            spread = builder.shuffle_vector(one, one, ir.VectorType(place.type, width)(None))
            builder.store(builder.fadd(builder.load(total), builder.fmul(row, spread)), total)
        builder.store(builder.load(total), builder.bitcast(sums, vector.as_pointer()), align=4)
        return context.get_dummy_value()

    def define(
        _: Any, rows: Any, places: Any, values: Any, count: Any, start: Any, sums: Any
    ) -> Any:
        return numba.void(rows, places, values, numba.int64, start, sums), generate

    return intrinsic(define)


_sum_wide, _sum_narrow = summing(WIDE), summing(NARROW)


@jit
def prospects(network: Network, row: Row, units: Activations) -> tuple[float, float]:
    """The seat's log-odds for the round, and what its hand will be worth if it loses.

    It uses up the row.
    """
    _sum_wide(network.first, row.places, row.values, row.count, network.first_biases, units.wide)
    count = 0
    for unit in range(WIDE):
        row.places[np.uint32(count)], row.values[np.uint32(count)] = unit, units.wide[unit]
        count += units.wide[unit] > 0
    _sum_narrow(network.second, row.places, row.values, count, network.second_biases, units.narrow)
    odds, points = network.last_biases[0], network.last_biases[1]
    for unit in range(NARROW):
        active = max(units.narrow[unit], np.float32(0))
        odds += active * network.last[unit, 0]
        points += active * network.last[unit, 1]
    return float(odds), max(1.0, POINTS * float(points))
