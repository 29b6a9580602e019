"""What an arbiter holds in memory: matches, their games and seats, and the streams of their bots.

They all point at one another, so that no step of a decision needs a search.
"""

from __future__ import annotations

import secrets
from collections import deque
from collections.abc import Callable
from random import Random
from typing import Final

from unoarena import Bot, Game, GameLog
from unoarena._core.engine import table_of
from unoarena.errors import UnoArenaError
from unoarena.rules import get_variant
from unoarena.v1.play_pb2 import StrikeNotice
from unoarena_server.arbiter.own_time import Samples, Stopwatch
from unoarena_server.internal.v1 import referee_pb2 as pb

WORKER_GONE: Final = 10.0
"""Seconds of silence after which an arbiter calls off a worker's matches."""

TWIN_BITS: Final = 0b1111
"""The end of a handle, which tells a version's seats in one game apart."""

_BANK_MOVES: Final = 10
_WORKER_QUIET: Final = 0.5
_FIRST_WINDOW: Final = 8
_QUEUE_DELAY: Final = 0.05
# Enough games for full batches each way. More only help to cover the distance to the bot.
_ENOUGH_GAMES: Final = 512
_RATE_SECONDS: Final = 0.2
_JUNK_BURST: Final = 2000.0
_JUNK_A_SECOND: Final = 200.0


def seating(match_id: int, number: int, seats: int) -> list[int]:
    """The position in each seat of a game, by its number from 1. Seat 0 begins.

    Each block of `seats` games is one order, rotated. It depends on nothing but the numbers, so
    a match stays balanced when it is taken up again.
    """
    block, turn = divmod(number - 1, seats)
    order = list(range(seats))
    if seats > 2:
        Random(f"{match_id} {block}").shuffle(order)
    return order[turn:] + order[:turn]


class Link:
    """The worker that a match reports to.

    It speaks several times a second. When it is not heard, either it has stalled, and its hosted
    bots with it, or the arbiter's network is down and no bot is heard either.
    """

    def __init__(self, now: float, wake: Callable[[], None]) -> None:
        self.wake = wake
        """Tells the writer to send `to_measure`."""
        self.to_measure: set[int] = set()
        self.heard_at = now
        self.quiet_from = now
        """When the present outage began, if there is one."""
        self.matches: dict[int, LiveMatch] = {}
        """By id. A match stays until its last report is taken."""
        self._recovered_at = now

    def hear(self, now: float) -> None:
        self._allow_for(now - self.heard_at, now)
        if now >= self._recovered_at:
            self.quiet_from = now
        self.heard_at = now

    def follow(self, other: Link, now: float) -> None:
        """A link that opens just after an outage has not seen it, and its bots may still lag."""
        self._allow_for(now - other.heard_at, now)
        self._recovered_at = max(self._recovered_at, other._recovered_at)

    def _allow_for(self, silence: float, now: float) -> None:
        if silence > _WORKER_QUIET:
            # TCP doubles its wait before each resend, so other connections may need as long again.
            self._recovered_at = max(self._recovered_at, now + min(silence, WORKER_GONE))

    def in_outage(self, now: float) -> bool:
        """Whether a bot's silence may be the arena's fault."""
        return now - self.heard_at > _WORKER_QUIET or now < self._recovered_at


class Player:
    """A bot, or a person, in a match."""

    def __init__(
        self, position: int, info: pb.Player, presences: list[Presence], bank: float
    ) -> None:
        presence = presences[position]
        self.position = position
        self.twin = presences[:position].count(presence)
        """How many earlier positions its version has. Only beside a person can it have any."""
        self.name: str = info.name
        self.house: bool = info.house
        self.person: bool = info.person
        self.presence = presence
        self.bank = bank
        self.away: float = info.away
        """Seconds of its grace that it has used, under all the match's leases."""
        self.gone = False


class Seat:
    """A bot in a game."""

    def __init__(self, game: LiveGame, index: int, player: Player) -> None:
        self.game = game
        self.index = index
        self.player = player
        self.handle = game.handle + player.twin
        """The game's, as its stream knows it."""
        self.stream: Stream | None = None
        self.claimed = True
        """Whether its stream was dealt it or asked for it, and so did not get it from another."""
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

    def charge(self, seconds: float) -> None:
        """For one decision."""
        self.adjust(seconds)
        self.slowest = max(self.slowest, seconds)

    def adjust(self, seconds: float) -> None:
        """Take seconds from the bank, or give them back."""
        self.player.bank -= seconds
        self.seconds += seconds


