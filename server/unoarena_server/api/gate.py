"""Who is calling, and whether they are calling too often."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NoReturn, TypeVar
from weakref import WeakValueDictionary

import grpc

from unoarena._core.address import OWN_STATUS, status_of
from unoarena.errors import AuthenticationError, LimitError, UnoArenaError
from unoarena_server.accounts import tokens
from unoarena_server.accounts.tokens import Caller
from unoarena_server.store.database import Database

R = TypeVar("R")
Context = grpc.aio.ServicerContext[Any, Any]

CALLS_A_SECOND = 200
CALLS_IN_A_BURST = 1000
CALLS_SIDE_BY_SIDE = 2
FAILED_LOGINS_A_MINUTE = 60

# A status travels in a trailer of 8 KiB, where a byte that is not ASCII takes three.
_MAX_STATUS_BYTES = 7200


class RateLimit:
    """A token bucket for each key."""

    def __init__(self, a_second: float, burst: int) -> None:
        self._rate, self._burst = a_second, burst
        self._buckets: dict[object, tuple[float, float]] = {}

    def left(self, key: object, now: float) -> float:
        level, then = self._buckets.get(key, (self._burst, now))
        return min(self._burst, level + (now - then) * self._rate)

    def take(self, key: object, now: float) -> bool:
        level = self.left(key, now)
        if len(self._buckets) > 10_000:
            del self._buckets[next(iter(self._buckets))]
        self._buckets[key] = (level - 1 if level >= 1 else level), now
        return level >= 1


async def refuse(context: Context, error: UnoArenaError) -> NoReturn:
    message = str(error)
    while sum(1 if 32 <= b < 127 and b != 37 else 3 for b in message.encode()) > _MAX_STATUS_BYTES:
        message = message[: len(message) * 3 // 4] + "…"
    await context.abort(status_of(error), message, (OWN_STATUS,))


class Gate:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._calls = RateLimit(CALLS_A_SECOND, CALLS_IN_A_BURST)
        self._failures = RateLimit(FAILED_LOGINS_A_MINUTE / 60, FAILED_LOGINS_A_MINUTE)
        self._workers = ThreadPoolExecutor(8, "api")
        self._doormen = ThreadPoolExecutor(2, "tokens")
        # An address that keeps failing waits its turn here. A whole class may share that address,
        # so a good token from it still gets in.
        self._slow_lane = ThreadPoolExecutor(1, "failed-logins")
        self._turns: WeakValueDictionary[int, asyncio.Semaphore] = WeakValueDictionary()

    def turn(self, caller: Caller) -> asyncio.Semaphore:
        """A token's calls queue behind its own, so that it cannot take every thread."""
        return self._turns.setdefault(caller.token, asyncio.Semaphore(CALLS_SIDE_BY_SIDE))

    async def run(self, work: Callable[..., R], *arguments: object) -> R:
        """Do blocking work off the event loop."""
        return await asyncio.get_running_loop().run_in_executor(self._workers, work, *arguments)

    async def admit(self, context: Context) -> Caller:
        header = next(
            (v for k, v in context.invocation_metadata() or () if k == "authorization"), ""
        )
        token = str(header).rpartition(" ")[2]
        if not token:
            raise AuthenticationError("This call needs the metadata `authorization: Bearer TOKEN`.")
        if not self._calls.take(hash(token), time.monotonic()):
            raise LimitError(f"A token may make {CALLS_A_SECOND} calls a second. Slow down.")
        peer = context.peer().rpartition(":")[0]
        lane = (
            self._doormen if self._failures.left(peer, time.monotonic()) >= 1 else self._slow_lane
        )
        caller = await asyncio.get_running_loop().run_in_executor(lane, self._find, token)
        if caller is not None:
            return caller
        if not self._failures.take(peer, time.monotonic()):
            raise LimitError("Too many wrong tokens came from this address. Check yours, and wait.")
        raise AuthenticationError(
            "The arena does not know this token: it is mistyped, revoked, or for another arena. "
            "Ask the organiser for a new invitation, and run `unoarena login` with it."
        )

    def _find(self, token: str) -> Caller | None:
        with self.database.read() as session:
            return tokens.find(session, token)
