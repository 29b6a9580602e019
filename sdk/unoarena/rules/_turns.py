"""The turn loop. What a card does comes from the variant's rulebook."""

from collections.abc import Callable
from typing import Final

from unoarena.rules import _actions, _codes
from unoarena.rules._catalogue import Choices
from unoarena.rules._rounds import end_at_turn_limit, end_game, end_round
from unoarena.rules._table import MAX_TURNS, NOBODY, Step, Table

_CALL_OR_NOT: Final = bytes([_actions.CALL_UNO, _actions.STAY_SILENT])
_CATCH_OR_NOT: Final = bytes([_actions.CATCH, _actions.LET_GO])


def apply(table: Table, action: int) -> None:
    """Take a legal action, and go on to the next decision."""
    table.asking.answer(table, action)
    advance(table)


def apply_if_legal(table: Table, action: object) -> bool:
    for legal in table.choices.actions:
        if legal is action:
            table.asking.answer(table, legal.id)
            advance(table)
            return True
    return False


def advance(table: Table) -> None:
    while table.winner == NOBODY:
        # A call that only ever meets one class is the quicker for it.
        if table.steps:
            step = table.steps.pop()
            choices = step.run(table)
        else:
            step = TURN
            choices = TURN.run(table)
        if choices is not None:
            if choices.count > 1 and table.present[table.seat]:
                table.asking = step
                table.choices = choices
                return
            step.answer(table, choices.passive)


def play_out(table: Table, random: Callable[[], float]) -> int:
    """Finish the game as `Game.play_out` describes, and return the winner."""
    while table.winner == NOBODY:
        sensible = table.choices.sensible
        count = len(sensible)
        table.asking.answer(table, sensible[int(random() * count) if count > 1 else 0])
        advance(table)
    return table.winner


def leave(table: Table, seat: int) -> None:
    table.emit(_codes.LEAVE, seat)
    table.present[seat] = False
    table.pile = table.hands[seat][::-1] + table.pile
    table.set_hand(seat, [])
    if sum(table.present) == 1:
        end_game(table, table.present.index(True))
        return
    choices = table.asking.ask_again(table)
    if choices is None:
        advance(table)
    elif choices.count > 1 and table.present[table.seat]:
        table.choices = choices
    else:
        apply(table, choices.passive)


def play(table: Table, seat: int, card: int) -> None:
    hand = table.hands[seat]
    hand.remove(card)
    if card not in hand:
        table.holds[seat] ^= 1 << card
    table.color_before = table.color
    # This is `table.lay`, whose call would be a fiftieth of a game's time.
    table.discards.append(card)
    table.top = card
    table.color = table.catalogue.colors[card]
    if table.recording:
        table.events.append(_codes.PLAYED[seat][card])
    table.actor = table.cursor = seat
    table.held = held = len(hand)
    steps = table.rules.steps[card]
    if steps:
        table.victim = table.after(seat, table.direction)
        table.steps = steps.copy()
    if held == 1:
        table.steps.append(UNO_CALL)
    elif held == 0:
        for step in steps:
            step.on_last_card(table)
        end_round(table, seat)


def _turn_goes_on(table: Table) -> Choices | None:
    if table.present[table.seat]:
        return table.choices
    # The seat has left, which makes this a missed turn.
    table.turns -= 1
    return None


class Turn(Step):
    def run(self, table: Table) -> Choices | None:
        if table.turns >= MAX_TURNS:
            end_at_turn_limit(table)
            return None
        table.turns += 1
        seat = table.cursor
        if table.again:
            table.again = False
        else:
            seat = (seat + table.direction) % table.seats
        if not table.present[seat]:
            seat = table.after(seat, table.direction)
        table.seat = table.cursor = seat
        rules, catalogue = table.rules, table.catalogue
        playable = table.holds[seat] & catalogue.matching[table.top][table.color]
        if rules.honest_only:
            playable = table.allowed(seat, playable)
        if rules.may_decline or not playable:
            known = catalogue.turn_choices.get(playable)
            return catalogue.plays_or_draw(playable) if known is None else known
        return catalogue.plays(playable, b"")

    def ask_again(self, table: Table) -> Choices | None:
        return _turn_goes_on(table)

    def answer(self, table: Table, action: int) -> None:
        seat = table.seat
        if action >= _actions.FIRST_PLAY:
            play(table, seat, action - _actions.FIRST_PLAY)
            return
        matching = table.catalogue.matching[table.top][table.color]
        left = table.rules.most_drawn
        while left:
            left -= 1
            card = table.draw(seat, _codes.DRAW)
            if card == NOBODY:
                table.emit(_codes.NO_CARD, seat)
                break
            if (matching >> card) & 1 and table.allowed(seat, 1 << card):
                table.steps.append(AFTER_DRAWING)
                return
        # The same event as a chosen pass, so that nobody learns what was drawn.
        table.emit(_codes.PASS, seat)


class AfterDrawing(Step):
    def run(self, table: Table) -> Choices | None:
        return table.catalogue.play_or_pass[table.hands[table.seat][-1]]

    def ask_again(self, table: Table) -> Choices | None:
        return _turn_goes_on(table)

    def answer(self, table: Table, action: int) -> None:
        if action == _actions.PASS:
            table.emit(_codes.PASS, table.seat)
        else:
            play(table, table.seat, action - _actions.FIRST_PLAY)


class UnoCall(Step):
    def run(self, table: Table) -> Choices | None:
        table.seat = table.actor
        return table.catalogue.choices(_CALL_OR_NOT)

    def answer(self, table: Table, action: int) -> None:
        if action == _actions.CALL_UNO:
            table.emit(_codes.CALL_UNO, table.actor)
        else:
            table.emit(_codes.STAY_SILENT, table.actor)
            table.catcher = table.after(table.actor, table.direction)
            table.steps.append(CATCH)


class Catch(Step):
    def run(self, table: Table) -> Choices | None:
        if not table.present[table.actor]:
            return None
        table.seat = table.catcher
        return table.catalogue.choices(_CATCH_OR_NOT)

    def answer(self, table: Table, action: int) -> None:
        if action == _actions.CATCH:
            table.emit(_codes.CATCH, table.catcher, table.actor)
            table.take(table.actor, 2)
            return
        table.emit(_codes.LET_GO, table.catcher)
        table.catcher = table.after(table.catcher, table.direction)
        if table.catcher != table.actor:
            table.steps.append(self)


TURN: Final[Turn] = Turn()
AFTER_DRAWING: Final[Step] = AfterDrawing()
UNO_CALL: Final[Step] = UnoCall()
CATCH: Final[Step] = Catch()
