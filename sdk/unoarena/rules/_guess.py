"""Whole tables made from one seat's view, with the hidden cards dealt at random."""

from unoarena.rules import _actions, _codes, _turns
from unoarena.rules._errors import InvalidInputError
from unoarena.rules._recall import Recall
from unoarena.rules._shuffle import shuffle
from unoarena.rules._table import Table
from unoarena.rules._view import View


class Layout:
    """The hidden cards, split into those whose place is settled and those left to chance."""

    def __init__(self, counts: list[int], seats: int) -> None:
        self.counts = counts
        self.hands: list[list[int]] = [[] for _ in range(seats)]
        self.bottom: list[int] = []
        self.for_top: list[int] = []
        """Cards from which the top of the draw pile is to be filled."""
        self.loose: list[int] = []

    def claim(self, cards: list[int], most: int) -> list[int]:
        """Up to `most` of the cards, as far as they have no place yet."""
        claimed: list[int] = []
        for card in cards:
            if self.counts[card] > 0 and len(claimed) < most:
                self.counts[card] -= 1
                claimed.append(card)
        return claimed


class Guess:
    """All that follows from one view. It is worked out once, and then dealt many times."""

    def __init__(self, view: View) -> None:
        if not view.legal_actions:
            raise InvalidInputError("A game is made from the view of the seat that is to decide.")
        perspective, position = view._perspective, view._position
        self.seat = view.seat
        self.sizes = list(view.hand_sizes)
        self.pile_size = view.draw_pile_size
        self.events = perspective.codes(view._heard)[: view._heard]
        table = Table(view.variant._rules, len(self.sizes), b"", perspective.scoring, view.target)
        table.recording = False
        self.table = table
        self.recall = Recall(table, self.seat)
        codes = perspective.round_codes(view._heard)
        if not any(_codes.kind_of(code) == _codes.DEAL for code in codes):
            raise InvalidInputError("A game cannot be made from a view that lacks its deal.")
        for code in codes:
            self.recall.follow(code)

        table.scores = list(view.scores)
        table.hands = [[] for _ in self.sizes]
        table.holds = [0] * table.seats
        table.set_hand(self.seat, list(position.hand))
        table.seat = self.seat
        table.penalty = position.penalty
        table.choices = view._choices
        self._resume()

        self.unseen = [0] * len(table.catalogue.cards)
        for card in view.unseen:
            self.unseen[card.id] += 1
        self.layout = self._lay_out({})

    def _resume(self) -> None:
        """Find the step that is asking, and those that are still to come."""
        table, program = self.table, self.recall.program
        passive = table.choices.passive
        if passive in (_actions.STAY_SILENT, _actions.LET_GO):
            table.asking = _turns.UNO_CALL if passive == _actions.STAY_SILENT else _turns.CATCH
            table.catcher = self.seat
            table.steps = program.copy()
            return
        for index, step in enumerate(program):
            if step.is_asking(table):
                table.asking = step
                table.steps = program[:index]
                return
        table.asking = _turns.AFTER_DRAWING if passive == _actions.PASS else _turns.TURN
        table.turns += 1
        table.cursor = self.seat
        table.again = False
        table.carried = 0

    def _lay_out(self, imposed: dict[int, list[int]]) -> Layout:
        layout, recall = Layout(self.unseen.copy(), len(self.sizes)), self.recall
        for seat, cards in imposed.items():
            if seat == self.seat or not 0 <= seat < len(self.sizes):
                raise InvalidInputError(f"`hands` is for opponents, and seat {seat} is not one.")
            layout.hands[seat] = layout.claim(cards, self.sizes[seat])
            if len(layout.hands[seat]) < len(cards):
                raise InvalidInputError(
                    f"Seat {seat} holds {self.sizes[seat]} cards, all from `view.unseen`. "
                    "`hands` gives it more, or some that are elsewhere."
                )
        for seat, hand in enumerate(layout.hands):
            if seat != self.seat:
                missing = recall.known[seat].copy()
                for card in hand:
                    if card in missing:
                        missing.remove(card)
                hand += layout.claim(missing, self.sizes[seat] - len(hand))
        depth = 0
        for size, cards in reversed(recall.buried):
            depth += size
            if depth <= self.pile_size:
                layout.bottom += layout.claim(cards, size)
        if recall.reshuffled_left:
            layout.for_top = layout.claim(recall.reshuffled, len(recall.reshuffled))
        layout.loose = [card for card, count in enumerate(layout.counts) for _ in range(count)]
        return layout

    def deal(self, seed: bytes, imposed: dict[int, list[int]], record: bool) -> Table:
        layout = self._lay_out(imposed) if imposed else self.layout
        table = self.table.copy(record)
        if record:
            table.events = self.events.copy()
        table.seed = seed
        table.shuffles = 2

        loose = layout.loose.copy()
        top: list[int] = []
        if layout.for_top:
            top = layout.for_top.copy()
            shuffle(top, seed, 0)
            loose += top[self.recall.reshuffled_left :]
            del top[self.recall.reshuffled_left :]
        shuffle(loose, seed, 1)
        used = 0
        for seat, settled in enumerate(layout.hands):
            if seat != self.seat:
                # Known cards come first: a challenge judges only those held before the play.
                wanted = self.sizes[seat] - len(settled)
                table.set_hand(seat, settled + loose[used : used + wanted])
                used += wanted
        table.pile = layout.bottom + loose[used:] + top
        return table


def guess_from(view: View) -> Guess:
    found = view._guess
    if not isinstance(found, Guess):
        found = view._guess = Guess(view)
    return found
