"""A stand-in arbiter on a local port, so that a bot in any language can be checked."""

import queue
import re
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import grpc

from unoarena._authoring.check.examiner import CandidateGoneError
from unoarena._authoring.seat import Fault, ReportedError
from unoarena._authoring.watchdog import Overtime
from unoarena._core import wire
from unoarena._core.text import printable
from unoarena.errors import ConflictError, UnavailableError
from unoarena.rules import Action, Game, IllegalActionError
from unoarena.v1 import play_pb2 as pb

_HOST = "127.0.0.1"
_MOST_STREAMS = 16
_MAX_MESSAGE_BYTES = 1 << 20
_MAX_DETAIL = 4000
_SECONDS_TO_RETURN = 5.0
# Waits are short, since on Windows Ctrl-C does not end one.
_POLL_SECONDS = 0.2


class _Stream:
    def __init__(self, requests: Iterator[pb.PlayRequest], port: int) -> None:
        self.port = port
        self.hello = pb.Hello()
        self.inbox: queue.Queue[pb.PlayRequest | None] = queue.Queue(1000)
        self.outbox: queue.SimpleQueue[pb.PlayResponse | None] = queue.SimpleQueue()
        self.closed = False
        self._requests = requests

    def read(self) -> None:
        with suppress(grpc.RpcError):
            for request in self._requests:
                self._deliver(request)
        self._deliver(None)

    def _deliver(self, request: pb.PlayRequest | None) -> None:
        while not self.closed:
            with suppress(queue.Full):
                return self.inbox.put(request, timeout=_POLL_SECONDS)
        return None

    def close(self) -> None:
        self.closed = True
        self.outbox.put(None)


