"""A decision as a row of numbers for each action. The trained weights depend on every line.

A row describes the position that the action leads to. Colours are listed by their part in it, the
active one first and then by how many the hand has, so the network never learns one colour apart
from another.
"""

from typing import Final

from unoarena.bots._champion import memory as remembered
from unoarena.bots._champion.memory import FIRST_SYMBOL, Memory, after, bits_of
from unoarena.bots._champion.odds import chance_of_none, estimate, unseen_with
from unoarena.bots._champion.traits import (
    ATTACK,
    FAMILIES,
    PLAIN,
    REVERSER,
    STOPPER,
    WILD,
    Traits,
)
from unoarena.rules import _actions
from unoarena.rules._table import NOBODY

FEATURES: Final = 159

_COLOR_BITS: Final = 2**FIRST_SYMBOL - 1
_LARGE_HAND: Final = 25


class Decision:
    """What is asked, and room for the working out."""

    def __init__(self, scoring: int, penalty: int, passive: int, pile: int) -> None:
        self.scoring, self.penalty, self.passive, self.pile = scoring, penalty, passive, pile
        self.opponents = self.next = self.previous = self.leader = 0
        self.honest = 0.0
        """The chance that the card to be challenged had no card of the old colour beside it."""
        self.expected, self.none = [0.0] * (WILD + 1), [0.0] * (WILD + 1)
        """By colour, for the next seat."""

        # The hand after an action.
        self.size = self.points = self.movers = 0
        self.held, self.linked, self.symbols = ([0] * (WILD + 1) for _ in range(3))
        """By colour: its cards, those whose symbol another colour shares, and the symbols' bits."""
        self.families = [[0] * FAMILIES for _ in range(WILD + 1)]
        self.order = [0] * WILD


def put(row: list[float], at: int, values: tuple[float, ...]) -> int:
    row[at : at + len(values)] = values
    return at + len(values)


def survey(traits: Traits, memory: Memory, decision: Decision) -> None:
    """Work out what all the rows of a decision share."""
    decision.next = decision.leader = seat = after(memory, memory.seat, memory.direction)
    decision.opponents = 0
    while seat != memory.seat and decision.opponents < memory.seats:
        decision.opponents += 1
        decision.previous = seat
        if memory.sizes[seat] < memory.sizes[decision.leader]:
            decision.leader = seat
        seat = after(memory, seat, memory.direction)
    decision.honest = 0.0
    if decision.penalty and traits.guarded[memory.top]:
        estimate(traits, memory, memory.actor, memory.held, decision.expected, decision.none)
        decision.honest = decision.none[memory.color_before]
    size = memory.sizes[decision.next]
    estimate(traits, memory, decision.next, size, decision.expected, decision.none)


def _count_hand(traits: Traits, memory: Memory, decision: Decision, played: int) -> None:
    decision.size = decision.points = decision.movers = 0
    for color in range(WILD + 1):
        decision.held[color] = decision.linked[color] = decision.symbols[color] = 0
        for family in range(FAMILIES):
            decision.families[color][family] = 0
    for place in range(memory.sizes[memory.seat]):
        card = ~memory.hands[memory.seat][place]
        if card == played:
            played = NOBODY
            continue
        color = traits.color[card]
        decision.size += 1
        decision.points += traits.points[card]
        decision.movers += traits.swaps[card] + traits.passes[card]
        decision.held[color] += 1
        decision.families[color][traits.family[card]] += 1
        decision.symbols[color] |= 1 << traits.symbol[card]
    for color in range(WILD):
        for other in range(WILD):
            shared = decision.symbols[color] & decision.symbols[other] if other != color else 0
            while shared:
                decision.linked[color] += 1
                shared &= shared - 1


def _rank(decision: Decision, color: int, active: int) -> float:
    acting = decision.held[color] - decision.families[color][PLAIN]
    return 1000 * (color == active) + decision.held[color] + acting / 16 + decision.none[color] / 32


def _order_colors(decision: Decision, active: int) -> None:
    order = decision.order
    for color in range(WILD):
        place, rank = color, _rank(decision, color, active)
        while place and _rank(decision, order[place - 1], active) < rank:
            order[place] = order[place - 1]
            place -= 1
        order[place] = color


def _keeps_turn(traits: Traits, decision: Decision, card: int) -> bool:
    in_a_duel = traits.stops[card] or traits.reverses[card]
    return bool(traits.again[card] or (decision.opponents == 1 and in_a_duel))


def _left_after_a_run(
    traits: Traits, memory: Memory, decision: Decision, played: int, reach: int
) -> int:
    """About how many cards stay in the hand if it plays on from `reach` for as long as it can."""
    hand, size, before = memory.hands[memory.seat], memory.sizes[memory.seat], 0
    run = ending = 0
    while reach != before:
        before, run, ending, skipped = reach, 0, 0, played
        for place in range(size):
            card = ~hand[place]
            bits = bits_of(traits, card) or _COLOR_BITS
            if card == skipped:
                skipped = NOBODY
            elif bits & reach and _keeps_turn(traits, decision, card):
                run += 1
                reach |= bits
            elif bits & reach:
                ending = 1
    return decision.size - run - ending


