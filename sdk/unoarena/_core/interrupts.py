"""Makes Ctrl-C and SIGTERM end a program, wherever they find it.

A signal's handler runs between any two steps of the main thread. If it raises just after a lock
was taken, the lock is never released; if it wants a lock that the thread holds, it waits for ever.
"""

import _thread
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

STOP_SECONDS = 10.0
"""What a command that runs a bot gets to stop in order."""

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_GUARD = Path(__file__).with_name("kill_guard.py")


def outside_the_handler(action: Callable[[], object]) -> None:
    """For a handler's work that takes a lock, such as setting an Event."""
    # `threading` takes locks of its own to start a thread.
    _thread.start_new_thread(action, ())


class Deferral:
    held = True
    """While it is false, an interrupt is raised at once as usual."""
    pending = False


@contextmanager
def deferred(wake: Callable[[], object]) -> Iterator[Deferral]:
    """Keep KeyboardInterrupt out of a block, and raise it afterwards. `wake` must end the block."""
    deferral = Deferral()

    def handle(*_: object) -> None:
        deferral.pending = True
        if not deferral.held:
            raise KeyboardInterrupt
        outside_the_handler(wake)

    in_main = threading.current_thread() is threading.main_thread()
    try:
        for number in _SIGNALS:
            if in_main and signal.getsignal(number) is signal.default_int_handler:
                signal.signal(number, handle)
        yield deferral
    finally:
        for number in _SIGNALS:
            if signal.getsignal(number) is handle:
                signal.signal(number, signal.default_int_handler)
        if deferral.pending:
            raise KeyboardInterrupt from None


@contextmanager
def ending_in_time(seconds: float = STOP_SECONDS) -> Iterator[None]:
    """Have this process killed if it outlives an interrupt in the block by `seconds`.

    A bot may swallow the interrupt, leave a thread running, or loop in compiled code that lets no
    Python run. So another process keeps the time, and the interpreter's C handler tells it.
    """
    import subprocess

    command = [sys.executable, "-I", "-S", str(_GUARD), str(os.getpid()), str(seconds)]
    guard = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
    )
    assert guard.stdin
    # A bare descriptor stays open while the interpreter shuts down, which can hang too.
    pipe = os.dup(guard.stdin.fileno())
    guard.stdin.close()
    if sys.platform != "win32":
        os.set_blocking(pipe, False)
        # The signals of a bot's own child processes are not ours.
        os.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))
    before = signal.set_wakeup_fd(pipe, warn_on_full_buffer=False)
    interrupted = False
    try:
        yield
    except KeyboardInterrupt:
        interrupted = True
        raise
    finally:
        if not interrupted:
            signal.set_wakeup_fd(before)
            os.close(pipe)
            guard.kill()
            guard.wait()
