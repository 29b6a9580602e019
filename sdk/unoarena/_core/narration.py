"""Events as sentences, and the table after each one, worked out from the events alone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from unoarena._core.game_log import GameLog
from unoarena.rules import Card, Color, Event, EventKind, Variant, _codes
from unoarena.rules._cards import COLORS, NO_COLOR
from unoarena.rules._vocabulary import ITEMS, first_word

_SENTENCES = {
    EventKind.ROUND_START: "Round {amount}: {who} deals.",
    EventKind.CUT: "{who} cuts {card} for the deal.",
    EventKind.DEAL: "{who} is dealt {card}.",
    EventKind.TURN_UP: "{who} turns up {card}.",
    EventKind.PUT_BACK: "{card} cannot open a round, and is shuffled back.",
    EventKind.PLAY: "{who} plays {card}.",
    EventKind.DRAW: "{who} draws {card}.",
    EventKind.NO_CARD: "{who} finds no card left to draw.",
    EventKind.PASS: "{who} passes.",
    EventKind.TAKE: "{who} has to take {card}.",
    EventKind.COLOR: "{who} names {color}.",
    EventKind.SKIP: "{who} misses a turn.",
    EventKind.REVERSE: "Play changes direction.",
    EventKind.PLAY_AGAIN: "{who} goes again.",
    EventKind.CALL_UNO: "{who} calls UNO!",
    EventKind.STAY_SILENT: "{who} has one card left, and stays silent.",
    EventKind.CATCH: "{who} catches {whom} for not calling UNO.",
    EventKind.LET_GO: "{who} lets it go.",
    EventKind.CHALLENGE: "{who} challenges {whom}.",
    EventKind.ACCEPT: "{who} accepts the penalty.",
    EventKind.SHOW: "{who} is shown {card}.",
    EventKind.BLUFF: "{who} was bluffing: the challenge succeeds.",
    EventKind.HONEST: "{who} was honest: the challenge fails.",
    EventKind.TARGET: "{who} aims at {whom}.",
    EventKind.FLIP: "{who} flips {card}: {item}.",
    EventKind.CANNOT_ANSWER: "{who} has no card that answers {demand}.",
    EventKind.SWAP_HANDS: "{who} swaps hands with {whom}.",
    EventKind.PASS_HANDS: "Every hand passes to the next player.",
    EventKind.RECEIVE: "{who} receives {card}.",
    EventKind.DISCARD: "{who} also discards {card}.",
    EventKind.RESHUFFLE: "The discards are shuffled into a draw pile of {amount}.",
    EventKind.LEAVE: "{who} forfeits and leaves the game.",
    EventKind.TURN_LIMIT: "The round reaches its limit of turns: the hand worth least wins.",
    EventKind.ROUND_END: "{who} wins the round.",
    EventKind.SCORE: "{who} scores {amount}.",
    EventKind.GAME_END: "{who} wins the game.",
}
_UNKNOWN = "Something happens that this version of unoarena does not know."
_ITEM_EFFECTS = (
    "for another turn",
    "so the previous player draws 2",
    "so an opponent of their choice draws 1",
    "so every opponent draws 1",
    "so they draw 2 and name the colour",
)
_VERB = re.compile(r"(\{who\}|and) (\w+?)((?<=ss|ch|go)es|s)\b")
_TO_YOU = {"is": "are", "has": "have", "was": "were"}


def narrate_group(
    events: Sequence[Event], names: Sequence[str], variant: Variant, you: int | None = None
) -> str:
    """One sentence for events that differ only in their card, such as a penalty's draws.

    It is plain text. `names` are by seat, and a hidden card reads `a card`. The seat `you` is
    the reader's.
    """
    event = events[0]
    sentence = _SENTENCES.get(event.kind, _UNKNOWN)
    item = _item(event.card) if event.kind is EventKind.FLIP else ""
    if you is not None and event.seat == you:
        sentence = _VERB.sub(lambda m: f"{m[1]} {_TO_YOU.get(m[2] + m[3], m[2])}", sentence)
        sentence = sentence.replace("{who}", "You")
        item = item.replace("their", "your").replace("they", "you")
    return sentence.format(
        who=_name(event.seat, names),
        whom="you" if you is not None and event.target == you else _name(event.target, names),
        card=_listed([each.card for each in events]),
        color=event.color,
        amount=event.amount,
        item=item,
        demand=_demand(variant) if event.kind is EventKind.CANNOT_ANSWER else "",
    )


_IN_RUNS = {EventKind(name) for name in ("deal", "draw", "take", "show", "receive", "discard")}


def event_groups(events: Iterable[Event]) -> Iterator[list[Event]]:
    """Group events for `narrate_group`. A deal becomes one group for each seat."""
    waiting: dict[tuple[EventKind, int | None], list[Event]] = {}
    kind = None
    for event in events:
        if event.kind is not kind:
            yield from waiting.values()
            waiting, kind = {}, event.kind
        if kind in _IN_RUNS:
            waiting.setdefault((event.kind, event.seat), []).append(event)
        else:
            yield [event]
    yield from waiting.values()


def _name(seat: int | None, names: Sequence[str]) -> str:
    return names[seat] if seat is not None and seat < len(names) else f"seat {seat}"


def _listed(cards: Sequence[Card | None]) -> str:
    if None in cards:
        return "a card" if len(cards) == 1 else f"{len(cards)} cards"
    return ", ".join(map(str, cards))


def _item(card: Card | None) -> str:
    index = NO_COLOR if card is None or card.color is None else COLORS.index(card.color)
    return f"{ITEMS[index][0]}, {_ITEM_EFFECTS[index]}"


def _demand(variant: Variant) -> str:
    demanding = {
        card.symbol for card in variant.deck if "demand" in map(first_word, variant.effects(card))
    }
    return "the Triforce" if demanding == {"wild-triforce"} else "the demand"


def events_seen_by(log: GameLog, seat: int) -> list[Event]:
    """A finished game's events, as one seat saw them."""
    codes = _codes.seen_by(log._codes, 0, len(log._codes), seat)
    return log.variant._rules.catalogue.events(codes)


