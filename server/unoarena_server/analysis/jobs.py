"""What an `Analyst` runs. Only its child process imports this."""

import io
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, suppress
from dataclasses import asdict
from multiprocessing.connection import Connection
from typing import Any

from unoarena import GameLog
from unoarena._core.luck import millionths
from unoarena._core.narration import event_groups, events_seen_by, narrate_group
from unoarena.errors import LogError, UnoArenaError
from unoarena_server.analysis.analyst import AnalystError

_PROGRESS_EVERY = 1.0
_TURNS_A_CARD = ("draw", "take", "flip")
_MOST_SENTENCES = 3


class Jobs:
    def __init__(self, pipe: Connection) -> None:
        # Its notice of compiling would not be in the log's format.
        with redirect_stderr(io.StringIO()):
            from unoarena import analysis

            analysis.prepare()
        self._analysis, self._pipe = analysis, pipe

    def luck(self, logs: Sequence[bytes], threads: int, seconds: float) -> list[Any]:
        """For as many logs as there is time for: the bots and their luck, or None if it is lost."""

        def measure(data: bytes) -> tuple[Sequence[str], list[int]] | None:
            with suppress(LogError):
                log = GameLog.from_bytes(data)
                return log.bots, [millionths(each) for each in self._analysis.luck(log)]
            return None

        found, until = [], time.monotonic() + seconds
        with ThreadPoolExecutor(threads) as pool:
            for each in pool.map(measure, logs):
                found.append(each)
                if time.monotonic() > until:
                    pool.shutdown(cancel_futures=True)
                    break
        return found

    def story(self, data: bytes, seat: int | None, names: Sequence[str]) -> dict[str, Any]:
        log = GameLog.from_bytes(data)
        found = asdict(self._analysis.story(log, seat))
        events = log.events if seat is None else events_seen_by(log, seat)
        for swing in found["swings"]:
            own = events[swing["first_move"] - 1 : swing["last_move"]]
            groups = [group for group in event_groups(own) if group[0].kind in _TURNS_A_CARD]
            said = [narrate_group(group, names, log.variant) for group in groups]
            if any(event.kind == "deal" for event in own):
                said = ["The deal."]
            swing["text"] = " ".join(said[:_MOST_SENTENCES]) + " …" * (len(said) > _MOST_SENTENCES)
        return found

    def mistakes(self, data: bytes, seat: int | None) -> list[dict[str, Any]]:
        return [asdict(each) for each in self._analysis.mistakes(GameLog.from_bytes(data), seat)]

    def analyse(self, logs: Sequence[bytes], bot: str) -> dict[str, Any]:
        """It leaves the bot's name out, so that a renaming need not look for it."""
        told = 0.0

        def tell(*progress: object) -> None:
            nonlocal told
            if time.monotonic() - told > _PROGRESS_EVERY:
                told = time.monotonic()
                self._pipe.send((False, progress))

        found = self._analysis.analyse(
            map(GameLog.from_bytes, logs), bot, examples=5, on_progress=tell
        )
        return asdict(found) | {"bot": "", "tests": found.tests()}


def _answer(work: Callable[..., object], *arguments: object) -> object:
    try:
        return work(*arguments)
    except UnoArenaError as error:
        return error
    except Exception:
        return AnalystError(traceback.format_exc())


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


def main(descriptor: int, niceness: int) -> None:
    os.nice(niceness)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    pipe = Connection(descriptor)
    jobs = Jobs(pipe)
    with suppress(EOFError, OSError):
        pipe.send((True, None))
        while True:
            job, arguments = pipe.recv()
            pipe.send((True, _answer(getattr(jobs, job), *arguments)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
