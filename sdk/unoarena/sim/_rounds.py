"""How a round is dealt and scored, and when the game is over."""

from typing import Final

from unoarena.rules import Scoring, _codes
from unoarena.rules._cards import NO_COLOR
from unoarena.rules._rounds import MAX_ROUNDS
from unoarena.rules._table import NOBODY
from unoarena.rules._variant import MAX_CARD_KINDS
from unoarena.sim._jit import jit
from unoarena.sim._rules import TURN, Rules
from unoarena.sim._sets import NO_CARDS, any_in, both, first, just, rest, stored
from unoarena.sim._table import (
    Table,
    add_to_pile,
    after,
    ask,
    below,
    emit,
    give,
    hand_of,
    lay,
    pick,
)

SCORINGS: Final = tuple(Scoring)
ROUND: Final = SCORINGS.index(Scoring.ROUND)
LOW_SCORE: Final = SCORINGS.index(Scoring.LOW_SCORE)


@jit
def start_game(rules: Rules, table: Table) -> None:
    """At a table whose seats are set. The cut for the deal favours no seat, so a lot does it."""
    table.winner = NOBODY
    table.round = table.penalty = 0
    for seat in range(table.seats):
        table.scores[seat] = 0
    start_round(rules, table, below(table, table.seats))


@jit
def _gather_cards(rules: Rules, table: Table) -> None:
    for seat in range(table.seats):
        for card in range(MAX_CARD_KINDS):
            table.hands[seat, card] = 0
        for color in range(NO_COLOR + 1):
            table.in_color[seat, color] = 0
        table.holds[seat, 0] = table.holds[seat, 1] = table.sizes[seat] = 0
        table.drew_on[seat] = table.named[seat] = NO_COLOR
    for card in range(MAX_CARD_KINDS):
        table.discards[card] = 0
    for place in range(len(table.pile)):
        table.pile[place] = rules.deck[place]
    table.pile_size, table.discards_size = rules.deck_size, 0


@jit
def _turn_up(rules: Rules, table: Table) -> None:
    table.color = NO_COLOR
    while True:
        card = pick(table)
        lay(rules, table, card, _codes.TURN_UP, table.dealer)
        if any_in(both(just(card), stored(rules.put_back))):
            emit(table, _codes.PUT_BACK, table.dealer, card)
            table.discards[card] -= 1
            table.discards_size -= 1
            add_to_pile(table, card)
        elif not any_in(both(just(card), stored(rules.passed_over))):
            table.step, table.interruption = rules.opening[card], TURN
            return


@jit
def start_round(rules: Rules, table: Table, dealer: int) -> None:
    table.round += 1
    table.dealer = table.actor = table.cursor = dealer
    table.victim = after(table, dealer, 1)
    table.turns = table.carried = table.again = 0
    table.direction = 1
    emit(table, _codes.ROUND_START, dealer, table.round)
    _gather_cards(rules, table)
    seat = dealer
    for _ in range(table.playing * rules.hand_size):
        seat = after(table, seat, 1)
        card = pick(table)
        give(rules, table, seat, card)
        emit(table, _codes.DEAL, seat, card)
    _turn_up(rules, table)


@jit
def worth(rules: Rules, table: Table, seat: int) -> int:
    total, cards = 0, hand_of(table, seat)
    while any_in(cards):
        total += int(table.hands[seat, first(cards)]) * int(rules.points[first(cards)])
        cards = rest(cards)
    return total


@jit
def end_at_turn_limit(rules: Rules, table: Table) -> None:
    emit(table, _codes.TURN_LIMIT, _codes.NO_SEAT, 0)
    winner = seat = after(table, table.dealer, 1)
    for _ in range(table.playing - 1):
        seat = after(table, seat, 1)
        if worth(rules, table, seat) < worth(rules, table, winner):
            winner = seat
    end_round(rules, table, winner)


@jit
def _score_round(rules: Rules, table: Table, winner: int) -> None:
    won = 0
    for seat in range(table.seats):
        points = worth(rules, table, seat)
        if table.scoring != LOW_SCORE:
            won += points if seat != winner else 0
        elif table.present[seat]:
            table.scores[seat] += points
            emit(table, _codes.SCORE, seat, points)
    if table.scoring != LOW_SCORE:
        table.scores[winner] += won
        emit(table, _codes.SCORE, winner, won)


@jit
def _winner_by_score(table: Table) -> int:
    """NOBODY while the game goes on."""
    sign = -1 if table.scoring == LOW_SCORE else 1
    leader, tied, reached = NOBODY, False, False
    for seat in range(table.seats):
        if table.present[seat]:
            reached |= table.scores[seat] >= table.target
            if leader == NOBODY or sign * table.scores[seat] > sign * table.scores[leader]:
                leader, tied = seat, False
            elif table.scores[seat] == table.scores[leader]:
                tied = True
    return leader if table.round >= MAX_ROUNDS or (reached and not tied) else NOBODY


@jit
def end_round(rules: Rules, table: Table, winner: int) -> None:
    emit(table, _codes.ROUND_END, winner, 0)
    _score_round(rules, table, winner)
    table.winner = winner if table.scoring == ROUND else _winner_by_score(table)
    if table.winner == NOBODY:
        start_round(rules, table, after(table, table.dealer, 1))
    else:
        emit(table, _codes.GAME_END, table.winner, 0)
        table.penalty = 0
        ask(table, NOBODY, NO_CARDS, 0)
