"""Keeps a driver on a stream: sends its answers promptly, reconnects, follows redirects."""

import logging
import os
import random
import threading
from collections.abc import Callable, Iterator
from typing import Any

import grpc

from unoarena._bot import Bot
from unoarena._core import interrupts
from unoarena._core.address import Address
from unoarena._core.login import Login
from unoarena._core.stream.driver import Answers, BotDriver
from unoarena.errors import LimitError, UnavailableError, UnoArenaError
from unoarena.v1 import play_pb2 as pb

log = logging.getLogger("unoarena")

DEFAULT_MAX_GAMES = 4096

# With the time that it takes to get the interpreter from a busy bot, this makes 10 ms.
_SEND_EVERY = 0.008
_LONGEST_PAUSE = 1.5


class _Sender:
    """The stream's requests. gRPC reads them on a thread of its own while the bot thinks."""

    def __init__(self, hello: pb.Hello) -> None:
        self.answers = Answers()
        self._hello = hello
        self._changed = threading.Condition()
        self._thinking = False
        self._closed = False

    def thinking(self, thinking: bool) -> None:
        with self._changed:
            self._thinking = thinking
            self._changed.notify()

    def close(self) -> None:
        self._closed = True
        self.thinking(False)

    def __iter__(self) -> Iterator[pb.PlayRequest]:
        yield pb.PlayRequest(hello=self._hello)
        while not self._closed:
            with self._changed:
                if self._thinking:
                    self._changed.wait(_SEND_EVERY)
                request = self.answers.take()
                if request is None and not self._thinking and not self._closed:
                    self._changed.wait()
            if request is not None:
                yield request


class Session:
    def __init__(
        self,
        bot: type[Bot],
        name: str,
        fingerprint: str,
        login: Callable[[], Login],
        *,
        max_games: int = DEFAULT_MAX_GAMES,
        fixed: bool = False,
    ) -> None:
        """A `fixed` session serves one address for good: it waits for it and tries no other."""
        self._driver = BotDriver(bot)
        self._hello = pb.Hello(bot=name, fingerprint=fingerprint, max_games=max_games)
        # Not from `random`, which a bot may have seeded alike in each of its processes.
        self._hello.process = int.from_bytes(os.urandom(8)) | 1
        # Empty lists: it gets by with any colour, action and event.
        self._hello.understands.SetInParent()
        self._login = login
        self._fixed = fixed
        self._stopped = threading.Event()
        self._call: Any = None
        self._arbiters: list[str] = []
        self._failures = 0
        self.welcomed = threading.Event()
        self.problem = ""
        """Why it has no stream, once that is more than a single failure."""

    def retire(self) -> None:
        """Play on while the stream lasts, and open no other."""
        self._stopped.set()

    def stop(self) -> None:
        self.retire()
        if self._call is not None:
            self._call.cancel()

    def run(self) -> None:
        """Play until `stop`. Raises if the arena cannot be reached at first, or refuses."""
        home = self._login().address
        target = home.target
        while not self._stopped.is_set():
            try:
                target = self._play(home.at(target)) or target
            except UnoArenaError as error:
                passing = isinstance(error, UnavailableError | LimitError)
                if self._stopped.is_set():
                    return
                if not passing or not (self._fixed or self.welcomed.is_set()):
                    raise
                if self._failures == 0 and not self._fixed:
                    log.warning("%s Trying again until it answers.", error)
                self.problem = str(error) if self._failures else ""
                self._failures += 1
                # A broken stream's games wait where they were, so that arbiter comes first.
                others = [home.target, *self._arbiters]
                target = target if self._failures < 2 else others[self._failures % len(others)]
                pause = min(_LONGEST_PAUSE, 0.05 * 2 ** min(self._failures, 6))
                self._stopped.wait(pause * random.uniform(0.5, 1))

    def _play(self, address: Address) -> str | None:
        """Play on one stream; return where it was redirected to."""
        self._hello.reconnecting = self.welcomed.is_set()
        self._hello.open_games[:] = self._driver.open_games()
        sender = _Sender(self._hello)
        channel = address.channel()
        # An interrupt within gRPC can leave a lock held, and closing the channel then never ends.
        with interrupts.deferred(self.stop) as interrupt, channel:
            play = channel.stream_stream(
                "/unoarena.v1.PlayService/Play",
                pb.PlayRequest.SerializeToString,
                pb.PlayResponse.FromString,
            )
            self._call = play(iter(sender), metadata=self._login().metadata)
            try:
                if self._stopped.is_set():
                    return None
                for batch in self._call:
                    if batch.HasField("welcome"):
                        self._welcome(batch.welcome)
                    sender.thinking(True)
                    try:
                        interrupt.held = False
                        if not interrupt.pending:
                            self._driver.handle(batch, sender.answers)
                    finally:
                        interrupt.held = True
                    if interrupt.pending:
                        return None
                    sender.thinking(False)
                    if batch.HasField("redirect"):
                        return None if self._fixed else str(batch.redirect.address)
            except grpc.RpcError as error:
                raise address.explain(error) from None
            finally:
                sender.close()
                self._call.cancel()
        raise UnavailableError("The arena closed the stream.")

    def _welcome(self, welcome: pb.Welcome) -> None:
        if not self._fixed:
            self._arbiters = list(welcome.arbiters)
            if self._failures or not self.welcomed.is_set():
                log.info("Connected as %s@%d.", welcome.bot, welcome.version)
        self._failures, self.problem = 0, ""
        self.welcomed.set()


def tune_interpreter() -> None:
    """For a process that does nothing but play."""
    import gc
    import sys

    # Answers leave on another thread, which must not wait long for a thinking bot.
    sys.setswitchinterval(0.002)
    # Collections scan every game in flight, so they are made rare.
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)
