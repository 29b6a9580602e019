"""What a seat can tell from a round's events: the state of play, and where some cards are."""

from unoarena.rules import _codes
from unoarena.rules._cards import NO_COLOR
from unoarena.rules._effects import Flip, Penalty
from unoarena.rules._table import Step, Table


class Recall:
    """Follows one seat's events on an empty table, setting all that is no secret."""

    def __init__(self, table: Table, seat: int) -> None:
        self.table = table
        self.seat = seat
        self.sizes = [0] * table.seats
        self.known: list[list[int]] = [[] for _ in range(table.seats)]
        """Cards that each hand is sure to hold."""
        self.reshuffled: list[int] = []
        """The last reshuffle's cards, less those that this seat has seen drawn."""
        self.reshuffled_left = 0
        """How many of them are still in the draw pile, on top."""
        self.buried: list[tuple[int, list[int]]] = []
        """The size and known cards of each hand that went under the draw pile, lowest last."""
        self.program: list[Step] = []
        """The steps of the last card played, while it is still taking effect; last first."""
        table.present = [False] * table.seats

    def follow(self, code: int) -> None:
        kind, seat, value = _codes.kind_of(code), _codes.seat_of(code), _codes.value_of(code)
        self._follow_cards(kind, seat, value)
        self._follow_play(kind, seat, value)

    def _follow_cards(self, kind: int, seat: int, value: int) -> None:
        table, known = self.table, self.known
        if kind in (_codes.DEAL, _codes.DRAW, _codes.TAKE, _codes.RECEIVE):
            self.sizes[seat] += 1
            table.present[seat] = True
            if value != _codes.HIDDEN:
                known[seat].append(value)
        elif kind in (_codes.PLAY, _codes.DISCARD):
            self.sizes[seat] -= 1
            if value in known[seat]:
                known[seat].remove(value)
        elif kind == _codes.CHALLENGE and seat == self.seat:
            known[value] = []
        elif kind == _codes.SHOW and value != _codes.HIDDEN:
            known[table.actor].append(value)
        elif kind == _codes.SWAP_HANDS:
            self._move_hands([seat, value], [value, seat])
        elif kind == _codes.PASS_HANDS:
            order = table.order_after(seat, table.direction)
            self._move_hands(order, order[1:] + order[:1])
        elif kind == _codes.LEAVE:
            self.buried.append((self.sizes[seat], known[seat]))
            known[seat] = []
        elif kind == _codes.RESHUFFLE:
            self.reshuffled = table.discards[:-1]
            self.reshuffled_left = value
            self.buried = []
            del table.discards[:-1]

        if self.reshuffled_left and kind in (_codes.DRAW, _codes.TAKE, _codes.FLIP):
            self.reshuffled_left -= 1
            if value in self.reshuffled:
                self.reshuffled.remove(value)

    def _move_hands(self, givers: list[int], takers: list[int]) -> None:
        before = self.known.copy()
        for giver, taker in zip(givers, takers, strict=True):
            # The `receive` events that follow count each hand again, and list this seat's.
            self.known[taker] = [] if taker == self.seat else before[giver]
            self.sizes[taker] = 0

    def _follow_play(self, kind: int, seat: int, value: int) -> None:
        table = self.table
        last = self.program[0] if self.program else None
        if kind == _codes.ROUND_START:
            table.round = value
            table.dealer = table.actor = table.cursor = seat
        elif kind == _codes.TURN_UP:
            table.lay(value, kind, seat)
            table.victim = table.after(seat, 1)
            self.program = []
            if table.color == NO_COLOR:
                # `unoarena.testing` lays wilds even where no round opens on one.
                self.program = table.rules.opening[value] or table.rules.steps[value][-1:]
        elif kind == _codes.PUT_BACK:
            table.discards.pop()
        elif kind == _codes.PLAY:
            self._play(seat, value)
        elif kind == _codes.FLIP:
            table.lay(value, kind, seat)
            self.program = last.by_color[table.color] if isinstance(last, Flip) else []
        elif kind == _codes.NO_CARD and isinstance(last, Flip):
            self.program = last.without_card(table)
        elif kind == _codes.DISCARD:
            table.discards.insert(-1, value)
        elif kind == _codes.COLOR:
            table.color = value
        elif kind == _codes.TARGET:
            table.chosen = value
        elif kind == _codes.REVERSE:
            table.direction = -table.direction
            table.victim = table.after(table.actor, table.direction)
        elif kind == _codes.PLAY_AGAIN:
            table.again = True
        elif kind == _codes.LEAVE:
            table.present[seat] = False
        elif kind in (_codes.PASS, _codes.SKIP, _codes.BLUFF):
            self.program = []
            table.turns += kind == _codes.PASS

    def _play(self, seat: int, card: int) -> None:
        table = self.table
        last = self.program[0] if self.program and seat == table.victim else None
        if isinstance(last, Penalty) and last.stands(table):
            table.carried += last.count
        else:
            table.carried = 0
        table.turns += 1
        table.again = False
        table.color_before = table.color
        table.lay(card, _codes.PLAY, seat)
        table.actor = table.cursor = seat
        table.victim = table.after(seat, table.direction)
        table.held = self.sizes[seat]
        self.program = table.rules.steps[card]