class LiveGame:
    def __init__(self, match: LiveMatch, number: int) -> None:
        count = len(match.players)
        self.match = match
        self.number = number
        self.id = f"{match.id}-{number}"
        self.handle = secrets.randbits(53) & ~TWIN_BITS
        self.game = Game(
            match.variant, count, dealer=count - 1, scoring=match.scoring, target=match.target
        )
        self.table = table_of(self.game)
        order = seating(match.id, number, count)
        self.seats = [Seat(self, index, match.players[at]) for index, at in enumerate(order)]
        self.bots = [seat.player.name for seat in self.seats]
        self.strikes: list[pb.Strike] = []


class _Result:
    def __init__(self, live: LiveGame) -> None:
        stand_ins = [seat.index for seat in live.seats if seat.stand_in is not None]
        self.log = GameLog.from_game(live.game, live.bots, live.id, stand_ins).to_bytes()
        self.winner = live.seats[live.table.winner].player.position
        self.times = [(s.player.position, s.decisions, s.seconds, s.slowest) for s in live.seats]
        self.strikes = live.strikes


class LiveMatch:
    def __init__(self, order: pb.Order, presences: list[Presence], link: Link, now: float) -> None:
        self.id: int = order.match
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
            Player(position, info, presences, self._bank(info))
            for position, info in enumerate(order.players)
        ]
        self.has_person = any(player.person for player in self.players)
        self.person_time: float = order.person_time
        self.person_waited = 0.0
        """For how long the game has waited for the move that follows `person_moves` others."""
        self.person_moves = 0
        self.live: dict[int, LiveGame] = {}
        self.dealt: int = order.played
        self.gathered = False
        self.draining = False
        self.ending: int = pb.ENDING_UNSPECIFIED
        self.told_gathered = False
        self.told_away = sum(player.away for player in self.players)
        self.reported: int = order.played
        self.results: dict[int, _Result] = {}

    def _bank(self, info: pb.Player) -> float:
        return _BANK_MOVES * self.move_time + info.decisions * self.mean_time - info.seconds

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
        self.results[live.number] = _Result(live)


