"""Sets of cards as two words of bits, since a variant has up to 128 kinds of card."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.extending import intrinsic

from unoarena.sim._jit import inline
from unoarena.sim._records import Array

Cards = tuple[int, int]

NO_CARDS: Cards = (0, 0)
WORD = 64


def _instruction(emit: Callable[[Any, Any, Any], Any]) -> Callable[[int], int]:
    def define(_: object, word: object) -> object:
        def generate(context: Any, builder: Any, _: object, arguments: Any) -> object:
            return emit(builder, arguments[0], context.get_constant(numba.boolean, False))

        return numba.int64(numba.int64), generate

    return cast(Callable[[int], int], intrinsic(define))


count_bits = _instruction(lambda builder, word, _: builder.ctpop(word))
lowest_bit = _instruction(lambda builder, word, strict: builder.cttz(word, strict))
_leading_zeros = _instruction(lambda builder, word, strict: builder.ctlz(word, strict))


def words(cards: int) -> list[int]:
    """From the referee's form of a set, which is one integer of any length."""
    data = cards.to_bytes(16, "little")
    return [int.from_bytes(half, "little", signed=True) for half in (data[:8], data[8:])]


@inline
def highest_bit(word: int) -> int:
    return WORD - 1 - _leading_zeros(word)


@inline
def stored(pair: Array) -> Cards:
    return pair[0], pair[1]


@inline
def just(card: int) -> Cards:
    bit = 1 << (card & (WORD - 1))
    return (bit, 0) if card < WORD else (0, bit)


@inline
def both(some: Cards, others: Cards) -> Cards:
    return some[0] & others[0], some[1] & others[1]


@inline
def either(some: Cards, others: Cards) -> Cards:
    return some[0] | others[0], some[1] | others[1]


@inline
def without(some: Cards, others: Cards) -> Cards:
    return some[0] & ~others[0], some[1] & ~others[1]


@inline
def any_in(cards: Cards) -> bool:
    return (cards[0] | cards[1]) != 0


@inline
def size_of(cards: Cards) -> int:
    return count_bits(cards[0]) + count_bits(cards[1])


@inline
def first(cards: Cards) -> int:
    return lowest_bit(cards[0]) if cards[0] else WORD + lowest_bit(cards[1])


@inline
def last(cards: Cards) -> int:
    return WORD + highest_bit(cards[1]) if cards[1] else highest_bit(cards[0])


@inline
def rest(cards: Cards) -> Cards:
    """All but the first."""
    low, high = cards
    return low & (low - 1), high if low else high & (high - 1)
