"""A script that ends a program once its own input closes: `guard.py PID`.

The input closes however the SDK's process ends. A program that hangs would otherwise stay behind.
"""

import os
import signal
import sys
import time
from contextlib import suppress

_SECONDS_TO_LEAVE = 1.0


def _guard(program: int) -> None:
    # Its input has closed too, so a program that is well ends by itself, unless told "now".
    patience = 0 if os.read(0, 3) else _SECONDS_TO_LEAVE
    if sys.platform == "win32":
        import subprocess

        time.sleep(patience)
        # Only taskkill ends its children too, but a school's policy may forbid that command.
        with suppress(OSError):
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(program)], check=False)
        with suppress(OSError):
            os.kill(program, signal.SIGTERM)
        return
    with suppress(ProcessLookupError, PermissionError):
        for _ in range(int(patience / 0.02)):
            os.killpg(program, 0)
            time.sleep(0.02)
        os.killpg(program, signal.SIGKILL)


if __name__ == "__main__":
    _guard(int(sys.argv[1]))
