"""The state of a game, and the small moves that every rule is made of."""

from __future__ import annotations

from typing import Final

from unoarena.rules import _codes
from unoarena.rules._cards import NO_COLOR
from unoarena.rules._catalogue import NO_CHOICES, Catalogue, Choices
from unoarena.rules._shuffle import shuffle

NOBODY: Final = -1
MAX_TURNS: Final = 1000


class Step:
    """A part of a turn. Steps hold no state, so copying a table copies a game."""

    def run(self, table: Table) -> Choices | None:
        """Act, or set `table.seat` and return that seat's choices."""
        raise NotImplementedError

    def answer(self, table: Table, action: int) -> None:
        """Take one of the choices that `run` returned."""
        raise NotImplementedError

    def ask_again(self, table: Table) -> Choices | None:
        """The choices after a seat has left. A step changes nothing before it asks."""
        return self.run(table)

    def is_asking(self, table: Table) -> bool:
        """Whether `table.choices` are this step's, given that its card was the last played."""
        return False

    def on_last_card(self, table: Table) -> None:
        """What still happens when the card ended the round."""


class Rulebook:
    """A variant in the form that the turn loop reads. Lists are indexed by card id."""

    def __init__(self, catalogue: Catalogue, deck: list[int], hand_size: int) -> None:
        self.catalogue = catalogue
        self.deck = deck
        self.hand_size = hand_size
        self.steps: list[list[Step]] = []
        """What a play does, last step first."""
        self.opening: list[list[Step]] = []
        """What the card does when it opens a round, last step first."""
        self.put_back = 0
        """Cards that are shuffled back when turned up."""
        self.passed_over = 0
        """Cards that stay under the next one when turned up."""
        self.honest_only = 0
        """Cards that cannot be played as a bluff."""
        self.bluff_with = 0
        """Cards that make a play a bluff, besides those of the active colour."""
        self.may_decline = True
        """Whether a seat may draw while it holds a playable card."""
        self.most_drawn = 1
        """How many cards a seat draws in search of a playable one."""


NOT_ASKING: Final = Step()