class Stream:
    """A bot's stream: what waits to be sent on it, and which answers it owes."""

    def __init__(
        self, presence: Presence, max_games: int, wake: Callable[[], None], now: float
    ) -> None:
        self.presence = presence
        self.max_games = max_games
        self.wake = wake
        """Tells the writer to call `take_batch`."""
        self.process = 0
        """What its hello gave, if anything."""
        self.seats: set[Seat] = set()
        self.window = min(_FIRST_WINDOW, max_games)
        """How many games the bot can keep up with."""
        self.useful = _ENOUGH_GAMES
        """How many games keep it busy, given its distance."""
        self.held: list[Seat] = []
        self.pending: dict[int, Seat] = {}
        """Decisions sent and not answered, oldest first."""
        self.on_clock_since = now
        self.stopwatch: Stopwatch | None = None
        self.unheard_since = -1.0
        """When it first had a decision waiting since it last spoke; negative if it has not."""
        self.spacing = 0.0
        """The least time from a batch to a small next one, if the first is still unanswered."""
        self.was_late = False
        """Whether a decision has run out of time since it last spoke."""
        self.silent = False
        self.closed = False
        self.error: UnoArenaError | None = None
        self.redirect = ""
        self.strikes: list[StrikeNotice] = []
        self.voids: list[int] = []
        self.starts: list[Seat] = []
        self.ends: list[Seat] = []
        self.unconfirmed: deque[tuple[int, float, list[Seat]]] = deque()
        """Ends that may not have arrived, with the last decision before them and the time."""
        self._excused_until = now
        self.last_id = 0
        self.sent_at = now
        self.catalogues: set[str] = set()
        self._round_trip = 0.0
        self._answered = 0
        self._counted_from = now
        self._credit = _JUNK_BURST
        self._credited_at = now

    def add(self, seat: Seat) -> None:
        self.seats.add(seat)
        self.starts.append(seat)
        seat.stream = self
        seat.heard = 0

    def take_over(self, seat: Seat, *, claimed: bool) -> None:
        """Add a seat that has lost its stream."""
        self.add(seat)
        seat.claimed = claimed
        # A batch's ends are read after its starts, so this one would end the game just begun.
        if seat.handle in self.voids:
            self.voids.remove(seat.handle)
        if seat.game.table.seat == seat.index:
            self.held.append(seat)

    def remove(self, seat: Seat) -> None:
        """A decision that the seat owes stays in the queue, since the bot will still work on it."""
        self.seats.discard(seat)
        seat.stream = None
        seat.asked = 0

    def excuse(self, since: float, now: float) -> None:
        """Take this time off the clock, but no moment of it twice."""
        seconds = now - max(since, self._excused_until)
        self._excused_until = now
        self.on_clock_since = min(now, self.on_clock_since + seconds)
        self.unheard_since = min(now, self.unheard_since + seconds)

    def expect(self, answers: int) -> None:
        """An answer that was asked for, and a message to carry it, is no junk."""
        self._credit = min(self._credit + 2 * answers, _JUNK_BURST + 2 * len(self.pending))

    def spend(self, cost: int, now: float) -> bool:
        """Count messages and answers against what was asked; False once they are a flood."""
        if self._credit < _JUNK_BURST:
            regained = (now - self._credited_at) * _JUNK_A_SECOND
            self._credit = min(_JUNK_BURST, self._credit + regained)
        self._credited_at = now
        self._credit -= cost
        return self._credit >= 0

    def measure(self, round_trip: float) -> None:
        """Take in the time of a decision that had no queue before it."""
        self._round_trip += (round_trip - self._round_trip) / 4

    def adapt(self, answered: int, waited: float, now: float) -> None:
        """More games raise throughput until decisions queue, at the bot or at the arbiter."""
        self._answered += answered
        if now - self._counted_from >= _RATE_SECONDS:
            in_transit = self._round_trip * self._answered / (now - self._counted_from)
            self.useful = _ENOUGH_GAMES + int(4 * in_transit)
            self._answered, self._counted_from = 0, now
        tolerable = 2 * self._round_trip + _QUEUE_DELAY
        if waited < tolerable:
            self.window = min(self.max_games, self.window + answered)
        elif waited > 3 * tolerable:
            self.window = max(1, self.window - (answered + 1) // 2)


class Presence:
    """A version at this arbiter: its streams, and the matches that need them."""

    def __init__(self, version: int, sandbox: int, sitting: int, now: float) -> None:
        self.version = version
        self.sandbox = sandbox
        self.sitting = sitting
        """For a person, the id of their match. All people have one version."""
        self.samples: Samples | None = Samples(now) if sandbox else None
        """Only an upload has them."""
        self.estimated: list[tuple[Seat, float]] = []
        """An upload's seconds on the clock that were charged since the latest sample."""
        self.streams: list[Stream] = []
        self.matches: list[LiveMatch] = []
        self.beside_people = 0
        """How many of those are with a person, and so idle nearly all the time."""
        self.orphans: list[Seat] = []
        """Seats that wait for a stream."""
        self.lost_ends: dict[int, Seat] = {}
        """By handle, games whose end no stream is known to have delivered."""
        self.owes_answer = False
        """It broke off with a decision waiting, and has answered nothing since."""
        self.used_at = now

    def live(self) -> list[Stream]:
        return [stream for stream in self.streams if not stream.silent]

    def away(self) -> bool:
        live = self.live()
        return not live or (self.owes_answer and any(bool(stream.pending) for stream in live))

    def pace(self) -> float:
        """How many of its own seconds pass in one of the arbiter's."""
        return 1.0 if self.samples is None else self.samples.pace

    def share(self) -> tuple[int, int]:
        """For each of its matches, how many games it can keep up with, and how many it can use."""
        window = useful = 0
        for stream in self.streams:
            if not stream.silent:
                window += stream.window
                useful += stream.useful
        busy = max(1, len(self.matches) - self.beside_people)
        return window // busy, useful // busy

    def roomiest(self) -> Stream | None:
        best: Stream | None = None
        for stream in self.streams:
            games = len(stream.seats)
            if stream.silent or games >= stream.max_games:
                continue
            if best is None or games * best.window < len(best.seats) * stream.window:
                best = stream
        return best
