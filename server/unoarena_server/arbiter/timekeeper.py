"""Whose fault it is when an answer or a bot does not come in time. No I/O; time is passed in."""

from collections.abc import Callable
from typing import Final

from unoarena.errors import UnavailableError
from unoarena_server.arbiter import hosted, person
from unoarena_server.arbiter.games import Games
from unoarena_server.arbiter.own_time import Samples
from unoarena_server.arbiter.state import LiveMatch, Stream
from unoarena_server.internal.v1 import referee_pb2 as pb

# The SDK may hold a finished answer this long.
_SLACK: Final = 0.01


class Timekeeper:
    def __init__(self, games: Games, on_timed: Callable[[float, int], None], grace: float) -> None:
        self._games = games
        self._on_timed = on_timed
        self._grace = grace

    def ask_if_slow(self, stream: Stream, samples: Samples, now: float) -> None:
        if stream.closed or stream.silent:
            return
        number = next(iter(stream.pending))
        seat = stream.pending[number]
        known = hosted.confirmed(stream, number)
        unsampled = now - stream.on_clock_since - known
        if samples.wanted_for(unsampled, seat.allowed + _SLACK - known, seat.allowed):
            # The decision may be left over from a match that has ended, and its link too.
            for match in stream.presence.matches[:1]:
                hosted.ask(stream.presence, samples, match.link, now)

    def check_clock(self, stream: Stream, now: float) -> UnavailableError | None:
        """Strike a late decision. Return the reason, if the stream must be closed."""
        if stream.closed or stream.silent:
            return None
        number = next(iter(stream.pending))
        seat = stream.pending[number]
        match, player = seat.game.match, seat.player
        seconds = now - stream.on_clock_since
        if player.house:
            # A house bot is part of the arena: it gets no strike, and its games are dealt again.
            if now - stream.unheard_since > self._grace:
                return UnavailableError("The house bot stopped answering.")
        elif not match.ending and match.link.in_outage(now):
            stream.excuse(match.link.quiet_from, now)
        elif now - stream.unheard_since >= 2 * match.move_time and (
            # One sample can carry an upload past both limits, and the strike comes first.
            stream.was_late or stream.presence.samples is None
        ):
            stream.silent = stream.presence.owes_answer = True
            if stream.presence.live():
                return UnavailableError("The stream was silent, and was replaced.")
        elif seconds > seat.allowed + _SLACK:
            del stream.pending[number]
            stream.on_clock_since, stream.was_late = now, True
            self._games.touched.add(stream)
            if seat.asked == number:
                seat.charge(seconds)
                self._on_timed(seconds, 1)
                detail = f"No answer came within {seat.allowed * 1000:.0f} ms."
                if seat.allowed < match.move_time:
                    detail += " Its time bank for the match had run low."
                if stream.stopwatch is not None:
                    detail += f" {stream.stopwatch.describe()}"
                self._games.strike(seat, "late", seconds, detail)
            if not stream.pending and not stream.seats:
                stream.unheard_since = -1.0
        return None

    def check_attendance(self, match: LiveMatch, passed: float, now: float) -> int | None:
        """Replace a bot that has been away too long. Return the ending, if the match must end."""
        self._games.shrunk.add(match)
        for player in match.players:
            samples = player.presence.samples
            if samples is not None and samples.wanted(now):
                hosted.ask(player.presence, samples, match.link, now)
        if not match.gathered:
            paces = [p.presence.pace() for p in match.players if not p.presence.live()]
            match.gather_until += passed * (1 - min(paces, default=1.0))
            return pb.ENDING_NOT_GATHERED if now > match.gather_until else None
        if match.has_person and person.has_left(self._games, match, passed):
            return pb.ENDING_ABANDONED
        for player in match.players:
            if match.ending or player.gone or player.person or not player.presence.away():
                continue
            if player.house:
                return pb.ENDING_HANDED_BACK
            if not match.link.in_outage(now):
                player.away += passed * player.presence.pace()
                if player.away >= self._grace:
                    self._games.stand_in(match, player)
        return None
