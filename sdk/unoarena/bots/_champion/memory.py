"""What one seat knows of the cards, from the events that it has been shown."""

from typing import Final

from unoarena.bots._champion.traits import SYMBOLS, WILD, Traits
from unoarena.rules import _codes
from unoarena.rules._actions import MAX_SEATS
from unoarena.rules._table import NOBODY
from unoarena.rules._variant import MAX_CARD_KINDS, MAX_DECK

FIRST_SYMBOL: Final = 4

# What each seat has been seen to do in this round.
DRAWS, DRAWS_RUNNING, DECLINED, WILDS_SPENT, BLUFFED, HONEST, CHALLENGED, ACCEPTED = range(8)
_HABITS: Final = 8


class Memory:
    def __init__(self, seat: int, seats: int) -> None:
        self.seat, self.seats = seat, seats
        self.direction = 1
        self.top = self.actor = self.held = self.shown = self.discarded = 0
        self.color = self.color_before = WILD
        self.drawing = NOBODY
        self.sizes = [0] * MAX_SEATS
        self.named = [WILD] * MAX_SEATS
        self.habits = [[0] * _HABITS for _ in range(MAX_SEATS)]
        self.unseen_by_color = [0] * (WILD + 1)
        self.unseen_grid = [[0] * SYMBOLS for _ in range(WILD + 1)]
        self.unseen = [0] * MAX_CARD_KINDS
        """By card id, the copies whose place is not known."""
        self.discards = [0] * MAX_CARD_KINDS
        self.hands = [[0] * MAX_DECK for _ in range(MAX_SEATS)]
        """Oldest card first. A known card is `~id`, which is negative. An unknown one has a bit for
        each colour, and then each symbol, that it seems not to have."""


def after(memory: Memory, seat: int, direction: int) -> int:
    """The nearest seat that holds cards."""
    for _ in range(memory.seats):
        seat = (seat + direction) % memory.seats
        if memory.sizes[seat]:
            break
    return seat


def bits_of(traits: Traits, card: int) -> int:
    if traits.color[card] == WILD:
        return 0
    return 1 << traits.color[card] | 1 << (FIRST_SYMBOL + traits.symbol[card])


def _add_unseen(traits: Traits, memory: Memory, card: int, count: int) -> None:
    memory.unseen[card] += count
    memory.unseen_by_color[traits.color[card]] += count
    memory.unseen_grid[traits.color[card]][traits.symbol[card]] += count


def _start_round(traits: Traits, memory: Memory) -> None:
    memory.direction, memory.color, memory.drawing, memory.discarded = 1, WILD, NOBODY, 0
    for card in range(traits.kinds):
        _add_unseen(traits, memory, card, traits.copies[card] - memory.unseen[card])
        memory.discards[card] = 0
    for seat in range(memory.seats):
        memory.sizes[seat], memory.named[seat] = 0, WILD
        for habit in range(_HABITS):
            memory.habits[seat][habit] = 0


def _learn(traits: Traits, memory: Memory, seat: int, place: int, card: int) -> None:
    memory.hands[seat][place] = ~card
    _add_unseen(traits, memory, card, -1)


def _forget(traits: Traits, memory: Memory, seat: int, count: int) -> None:
    """All about a seat's oldest cards, which are about to be shown or are gone."""
    hand = memory.hands[seat]
    for place in range(count):
        if hand[place] < 0:
            _add_unseen(traits, memory, ~hand[place], 1)
        hand[place] = 0
    memory.shown = 0


def _rule_out(memory: Memory, seat: int, start: int, stop: int, bits: int) -> None:
    hand = memory.hands[seat]
    for place in range(start, stop):
        if hand[place] >= 0:
            hand[place] |= bits


def _fitting(traits: Traits, memory: Memory) -> int:
    """Good players keep wilds back, so a draw speaks only of the coloured cards that fit."""
    return 1 << memory.color | bits_of(traits, memory.top)


def _gain(traits: Traits, memory: Memory, seat: int, card: int) -> None:
    memory.hands[seat][memory.sizes[seat]] = 0
    if card != _codes.HIDDEN:
        _learn(traits, memory, seat, memory.sizes[seat], card)
    memory.sizes[seat] += 1


def _place_of(traits: Traits, memory: Memory, seat: int, card: int) -> int:
    """Where in a hand a card that has left it most likely was."""
    hand, size = memory.hands[seat], memory.sizes[seat]
    if memory.drawing == seat:
        return size - 1
    for place in range(size):
        if hand[place] == ~card:
            return place
    for place in range(size):
        if hand[place] >= 0 and not hand[place] & bits_of(traits, card):
            return place
    # It held what we had ruled out, so it drew by choice.
    memory.habits[seat][DECLINED] += 1
    newest = 0
    for place in range(size):
        if hand[place] >= 0:
            hand[place] &= ~bits_of(traits, card)
            newest = place
    return newest


def _lose(traits: Traits, memory: Memory, seat: int, card: int) -> None:
    hand, found = memory.hands[seat], _place_of(traits, memory, seat, card)
    if hand[found] < 0:
        _add_unseen(traits, memory, ~hand[found], 1)
    memory.sizes[seat] -= 1
    for place in range(found, memory.sizes[seat]):
        hand[place] = hand[place + 1]


def _discard(traits: Traits, memory: Memory, card: int, count: int) -> None:
    memory.discards[card] += count
    memory.discarded += count
    _add_unseen(traits, memory, card, -count)


