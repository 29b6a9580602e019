"""A bot's stream: what waits to be sent on it, and which answers it owes."""

from collections import deque
from collections.abc import Callable
from typing import Final

from unoarena import _wire
from unoarena.errors import UnoArenaError
from unoarena.v1 import play_pb2 as pb
from unoarena_server.arbiter.runs import Run, Seat

_FIRST_WINDOW: Final = 8
_QUEUE_DELAY: Final = 0.05
# Decisions wait for the batch before to be answered, or until they are worth a message anyway.
_WORTH_SENDING: Final = 128
# Enough games for full batches each way. More only help to cover the distance to the bot.
_ENOUGH_GAMES: Final = 512
_RATE_SECONDS: Final = 0.2
# With these a message stays well under gRPC's default limit of 4 MiB.
_MOST_IN_BATCH: Final = 1024
_MOST_EVENTS_IN_BATCH: Final = 400_000
_JUNK_BURST: Final = 2000.0
_JUNK_A_SECOND: Final = 200.0


class Stream:
    def __init__(
        self, presence: "Presence", max_games: int, wake: Callable[[], None], now: float
    ) -> None:
        self.presence = presence
        self.max_games = max_games
        self.wake = wake
        """Tells the writer to call `take_batch`."""
        self.seats: set[Seat] = set()
        self.window = min(_FIRST_WINDOW, max_games)
        """How many games the bot can keep up with."""
        self.useful = _ENOUGH_GAMES
        """How many games keep it busy, given its distance."""
        self.held: list[Seat] = []
        self.pending: dict[int, Seat] = {}
        """Decisions sent and not answered, oldest first."""
        self.on_clock_since = now
        self.unheard_since = -1.0
        """When it first had a decision waiting since it last spoke; negative if it has not."""
        self.spacing = 0.0
        """The least time from a batch to a small next one, if the first is still unanswered."""
        self.silent = False
        self.closed = False
        self.error: UnoArenaError | None = None
        self.redirect = ""
        self.strikes: list[pb.StrikeNotice] = []
        self.voids: list[int] = []
        self.starts: list[Seat] = []
        self.ends: list[Seat] = []
        self.unconfirmed: deque[tuple[int, float, list[Seat]]] = deque()
        """Ends that may not have arrived, with the last decision before them and the time."""
        self._excused_until = now
        self._last_id = 0
        self._sent_at = now
        self._catalogues: set[str] = set()
        self._round_trip = 0.0
        self._answered = 0
        self._counted_from = now
        self._credit = _JUNK_BURST
        self._credited_at = now

    def add(self, seat: Seat) -> None:
        self.seats.add(seat)
        self.starts.append(seat)
        seat.stream = self
        seat.streams_had += 1
        seat.heard = 0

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

    def take_batch(self, now: float) -> pb.PlayResponse | None:
        if self.pending and not self._worth_sending(now):
            return None
        if not (self.held or self.starts or self.ends or self.strikes or self.voids):
            return None
        batch = pb.PlayResponse(strikes=self.strikes)
        self.strikes = []
        self._sent_at = now
        self._add_starts(batch)
        room = self._add_decisions(batch, now)
        self._add_ends(batch, room, now)
        return batch

    def _worth_sending(self, now: float) -> bool:
        """Whether to send a batch before the last one has been answered."""
        if len(self.held) >= _WORTH_SENDING or self.strikes:
            return True
        # With few games left, waiting would add half a round trip to each of their moves.
        has_room = 2 * len(self.seats) < self.window
        return has_room and bool(self.held) and now - self._sent_at >= self.spacing

    def _add_starts(self, batch: pb.PlayResponse) -> None:
        for seat in self.starts:
            live = seat.game
            variant = live.run.variant
            if variant.key not in self._catalogues:
                self._catalogues.add(variant.key)
                batch.catalogues.append(_wire.catalogue_of(variant))
            start = _wire.game_start(
                live.table, variant, live.handle, live.id, seat.index, live.bots
            )
            batch.starts.append(start)
        self.starts = []

    def _add_decisions(self, batch: pb.PlayResponse, now: float) -> int:
        was_idle = not self.pending
        room = _MOST_EVENTS_IN_BATCH
        taken = 0
        for seat in self.held:
            if taken >= _MOST_IN_BATCH or room <= 0:
                break
            taken += 1
            if seat.stream is not self:
                continue
            live, player = seat.game, seat.player
            # The bank may be in debt, because a time once promised is kept.
            player.bank += live.run.mean_time
            seat.allowed = max(live.run.mean_time, min(live.run.move_time, player.bank))
            self._last_id += 1
            seat.asked = self._last_id
            seat.asked_at = now
            self.pending[seat.asked] = seat
            _wire.add_decision(batch, live.table, seat.asked, live.handle, seat.heard, seat.allowed)
            room -= len(live.table.events) - seat.heard
            seat.heard = len(live.table.events)
        del self.held[:taken]
        # An answer, and a message to carry it, is no junk.
        self._credit = min(self._credit + 2 * taken, _JUNK_BURST + 2 * len(self.pending))
        if self.pending:
            if was_idle:
                self.on_clock_since = now
            if self.unheard_since < 0:
                self.unheard_since = now
        return room

    def _add_ends(self, batch: pb.PlayResponse, room: int, now: float) -> None:
        for handle in self.voids:
            batch.ends.add(game=handle, void=True)
        self.voids = []
        taken = 0
        for seat in self.ends:
            if room <= 0:
                break
            taken += 1
            live = seat.game
            batch.ends.append(_wire.game_end(live.table, live.handle, seat.index, seat.heard))
            room -= len(live.table.events) - seat.heard + 16
        if taken:
            self.unconfirmed.append((self._last_id, now, self.ends[:taken]))
            del self.ends[:taken]


class Presence:
    """A version at this arbiter: its streams, and the matches that need them."""

    def __init__(self, version: int, sandbox: int) -> None:
        self.version = version
        self.sandbox = sandbox
        self.streams: list[Stream] = []
        self.runs: list[Run] = []
        self.orphans: list[Seat] = []
        """Seats that wait for a stream."""
        self.lost_ends: dict[int, Seat] = {}
        """By handle, games whose end no stream is known to have delivered."""
        self.owes_answer = False
        """It broke off with a decision waiting, and has answered nothing since."""
        self.used_at = 0.0

    def live(self) -> list[Stream]:
        return [stream for stream in self.streams if not stream.silent]

    def away(self) -> bool:
        live = self.live()
        return not live or (self.owes_answer and any(bool(stream.pending) for stream in live))

    def share(self) -> tuple[int, int]:
        """For each of its matches, how many games it can keep up with, and how many it can use."""
        window = useful = 0
        for stream in self.streams:
            if not stream.silent:
                window += stream.window
                useful += stream.useful
        return window // len(self.runs), useful // len(self.runs)

    def roomiest(self) -> Stream | None:
        best: Stream | None = None
        for stream in self.streams:
            games = len(stream.seats)
            if stream.silent or games >= stream.max_games:
                continue
            if best is None or games * best.window < len(best.seats) * stream.window:
                best = stream
        return best
