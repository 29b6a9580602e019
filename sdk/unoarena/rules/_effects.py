"""What cards do. Every card, built in or not, is a list of these steps."""

from typing import Final

from unoarena.rules import _actions, _codes
from unoarena.rules._cards import NO_COLOR
from unoarena.rules._catalogue import Choices
from unoarena.rules._rounds import end_round
from unoarena.rules._table import MAX_TURNS, NOBODY, Step, Table
from unoarena.rules._turns import play

_ANY_COLOR: Final = bytes(range(_actions.FIRST_COLOR, _actions.FIRST_COLOR + NO_COLOR))
_LOST_CHALLENGE: Final = 2


def _seats(table: Table, who: str) -> list[int]:
    if who == "next":
        return [table.victim]
    if who == "previous":
        return [table.after(table.actor, -table.direction)]
    if who == "chosen":
        return [table.chosen]
    if who == "self":
        return [table.actor]
    return [seat for seat in table.order_after(table.actor, table.direction) if seat != table.actor]


class NameColor(Step):
    def __init__(self, who: str = "self") -> None:
        self.who = who

    def run(self, table: Table) -> Choices | None:
        table.seat = _seats(table, self.who)[0]
        return table.catalogue.choices(_ANY_COLOR)

    def answer(self, table: Table, action: int) -> None:
        table.color = action - _actions.FIRST_COLOR
        table.emit(_codes.COLOR, table.seat, table.color)

    def is_asking(self, table: Table) -> bool:
        return table.choices.ids == _ANY_COLOR


class ChooseTarget(Step):
    def run(self, table: Table) -> Choices | None:
        table.seat = table.actor
        others = sorted(_seats(table, "others"))
        return table.catalogue.choices(bytes([_actions.FIRST_TARGET + seat for seat in others]))

    def answer(self, table: Table, action: int) -> None:
        table.chosen = action - _actions.FIRST_TARGET
        table.emit(_codes.TARGET, table.actor, table.chosen)

    def is_asking(self, table: Table) -> bool:
        return _actions.FIRST_TARGET <= table.choices.passive < _actions.FIRST_PLAY


class Draw(Step):
    def __init__(self, who: str, count: int) -> None:
        self.who = who
        self.count = count

    def run(self, table: Table) -> Choices | None:
        for seat in _seats(table, self.who):
            table.take(seat, self.count)
        return None


class DrawUntilColor(Step):
    def __init__(self, who: str) -> None:
        self.who = who

    def run(self, table: Table) -> Choices | None:
        for seat in _seats(table, self.who):
            while table.present[seat]:
                card = table.draw(seat, _codes.TAKE)
                if card == NOBODY or table.catalogue.colors[card] == table.color:
                    break
        return None


class Skip(Step):
    def run(self, table: Table) -> Choices | None:
        table.miss_turn()
        return None


class PlayAgain(Step):
    def run(self, table: Table) -> Choices | None:
        if table.present[table.actor] and not table.again:
            table.again = True
            table.emit(_codes.PLAY_AGAIN, table.actor)
        return None


class Reverse(Step):
    def run(self, table: Table) -> Choices | None:
        table.direction = -table.direction
        table.victim = table.after(table.actor, table.direction)
        table.emit(_codes.REVERSE, table.actor)
        if sum(table.present) == 2:
            PlayAgain().run(table)
        return None


class DealerBeginsReversed(Step):
    def run(self, table: Table) -> Choices | None:
        table.direction = -1
        table.again = True
        table.emit(_codes.REVERSE, table.dealer)
        return None


class Penalty(Step):
    """The next seat draws and misses its turn, unless it challenges or stacks."""

    def __init__(self, count: int, *, lapses: bool, challenge: bool, stack: bool) -> None:
        self.count = count
        self.lapses = lapses
        self.challenge = challenge
        self.stack = stack
        self.others = bytes(
            [_actions.CHALLENGE, _actions.ACCEPT] if challenge else [_actions.ACCEPT]
        )

    def stands(self, table: Table) -> bool:
        return table.present[table.victim] and (table.present[table.actor] or not self.lapses)

    def run(self, table: Table) -> Choices | None:
        victim = table.victim
        if not self.stands(table):
            table.carried = table.penalty = 0
            return None
        if not (self.challenge or self.stack):
            table.take(victim, self.count)
            table.miss_turn()
            return None
        table.seat = victim
        table.penalty = table.carried + self.count
        if not self.stack or table.turns >= MAX_TURNS:
            return table.catalogue.choices(self.others)
        answers = table.holds[victim] & table.catalogue.same_symbol[table.top]
        return table.catalogue.plays(table.allowed(victim, answers), self.others)

    def answer(self, table: Table, action: int) -> None:
        victim, count = table.victim, table.penalty
        table.carried = table.penalty = 0
        table.again = False
        if action >= _actions.FIRST_PLAY:
            table.carried = count
            table.turns += 1
            play(table, victim, action - _actions.FIRST_PLAY)
            return
        if action == _actions.ACCEPT:
            table.emit(_codes.ACCEPT, victim)
        elif _challenge_succeeds(table):
            table.take(table.actor, count)
            return
        else:
            count += _LOST_CHALLENGE
        table.take(victim, count)
        table.miss_turn()

    def is_asking(self, table: Table) -> bool:
        return table.choices.passive == _actions.ACCEPT

    def on_last_card(self, table: Table) -> None:
        table.take(table.victim, table.carried + self.count)


