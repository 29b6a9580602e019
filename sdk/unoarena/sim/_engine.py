"""The loop that runs steps and takes answers."""

from typing import Final

from unoarena.rules import _actions, _codes
from unoarena.rules._table import NOBODY
from unoarena.sim import _effects, _rules, _turns
from unoarena.sim._jit import inline, jit
from unoarena.sim._rules import Rules, Step
from unoarena.sim._sets import count_bits, highest_bit, last, stored
from unoarena.sim._table import Table, emit, miss_turn

NO_ACTION: Final = -1


@inline
def _run(rules: Rules, table: Table, step: Step) -> bool:
    """Whether it asks something."""
    kind = step.kind
    if kind == _rules.AFTER_DRAWING:
        return _turns.after_drawing(table)
    if kind == _rules.UNO_CALL:
        return _turns.uno_call(table)
    if kind == _rules.CATCH:
        return _turns.catch(table)
    if kind == _rules.NAME_COLOR:
        return _effects.name_color(table, step)
    if kind == _rules.CHOOSE_TARGET:
        return _effects.choose_target(table)
    if kind == _rules.PENALTY:
        return _effects.penalty(rules, table, step)
    if kind == _rules.DEMAND:
        return _effects.demand(rules, table, step)
    if kind == _rules.SKIP:
        miss_turn(table)
    elif kind == _rules.REVERSE:
        _effects.reverse(table)
    elif kind == _rules.PLAY_AGAIN:
        _effects.play_again(table)
    elif kind == _rules.DEALER_BEGINS_REVERSED:
        _effects.dealer_begins_reversed(table)
    elif kind == _rules.DRAW:
        _effects.draw_cards(rules, table, step)
    elif kind == _rules.DRAW_UNTIL_COLOR:
        _effects.draw_until_color(rules, table, step)
    elif kind == _rules.FLIP:
        _effects.flip(rules, table, step)
    elif kind == _rules.SWAP_HANDS:
        _effects.swap_hands(rules, table)
    elif kind == _rules.PASS_HANDS:
        _effects.pass_hands(rules, table)
    elif kind == _rules.DISCARD_COLOR:
        _effects.discard_color(rules, table)
    return False


@inline
def _run_next(rules: Rules, table: Table) -> bool:
    if table.interruption | table.step == _rules.TURN:
        table.asking = _rules.TURN
        return _turns.turn(rules, table)
    if table.interruption != _rules.TURN:
        step, table.interruption = rules.steps[table.interruption], _rules.TURN
    else:
        step = rules.steps[table.step]
        table.step = step.then
    table.asking = step.kind
    return _run(rules, table, step)


@inline
def _answer(rules: Rules, table: Table, action: int) -> None:
    kind = table.asking
    if kind > _rules.AFTER_DRAWING:
        if kind == _rules.NAME_COLOR:
            _effects.answer_name_color(table, action)
        elif kind == _rules.UNO_CALL:
            _turns.answer_uno_call(table, action)
        elif kind == _rules.PENALTY:
            _effects.answer_penalty(rules, table, action)
        elif kind == _rules.DEMAND:
            _effects.answer_demand(table)
        elif kind == _rules.CHOOSE_TARGET:
            _effects.answer_choose_target(table, action)
        else:
            _turns.answer_catch(rules, table, action)
    if action >= _actions.FIRST_PLAY:
        _turns.play(rules, table, table.seat, action - _actions.FIRST_PLAY)
    elif action == _actions.DRAW:
        _turns.draw_a_card(rules, table)
    elif action == _actions.PASS:
        emit(table, _codes.PASS, table.seat, 0)


@inline
def passive_action(table: Table) -> int:
    if table.others:
        return highest_bit(table.others)
    return _actions.FIRST_PLAY + last(stored(table.playable))


@inline
def _has_choice(table: Table) -> bool:
    count = count_bits(table.others) + count_bits(table.playable[0]) + count_bits(table.playable[1])
    return bool((count > 1) & table.present[table.seat])


@jit
def apply(rules: Rules, table: Table, action: int) -> None:
    """Take a legal action, or NO_ACTION after a deal, and go on to the next decision."""
    while True:
        if action != NO_ACTION:
            _answer(rules, table, action)
        if table.winner != NOBODY:
            return
        action = NO_ACTION
        if _run_next(rules, table):
            if _has_choice(table):
                return
            action = passive_action(table)
