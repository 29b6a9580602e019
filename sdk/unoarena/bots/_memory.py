"""Card counting, and what the other seats' moves give away."""

from collections.abc import Callable, Iterable
from random import Random

from unoarena import Card, Color, Event, EventKind, View
from unoarena.bots._deck import Deck

# Before a seat has shown its habits: how likely it is to challenge, and to be one that bluffs.
_CHALLENGES = 0.25
_BLUFFS = 0.4
# How often a seat that bluffs plays the card with a choice, against when it has none.
_TEMPTED = 0.6
# How often a seat holds a colour that it named, beyond chance.
_NAMES_ITS_OWN = 0.7


class Opponent:
    """What is known of one seat."""

    def __init__(self) -> None:
        self.ruled_out: list[int] = []
        """For each card held, oldest first, the set of cards that it is not."""
        self.named: Color | None = None
        """The colour that it last named, until it plays that colour or draws on it."""
        self.attacked = self.challenged = 0
        self.judged = self.bluffed = 0

    @property
    def challenge_rate(self) -> float:
        return (self.challenged + _CHALLENGES) / (self.attacked + 1)

    def lacks(self, cards: int) -> None:
        self.ruled_out = [known | cards for known in self.ruled_out]

    def loses(self, copies: int) -> None:
        for place, known in enumerate(self.ruled_out):
            if not known & copies:
                del self.ruled_out[place]
                return
        # It held what we had ruled out, so it draws by choice and its draws proved nothing.
        self.ruled_out = [0] * (len(self.ruled_out) - 1)

    def chance_of_none(self, cards: int, unseen: int, size: int) -> float:
        """The chance that none of its `size` oldest cards is in the set `cards`."""
        chance, each, last = 1.0, 1.0, -1
        for known in self.ruled_out[:size] + [0] * (size - len(self.ruled_out)):
            if known != last:
                possible, last = unseen & ~known, known
                each = (possible & ~cards).bit_count() / possible.bit_count() if possible else 1.0
            chance *= each
        return chance