def _challenge_succeeds(table: Table) -> bool:
    table.emit(_codes.CHALLENGE, table.victim, table.actor)
    # Cards drawn since the play are at the end of the hand, and are no evidence.
    evidence = sorted(table.hands[table.actor][: table.held])
    for card in evidence:
        table.emit(_codes.SHOW, table.victim, card)
    bluff = table.is_bluff(evidence, table.color_before)
    table.emit(_codes.BLUFF if bluff else _codes.HONEST, table.actor)
    return bluff


class Demand(Step):
    """The next seat must play one of some cards in the active colour, or draw and miss a turn."""

    def __init__(self, cards: int, count: int) -> None:
        self.cards = cards
        self.count = count

    def run(self, table: Table) -> Choices | None:
        victim = table.victim
        if not table.present[victim]:
            return None
        answers = table.holds[victim] & self.cards & table.catalogue.of_color[table.color]
        if answers:
            table.seat = victim
            # The answer is a turn, and the round may have none left.
            return table.catalogue.plays(answers, b"") if table.turns < MAX_TURNS else None
        table.emit(_codes.CANNOT_ANSWER, victim)
        table.take(victim, self.count)
        table.miss_turn()
        return None

    def answer(self, table: Table, action: int) -> None:
        table.turns += 1
        table.again = False
        play(table, table.victim, action - _actions.FIRST_PLAY)

    def is_asking(self, table: Table) -> bool:
        return table.seat == table.victim and table.choices.passive >= _actions.FIRST_PLAY


class Flip(Step):
    """Turn the next card onto the discards; its colour picks the steps that follow."""

    def __init__(self, by_color: list[list[Step]]) -> None:
        self.by_color = by_color
        self.naming: list[Step] = [NameColor()]

    def without_card(self, table: Table) -> list[Step]:
        """The steps that follow when every other card is in a hand."""
        return self.naming if table.color == NO_COLOR else []

    def run(self, table: Table) -> Choices | None:
        card = table.next_card()
        if card == NOBODY:
            table.emit(_codes.NO_CARD, table.actor)
            table.steps.extend(self.without_card(table))
        else:
            table.lay(card, _codes.FLIP, table.actor)
            table.steps.extend(self.by_color[table.color])
        return None


def _receive(table: Table, seat: int, hand: list[int]) -> None:
    # Sorted, because the order of a hand tells when its cards were drawn.
    table.set_hand(seat, sorted(hand))
    for card in table.hands[seat]:
        table.emit(_codes.RECEIVE, seat, card)


class SwapHands(Step):
    def run(self, table: Table) -> Choices | None:
        actor, other = table.actor, table.chosen
        if table.present[actor] and table.present[other]:
            table.emit(_codes.SWAP_HANDS, actor, other)
            given = table.hands[actor]
            _receive(table, actor, table.hands[other])
            _receive(table, other, given)
        return None


class PassHands(Step):
    def run(self, table: Table) -> Choices | None:
        table.emit(_codes.PASS_HANDS, table.actor)
        before = table.hands.copy()
        for seat in table.order_after(table.actor, table.direction):
            _receive(table, seat, before[table.after(seat, -table.direction)])
        return None


class DiscardColor(Step):
    def run(self, table: Table) -> Choices | None:
        actor, colors = table.actor, table.catalogue.colors
        hand = table.hands[actor]
        for card in sorted([card for card in hand if colors[card] == table.color]):
            table.discards.insert(-1, card)
            table.emit(_codes.DISCARD, actor, card)
        table.set_hand(actor, [card for card in hand if colors[card] != table.color])
        if hand and not table.hands[actor]:
            end_round(table, actor)
        return None
