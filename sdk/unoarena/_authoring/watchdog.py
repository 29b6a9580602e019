"""A clock on a bot's code in this process, which also ends a loop that never would."""

import ctypes
import threading
import time
from collections.abc import Callable
from functools import cache
from typing import TypeVar

_T = TypeVar("_T")
_POLL_SECONDS = 0.05
# An answer that is merely late should come back, so that its time can be reported.
_GRACE_SECONDS = 1.0


class Overtime(BaseException):
    """The time for a decision ran out. It is no Exception, so that bots do not swallow it."""

    def __str__(self) -> str:
        return super().__str__() or "The decision ran far past its time, and was stopped."


class _Watchdog:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.deadlines: dict[int, float] = {}
        threading.Thread(target=self._watch, name="watchdog", daemon=True).start()

    def _watch(self) -> None:
        while True:
            time.sleep(_POLL_SECONDS)
            with self.lock:
                for thread, deadline in list(self.deadlines.items()):
                    if time.perf_counter() > deadline:
                        del self.deadlines[thread]
                        # Unlike an alarm signal, this works on Windows too.
                        ctypes.pythonapi.PyThreadState_SetAsyncExc(
                            ctypes.c_ulong(thread), ctypes.py_object(Overtime)
                        )


_watchdog = cache(_Watchdog)


def on_the_clock(seconds: float, call: Callable[[], _T]) -> _T:
    """The result of `call`, or Overtime if it takes longer than `seconds`."""
    watchdog, thread, start = _watchdog(), threading.get_ident(), time.perf_counter()
    with watchdog.lock:
        watchdog.deadlines[thread] = start + seconds + _GRACE_SECONDS
    try:
        result = call()
    finally:
        with watchdog.lock:
            watchdog.deadlines.pop(thread, None)
    if (taken := time.perf_counter() - start) > seconds:
        raise Overtime(f"The decision took {taken * 1000:,.0f} ms of {seconds * 1000:,.0f} ms.")
    return result
