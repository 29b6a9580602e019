"""How a round is dealt and scored, and when the game is over."""

from enum import StrEnum
from typing import Final

from unoarena.rules import _codes
from unoarena.rules._catalogue import NO_CHOICES
from unoarena.rules._table import NOBODY, Table

MAX_ROUNDS: Final = 1000


class Scoring(StrEnum):
    """What ends a game and names its winner."""

    ROUND = "round"
    POINTS = "points"
    LOW_SCORE = "low-score"


def cut_for_dealer(table: Table) -> int:
    tied = list(range(table.seats))
    while len(tied) > 1:
        numbers = []
        for seat in tied:
            if not table.pile:
                _fresh_pile(table)
            card = table.pile.pop()
            table.emit(_codes.CUT, seat, card)
            numbers.append(table.catalogue.cards[card].number or 0)
        highest = max(numbers)
        tied = [seat for seat, number in zip(tied, numbers, strict=True) if number == highest]
    return tied[0]


def _fresh_pile(table: Table) -> None:
    table.pile = table.rules.deck[::-1]
    table.shuffle_pile()


def start_round(table: Table, dealer: int, deck: list[int] | None = None) -> None:
    """Deal, from `deck` (top first) if one is given, and turn up the first card."""
    table.round += 1
    table.dealer = dealer
    table.turns = 0
    table.direction = 1
    table.carried = 0
    table.emit(_codes.ROUND_START, dealer, table.round)
    if deck is None:
        _fresh_pile(table)
    else:
        table.pile = deck[::-1]

    order = table.order_after(dealer, 1)
    count = len(order) * table.rules.hand_size
    dealt = table.pile[: -count - 1 : -1]
    del table.pile[-count:]
    table.hands = [[] for _ in range(table.seats)]
    table.holds = [0] * table.seats
    for place, seat in enumerate(order):
        table.set_hand(seat, dealt[place :: len(order)])
    if table.recording:
        table.events.extend(_codes.dealt(order, dealt))

    table.actor = table.cursor = dealer
    table.victim = order[0]
    table.again = False
    _turn_up(table)


def _turn_up(table: Table) -> None:
    table.discards = []
    while True:
        card = table.pile.pop()
        table.lay(card, _codes.TURN_UP, table.dealer)
        if (table.rules.put_back >> card) & 1:
            table.emit(_codes.PUT_BACK, table.dealer, card)
            table.pile.append(table.discards.pop())
            table.shuffle_pile()
        elif not (table.rules.passed_over >> card) & 1:
            table.steps = table.rules.opening[card].copy()
            return


def _worth(table: Table) -> list[int]:
    points = table.catalogue.points
    worth = [0] * table.seats
    for seat, hand in enumerate(table.hands):
        for card in hand:
            worth[seat] += points[card]
    return worth


def end_at_turn_limit(table: Table) -> None:
    table.emit(_codes.TURN_LIMIT, _codes.NO_SEAT)
    end_round(table, min(table.order_after(table.dealer, 1), key=_worth(table).__getitem__))


def end_round(table: Table, winner: int) -> None:
    table.emit(_codes.ROUND_END, winner)
    worth = _worth(table)
    playing = [seat for seat in range(table.seats) if table.present[seat]]
    if table.scoring == "low-score":
        for seat in playing:
            _score(table, seat, worth[seat])
    else:
        _score(table, winner, sum(worth) - worth[winner])
    if table.scoring == "round":
        end_game(table, winner)
        return

    scores = [table.scores[seat] for seat in playing]
    best = min(scores) if table.scoring == "low-score" else max(scores)
    if table.round >= MAX_ROUNDS or (scores.count(best) == 1 and max(scores) >= table.target):
        end_game(table, playing[scores.index(best)])
    else:
        start_round(table, table.after(table.dealer, 1))


def _score(table: Table, seat: int, points: int) -> None:
    table.scores[seat] += points
    table.emit(_codes.SCORE, seat, points)


def end_game(table: Table, winner: int) -> None:
    table.emit(_codes.GAME_END, winner)
    table.winner = winner
    table.seat = NOBODY
    table.choices = NO_CHOICES
    table.steps = []
    table.penalty = 0