def _lay(traits: Traits, memory: Memory, card: int) -> None:
    _discard(traits, memory, card, 1)
    memory.top, memory.color_before, memory.color = card, memory.color, traits.color[card]


def _play(traits: Traits, memory: Memory, seat: int, card: int) -> None:
    _lose(traits, memory, seat, card)
    _lay(traits, memory, card)
    memory.actor, memory.held, memory.drawing = seat, memory.sizes[seat], NOBODY
    memory.habits[seat][DRAWS_RUNNING] = 0
    memory.habits[seat][WILDS_SPENT] += memory.color == WILD
    if memory.named[seat] == memory.color:
        memory.named[seat] = WILD


def _draw(traits: Traits, memory: Memory, seat: int, card: int) -> None:
    _rule_out(memory, seat, 0, memory.sizes[seat], _fitting(traits, memory))
    _gain(traits, memory, seat, card)
    memory.drawing = seat
    memory.habits[seat][DRAWS] += 1
    memory.habits[seat][DRAWS_RUNNING] += 1
    if memory.named[seat] == memory.color:
        memory.named[seat] = WILD


def _reshuffle(traits: Traits, memory: Memory) -> None:
    other = after(memory, memory.seat, 1)
    if after(memory, other, 1) == memory.seat:
        # The pile was empty, so the one opponent holds every card that was unseen.
        _forget(traits, memory, other, memory.sizes[other])
        for card in range(traits.kinds):
            while memory.unseen[card] > 0 and memory.shown < memory.sizes[other]:
                _show(traits, memory, other, card)
    for card in range(traits.kinds):
        _discard(traits, memory, card, (card == memory.top) - memory.discards[card])


def _show(traits: Traits, memory: Memory, seat: int, card: int) -> None:
    _learn(traits, memory, seat, memory.shown, card)
    memory.shown += 1


def _exchange(memory: Memory, one: int, other: int) -> None:
    ones, others, sizes = memory.hands[one], memory.hands[other], memory.sizes
    for place in range(max(sizes[one], sizes[other])):
        ones[place], others[place] = others[place], ones[place]
    sizes[one], sizes[other] = sizes[other], sizes[one]
    memory.named[one], memory.named[other] = memory.named[other], memory.named[one]


def _move_hands(traits: Traits, memory: Memory, kind: int, seat: int, other: int) -> None:
    if kind == _codes.SWAP_HANDS:
        _exchange(memory, seat, other)
    else:
        start = after(memory, seat, memory.direction)
        for step in range(1, memory.seats):
            following = (start + step * memory.direction) % memory.seats
            if memory.sizes[following]:
                _exchange(memory, start, following)
    if kind == _codes.PASS_HANDS or seat == memory.seat or other == memory.seat:
        _forget(traits, memory, memory.seat, memory.sizes[memory.seat])


def _follow_penalty(traits: Traits, memory: Memory, kind: int, seat: int, value: int) -> None:
    if kind == _codes.ACCEPT:
        memory.habits[seat][ACCEPTED] += traits.guarded[memory.top]
    elif kind == _codes.CHALLENGE:
        memory.habits[seat][CHALLENGED] += 1
        if seat == memory.seat:
            _forget(traits, memory, memory.actor, memory.held)
    elif kind == _codes.SHOW and value != _codes.HIDDEN:
        _show(traits, memory, memory.actor, value)
    elif kind == _codes.BLUFF:
        memory.habits[seat][BLUFFED] += 1
    elif kind == _codes.HONEST:
        memory.habits[seat][HONEST] += 1
        _rule_out(memory, seat, 0, memory.held, 1 << memory.color_before)


def follow(traits: Traits, memory: Memory, kind: int, seat: int, value: int) -> None:
    """Take in one event, as this seat was shown it."""
    if kind == _codes.PLAY:
        _play(traits, memory, seat, value)
    elif kind == _codes.DRAW:
        _draw(traits, memory, seat, value)
    elif kind == _codes.DEAL or kind == _codes.TAKE:
        _gain(traits, memory, seat, value)
    elif kind == _codes.PASS:
        if memory.drawing == seat:
            size = memory.sizes[seat]
            _rule_out(memory, seat, size - 1, size, _fitting(traits, memory))
        memory.drawing = NOBODY
    elif kind == _codes.COLOR:
        memory.color = memory.named[seat] = value
    elif kind == _codes.REVERSE:
        memory.direction = -memory.direction
    elif kind == _codes.TURN_UP or kind == _codes.FLIP:
        _lay(traits, memory, value)
    elif kind == _codes.ROUND_START:
        _start_round(traits, memory)
    elif kind == _codes.PUT_BACK:
        _discard(traits, memory, value, -1)
    elif kind == _codes.DISCARD:
        _lose(traits, memory, seat, value)
        _discard(traits, memory, value, 1)
    elif kind == _codes.RESHUFFLE:
        _reshuffle(traits, memory)
    elif kind == _codes.SWAP_HANDS or kind == _codes.PASS_HANDS:
        _move_hands(traits, memory, kind, seat, value)
    elif kind == _codes.RECEIVE:
        if value != _codes.HIDDEN:
            _show(traits, memory, seat, value)
    elif kind == _codes.LEAVE:
        _forget(traits, memory, seat, memory.sizes[seat])
        memory.sizes[seat] = 0
    else:
        _follow_penalty(traits, memory, kind, seat, value)
