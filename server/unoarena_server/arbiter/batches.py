"""Packing what waits on a stream into its next message."""

from typing import Final

from unoarena._core import wire
from unoarena.v1 import play_pb2 as pb
from unoarena_server.arbiter.state import Stream

# Decisions wait for the batch before to be answered, or until they are worth a message anyway.
_WORTH_SENDING: Final = 128
# With these a message stays well under gRPC's default limit of 4 MiB.
_MOST_IN_BATCH: Final = 1024
_MOST_EVENTS_IN_BATCH: Final = 400_000


def take_batch(stream: Stream, now: float) -> pb.PlayResponse | None:
    if stream.pending and not _worth_sending(stream, now):
        return None
    if not (stream.held or stream.starts or stream.ends or stream.strikes or stream.voids):
        return None
    batch = pb.PlayResponse(strikes=stream.strikes)
    stream.strikes = []
    stream.sent_at = now
    _add_starts(stream, batch)
    room = _add_decisions(stream, batch, now)
    _add_ends(stream, batch, room, now)
    return batch


def _worth_sending(stream: Stream, now: float) -> bool:
    """Whether to send a batch before the last one has been answered."""
    if len(stream.held) >= _WORTH_SENDING or stream.strikes:
        return True
    # With few games left, waiting would add half a round trip to each of their moves.
    has_room = 2 * len(stream.seats) < stream.window
    return has_room and bool(stream.held) and now - stream.sent_at >= stream.spacing


def _add_starts(stream: Stream, batch: pb.PlayResponse) -> None:
    for seat in stream.starts:
        live = seat.game
        variant = live.match.variant
        if variant.key not in stream.catalogues:
            stream.catalogues.add(variant.key)
            batch.catalogues.append(wire.catalogue_of(variant))
        start = wire.game_start(live.table, variant, seat.handle, live.id, seat.index, live.bots)
        batch.starts.append(start)
    stream.starts = []


def _add_decisions(stream: Stream, batch: pb.PlayResponse, now: float) -> int:
    was_idle = not stream.pending
    room = _MOST_EVENTS_IN_BATCH
    taken = 0
    for seat in stream.held:
        if taken >= _MOST_IN_BATCH or room <= 0:
            break
        taken += 1
        if seat.stream is not stream:
            continue
        live, player = seat.game, seat.player
        # The bank may be in debt, because a time once promised is kept.
        player.bank += live.match.mean_time
        seat.allowed = max(live.match.mean_time, min(live.match.move_time, player.bank))
        stream.last_id += 1
        seat.asked = stream.last_id
        seat.asked_at = now
        stream.pending[seat.asked] = seat
        wire.add_decision(batch, live.table, seat.asked, seat.handle, seat.heard, seat.allowed)
        room -= len(live.table.events) - seat.heard
        seat.heard = len(live.table.events)
    del stream.held[:taken]
    stream.expect(taken)
    if stream.pending:
        if was_idle:
            stream.on_clock_since = now
        if stream.unheard_since < 0:
            stream.unheard_since = now
    return room


def _add_ends(stream: Stream, batch: pb.PlayResponse, room: int, now: float) -> None:
    for handle in stream.voids:
        batch.ends.add(game=handle, void=True)
    stream.voids = []
    taken = 0
    for seat in stream.ends:
        if room <= 0:
            break
        taken += 1
        live = seat.game
        batch.ends.append(wire.game_end(live.table, seat.handle, seat.index, seat.heard))
        room -= len(live.table.events) - seat.heard + 16
    if taken:
        stream.unconfirmed.append((stream.last_id, now, stream.ends[:taken]))
        del stream.ends[:taken]