class Table:
    # Past 30 attributes, CPython reads those of an ordinary object far more slowly.
    __slots__ = (  # noqa: RUF023
        "rules", "catalogue", "seats", "seed", "scoring", "target", "shuffles", "recording",
        "events", "present", "scores", "winner",
        "round", "dealer", "turns", "hands", "holds", "pile", "discards", "top", "color",
        "direction", "cursor", "again",
        "steps", "actor", "victim", "chosen", "catcher", "color_before", "held", "carried",
        "penalty",
        "seat", "asking", "choices",
    )  # fmt: skip

    def __init__(self, rules: Rulebook, seats: int, seed: bytes, scoring: str, target: int) -> None:
        self.rules = rules
        self.catalogue = rules.catalogue
        self.seats = seats
        self.seed = seed
        self.scoring = scoring
        self.target = target
        self.shuffles = 0
        self.recording = True
        self.events: list[int] = []
        self.present = [True] * seats
        self.scores = [0] * seats
        self.winner = NOBODY

        # The round.
        self.round = 0
        self.dealer = 0
        self.turns = 0
        self.hands: list[list[int]] = []
        self.holds: list[int] = []
        """Each hand as a set of cards."""
        self.pile: list[int] = []
        """The top card is last, here and in the discards."""
        self.discards: list[int] = []
        self.top = 0
        self.color = NO_COLOR
        self.direction = 1
        self.cursor = 0
        """The next turn is of the seat after this one, or of this one if `again`."""
        self.again = False

        # The card that is taking effect.
        self.steps: list[Step] = []
        self.actor = 0
        self.victim = 0
        """The next seat at the time of the play: if it leaves, nobody is hit in its place."""
        self.chosen = 0
        self.catcher = 0
        self.color_before = NO_COLOR
        self.held = 0
        """The size of the actor's hand just after the play."""
        self.carried = 0
        """Cards passed on by stacking."""
        self.penalty = 0

        # The decision.
        self.seat = NOBODY
        self.asking = NOT_ASKING
        self.choices = NO_CHOICES

    def copy(self, recording: bool) -> Table:
        new = Table(self.rules, self.seats, self.seed, self.scoring, self.target)
        new.shuffles = self.shuffles
        new.recording = recording
        if recording:
            new.events = self.events.copy()
        new.present = self.present.copy()
        new.scores = self.scores.copy()
        new.winner = self.winner
        new.round = self.round
        new.dealer = self.dealer
        new.turns = self.turns
        new.hands = [hand.copy() for hand in self.hands]
        new.holds = self.holds.copy()
        new.pile = self.pile.copy()
        new.discards = self.discards.copy()
        new.top = self.top
        new.color = self.color
        new.direction = self.direction
        new.cursor = self.cursor
        new.again = self.again
        new.steps = self.steps.copy()
        new.actor = self.actor
        new.victim = self.victim
        new.chosen = self.chosen
        new.catcher = self.catcher
        new.color_before = self.color_before
        new.held = self.held
        new.carried = self.carried
        new.penalty = self.penalty
        new.seat = self.seat
        new.asking = self.asking
        new.choices = self.choices
        return new

    def emit(self, kind: int, seat: int, value: int = 0) -> None:
        if self.recording:
            self.events.append(_codes.encode(kind, seat, value))

    def after(self, seat: int, direction: int) -> int:
        """The nearest seat in a direction that has not left."""
        seat = (seat + direction) % self.seats
        while not self.present[seat]:
            seat = (seat + direction) % self.seats
        return seat

    def order_after(self, seat: int, direction: int) -> list[int]:
        """Every seat that has not left, going round from `seat`, which comes last."""
        order = []
        for _ in range(self.seats):
            seat = (seat + direction) % self.seats
            if self.present[seat]:
                order.append(seat)
        return order

    def shuffle_pile(self) -> None:
        # The documented shuffle is over a list whose first card is the top one.
        self.pile.reverse()
        shuffle(self.pile, self.seed, self.shuffles)
        self.pile.reverse()
        self.shuffles += 1

    def next_card(self) -> int:
        """Take the top card of the draw pile, or NOBODY when no card is to be had."""
        if not self.pile:
            if len(self.discards) < 2:
                return NOBODY
            self.pile = self.discards[-2::-1]
            self.discards = [self.top]
            self.shuffle_pile()
            self.emit(_codes.RESHUFFLE, _codes.NO_SEAT, len(self.pile))
        return self.pile.pop()

    def draw(self, seat: int, kind: int) -> int:
        card = self.pile.pop() if self.pile else self.next_card()
        if card != NOBODY:
            self.hands[seat].append(card)
            self.holds[seat] |= 1 << card
            if self.recording:
                self.events.append(_codes.encode(kind, seat, card))
        return card

    def take(self, seat: int, count: int) -> None:
        """Make a seat draw, unless it has left."""
        if self.present[seat]:
            for _ in range(count):
                self.draw(seat, _codes.TAKE)

    def set_hand(self, seat: int, hand: list[int]) -> None:
        holds = 0
        for card in hand:
            holds |= 1 << card
        self.hands[seat] = hand
        self.holds[seat] = holds

    def lay(self, card: int, kind: int, seat: int) -> None:
        """Put a card on the discard pile, as the one to match."""
        self.discards.append(card)
        self.top = card
        self.color = self.catalogue.colors[card]
        if self.recording:
            self.events.append(_codes.encode(kind, seat, card))

    def miss_turn(self) -> None:
        self.again = False
        if self.present[self.victim]:
            self.cursor = self.victim
            self.emit(_codes.SKIP, self.victim)

    def is_bluff(self, others: list[int], color: int) -> bool:
        """Whether a wild played on `color` is a bluff, given the rest of the hand."""
        telling = self.catalogue.of_color[color] | self.rules.bluff_with
        return any((telling >> card) & 1 for card in others)

    def allowed(self, seat: int, cards: int) -> int:
        """Those of a seat's cards that the rules on bluffing let it play."""
        if cards & self.rules.honest_only:
            hand = self.hands[seat]
            for index, card in enumerate(hand):
                guarded = ((cards & self.rules.honest_only) >> card) & 1
                if guarded and self.is_bluff(hand[:index] + hand[index + 1 :], self.color):
                    cards ^= 1 << card
        return cards
