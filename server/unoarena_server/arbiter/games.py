"""Moving live games on: dealing, answers, strikes, stand-ins, and the end."""

from typing import Final

from unoarena._core import engine
from unoarena._core.engine import NOBODY
from unoarena.bots import Random
from unoarena.v1 import play_pb2
from unoarena_server.arbiter.state import LiveGame, LiveMatch, Player, Presence, Seat, Stream
from unoarena_server.internal.v1 import referee_pb2 as pb

STRIKES_TO_FORFEIT: Final = 3
MAX_GAMES_IN_FLIGHT: Final = 8192

_MAX_DETAIL: Final = 4000


class Games:
    """Every game in flight at one arbiter."""

    def __init__(self) -> None:
        self.by_handle: dict[int, LiveGame] = {}
        self.touched: set[Stream] = set()
        """Streams that may have something to send."""
        self.shrunk: set[LiveMatch] = set()
        """Matches that have lost a game since they were last filled."""

    def fill(self, match: LiveMatch, matches: int) -> None:
        """Deal as many games as the match's bots can use. `matches` is how many the arbiter has."""
        if not match.may_deal():
            return
        shares = [player.presence.share() for player in match.players]
        bearable, useful = min([s[0] for s in shares]), max([s[1] for s in shares])
        limit = max(1, min(bearable, useful, MAX_GAMES_IN_FLIGHT // matches))
        while len(match.live) < limit and match.dealt < match.planned:
            found = [player.presence.roomiest() for player in match.players]
            streams = [stream for stream in found if stream is not None]
            if len(streams) < len(found):
                return
            live = match.deal()
            self.by_handle[live.handle] = live
            for seat in live.seats:
                streams[seat.player.position].add(seat)
            self.touched.update(streams)
            self.ask(live)

    def ask(self, live: LiveGame) -> None:
        """Put the game's open decision to its seat."""
        table = live.table
        while table.winner == NOBODY:
            seat = live.seats[table.seat]
            if seat.stream is not None:
                seat.stream.held.append(seat)
                self.touched.add(seat.stream)
                return
            if seat.stand_in is None:
                return
            live.game.apply(seat.stand_in.decide(live.game.view(seat.index)))
        self._finish(live)

    def answer(self, seat: Seat, choice: int, seconds: float) -> None:
        live = seat.game
        choices = live.table.choices
        if choice >= choices.count:
            detail = f"It chose action {choice}, but the legal ones were 0 to {choices.count - 1}."
            self.strike(seat, "illegal", seconds, detail)
            return
        seat.asked = 0
        seat.decisions += 1
        engine.apply(live.table, choices.ids[choice])
        self.ask(live)

    def strike(self, seat: Seat, reason: str, seconds: float, detail: str) -> None:
        live, table = seat.game, seat.game.table
        seat.strikes += 1
        seat.decisions += 1
        forfeit = seat.strikes >= STRIKES_TO_FORFEIT
        detail = detail[-_MAX_DETAIL:]
        live.strikes.append(
            pb.Strike(
                game=live.number,
                position=seat.player.position,
                seat=seat.index,
                move=len(table.events),
                reason=reason,
                seconds=seconds,
                detail=detail,
                forfeit=forfeit,
            )
        )
        if seat.stream is not None:
            outcome = f"'{table.choices.actions[-1]}' was played instead."
            outcome = "That is the third, and forfeits the game." if forfeit else outcome
            cause = detail.strip().rpartition("\n")[2][:300].rstrip(".") or "It failed"
            notice = play_pb2.StrikeNotice(
                game=seat.handle,
                decision_id=seat.asked,
                reason=reason,
                message=f"{cause}. {outcome}",
                forfeit=forfeit,
            )
            seat.stream.strikes.append(notice)
            self.touched.add(seat.stream)
        seat.asked = 0
        if forfeit:
            engine.leave(table, seat.index)
        else:
            engine.apply(table, table.choices.passive)
        self.ask(live)

    def rehome(self, presence: Presence) -> None:
        """Give seats that lost their stream to the version's other streams."""
        while presence.orphans:
            stream = presence.roomiest()
            if stream is None:
                return
            seat = presence.orphans.pop()
            if seat.stand_in is None and seat.game.handle in self.by_handle:
                stream.take_over(seat, claimed=False)
                self.touched.add(stream)

    def stand_in(self, match: LiveMatch, player: Player) -> None:
        """Have `random` finish the games of a bot that has gone."""
        player.gone = True
        self.shrunk.add(match)
        player.presence.orphans = [s for s in player.presence.orphans if s.player is not player]
        for live in list(match.live.values()):
            for seat in live.seats:
                if seat.player is player:
                    self._dismiss(seat)
                    seat.stand_in = Random()
                    if live.table.seat == seat.index:
                        self.ask(live)

    def void(self, match: LiveMatch) -> None:
        for live in match.live.values():
            del self.by_handle[live.handle]
            for seat in live.seats:
                self._dismiss(seat)
        match.live.clear()

    def _dismiss(self, seat: Seat) -> None:
        stream = seat.stream
        if stream is not None:
            stream.remove(seat)
            stream.voids.append(seat.handle)
            self.touched.add(stream)

    def _finish(self, live: LiveGame) -> None:
        del self.by_handle[live.handle]
        live.match.record(live)
        self.shrunk.add(live.match)
        for seat in live.seats:
            stream = seat.stream
            if stream is not None:
                stream.remove(seat)
                stream.ends.append(seat)
                self.touched.add(stream)
            elif seat.stand_in is None:
                seat.player.presence.lost_ends[seat.handle] = seat
        # Games and seats point at each other; this lets them go without the cycle collector.
        live.seats = []
