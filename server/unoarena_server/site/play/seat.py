"""What a person's seat has been told, by its stream or by the finished game's log. No I/O."""

from dataclasses import dataclass, replace
from typing import Self

from unoarena._core import wire
from unoarena._core.engine import seed_hash
from unoarena._core.game_log import GameLog
from unoarena._core.narration import events_seen_by
from unoarena.rules import Action, Event, Variant
from unoarena.v1 import play_pb2 as pb
from unoarena_server.store.models import PERSON


@dataclass(frozen=True)
class Question:
    id: int
    """On the stream that it came by."""
    actions: tuple[Action, ...]
    penalty: int
    deadline: float


@dataclass(frozen=True)
class Seat:
    deal: str
    """The seed's hash, which tells this deal from one that the arena lost."""
    variant: Variant
    bots: tuple[str, ...]
    number: int
    events: tuple[Event, ...] = ()
    question: Question | None = None

    @classmethod
    def from_log(cls, log: GameLog) -> Self:
        number = [bot.partition("@")[0] for bot in log.bots].index(PERSON)
        deal = seed_hash(bytes.fromhex(log.seed)).hex()
        return cls(deal, log.variant, log.bots, number, tuple(events_seen_by(log, number)))


class Listener:
    """Follows one stream, which has one game at a time. `seat` is replaced whole."""

    def __init__(self) -> None:
        self.seat: Seat | None = None
        self._variants: dict[str, Variant] = {}
        self._handle = 0

    def hear(self, batch: pb.PlayResponse, now: float) -> None:
        seat = self.seat
        for catalogue in batch.catalogues:
            self._variants[catalogue.key] = wire.variant_of(catalogue)
        for start in batch.starts:
            variant, self._handle = self._variants[start.variant], start.game
            seat = Seat(start.seed_hash.hex(), variant, tuple(start.bots), start.seat)
        for decision in batch.decisions:
            if seat and decision.game == self._handle:
                seat = replace(_told(seat, decision), question=_question(seat, decision, now))
        for end in batch.ends:
            if seat and end.game == self._handle:
                seat = None if end.void else replace(_told(seat, end), question=None)
        self.seat = seat


def _told(seat: Seat, news: pb.Decision | pb.GameEnd) -> Seat:
    events = wire.events_of(seat.variant, news.events)
    return replace(seat, events=(*seat.events[: news.events_before], *events))


def _question(seat: Seat, decision: pb.Decision, now: float) -> Question | None:
    if not decision.legal_actions:
        return None
    actions = wire.actions_of(seat.variant, decision.legal_actions)
    return Question(decision.id, actions, decision.penalty, now + decision.time_allowed)
