"""What runs inside a sandbox: `python -P -m unoarena._play.hosted FOLDER [PROGRAM]`.

PROGRAM is given for an upload that is one, as JSON: its folder within FOLDER, and its bot.toml.
"""

import json
import logging
import os
import sys
import traceback
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

from unoarena._authoring.lint import refuse_unplayable
from unoarena._authoring.loading import load_python, playing
from unoarena._bot import Bot
from unoarena._core.address import Address
from unoarena._core.hosted_output import CANNOT_LOAD, REFUSED, STARTED
from unoarena._core.login import Login
from unoarena._core.programs.config import ProgramConfig
from unoarena._core.programs.program import Program, as_bot
from unoarena._core.stream.session import Session, tune_interpreter
from unoarena._core.uploads.layout import find_in_folder
from unoarena.errors import BotLoadError, UnoArenaError


def main(folder: str, program: str = "") -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    address = Address.parse(os.environ.pop("UNOARENA_SERVER"))
    login = Login(address, os.environ.pop("UNOARENA_TOKEN"))
    if "UNOARENA_CACHE_DIR" in os.environ:
        # It holds the compiled simulator, which the bot may import only when its clock is running.
        import_module("unoarena.sim")
    os.write(sys.stderr.fileno(), STARTED.encode())
    with ExitStack() as stack:
        try:
            bot = load(Path(folder), program)
            stack.enter_context(playing(bot))
            tune_interpreter()
            # The token says which version this is. Few games at once keep it within its memory.
            Session(bot, "", "", lambda: login, max_games=512, fixed=True).run()
        except BotLoadError as error:
            if error.__cause__:
                traceback.print_exception(error.__cause__)
            sys.exit(f"{CANNOT_LOAD}{' '.join(str(error).splitlines())}")
        except UnoArenaError as error:
            sys.exit(f"{REFUSED}{error}")


def load(top: Path, program: str) -> type[Bot]:
    if program:
        inner, fields = json.loads(program)
        return as_bot("program", Program(ProgramConfig(**fields), top / inner, None))
    inner = find_in_folder(top, programs=False).folder
    os.chdir(top / inner)
    bot = load_python(top, inner, None, "The upload")
    refuse_unplayable(bot)
    return bot


if __name__ == "__main__":
    main(*sys.argv[1:])
