"""The gRPC edge of a bot's stream: one task reads, one writes, and the clock is in neither."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from unoarena._core import wire
from unoarena.errors import (
    AuthenticationError,
    InvalidInputError,
    LimitError,
    UnavailableError,
    UnoArenaError,
)
from unoarena.v1 import play_pb2 as pb
from unoarena_server.api.gate import Gate, refuse
from unoarena_server.arbiter.batches import take_batch
from unoarena_server.arbiter.clock import Clock
from unoarena_server.arbiter.person import take_persons_batch
from unoarena_server.arbiter.referee import Referee
from unoarena_server.arbiter.state import Stream
from unoarena_server.bots import identity

log = logging.getLogger(__name__)

MAX_MESSAGE_BYTES = 1 << 20
MAX_STREAMS_A_TOKEN = 256

_HELLO_SECONDS = 30.0
_BLOCKED_SECONDS = 30.0

Context = grpc.aio.ServicerContext[Any, Any]


class PlayService:
    def __init__(
        self, referee: Referee, clock: Clock, gate: Gate, on_change: Callable[[], None]
    ) -> None:
        self._referee = referee
        self._clock = clock
        self._gate = gate
        self._on_change = on_change
        self._writing_since: dict[Stream, tuple[float, asyncio.Task[Any] | None]] = {}
        self.tokens: dict[Stream, int] = {}
        """The id of each open stream's token."""
        self.arbiters: list[str] = []
        self.stopping = False

    def handler(self) -> grpc.GenericRpcHandler:
        # Messages arrive as bytes, so that a malformed one gets our own refusal.
        play: grpc.RpcMethodHandler[Any, Any] = grpc.stream_stream_rpc_method_handler(
            self._play, response_serializer=pb.PlayResponse.SerializeToString
        )
        return grpc.method_handlers_generic_handler("unoarena.v1.PlayService", {"Play": play})

    def close_revoked(self, tokens: set[int]) -> None:
        error = AuthenticationError("The token was revoked. Log in with a new one.")
        for stream in [stream for stream, token in self.tokens.items() if token in tokens]:
            self._referee.close(stream, error, self._clock.now())

    def set_arbiters(self, arbiters: list[str]) -> None:
        """Tell every bot where else it could go."""
        if arbiters != self.arbiters:
            self.arbiters = arbiters
            for stream in self.tokens:
                stream.wake()

    def drop_blocked(self) -> None:
        """A write to a bot that does not read never returns, so its call is cancelled."""
        for stream, (since, task) in list(self._writing_since.items()):
            patience = 1.0 if stream.closed else _BLOCKED_SECONDS
            if task and self._clock.now() - since > patience:
                task.cancel()

    async def _play(self, _: object, context: Context) -> None:
        try:
            await self._serve(context)
        except UnoArenaError as error:
            await refuse(context, error)

    async def _serve(self, context: Context) -> None:
        caller = await self._gate.admit(context)
        try:
            async with asyncio.timeout(_HELLO_SECONDS):
                first = _parse(await context.read())
        except TimeoutError:
            first = None
        if first is None or not first.HasField("hello"):
            raise InvalidInputError("A stream's first message must hold a hello.")
        wire.check_understanding(first.hello)
        who = await self._gate.run(identity.identify, self._gate.database, caller, first.hello)
        if self.stopping:
            raise UnavailableError("This arbiter is stopping.")
        if sum(token == caller.token for token in self.tokens.values()) >= MAX_STREAMS_A_TOKEN:
            raise LimitError(f"This token has {MAX_STREAMS_A_TOKEN} streams, the limit. Stop some.")

        ready = asyncio.Event()
        sandbox = caller.token if caller.version else 0
        now = self._clock.now()
        stream = self._referee.open(who.id, sandbox, first.hello, ready.set, now, who.sitting)
        self.tokens[stream] = caller.token
        self._on_change()
        about = {"bot": f"{who.bot}@{who.number}"}
        log.debug("Connected", extra=about)
        reader = asyncio.create_task(self._read(stream, context.read))
        try:
            await self._write(stream, who, ready, context)
        except grpc.aio.BaseError:
            return
        finally:
            reader.cancel()
            self._referee.close(stream, None, self._clock.now())
            self._writing_since.pop(stream, None)
            del self.tokens[stream]
            self._on_change()
            log.debug("Disconnected", extra=about)
        if stream.error:
            raise stream.error

    async def _read(self, stream: Stream, read: Callable[[], Awaitable[object]]) -> None:
        error: UnoArenaError | None = None
        try:
            while not stream.closed and (request := _parse(await read())) is not None:
                self._referee.receive(stream, request, self._clock.now())
        except UnoArenaError as refusal:
            error = refusal
        except grpc.aio.BaseError:
            pass
        except Exception:
            log.exception("The arbiter failed on a bot's message. Its games are dealt again.")
            self._referee.fail(stream.presence)
        self._referee.close(stream, error, self._clock.now())

    async def _write(
        self, stream: Stream, who: identity.Identified, ready: asyncio.Event, context: Context
    ) -> None:
        task = asyncio.current_task()
        told: list[str] | None = None
        take = take_persons_batch if who.sitting else take_batch
        while not stream.closed:
            now = self._clock.now()
            if told == self.arbiters:
                batch = take(stream, now)
            else:
                told = self.arbiters
                welcome = pb.Welcome(bot=who.bot, version=who.number, arbiters=told)
                batch = pb.PlayResponse(welcome=welcome)
            if batch is None:
                ready.clear()
                await ready.wait()
            else:
                self._writing_since[stream] = now, task
                await context.write(batch)
                del self._writing_since[stream]
        if stream.redirect:
            await context.write(pb.PlayResponse(redirect=pb.Redirect(address=stream.redirect)))


def _parse(data: object) -> pb.PlayRequest | None:
    if not isinstance(data, bytes):
        return None
    if len(data) > MAX_MESSAGE_BYTES:
        raise LimitError(f"A message on this stream may hold {MAX_MESSAGE_BYTES:,} bytes at most.")
    try:
        return pb.PlayRequest.FromString(data)
    except DecodeError:
        raise InvalidInputError("That message is not a PlayRequest of unoarena.v1.") from None
