"""A script that kills its parent if that outlives an interrupt: `kill_guard.py PID SECONDS`.

Its input carries a byte for each signal that the parent gets, and closes when the parent ends.
"""

import _thread
import os
import signal
import sys
import time

_INTERRUPTS = {signal.SIGINT, signal.SIGTERM}


def _kill_later(parent: int, seconds: float) -> None:
    time.sleep(seconds)
    # On a thread of its own, since nobody may be reading.
    message = f"It did not stop within {seconds:.0f} s, so it is killed.\n"
    _thread.start_new_thread(os.write, (2, message.encode()))
    time.sleep(0.1)
    # A child that the parent forked may hold our input open after it has gone.
    if sys.platform == "win32":
        os.kill(parent, signal.SIGTERM)
    elif os.getppid() == parent:
        os.kill(parent, signal.SIGKILL)
    os._exit(0)


def _watch(parent: int, seconds: float) -> None:
    for number in _INTERRUPTS:
        signal.signal(number, signal.SIG_IGN)
    while signals := os.read(0, 64):
        if _INTERRUPTS.intersection(signals):
            _thread.start_new_thread(_kill_later, (parent, seconds))


if __name__ == "__main__":
    _watch(int(sys.argv[1]), float(sys.argv[2]))
