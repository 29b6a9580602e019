"""A person's seat: a clock of minutes, and news of each move as it is made. No I/O."""

from unoarena._core import wire
from unoarena.v1 import play_pb2 as pb
from unoarena_server.arbiter.batches import take_batch
from unoarena_server.arbiter.games import Games
from unoarena_server.arbiter.state import LiveMatch, Seat, Stream


def has_left(games: Games, match: LiveMatch, passed: float) -> bool:
    """Count the time that the game waits for its person, with or without a stream."""
    for live in match.live.values():
        for seat in live.seats:
            if not seat.player.person:
                continue
            if seat.stream is not None and seat.heard < len(live.table.events):
                games.touched.add(seat.stream)
            if live.table.seat == seat.index:
                match.person_waited, match.person_moves = _waited(seat) + passed, seat.decisions
    return match.person_waited >= match.person_time


def _waited(seat: Seat) -> float:
    match = seat.game.match
    return match.person_waited if seat.decisions == match.person_moves else 0.0


def take_persons_batch(stream: Stream, now: float) -> pb.PlayResponse | None:
    """As `take_batch`. Between decisions, events go as a decision that has no actions."""
    # A bot still answers a decision of a game that was called off. A person does not.
    stream.pending = {key: seat for key, seat in stream.pending.items() if seat.asked == key}
    batch = take_batch(stream, now) or pb.PlayResponse()
    for decision in batch.decisions:
        seat = stream.pending[decision.id]
        decision.time_allowed = seat.game.match.person_time - _waited(seat)
    for seat in stream.seats:
        table = seat.game.table
        if seat.heard < len(table.events):
            wire.add_news(batch, table, seat.handle, seat.index, seat.heard)
            seat.heard = len(table.events)
    return batch if batch.ListFields() else None
