"""A worker's stream to one arbiter."""

import queue
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import grpc

from unoarena._core.login import Login
from unoarena_server.internal.v1 import referee_pb2 as pb
from unoarena_workers.sandbox import Sandbox

ARBITER_GONE = 8.0
"""Seconds of silence after which a worker takes its matches away from an arbiter."""

_PING_EVERY = 0.2
_METHOD = f"/{pb.DESCRIPTOR.services_by_name['RefereeService'].full_name}/RunMatches"

BusySandboxes = Callable[[], Mapping[int, Sandbox]]
"""Gives the sandboxes that matches are using, by their tokens' ids, to any thread."""


class ArbiterLink:
    def __init__(
        self, login: Login, inbox: queue.SimpleQueue[pb.Report], busy: BusySandboxes
    ) -> None:
        """Reports go to `inbox`. Raises an UnoArenaError if a pinned arbiter cannot be checked."""
        self.answered = False
        """Whether the arbiter has said anything at all."""
        self.problem = f"The arbiter at {login.address.target} has stopped answering."
        """What to say once it is broken."""
        self._address = login.address
        self._inbox = inbox
        self._busy = busy
        self._outbox: queue.SimpleQueue[pb.RunMatchesRequest] = queue.SimpleQueue()
        self._heard_at = time.monotonic()
        self._ended = False
        self._channel = login.address.channel()
        method = self._channel.stream_stream(
            _METHOD, pb.RunMatchesRequest.SerializeToString, pb.RunMatchesResponse.FromString
        )
        self._call: Any = method(self._requests(), metadata=login.metadata)
        threading.Thread(target=self._listen, name="arbiter-link", daemon=True).start()

    @property
    def broken(self) -> bool:
        return self._ended or time.monotonic() - self._heard_at > ARBITER_GONE

    def send(self, **orders: Any) -> None:
        self._outbox.put(pb.RunMatchesRequest(**orders))

    def close(self) -> None:
        self._ended = True
        self._call.cancel()
        self._channel.close()

    def _requests(self) -> Iterator[pb.RunMatchesRequest]:
        while not self._ended:
            try:
                yield self._outbox.get(timeout=_PING_EVERY)
            except queue.Empty:
                yield pb.RunMatchesRequest()

    def _measure(self, token: int) -> pb.Usage:
        sandbox = self._busy().get(token)
        if sandbox is None:
            return pb.Usage(sandbox=token)
        return pb.Usage(sandbox=token, run=sandbox.run, **sandbox.usage()._asdict())

    def _listen(self) -> None:
        try:
            for response in self._call:
                self._heard_at, self.answered = time.monotonic(), True
                for report in response.reports:
                    self._inbox.put(report)
                for token in response.measure:
                    # Each goes by itself, so that none grows stale while the others are read.
                    self.send(usage=[self._measure(token)])
        except grpc.RpcError as error:
            if not self.answered:
                self.problem = str(self._address.explain(error))
        finally:
            self._ended = True
