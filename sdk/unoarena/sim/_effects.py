"""What cards do: a function for each of the referee's effects."""

from typing import Final

from unoarena.rules import _actions, _codes
from unoarena.rules._cards import NO_COLOR
from unoarena.rules._table import MAX_TURNS, NOBODY
from unoarena.sim._jit import inline, jit
from unoarena.sim._rounds import end_round
from unoarena.sim._rules import CHOSEN, NEXT, NO_FLIPPED_CARD, OTHERS, PREVIOUS, Rules, Step
from unoarena.sim._sets import NO_CARDS, any_in, both, first, rest, stored
from unoarena.sim._table import (
    Table,
    after,
    allowed,
    ask,
    discard,
    draw,
    emit,
    hand_of,
    lay,
    miss_turn,
    next_card,
    remove,
    take,
)

_ANY_COLOR: Final = (2**NO_COLOR - 1) << _actions.FIRST_COLOR
_LOST_CHALLENGE: Final = 2


@inline
def _seats(table: Table, who: int) -> tuple[int, int]:
    """The first seat that is meant, and how many there are, going round from it."""
    if who == NEXT:
        return table.victim, 1
    if who == PREVIOUS:
        return after(table, table.actor, -table.direction), 1
    if who == CHOSEN:
        return table.chosen, 1
    if who == OTHERS:
        others = table.playing - 1 if table.present[table.actor] else table.playing
        return after(table, table.actor, table.direction), others
    return table.actor, 1


@inline
def name_color(table: Table, step: Step) -> bool:
    return ask(table, _seats(table, step.who)[0], NO_CARDS, _ANY_COLOR)


@inline
def answer_name_color(table: Table, action: int) -> None:
    table.color = table.named[table.seat] = action - _actions.FIRST_COLOR
    emit(table, _codes.COLOR, table.seat, table.color)


@jit
def choose_target(table: Table) -> bool:
    targets = 0
    for seat in range(table.seats):
        if table.present[seat] and seat != table.actor:
            targets |= 1 << (_actions.FIRST_TARGET + seat)
    return ask(table, table.actor, NO_CARDS, targets)


@inline
def answer_choose_target(table: Table, action: int) -> None:
    table.chosen = action - _actions.FIRST_TARGET
    emit(table, _codes.TARGET, table.actor, table.chosen)


@jit
def draw_cards(rules: Rules, table: Table, step: Step) -> None:
    seat, seats = _seats(table, step.who)
    for _ in range(seats):
        take(rules, table, seat, step.count)
        seat = after(table, seat, table.direction)


@jit
def draw_until_color(rules: Rules, table: Table, step: Step) -> None:
    seat, seats = _seats(table, step.who)
    for _ in range(seats):
        while table.present[seat]:
            card = draw(rules, table, seat, _codes.TAKE)
            if card == NOBODY or rules.colors[card] == table.color:
                break
        seat = after(table, seat, table.direction)


@inline
def play_again(table: Table) -> None:
    if table.present[table.actor] and not table.again:
        table.again = True
        emit(table, _codes.PLAY_AGAIN, table.actor, 0)


@inline
def reverse(table: Table) -> None:
    table.direction = -table.direction
    table.victim = after(table, table.actor, table.direction)
    emit(table, _codes.REVERSE, table.actor, 0)
    if table.playing == 2:
        play_again(table)


@inline
def dealer_begins_reversed(table: Table) -> None:
    table.direction, table.again = -1, True
    emit(table, _codes.REVERSE, table.dealer, 0)


@jit
def penalty(rules: Rules, table: Table, step: Step) -> bool:
    """The next seat draws and misses its turn, unless it challenges or stacks."""
    victim = table.victim
    if not table.present[victim] or (step.lapses and not table.present[table.actor]):
        table.carried = table.penalty = 0
        return False
    if not (step.challenge or step.stack):
        take(rules, table, victim, step.count)
        miss_turn(table)
        return False
    table.penalty = table.carried + step.count
    others = 1 << _actions.ACCEPT | step.challenge << _actions.CHALLENGE
    if not step.stack or table.turns >= MAX_TURNS:
        return ask(table, victim, NO_CARDS, others)
    answers = both(hand_of(table, victim), stored(rules.same_symbol[table.top]))
    return ask(table, victim, allowed(rules, table, victim, answers), others)


