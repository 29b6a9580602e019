"""A match while it runs: its players, its games in flight, and the results not yet reported."""

from __future__ import annotations

import secrets
from random import Random
from typing import TYPE_CHECKING, Final

from unoarena import Bot, Game, GameLog
from unoarena.rules import get_variant
from unoarena_server.internal.v1 import referee_pb2 as pb

if TYPE_CHECKING:
    from unoarena_server.arbiter.streams import Presence, Stream

WORKER_GONE: Final = 10.0
"""Seconds of silence after which an arbiter calls off a worker's matches."""

_BANK_MOVES: Final = 10
_WORKER_QUIET: Final = 0.5


def seating(match: int, number: int, seats: int) -> list[int]:
    """The position in each seat of a game, by its number from 1. Seat 0 begins.

    Each block of `seats` games is one order, rotated. It depends on nothing but the numbers, so
    a match stays balanced when it is taken up again.
    """
    block, turn = divmod(number - 1, seats)
    order = list(range(seats))
    if seats > 2:
        Random(f"{match} {block}").shuffle(order)
    return order[turn:] + order[:turn]


class Link:
    """The worker that a run reports to.

    It speaks several times a second. When it is not heard, either it has stalled, and its hosted
    bots with it, or the arbiter's network is down and no bot is heard either.
    """

    def __init__(self, now: float) -> None:
        self.heard_at = now
        self.quiet_from = now
        """When the present outage began, if there is one."""
        self.runs: dict[int, Run] = {}
        """By match. A run stays until its last report is taken."""
        self._recovered_at = now

    def hear(self, now: float) -> None:
        silence = now - self.heard_at
        if silence > _WORKER_QUIET:
            # TCP doubles its wait before each resend, so other connections may need as long again.
            self._recovered_at = max(self._recovered_at, now + min(silence, WORKER_GONE))
        if now >= self._recovered_at:
            self.quiet_from = now
        self.heard_at = now

    def in_outage(self, now: float) -> bool:
        """Whether a bot's silence may be the arena's fault."""
        return now - self.heard_at > _WORKER_QUIET or now < self._recovered_at


class Player:
    """A bot in a match."""

    def __init__(self, position: int, info: pb.Player, presence: Presence, bank: float) -> None:
        self.position = position
        self.name: str = info.name
        self.house: bool = info.house
        self.presence = presence
        self.bank = bank
        self.away = 0.0
        """Seconds of its grace that it has used."""
        self.gone = False


class Seat:
    """A bot in a game."""

    def __init__(self, game: LiveGame, index: int, player: Player) -> None:
        self.game = game
        self.index = index
        self.player = player
        self.stream: Stream | None = None
        self.streams_had = 0
        self.stand_in: Bot | None = None
        self.heard = 0
        """How many events its stream has been sent."""
        self.asked = 0
        """The id of the decision that it owes; 0 for none."""
        self.asked_at = 0.0
        self.allowed = 0.0
        self.strikes = 0
        self.decisions = 0
        self.seconds = 0.0
        self.slowest = 0.0


class LiveGame:
    def __init__(self, run: Run, number: int) -> None:
        count = len(run.players)
        self.run = run
        self.number = number
        self.id = f"{run.match}-{number}"
        self.handle = secrets.randbits(53)
        self.game = Game(
            run.variant, count, dealer=count - 1, scoring=run.scoring, target=run.target
        )
        self.table = self.game._table
        order = seating(run.match, number, count)
        self.seats = [Seat(self, index, run.players[at]) for index, at in enumerate(order)]
        self.bots = [seat.player.name for seat in self.seats]
        self.strikes: list[pb.Strike] = []


class _Result:
    def __init__(self, live: LiveGame) -> None:
        stand_ins = [seat.index for seat in live.seats if seat.stand_in is not None]
        self.log = GameLog.from_game(live.game, live.bots, live.id, stand_ins).to_bytes()
        self.winner = live.seats[live.table.winner].player.position
        self.times = [(s.player.position, s.decisions, s.seconds, s.slowest) for s in live.seats]
        self.strikes = live.strikes


class Run:
    def __init__(self, order: pb.Order, presences: list[Presence], link: Link, now: float) -> None:
        self.match: int = order.match
        self.lease: int = order.lease
        self.link = link
        self.variant = get_variant(order.variant, files=False)
        self.scoring: str = order.scoring
        self.target: int = order.target
        self.planned: int = order.planned
        self.move_time: float = order.move_time
        self.mean_time: float = min(order.mean_time, order.move_time)
        self.gather_until: float = now + order.gather_time
        self.players = [
            Player(position, info, presences[position], _BANK_MOVES * self.move_time)
            for position, info in enumerate(order.players)
        ]
        self.live: dict[int, LiveGame] = {}
        self.dealt: int = order.played
        self.gathered = False
        self.draining = False
        self.ending: int = pb.ENDING_UNSPECIFIED
        self._told_gathered = False
        self._reported: int = order.played
        self._results: dict[int, _Result] = {}

    def deserted(self) -> bool:
        return any(player.gone for player in self.players)

    def may_deal(self) -> bool:
        if self.draining or self.ending or self.dealt >= self.planned:
            return False
        return self.gathered and not self.deserted()

    def deal(self) -> LiveGame:
        self.dealt += 1
        live = self.live[self.dealt] = LiveGame(self, self.dealt)
        return live

    def record(self, live: LiveGame) -> None:
        del self.live[live.number]
        self._results[live.number] = _Result(live)

    def take_report(self) -> pb.Report | None:
        """The games that follow on from the last report, and any other news.

        A game waits for all that were dealt before it, so that what a crash voids does not
        depend on how long games took, and so on who was winning.
        """
        if self.ending == pb.ENDING_FINISHED:
            missing = [player.position for player in self.players if player.gone]
        else:
            missing = [player.position for player in self.players if not player.presence.live()]
        just_gathered = self.gathered and not self._told_gathered
        if not (self.ending or missing or just_gathered or self._reported + 1 in self._results):
            return None
        self._told_gathered = self.gathered
        report = pb.Report(match=self.match, lease=self.lease, first=self._reported + 1)
        report.gathered = self.gathered
        count = len(self.players)
        decisions, seconds, slowest = [0] * count, [0.0] * count, [0.0] * count
        while self._reported + 1 in self._results:
            self._reported += 1
            result = self._results.pop(self._reported)
            report.logs.append(result.log)
            report.winners.append(result.winner)
            if result.strikes:
                report.strikes.extend(result.strikes)
            for position, made, taken, longest in result.times:
                decisions[position] += made
                seconds[position] += taken
                slowest[position] = max(slowest[position], longest)
        report.decisions.extend(decisions)
        report.seconds.extend(seconds)
        report.slowest.extend(slowest)
        report.missing.extend(missing)
        report.ending = pb.Ending.ValueType(self.ending)
        return report