def _size(count: int) -> tuple[float, float, float, float, float]:
    return min(count, _LARGE_HAND) / 8, 2 / (count + 1), count == 1, count == 2, count == 3


def _few(count: int) -> tuple[float, float, float]:
    return count > 0, count > 1, min(count, 8) / 3


def _put_table(traits: Traits, memory: Memory, decision: Decision, row: list[float]) -> int:
    """The rules, the pile, and what is being asked."""
    unseen, wilds = max(1, sum(memory.unseen_by_color)), memory.unseen_grid[WILD]
    passive = decision.passive
    at = put(row, 0, (traits.stacking, not traits.challenges, not traits.may_decline))
    at = put(row, at, (traits.wilds_bluff, traits.draws_on, traits.hands_move))
    at = put(row, at, (decision.scoring == 1, decision.scoring == 2))
    at = put(row, at, (decision.opponents == 1, decision.opponents == 2, decision.opponents / 5))
    at = put(row, at, (min(decision.pile, 100) / 50, 4 / (4 + decision.pile)))
    for family in range(FAMILIES):
        at = put(row, at, (min(15 * wilds[family] / unseen, 3),))
    at = put(row, at, (passive == _actions.PASS, decision.penalty > 0))
    return put(row, at, (min(decision.penalty, 16) / 4, decision.honest))


def _put_opponents(memory: Memory, decision: Decision, row: list[float], at: int) -> int:
    sizes, crowd = memory.sizes, decision.opponents > 1
    at = put(row, at, _size(sizes[decision.next]))
    for seat in (
        decision.previous,
        after(memory, decision.next, memory.direction),
        decision.leader,
    ):
        at = put(row, at, (crowd * 2 / (sizes[seat] + 1), crowd and sizes[seat] == 1))
    known = doubted = 0
    for place in range(sizes[decision.next]):
        known += memory.hands[decision.next][place] < 0
        doubted += memory.hands[decision.next][place] > 0
    at = put(
        row, at, (known / max(1, sizes[decision.next]), doubted / max(1, sizes[decision.next]))
    )
    at = put(row, at, (min(decision.expected[WILD], 4), decision.none[WILD]))
    # Under attack it is the attacker's habits that matter.
    habits = memory.habits[memory.actor if decision.penalty else decision.next]
    at = put(row, at, (min(habits[remembered.DRAWS], 20) / 8,))
    for habit in range(remembered.DRAWS_RUNNING, remembered.ACCEPTED + 1):
        at = put(row, at, (min(habits[habit], 4) / 2,))
    own = memory.habits[memory.seat]
    return put(
        row, at, (min(own[remembered.DRAWS_RUNNING], 4) / 2, min(own[remembered.DRAWS], 20) / 8)
    )


def _put_hand(memory: Memory, decision: Decision, row: list[float], at: int) -> int:
    wilds, plain = decision.families[WILD], 0
    unseen = max(1, sum(memory.unseen_by_color))
    for color in decision.order:
        families = decision.families[color]
        plain += families[PLAIN]
        at = put(row, at, _few(decision.held[color]))
        at = put(row, at, (min(families[STOPPER], 3), min(families[REVERSER], 3)))
        at = put(row, at, (min(families[ATTACK], 3), min(decision.linked[color], 6) / 2))
        at = put(row, at, (6 * memory.unseen_by_color[color] / unseen - 1.4,))
        at = put(row, at, (min(decision.expected[color], 6) / 2, decision.none[color]))
        at = put(row, at, (memory.named[decision.next] == color, memory.color == color))
    at = put(row, at, _size(decision.size))
    at = put(row, at, _size(decision.size - decision.held[WILD] + 1))
    at = put(row, at, _size(plain + 1))
    at = put(row, at, _few(decision.held[WILD]))
    for family in range(FAMILIES):
        at = put(row, at, (min(wilds[family], 3),))
    at = put(
        row, at, (min(decision.movers, 3), (decision.scoring > 0) * min(decision.points, 400) / 100)
    )
    return put(row, at, (_cover(memory, decision) / unseen,))


def _cover(memory: Memory, decision: Decision) -> int:
    """On how many of the unseen cards the hand could play without a wild."""
    symbols = cover = 0
    for color in range(WILD):
        symbols |= decision.symbols[color]
    for color in range(WILD):
        if decision.held[color]:
            cover += memory.unseen_by_color[color]
        else:
            cover += unseen_with(memory, color, symbols)
    return cover