@jit
def _challenge_succeeds(rules: Rules, table: Table) -> bool:
    emit(table, _codes.CHALLENGE, table.victim, table.actor)
    bluff = False
    for card in range(rules.kinds):
        for _ in range(table.evidence[card]):
            emit(table, _codes.SHOW, table.victim, card)
            bluff |= rules.colors[card] == table.color_before
            bluff |= rules.colors[card] == NO_COLOR and rules.wilds_bluff != 0
    emit(table, _codes.BLUFF if bluff else _codes.HONEST, table.actor, 0)
    return bluff


@jit
def answer_penalty(rules: Rules, table: Table, action: int) -> None:
    """A card that is stacked is then played as any other."""
    count = table.penalty
    table.carried = table.penalty = table.again = 0
    if action >= _actions.FIRST_PLAY:
        table.carried = count
        table.turns += 1
        return
    if action == _actions.ACCEPT:
        emit(table, _codes.ACCEPT, table.victim, 0)
    elif _challenge_succeeds(rules, table):
        take(rules, table, table.actor, count)
        return
    else:
        count += _LOST_CHALLENGE
    take(rules, table, table.victim, count)
    miss_turn(table)


@jit
def demand(rules: Rules, table: Table, step: Step) -> bool:
    """The next seat must play one of some cards in the active colour, or draw and miss a turn."""
    victim = table.victim
    if not table.present[victim]:
        return False
    wanted = both(stored(step.cards), stored(rules.of_color[table.color]))
    answers = both(hand_of(table, victim), wanted)
    if any_in(answers):
        return table.turns < MAX_TURNS and ask(table, victim, answers, 0)
    emit(table, _codes.CANNOT_ANSWER, victim, 0)
    take(rules, table, victim, step.count)
    miss_turn(table)
    return False


@inline
def answer_demand(table: Table) -> None:
    table.turns += 1
    table.again = False


@jit
def flip(rules: Rules, table: Table, step: Step) -> None:
    """Turn the next card onto the discards; its colour picks the steps that follow."""
    card = next_card(rules, table)
    if card != NOBODY:
        lay(rules, table, card, _codes.FLIP, table.actor)
        table.step = step.branches[table.color]
    else:
        emit(table, _codes.NO_CARD, table.actor, 0)
        if table.color == NO_COLOR:
            table.step = step.branches[NO_FLIPPED_CARD]


@jit
def _exchange(rules: Rules, table: Table, one: int, other: int) -> None:
    hands, in_color, holds, sizes = table.hands, table.in_color, table.holds, table.sizes
    for card in range(rules.kinds):
        hands[one, card], hands[other, card] = hands[other, card], hands[one, card]
    for color in range(NO_COLOR + 1):
        in_color[one, color], in_color[other, color] = in_color[other, color], in_color[one, color]
    for word in range(2):
        holds[one, word], holds[other, word] = holds[other, word], holds[one, word]
    sizes[one], sizes[other] = sizes[other], sizes[one]


@jit
def _announce_hand(table: Table, seat: int) -> None:
    cards = hand_of(table, seat)
    while any_in(cards):
        for _ in range(table.hands[seat, first(cards)]):
            emit(table, _codes.RECEIVE, seat, first(cards))
        cards = rest(cards)


@jit
def swap_hands(rules: Rules, table: Table) -> None:
    if table.present[table.actor] and table.present[table.chosen]:
        emit(table, _codes.SWAP_HANDS, table.actor, table.chosen)
        _exchange(rules, table, table.actor, table.chosen)
        _announce_hand(table, table.actor)
        _announce_hand(table, table.chosen)


@jit
def pass_hands(rules: Rules, table: Table) -> None:
    emit(table, _codes.PASS_HANDS, table.actor, 0)
    # The first seat trades with each of the others in turn, which moves every hand on by one.
    seat = start = after(table, table.actor, table.direction)
    for _ in range(table.playing - 1):
        seat = after(table, seat, table.direction)
        _exchange(rules, table, start, seat)
    for _ in range(table.playing):
        seat = after(table, seat, table.direction)
        _announce_hand(table, seat)


@jit
def discard_color(rules: Rules, table: Table) -> None:
    actor = table.actor
    cards = both(hand_of(table, actor), stored(rules.of_color[table.color]))
    while any_in(cards):
        for _ in range(table.hands[actor, first(cards)]):
            remove(rules, table, actor, first(cards))
            discard(table, first(cards))
            emit(table, _codes.DISCARD, actor, first(cards))
        cards = rest(cards)
    if table.present[actor] and table.sizes[actor] == 0:
        end_round(rules, table, actor)
