"""Which matches are played, and who plays on which stream. No I/O; time is passed in."""

from collections.abc import Callable
from typing import Final

from unoarena.errors import InvalidInputError, LimitError, UnavailableError, UnoArenaError
from unoarena.v1 import play_pb2
from unoarena_server.arbiter import hosted
from unoarena_server.arbiter.games import Games
from unoarena_server.arbiter.own_time import Span
from unoarena_server.arbiter.state import TWIN_BITS, Link, LiveMatch, Presence, Seat, Stream
from unoarena_server.arbiter.timekeeper import Timekeeper
from unoarena_server.internal.v1 import referee_pb2 as pb
from unoarena_server.runtime.times import TIMES

GRACE: Final = TIMES.grace
DEFAULT_GAMES_A_STREAM: Final = 256
MAX_GAMES_A_STREAM: Final = 4096
MAX_STREAMS_A_VERSION: Final = 16

_MATCHES_CHECKED_EVERY: Final = 0.1
_MOST_UNREAD: Final = 20_000
# What an arbiter spends on shortening the wait for distant bots, shared among the busy streams.
_SMALL_BATCHES_A_SECOND: Final = 200


class Referee:
    def __init__(self, on_timed: Callable[[float, int], None], grace: float = GRACE) -> None:
        """`on_timed` is told the mean seconds that some number of decisions took."""
        self.games = Games()
        self.matches: dict[int, LiveMatch] = {}
        self.presences: dict[tuple[int, int, int], Presence] = {}
        """By version, sandbox and sitting."""
        self.streams: set[Stream] = set()
        self._uploads: dict[int, Presence] = {}
        """By the id of the sandbox's token."""
        self._on_timed = on_timed
        self._grace = grace
        self._timekeeper = Timekeeper(self.games, on_timed, grace)
        self._checked_at = 0.0
        self._starved: dict[int, LiveMatch] = {}

    # Bots

    def open(
        self,
        version: int,
        sandbox: int,
        hello: play_pb2.Hello,
        wake: Callable[[], None],
        now: float,
        sitting: int = 0,
    ) -> Stream:
        presence = self._presence(version, sandbox, sitting, now)
        open_games = list(dict.fromkeys(hello.open_games[: 4 * MAX_GAMES_A_STREAM]))
        # The bot knows that its old stream is dead before we do.
        for old in self._earlier_streams(presence, hello.process, open_games):
            self._detach(old, UnavailableError("The bot came back on a new stream."), now)
        for old in [stream for stream in presence.streams if stream.silent]:
            self._detach(old, UnavailableError("The stream was silent, and was replaced."), now)
        if len(presence.streams) >= MAX_STREAMS_A_VERSION:
            raise LimitError(
                f"This version already has {MAX_STREAMS_A_VERSION} streams, the limit. Stop one."
            )
        max_games = min(hello.max_games or DEFAULT_GAMES_A_STREAM, MAX_GAMES_A_STREAM)
        stream = Stream(presence, max_games, wake, now)
        stream.process = hello.process
        for handle in open_games:
            ended, seat = presence.lost_ends.pop(handle, None), self._seat(presence, handle)
            if ended is not None:
                ended.heard = 0
                stream.ends.append(ended)
            elif seat is None or seat.stream or seat.stand_in or len(stream.seats) >= max_games:
                stream.voids.append(handle)
            else:
                stream.take_over(seat, claimed=True)
        presence.orphans = [seat for seat in presence.orphans if seat.stream is None]
        presence.streams.append(stream)
        self.streams.add(stream)
        self.games.touched.add(stream)
        self.games.rehome(presence)
        self.games.shrunk.update(presence.matches)
        self.settle()
        return stream

    def _earlier_streams(self, presence: Presence, process: int, games: list[int]) -> list[Stream]:
        """Those that a new stream's own process has left behind. Another's must be left alone."""
        if process:
            return [stream for stream in presence.streams if stream.process == process]
        # A bot that does not say who it is can be known only by a game that it alone has had.
        seats = (self._seat(presence, handle) for handle in games)
        own = (seat.stream for seat in seats if seat is not None and seat.claimed)
        return [stream for stream in own if stream is not None and not stream.process]

    def close(self, stream: Stream, error: UnoArenaError | None, now: float) -> None:
        if not stream.closed:
            self._detach(stream, error, now)
            self.games.rehome(stream.presence)
            self.settle()

    def _detach(self, stream: Stream, error: UnoArenaError | None, now: float) -> None:
        """Close a stream, and leave its seats waiting for another."""
        if stream.closed:
            return
        stream.closed, stream.error = True, error
        stream.wake()
        presence = stream.presence
        presence.streams.remove(stream)
        presence.used_at = now
        self.streams.remove(stream)
        for number, seat in stream.pending.items():
            if seat.asked == number:
                presence.owes_answer = True
                if not stream.silent:
                    seconds = now - stream.on_clock_since
                    if presence.samples is not None:
                        seconds = hosted.estimate(stream, presence.samples, seat, seconds)
                    seat.charge(seconds)
                break
        for seat in stream.ends + [seat for _, _, sent in stream.unconfirmed for seat in sent]:
            presence.lost_ends[seat.handle] = seat
        while len(presence.lost_ends) > 2 * MAX_GAMES_A_STREAM:
            del presence.lost_ends[next(iter(presence.lost_ends))]
        for seat in list(stream.seats):
            stream.remove(seat)
            if seat.player.house:
                self.end(seat.game.match, pb.ENDING_HANDED_BACK)
            else:
                presence.orphans.append(seat)

    def receive(self, stream: Stream, request: play_pb2.PlayRequest, now: float) -> None:
        if stream.closed:
            return
        ids, choices, failures = request.decision_ids, request.choices, request.failures
        if len(ids) != len(choices) or request.HasField("hello"):
            problem = "After its one hello, a stream sends a choice for each decision id."
            self.close(stream, InvalidInputError(problem), now)
            return
        if not stream.spend(1 + len(ids) + len(failures), now):
            problem = "The stream sent far more messages or answers than it was asked for."
            self.close(stream, LimitError(problem), now)
            return
        if stream.silent:
            stream.silent, stream.on_clock_since, stream.stopwatch = False, now, None
            self.games.shrunk.update(stream.presence.matches)
        pending = stream.pending
        oldest = next(iter(pending), 0)
        first = pending.get(oldest)
        owed = first is not None and first.asked == oldest
        seconds = now - stream.on_clock_since
        numbers: list[int] = list(ids)
        if first is not None and (
            oldest in numbers or any(f.decision_id == oldest for f in failures)
        ):
            if first.asked_at == stream.on_clock_since:
                stream.measure(seconds)
            stream.on_clock_since = now
            if owed:
                if stream.presence.samples is not None:
                    seconds = hosted.estimate(stream, stream.presence.samples, first, seconds)
                first.charge(seconds)

        answered, latest, asked_at = 0, 0, now
        for number, choice in zip(numbers, list(choices), strict=True):
            seat = pending.pop(number, None)
            if seat is not None and seat.asked == number:
                answered, latest, asked_at = answered + 1, number, seat.asked_at
                self.games.answer(seat, choice, seconds)
        for failure in failures:
            seat = pending.pop(failure.decision_id, None)
            if seat is not None and seat.asked == failure.decision_id:
                reason = "illegal" if failure.illegal else "error"
                self.games.strike(seat, reason, seconds, failure.detail)

        if numbers or failures:
            stream.presence.owes_answer = False
        if answered:
            if not stream.presence.sitting:
                self._on_timed(seconds / answered, answered)
            stream.adapt(answered, now - asked_at, now)
            while stream.unconfirmed and stream.unconfirmed[0][0] < latest:
                stream.unconfirmed.popleft()
        stream.unheard_since, stream.was_late = now if pending else -1.0, False
        self.games.touched.add(stream)
        self.settle()

    def redirect(self, version: int, address: str, now: float) -> None:
        """Send one of a version's streams to another arbiter, if it is idle."""
        presence = self.presences.get((version, 0, 0))
        if presence is None:
            return
        live = presence.live()
        for stream in live:
            if not (stream.seats or stream.ends) and (not presence.matches or len(live) > 1):
                stream.redirect = address
                self.close(stream, None, now)
                return

    def measured(self, usage: pb.Usage, link: Link, now: float) -> None:
        """Take in a sample of an upload's sandbox. Only this can show that an upload is late."""
        presence = self._uploads.get(usage.sandbox)
        if presence is None or presence.samples is None:
            return
        span = presence.samples.take(usage, bool(presence.streams), now)
        if span is None:
            return
        if link.in_outage(now):
            # Its answers may have been held up, so none of this time is known to be its own.
            span = Span(span.elapsed, 0.0, 0.0, 0.0)
        hosted.account(presence, presence.samples, span, now)
        for stream in presence.live():
            if stream.pending:
                self._check_clock(stream, now)

    # Matches

    def start(self, order: pb.Order, link: Link, now: float) -> None:
        earlier = self.matches.get(order.match)
        if earlier is not None:
            if earlier.lease >= order.lease:
                return
            self.end(earlier, pb.ENDING_HANDED_BACK)
        presences = [
            self._presence(p.version, p.sandbox, order.match if p.person else 0, now)
            for p in order.players
        ]
        match = self.matches[order.match] = link.matches[order.match] = LiveMatch(
            order, presences, link, now
        )
        for presence in presences:
            presence.matches.append(match)
            presence.beside_people += int(match.has_person)
        self.games.shrunk.add(match)

    def drain(self, match: LiveMatch) -> None:
        match.draining = True
        self.games.shrunk.add(match)

    def end(self, match: LiveMatch, ending: int) -> None:
        """Games still in flight are void."""
        if match.ending:
            return
        match.ending = ending
        self.games.void(match)
        del self.matches[match.id]
        self._starved.pop(match.id, None)
        for player in match.players:
            player.presence.matches.remove(match)
            player.presence.beside_people -= int(match.has_person)
            if not player.presence.matches:
                player.presence.orphans = []
                player.presence.owes_answer = False

    def fail(self, presence: Presence) -> None:
        """After an error of the arbiter's own, trust none of a version's games in flight."""
        for match in list(presence.matches):
            self.end(match, pb.ENDING_FAILED)

    def tick(self, now: float) -> None:
        busy = [each for each in self.streams if each.pending and not each.presence.sitting]
        for stream in busy:
            stream.spacing = len(busy) / _SMALL_BATCHES_A_SECOND
            if stream.held:
                self.games.touched.add(stream)
            if stream.presence.samples is None:
                self._check_clock(stream, now)
            else:
                self._timekeeper.ask_if_slow(stream, stream.presence.samples, now)
        passed = now - self._checked_at
        if passed >= _MATCHES_CHECKED_EVERY:
            self._checked_at = now
            for match in list(self.matches.values()):
                ending = self._timekeeper.check_attendance(match, passed, now)
                if ending is not None:
                    self.end(match, ending)
            self._tidy(now)
        self.settle()

    def _check_clock(self, stream: Stream, now: float) -> None:
        error = self._timekeeper.check_clock(stream, now)
        if error is not None:
            self.close(stream, error, now)

    def _tidy(self, now: float) -> None:
        for stream in list(self.streams):
            if stream.silent and not stream.seats:
                self.close(stream, UnavailableError("The bot did not answer for too long."), now)
            elif len(stream.strikes) + len(stream.ends) + len(stream.starts) > _MOST_UNREAD:
                self.close(stream, LimitError("The bot has stopped reading its stream."), now)
            while stream.unconfirmed and now - stream.unconfirmed[0][1] > self._grace:
                stream.unconfirmed.popleft()
        for key, presence in list(self.presences.items()):
            if presence.orphans:
                self.games.rehome(presence)
            elif (
                not (presence.streams or presence.matches) and now - presence.used_at > self._grace
            ):
                del self.presences[key]
                self._uploads.pop(presence.sandbox, None)

    def settle(self) -> None:
        """Deal new games, end matches that are done, and wake the writers."""
        games = self.games
        while games.shrunk:
            # Matches that have no game at all go first, or a bot's one free place would never move.
            matches = [*self._starved.values(), *games.shrunk]
            games.shrunk = set()
            for match in matches:
                if not match.ending:
                    self._top_up(match)
        touched, games.touched = games.touched, set()
        for stream in touched:
            stream.wake()

    def _top_up(self, match: LiveMatch) -> None:
        if not match.gathered:
            match.gathered = all(bool(player.presence.live()) for player in match.players)
        self.games.fill(match, len(self.matches))
        if match.live:
            self._starved.pop(match.id, None)
        elif match.deserted() or match.dealt >= match.planned:
            self.end(match, pb.ENDING_FINISHED)
        elif match.draining:
            self.end(match, pb.ENDING_HANDED_BACK)
        elif match.gathered:
            self._starved[match.id] = match

    def _presence(self, version: int, sandbox: int, sitting: int, now: float) -> Presence:
        presence = self.presences.get((version, sandbox, sitting))
        if presence is None:
            presence = Presence(version, sandbox, sitting, now)
            self.presences[version, sandbox, sitting] = presence
            if sandbox:
                self._uploads[sandbox] = presence
        presence.used_at = now
        return presence

    def _seat(self, presence: Presence, handle: int) -> Seat | None:
        live = self.games.by_handle.get(handle & ~TWIN_BITS)
        seats = [] if live is None else live.seats
        own = (seat for seat in seats if seat.player.presence is presence)
        return next((seat for seat in own if seat.handle == handle), None)
