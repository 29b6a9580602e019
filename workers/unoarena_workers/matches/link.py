"""A worker's stream to one arbiter."""

import queue
import threading
import time
from collections.abc import Iterator
from typing import Any

import grpc

from unoarena._login import Login
from unoarena_server.internal.v1 import referee_pb2 as pb

_PING_EVERY = 0.2
_ARBITER_GONE = 8.0
_METHOD = f"/{pb.DESCRIPTOR.services_by_name['RefereeService'].full_name}/RunMatches"


class ArbiterLink:
    def __init__(self, login: Login, inbox: queue.SimpleQueue[pb.Report]) -> None:
        """Reports go to `inbox`. Raises UnavailableError if the arbiter cannot be reached."""
        self._inbox = inbox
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
        return self._ended or time.monotonic() - self._heard_at > _ARBITER_GONE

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

    def _listen(self) -> None:
        try:
            for response in self._call:
                self._heard_at = time.monotonic()
                for report in response.reports:
                    self._inbox.put(report)
        except grpc.RpcError:
            pass
        finally:
            self._ended = True
