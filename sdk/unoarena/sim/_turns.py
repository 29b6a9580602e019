"""The steps of a turn that belong to no card.

Here and in `_effects`, a step returns whether it asks something, and has a second function to take
the answer. Each is the twin of a class of the referee's.
"""

from typing import Final

import numpy as np

from unoarena.rules import _actions, _codes
from unoarena.rules._table import MAX_TURNS, NOBODY
from unoarena.rules._variant import MAX_CARD_KINDS
from unoarena.sim._jit import inline, jit
from unoarena.sim._rounds import end_at_turn_limit, end_round
from unoarena.sim._rules import AFTER_DRAWING, CATCH, PENALTY, TURN, UNO_CALL, Rules
from unoarena.sim._sets import NO_CARDS, any_in, both, just
from unoarena.sim._table import (
    Table,
    after,
    allowed,
    ask,
    draw,
    emit,
    hand_of,
    lay,
    matching,
    remove,
    take,
)

_CALL_OR_NOT: Final = 1 << _actions.CALL_UNO | 1 << _actions.STAY_SILENT
_CATCH_OR_NOT: Final = 1 << _actions.CATCH | 1 << _actions.LET_GO


@jit
def _go_out(rules: Rules, table: Table) -> None:
    """Of a last card's effects, only a penalty still happens."""
    place = table.step
    while place != TURN:
        step = rules.steps[place]
        if step.kind == PENALTY:
            take(rules, table, table.victim, table.carried + step.count)
        place = step.then
    end_round(rules, table, table.actor)


@inline
def play(rules: Rules, table: Table, seat: int, card: int) -> None:
    remove(rules, table, seat, card)
    lay(rules, table, card, _codes.PLAY, seat)
    table.actor = table.cursor = seat
    table.victim = after(table, seat, table.direction)
    table.step = rules.program[np.uint8(card)]
    table.held = table.sizes[np.uint8(seat)]
    if rules.challengeable[np.uint8(card)]:
        for kind in range(MAX_CARD_KINDS):
            table.evidence[kind] = table.hands[seat, kind]
    if table.held == 1:
        table.interruption = UNO_CALL
    elif table.held == 0:
        _go_out(rules, table)


@inline
def turn(rules: Rules, table: Table) -> bool:
    if table.turns >= MAX_TURNS:
        end_at_turn_limit(rules, table)
        return False
    table.turns += 1
    seat, following = table.cursor, after(table, table.cursor, table.direction)
    table.cursor = seat = seat if table.again & table.present[np.uint8(seat)] else following
    table.again = False
    cards = allowed(rules, table, seat, both(hand_of(table, seat), matching(rules, table)))
    may_draw = rules.may_decline | (not any_in(cards))
    return ask(table, seat, cards, may_draw << _actions.DRAW)


@inline
def draw_a_card(rules: Rules, table: Table) -> None:
    seat, fitting = table.seat, matching(rules, table)
    for _ in range(rules.most_drawn):
        card = draw(rules, table, seat, _codes.DRAW)
        if card == NOBODY:
            emit(table, _codes.NO_CARD, seat, 0)
            break
        table.drew_on[np.uint8(seat)] = table.color
        if any_in(allowed(rules, table, seat, both(just(card), fitting))):
            table.drawn, table.interruption = card, AFTER_DRAWING
            return
    emit(table, _codes.PASS, seat, 0)


@inline
def after_drawing(table: Table) -> bool:
    return ask(table, table.seat, just(table.drawn), 1 << _actions.PASS)


@inline
def uno_call(table: Table) -> bool:
    return ask(table, table.actor, NO_CARDS, _CALL_OR_NOT)


@inline
def answer_uno_call(table: Table, action: int) -> None:
    if action == _actions.CALL_UNO:
        emit(table, _codes.CALL_UNO, table.actor, 0)
    else:
        emit(table, _codes.STAY_SILENT, table.actor, 0)
        table.catcher, table.interruption = after(table, table.actor, table.direction), CATCH


@inline
def catch(table: Table) -> bool:
    return bool(table.present[table.actor]) and ask(table, table.catcher, NO_CARDS, _CATCH_OR_NOT)


@jit
def answer_catch(rules: Rules, table: Table, action: int) -> None:
    if action == _actions.CATCH:
        emit(table, _codes.CATCH, table.catcher, table.actor)
        take(rules, table, table.actor, 2)
        return
    emit(table, _codes.LET_GO, table.catcher, 0)
    table.catcher = after(table, table.catcher, table.direction)
    if table.catcher != table.actor:
        table.interruption = CATCH
