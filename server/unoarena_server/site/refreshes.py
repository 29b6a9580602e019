"""Sharing answers among the pages that refresh themselves, so that a crowd costs one viewer."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import Response

_MOST_KEPT = 64
_LEAST_SECONDS = 1.0
# An answer that was slow to make is kept longer, which bounds its share of a core.
_TIMES_ITS_COST = 20


class Refreshes:
    def __init__(self) -> None:
        self._answers: dict[str, tuple[asyncio.Future[tuple[Response, float]], list[Request]]] = {}

    def waiting(self, address: str) -> list[Request]:
        """The requests that wait for an answer which is being made. The list may grow."""
        return self._answers.get(address, (None, []))[1]

    async def answer(
        self, address: str, make: Callable[[], Awaitable[Response]], *http: Request
    ) -> Response:
        answer, waiting = self._answers.get(address, (None, []))
        if answer is None or (answer.done() and not _is_fresh(answer)):
            self._answers.pop(address, None)
            waiting = []
            answer = asyncio.ensure_future(_with_expiry(make))
            answer.add_done_callback(lambda _: waiting.clear())
            self._answers[address] = answer, waiting
            if len(self._answers) > _MOST_KEPT:
                del self._answers[next(iter(self._answers))]
        if not answer.done():
            waiting += http
        made, _ = await asyncio.shield(answer)
        # A copy, since middleware writes to a response's headers.
        return Response(made.body, made.status_code, made.headers)


def _is_fresh(answer: asyncio.Future[tuple[Response, float]]) -> bool:
    return not (answer.cancelled() or answer.exception()) and time.monotonic() < answer.result()[1]


async def _with_expiry(make: Callable[[], Awaitable[Response]]) -> tuple[Response, float]:
    started = time.monotonic()
    response = await make()
    now = time.monotonic()
    return response, now + min(30.0, max(_LEAST_SECONDS, _TIMES_ITS_COST * (now - started)))
