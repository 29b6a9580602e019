"""What an opponent is likely to hold, taking each of its cards as drawn from those it could be."""

from unoarena.bots._champion.memory import FIRST_SYMBOL, Memory
from unoarena.bots._champion.traits import WILD, Traits


def unseen_with(memory: Memory, color: int, symbols: int) -> int:
    """How many unseen cards of a colour have one of some symbols, given as bits."""
    count = symbol = 0
    while symbols:
        if symbols & 1:
            count += memory.unseen_grid[color][symbol]
        symbols >>= 1
        symbol += 1
    return count


def _could_be(memory: Memory, ruled_out: int, color: int) -> int:
    """How many unseen cards of a colour an unknown card could be."""
    if color == WILD:
        return memory.unseen_by_color[WILD]
    if ruled_out >> color & 1:
        return 0
    return memory.unseen_by_color[color] - unseen_with(memory, color, ruled_out >> FIRST_SYMBOL)


def _run(memory: Memory, seat: int, start: int, stop: int) -> int:
    """How many cards from `start` on are known in just the same way."""
    hand, place = memory.hands[seat], start + 1
    while place < stop and hand[place] == hand[start]:
        place += 1
    return place - start


def estimate(
    traits: Traits, memory: Memory, seat: int, size: int, expected: list[float], none: list[float]
) -> None:
    """By colour, and for wilds: how many a seat's oldest cards include, and the chance of none."""
    for color in range(WILD + 1):
        expected[color], none[color] = 0.0, 1.0
    place = 0
    while place < size:
        card, alike = memory.hands[seat][place], _run(memory, seat, place, size)
        place += alike
        if card < 0:
            expected[traits.color[~card]] += alike
            none[traits.color[~card]] = 0.0
            continue
        counts = (
            _could_be(memory, card, 0),
            _could_be(memory, card, 1),
            _could_be(memory, card, 2),
            _could_be(memory, card, 3),
            _could_be(memory, card, WILD),
        )
        total = max(1, sum(counts))
        for color in range(WILD + 1):
            expected[color] += alike * counts[color] / total
            none[color] *= (1 - counts[color] / total) ** alike


def chance_of_none(
    traits: Traits, memory: Memory, seat: int, color: int, symbols: int, both: bool
) -> float:
    """That a seat has no card with the colour or one of the symbols; or, no card with `both`."""
    chance, place, size = 1.0, 0, memory.sizes[seat]
    while place < size:
        card, alike = memory.hands[seat][place], _run(memory, seat, place, size)
        place += alike
        if card < 0:
            has_color = traits.color[~card] == color
            has_symbol = traits.color[~card] != WILD and symbols >> traits.symbol[~card] & 1 != 0
            if (has_color and has_symbol) if both else (has_color or has_symbol):
                return 0.0
            continue
        total, fitting = memory.unseen_by_color[WILD], 0
        for other in range(WILD):
            possible = _could_be(memory, card, other)
            total += possible
            if other == color and not both:
                fitting += possible
            elif possible and (other == color or not both):
                fitting += unseen_with(memory, other, symbols & ~(card >> FIRST_SYMBOL))
        chance *= (1 - fitting / max(1, total)) ** alike
    return chance