class RemoteCandidate:
    """The bot at the other end of a play stream. Any token will do."""

    def __init__(self) -> None:
        self.address = ""
        self.name = ""
        self._arrivals: queue.SimpleQueue[_Stream] = queue.SimpleQueue()
        self._servers: list[grpc.Server] = []
        self._batch = pb.PlayResponse()
        self._catalogued: set[str] = set()
        self._handle = self._asked = self._heard = 0

    def open_port(self, port: int) -> int:
        options = [
            ("grpc.so_reuseport", 0),
            ("grpc.max_receive_message_length", _MAX_MESSAGE_BYTES),
        ]
        server = grpc.server(
            ThreadPoolExecutor(_MOST_STREAMS),
            options=options,
            maximum_concurrent_rpcs=_MOST_STREAMS,
        )
        try:
            bound = server.add_insecure_port(f"{_HOST}:{port}")
        except RuntimeError:
            raise UnavailableError(f"Port {port} is in use. Choose another with --port.") from None
        play = grpc.stream_stream_rpc_method_handler(
            lambda requests, context: self._serve(requests, context, bound),
            pb.PlayRequest.FromString,
            pb.PlayResponse.SerializeToString,
        )
        handler = grpc.method_handlers_generic_handler("unoarena.v1.PlayService", {"Play": play})
        server.add_generic_rpc_handlers([handler])
        server.start()
        self._servers.append(server)
        return bound

    def close(self) -> None:
        for server in self._servers:
            server.stop(None).wait()

    def _serve(
        self, requests: Iterator[pb.PlayRequest], context: grpc.ServicerContext, port: int
    ) -> Iterator[pb.PlayResponse]:
        stream = _Stream(requests, port)
        stream.hello = next(requests, pb.PlayRequest()).hello
        if not stream.hello.bot:
            context.abort(
                grpc.StatusCode.INVALID_ARGUMENT,
                "A stream's first message must be a hello with the bot's name.",
            )
        try:
            wire.check_understanding(stream.hello)
        except ConflictError as refusal:
            context.abort(grpc.StatusCode.FAILED_PRECONDITION, str(refusal))
        if not context.add_callback(stream.close):
            return
        threading.Thread(target=stream.read, daemon=True).start()
        yield pb.PlayResponse(welcome=pb.Welcome(bot=f"check/{stream.hello.bot}", version=1))
        self._arrivals.put(stream)
        yield from iter(stream.outbox.get, None)

    def wait_for_bot(self, seconds: float = float("inf"), port: int | None = None) -> bool:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            with suppress(queue.Empty):
                stream = self._arrivals.get(timeout=_POLL_SECONDS)
                if port in (None, stream.port):
                    self._stream, self.name = stream, printable(stream.hello.bot, 64)
                    return True
        return False

    def start(self, game: Game, seat: int) -> None:
        self._game, self._seat, self._heard = game, seat, 0
        self._handle += 1
        if game.variant.key not in self._catalogued:
            self._catalogued.add(game.variant.key)
            self._batch.catalogues.append(wire.catalogue_of(game.variant))
        bots = [f"check/{self.name}" if s == seat else "sparring" for s in range(game.seats)]
        game_id = f"0-{self._handle}"
        start = wire.game_start(game._table, game.variant, self._handle, game_id, seat, bots)
        self._batch.starts.append(start)

    def decide(self, time_allowed: float) -> Action:
        table = self._game._table
        self._asked += 1
        wire.add_decision(self._batch, table, self._asked, self._handle, self._heard, time_allowed)
        self._heard = len(table.events)
        self._send()
        deadline = time.monotonic() + time_allowed
        while (left := deadline - time.monotonic()) > 0:
            try:
                request = self._stream.inbox.get(timeout=min(left, _POLL_SECONDS))
            except queue.Empty:
                request = None if self._stream.closed else pb.PlayRequest()
            if action := self._answer_in(request):
                return action
        raise Overtime(f"No answer came within {time_allowed * 1000:,.0f} ms.")

    def _answer_in(self, request: pb.PlayRequest | None) -> Action | None:
        if request is None:
            raise CandidateGoneError("The bot closed its stream in the middle of a game.")
        if len(request.decision_ids) != len(request.choices):
            raise IllegalActionError("A message must have one of `choices` for each decision id.")
        for failure in request.failures:
            if failure.decision_id == self._asked:
                detail = failure.detail[-_MAX_DETAIL:].strip() or "The bot reported a failure."
                reason = "illegal" if failure.illegal else "exception"
                raise ReportedError(reason, detail, re.sub(r"\d+", "", detail[:60]))
        if self._asked not in request.decision_ids:
            return None
        index = request.choices[list(request.decision_ids).index(self._asked)]
        actions = self._game.legal_actions()
        if index >= len(actions):
            raise IllegalActionError(
                f"The choice was {index}, with {len(actions)} legal actions. "
                "A choice is an index into `legal_actions`, not an action's id."
            )
        return actions[index]

    def struck(self, fault: Fault, forfeit: bool) -> None:
        self._batch.strikes.add(
            game=self._handle,
            decision_id=self._asked,
            reason="error" if fault.reason == "exception" else fault.reason,
            message=fault.message,
            forfeit=forfeit,
        )

    def finish(self, time_allowed: float) -> None:
        end = wire.game_end(self._game._table, self._handle, self._seat, self._heard)
        self._batch.ends.append(end)
        self._send()

    def _send(self) -> None:
        self._stream.outbox.put(self._batch)
        self._batch = pb.PlayResponse()

    def try_moving(self) -> list[str]:
        """Warnings for a bot that does not follow a redirect, or does not open a new stream."""
        port = self.open_port(0)
        self._batch.redirect.address = f"{_HOST}:{port}"
        self._send()
        self._stream.close()
        if not self.wait_for_bot(_SECONDS_TO_RETURN, port):
            return ["The bot did not follow a redirect. It would miss matches on other arbiters."]
        self._stream.close()
        if not self.wait_for_bot(_SECONDS_TO_RETURN):
            return [
                "The bot did not reconnect when its stream ended. A restart would cost it games."
            ]
        return []


@contextmanager
def listening(port: int) -> Iterator[RemoteCandidate]:
    candidate = RemoteCandidate()
    try:
        candidate.address = f"{_HOST}:{candidate.open_port(port)}"
        yield candidate
    finally:
        candidate.close()
