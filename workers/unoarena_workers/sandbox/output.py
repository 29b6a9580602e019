"""What a bot printed, kept within its limits."""

import codecs
import threading

from unoarena._core.text import printable
from unoarena_workers.sandbox.limits import Limits


class Output:
    """Takes any number of bytes from one thread, and gives limited, safe text to another."""

    def __init__(self, limits: Limits, now: float) -> None:
        self._limits = limits
        self._left = limits.output
        self._allowance = float(limits.output_burst)
        self._filled_at = now
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._text: list[str] = []
        self._notes: set[str] = set()
        self._lock = threading.Lock()
        self.tail = b""
        """The last bytes, kept or not: they tell why a bot ended."""

    def feed(self, data: bytes, now: float) -> None:
        limits = self._limits
        with self._lock:
            self.tail = (self.tail + data[-1000:])[-1000:]
            earned = (now - self._filled_at) * limits.output_rate
            self._allowance = min(self._allowance + earned, limits.output_burst)
            self._filled_at = now
            kept = data[: min(self._left, int(self._allowance))]
            self._left -= len(kept)
            self._allowance -= len(kept)
            if kept:
                self._text.append(self._decoder.decode(kept))
            if len(kept) == len(data):
                return
            if self._left:
                note = f"Output over {limits.output_rate:,} bytes a second is dropped."
            else:
                note = f"Output reached its limit of {limits.output:,} bytes. The rest is dropped."
            if note not in self._notes:
                self._notes.add(note)
                self._text.append(f"\n[{note}]\n")

    def drain(self) -> str:
        with self._lock:
            text, self._text = "".join(self._text), []
        return printable(text.replace("\r\n", "\n").replace("\r", "\n"))