@dataclass(frozen=True)
class Scene:
    """The table just after an event."""

    round: int
    """From 1; 0 while the seats cut for the deal."""
    hands: tuple[tuple[Card | None, ...], ...]
    """By seat. A card that the events hide is None."""
    top: Card | None
    color: Color | None
    direction: int
    draw_pile_size: int
    scores: tuple[int, ...]
    left: frozenset[int]
    """The seats that have forfeited."""


def follow(events: Iterable[Event], variant: Variant, seats: int) -> Iterator[Scene]:
    """The table after each event of a game: all of it, or what one seat saw."""
    deck = len(variant.deck)
    table = _Follower(deck, deck, [[] for _ in range(seats)], [0] * seats)
    for event in events:
        table.take_in(event)
        hands, scores = tuple(map(tuple, table.hands)), tuple(table.scores)
        yield Scene(
            table.round,
            hands,
            table.top,
            table.color,
            table.direction,
            table.pile,
            scores,
            table.left,
        )


@dataclass
class _Follower:
    deck: int
    pile: int
    hands: list[list[Card | None]]
    scores: list[int]
    round: int = 0
    top: Card | None = None
    color: Color | None = None
    direction: int = 1
    left: frozenset[int] = frozenset()
    received: dict[int, int] = field(default_factory=dict)
    challenged: int = 0
    unshown: list[Card | None] = field(default_factory=list)
    """What was known of the challenged hand, less the cards that have been shown since."""

    def take_in(self, event: Event) -> None:
        seat, card, amount = event.seat or 0, event.card, event.amount or 0
        match event.kind:
            case EventKind.ROUND_START:
                self.hands = [[] for _ in self.hands]
                self.round, self.pile, self.direction = amount, self.deck, 1
                self._lay(None)
            case EventKind.DEAL | EventKind.DRAW | EventKind.TAKE:
                self.hands[seat].append(card)
                self.pile -= 1
            case EventKind.TURN_UP | EventKind.FLIP:
                self._lay(card)
                self.pile -= 1
            case EventKind.PUT_BACK:
                self._lay(None)
                self.pile += 1
            case EventKind.PLAY | EventKind.DISCARD:
                hand = self.hands[seat]
                hand.remove(card if card in hand else None)
                if event.kind is EventKind.PLAY:
                    self._lay(card)
            case EventKind.COLOR:
                self.color = event.color
            case EventKind.REVERSE:
                self.direction = -self.direction
            case EventKind.RESHUFFLE:
                self.pile = amount
            case EventKind.SCORE:
                self.scores[seat] += amount
            case EventKind.LEAVE:
                self.pile += len(self.hands[seat])
                self.hands[seat] = []
                self.left |= {seat}
            case EventKind.CHALLENGE:
                self.challenged = event.target or 0
                self.unshown = self.hands[self.challenged].copy()
            case EventKind.SHOW if card in self.unshown:
                self.unshown.remove(card)
            case EventKind.SHOW if card is not None:
                hand = self.hands[self.challenged]
                hand[hand.index(None)] = card
            case EventKind.SWAP_HANDS:
                self._hand_on([seat, event.target or 0])
            case EventKind.PASS_HANDS:
                self._hand_on(sorted(set(range(len(self.hands))) - self.left)[:: self.direction])
            case EventKind.RECEIVE:
                if card is not None:
                    self.hands[seat][self.received[seat]] = card
                self.received[seat] += 1

    def _lay(self, card: Card | None) -> None:
        self.top, self.color = card, card.color if card else None

    def _hand_on(self, circle: list[int]) -> None:
        # The hands move at once; the events that follow show each seat what it got, in this order.
        given = [sorted(self.hands[seat], key=lambda c: c.id if c else -1) for seat in circle]
        for place, seat in enumerate(circle):
            self.hands[seat] = given[place - 1]
        self.received = dict.fromkeys(circle, 0)