def _put_card(traits: Traits, card: int, acts: bool, row: list[float], at: int) -> int:
    """What a card is about to do."""
    at = put(row, at, (acts * (traits.color[card] == WILD), acts * traits.guarded[card]))
    at = put(row, at, (acts * traits.stops[card], acts * traits.again[card]))
    at = put(row, at, (acts * traits.reverses[card], acts * (traits.demands[card] != 0)))
    at = put(row, at, (acts * traits.flips[card], acts * traits.sheds[card]))
    at = put(row, at, (acts * traits.swaps[card], acts * traits.passes[card]))
    at = put(row, at, (acts * min(traits.hits_next[card], 8) / 3,))
    at = put(row, at, (acts * min(traits.hits_others[card], 8) / 3,))
    return put(row, at, (acts * min(traits.hits_self[card], 8) / 3,))


def _follower(traits: Traits, memory: Memory, decision: Decision, card: int, acts: bool) -> int:
    """The first opponent to have a turn."""
    direction = -memory.direction if acts and traits.reverses[card] else memory.direction
    seat = after(memory, memory.seat, direction)
    if acts and traits.stops[card] and decision.opponents > 1:
        return after(memory, seat, direction)
    return seat


def _shed(
    traits: Traits, memory: Memory, decision: Decision, card: int, color: int, target: int
) -> int:
    """How many cards fewer the hand has once a card has moved it."""
    if traits.swaps[card]:
        return decision.size - memory.sizes[decision.leader if target == NOBODY else target]
    if traits.passes[card]:
        return decision.size - memory.sizes[decision.previous]
    return decision.held[color] if traits.sheds[card] and color != WILD else 0


def describe(
    traits: Traits, memory: Memory, decision: Decision, action: int, row: list[float]
) -> None:
    """Fill in the row of one action, after `survey`."""
    played, target, card, color = NOBODY, NOBODY, memory.top, memory.color
    if action >= _actions.FIRST_PLAY:
        played = card = action - _actions.FIRST_PLAY
        color = traits.color[card]
    elif action >= _actions.FIRST_TARGET:
        target = action - _actions.FIRST_TARGET
    elif action >= _actions.FIRST_COLOR:
        color = action - _actions.FIRST_COLOR
    acts = action >= _actions.FIRST_COLOR
    names = acts and played == NOBODY and target == NOBODY
    _count_hand(traits, memory, decision, played)
    _order_colors(decision, color)

    at = _put_table(traits, memory, decision, row)
    at = _put_opponents(memory, decision, row, at)
    at = _put_hand(memory, decision, row, at)
    at = _put_card(traits, card, acts, row, at)
    at = put(row, at, (played != NOBODY, names, action == _actions.CHALLENGE))

    # A challenge, on either side of it.
    old = memory.color if played != NOBODY else memory.color_before
    telling = decision.held[old] + traits.wilds_bluff * decision.held[WILD]
    at = put(row, at, (acts and traits.guarded[card] != 0 and telling > 0,))
    attacker = memory.held if decision.penalty else 0
    at = put(row, at, (min(attacker, _LARGE_HAND) / 8, (attacker > 0) * 2 / (attacker + 1)))

    # The seat that is aimed at, or else the one that plays next.
    seat = _follower(traits, memory, decision, card, acts) if target == NOBODY else target
    symbol = bits_of(traits, card) >> FIRST_SYMBOL
    stuck = unanswered = 0.0
    if color != WILD:
        stuck = chance_of_none(traits, memory, seat, color, symbol, False)
        if acts and traits.demands[card]:
            unanswered = chance_of_none(traits, memory, seat, color, traits.demands[card], True)
    theirs = max(1, memory.sizes[seat])
    at = put(row, at, (stuck, stuck / theirs, unanswered, 2 / (theirs + 1), theirs == 1))
    at = put(row, at, (memory.named[seat] == color and color != WILD,))
    at = put(row, at, (target != NOBODY, target == decision.next, target == decision.previous))
    shed = _shed(traits, memory, decision, card, color, target) if acts else 0
    at = put(row, at, (max(-3, min(shed / 4, 3)),))

    # What the hand can do next, if the same card is still on top.
    twins = own_twins = 0
    for other in range(WILD):
        twins += unseen_with(memory, other, symbol)
        own_twins += other != color and decision.symbols[other] & symbol != 0
    at = put(row, at, (10 * twins / max(1, sum(memory.unseen_by_color)), own_twins))
    keeps = acts and _keeps_turn(traits, decision, card)
    reach = _COLOR_BITS if color == WILD else 1 << color | symbol << FIRST_SYMBOL
    left = _left_after_a_run(traits, memory, decision, played, reach)
    at = put(row, at, (keeps, decision.size == 0 or (keeps and left == 0)))
    at = put(row, at, (left == decision.size, min(decision.size - left, 6) / 2))
    at = put(row, at, _size(left + 1))
    assert at == FEATURES
