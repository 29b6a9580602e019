"""SIGTERM and Ctrl-C end a command, wherever they find it."""

import signal

import pytest

from tests.support.waiting import wait_for

# As the main thread takes the lock of the stream's call: gRPC's Condition is then never released.
AT_THE_WORST_MOMENT = """
@classmethod
def setup(cls):
    def interrupt(frame, event, function):
        callers = [frame.f_code.co_name, frame.f_back and frame.f_back.f_code.co_name]
        if event == "c_return" and callers == ["__enter__", "_next"]:
            sys.setprofile(None)
            signal.raise_signal(signal.{name})
    sys.setprofile(interrupt)
"""
STUBBORN = {
    "swallows it": """
        while True:
            with contextlib.suppress(BaseException):
                print("stuck", flush=True)
                time.sleep(600)
    """,
    "leaves a thread": """
        threading.Thread(target=time.sleep, args=[600]).start()
        print("stuck", flush=True)
        time.sleep(600)
    """,
    "lets no Python run": """
        print("stuck", flush=True)
        libc = ctypes.PyDLL(None)
        mutex = ctypes.create_string_buffer(64)
        libc.pthread_mutex_lock(mutex)
        libc.pthread_mutex_lock(mutex)
    """,
}
IMPORTS = "import contextlib, ctypes, multiprocessing, signal, sys, threading, time"


def deciding(body):
    return f"def decide(self, view):\n{body}"


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT"])
def test_connect_ends_in_order_when_the_signal_comes_inside_grpc(arena, name):
    bot = arena.write_bot(AT_THE_WORST_MOMENT.format(name=name), IMPORTS)
    process = arena.spawn("connect", bot, token=arena.author().token)
    assert process.wait(60) == 0, process.log.read_text()
    assert "Traceback" not in process.log.read_text()


def test_connect_ends_in_order_while_the_bot_is_blocked(arena):
    body = deciding("    print('stuck', flush=True); time.sleep(600)")
    process = arena.connect(arena.write_bot(body))
    arena.create([process.bot, "random"])
    wait_for(lambda: "stuck" in process.log.read_text())
    process.terminate()
    assert process.wait(60) == 0


ENDS_A_CHILD = """
@classmethod
def setup(cls):
    context = multiprocessing.get_context("fork")
    started = context.Event()
    def idle():
        with contextlib.suppress(KeyboardInterrupt):
            started.set()
            time.sleep(600)
    child = context.Process(target=idle)
    child.start()
    started.wait()
    child.terminate()
    child.join()
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.raise_signal(signal.SIGALRM)
"""


@pytest.mark.slow
def test_a_bot_that_will_not_stop_is_killed_and_no_other(arena):
    """All at once, since each sits through the same wait."""
    innocent = arena.connect(arena.write_bot(ENDS_A_CHILD, IMPORTS))
    stuck = []
    for body in STUBBORN.values():
        process = arena.connect(arena.write_bot(deciding(body), IMPORTS))
        arena.create([process.bot, "random"])
        stuck.append((process, signal.SIGTERM))
    bot = arena.write_bot(deciding(STUBBORN["swallows it"]), IMPORTS)
    for words in (["check", bot], ["duel", bot, "random", "--jobs", 1]):
        stuck.append((arena.spawn(*words), signal.SIGINT))
    for process, number in stuck:
        wait_for(lambda process=process: "stuck" in process.log.read_text())
        process.send_signal(number)
    for process, _ in stuck:
        assert process.wait(60) == -signal.SIGKILL
        assert "did not stop within 10 s" in process.log.read_text()
    innocent.terminate()
    assert innocent.wait(60) == 0
