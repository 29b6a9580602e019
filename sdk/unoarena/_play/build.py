"""What builds a program inside a sandbox: `python -P -m unoarena._play.build FOLDER PLAN`.

PLAN is JSON: the program's folder within FOLDER, the command, and a pipe for the result's zip.
"""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from unoarena._core.hosted_output import CANNOT_LOAD, STARTED
from unoarena._core.programs.process import locate

_COPY = Path("/tmp/bot")


def main(folder: str, plan: str) -> None:
    inner, (word, *arguments), pipe = json.loads(plan)
    shutil.copytree(folder, _COPY)
    os.write(sys.stderr.fileno(), STARTED.encode())
    try:
        command = [locate(word, _COPY / inner) or word, *arguments]
        status = subprocess.run(command, cwd=_COPY / inner, check=False).returncode
    except OSError as error:
        sys.exit(f"{CANNOT_LOAD}Cannot run {word}: {error.strerror}. Check `build` in bot.toml.")
    if status:
        # A signal is passed on as a shell does.
        sys.exit(status if status > 0 else 128 - status)
    with (
        open(pipe, "wb") as result,
        zipfile.ZipFile(result, "w", strict_timestamps=False) as zipped,
    ):
        for path in sorted(_COPY.rglob("*")):
            if path.is_file():
                zipped.write(path, path.relative_to(_COPY))


if __name__ == "__main__":
    main(*sys.argv[1:])
