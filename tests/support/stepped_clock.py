"""A wall clock that a test can step, at once, for all the processes that it starts.

Debian's faketime will not do: it also takes over sleeps and timed waits, and breaks `time.sleep`.
"""

import struct
import subprocess
from pathlib import Path

from tests.support.deploy import program


class SteppedClock:
    def __init__(self, folder):
        library, source = folder / "stepped_clock.so", Path(__file__).with_suffix(".c")
        subprocess.run([program("gcc"), "-shared", "-fPIC", "-o", library, source], check=True)
        self._file, self.offset = folder / "clock-offset", 0
        self._file.write_bytes(struct.pack("q", 0))
        self.environment = {"LD_PRELOAD": str(library), "STEPPED_CLOCK": str(self._file)}

    def step(self, seconds):
        self.offset += seconds
        with self._file.open("r+b") as file:
            file.write(struct.pack("q", self.offset))
