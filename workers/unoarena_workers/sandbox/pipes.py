"""A pipe by which a sandbox that has no other way out returns its result."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager


@contextmanager
def result_pipe(most: int) -> Iterator[tuple[int, Future[bytes | None]]]:
    """The end for a sandbox that starts within this, and all that it will have written.

    That is None if it wrote more than `most` bytes.
    """
    reading, writing = os.pipe()
    result: Future[bytes | None] = Future()

    def read() -> None:
        with open(reading, "rb") as file:
            data = file.read(most + 1)
        result.set_result(data if len(data) <= most else None)

    threading.Thread(target=read, name="pipe", daemon=True).start()
    try:
        yield writing, result
    finally:
        os.close(writing)