class Memory:
    """Follows a game's events from one seat."""

    def __init__(self, deck: Deck, seats: int) -> None:
        self.deck = deck
        self.seats = [Opponent() for _ in range(seats)]
        self.discarded = 0
        self._top = deck.cards[0]
        self._color: Color | None = None
        self._color_before: Color | None = None
        self._actor = self.seats[0]
        self._held = 0
        self._drawing: Opponent | None = None
        self._shown = 0

    def follow(self, events: Iterable[Event]) -> None:
        for event in events:
            handler = _HANDLERS.get(event.kind)
            if handler:
                handler(self, self.seats[event.seat or 0], event)

    def unseen(self, hand: Iterable[Card]) -> int:
        return self.deck.everything & ~self.deck.adding(hand, self.discarded)

    def chance_of_bluff(self, view: View) -> float:
        """The chance that the card on top was played as a bluff."""
        actor, deck = self._actor, self.deck
        telling = deck.of_color[self._color_before] if self._color_before else 0
        could = 1 - actor.chance_of_none(
            telling | deck.bluff_with, self.unseen(view.hand), self._held
        )
        bluffs = (actor.bluffed + _BLUFFS) / (actor.judged + 1)
        return bluffs * _TEMPTED * could / (_TEMPTED * could + 1 - could)

    def guess_hands(self, view: View, unseen: int, rng: Random) -> dict[int, list[Card]]:
        """Cards for the opponents that fit what they did. Those that could be any are left out."""
        hands: dict[int, list[Card]] = {}
        for seat in view.opponents:
            opponent = self.seats[seat]
            limits = opponent.ruled_out[: view.hand_sizes[seat]]
            if limits and opponent.named and rng.random() < _NAMES_ITS_OWN:
                limits[-1] |= ~self.deck.of_color[opponent.named]
            for known in limits:
                possible = unseen & ~known
                if known and possible:
                    bit = _any_bit(possible, rng)
                    unseen ^= 1 << bit
                    hands.setdefault(seat, []).append(self.deck.cards[bit])
        return hands

    def _start(self, _: Opponent, event: Event) -> None:
        self.discarded = 0
        for seat in self.seats:
            seat.ruled_out, seat.named = [], None

    def _gain(self, seat: Opponent, event: Event) -> None:
        seat.ruled_out.append(0)

    def _draw(self, seat: Opponent, event: Event) -> None:
        # Good players keep wilds back, so a draw says nothing of those.
        seat.lacks(self.deck.colored_matches(self._top, self._color))
        seat.ruled_out.append(0)
        self._drawing = seat
        if seat.named is self._color:
            seat.named = None

    def _pass(self, seat: Opponent, event: Event) -> None:
        if self._drawing is seat:
            seat.ruled_out[-1] |= self.deck.colored_matches(self._top, self._color)
        self._drawing = None

    def _lay(self, _: Opponent, event: Event) -> None:
        if event.card:
            self._top, self._color = event.card, event.card.color
            self.discarded = self.deck.adding([event.card], self.discarded)

    def _play(self, seat: Opponent, event: Event) -> None:
        self._color_before = self._color
        self._lay(seat, event)
        if self._drawing is seat:
            seat.ruled_out.pop()
        else:
            seat.loses(self.deck.copies[self._top])
        self._drawing, self._actor, self._held = None, seat, len(seat.ruled_out)
        if seat.named is self._color:
            seat.named = None

    def _discard(self, seat: Opponent, event: Event) -> None:
        if event.card:
            self.discarded = self.deck.adding([event.card], self.discarded)
            seat.loses(self.deck.copies[event.card])

    def _put_back(self, _: Opponent, event: Event) -> None:
        self.discarded = 0

    def _reshuffle(self, _: Opponent, event: Event) -> None:
        self.discarded = self.deck.adding([self._top], 0)

    def _name(self, seat: Opponent, event: Event) -> None:
        self._color = seat.named = event.color

    def _cannot_answer(self, seat: Opponent, event: Event) -> None:
        demanded = sum(self.deck.of_symbol[s] for s in self.deck.traits[self._top].demands)
        seat.lacks(demanded & self.deck.of_color[self._color])

    def _respond(self, seat: Opponent, event: Event) -> None:
        if "challengeable-penalty" in self.deck.traits[self._top].words:
            seat.attacked += 1
            seat.challenged += event.kind is EventKind.CHALLENGE
            self._shown = 0

    def _show(self, _: Opponent, event: Event) -> None:
        if event.card and self._shown < len(self._actor.ruled_out):
            self._actor.ruled_out[self._shown] = ~self.deck.copies[event.card]
            self._shown += 1

    def _judge(self, seat: Opponent, event: Event) -> None:
        seat.judged += 1
        seat.bluffed += event.kind is EventKind.BLUFF

    def _give_up_hands(self, seat: Opponent, event: Event) -> None:
        """Whoever gets a new hand is then told of each card, so start those seats from none."""
        others = [] if event.target is None else [self.seats[event.target]]
        for giver in self.seats if event.kind is EventKind.PASS_HANDS else [seat, *others]:
            giver.ruled_out, giver.named = [], None


_HANDLERS: dict[EventKind, Callable[[Memory, Opponent, Event], None]] = {
    EventKind.ROUND_START: Memory._start,
    EventKind.DEAL: Memory._gain,
    EventKind.TAKE: Memory._gain,
    EventKind.RECEIVE: Memory._gain,
    EventKind.DRAW: Memory._draw,
    EventKind.PASS: Memory._pass,
    EventKind.TURN_UP: Memory._lay,
    EventKind.FLIP: Memory._lay,
    EventKind.PLAY: Memory._play,
    EventKind.DISCARD: Memory._discard,
    EventKind.PUT_BACK: Memory._put_back,
    EventKind.RESHUFFLE: Memory._reshuffle,
    EventKind.COLOR: Memory._name,
    EventKind.CANNOT_ANSWER: Memory._cannot_answer,
    EventKind.ACCEPT: Memory._respond,
    EventKind.CHALLENGE: Memory._respond,
    EventKind.SHOW: Memory._show,
    EventKind.BLUFF: Memory._judge,
    EventKind.HONEST: Memory._judge,
    EventKind.SWAP_HANDS: Memory._give_up_hands,
    EventKind.PASS_HANDS: Memory._give_up_hands,
    EventKind.LEAVE: Memory._give_up_hands,
}


def _any_bit(cards: int, rng: Random) -> int:
    width = cards.bit_length()
    while True:
        bit = int(rng.random() * width)
        if cards >> bit & 1:
            return bit
