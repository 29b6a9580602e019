"""What runs inside a sandbox: `python -P -m unoarena._play.hosted FOLDER`."""

import logging
import os
import sys
import traceback

from unoarena._authoring.loading import load_bot, set_up
from unoarena._core.address import Address
from unoarena._core.hosted_output import CANNOT_LOAD, REFUSED, STARTED
from unoarena._core.login import Login
from unoarena._core.stream.session import Session, tune_interpreter
from unoarena.errors import BotLoadError, UnoArenaError


def main(folder: str) -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    address = Address.parse(os.environ.pop("UNOARENA_SERVER"))
    login = Login(address, os.environ.pop("UNOARENA_TOKEN"))
    os.chdir(folder)
    os.write(sys.stderr.fileno(), STARTED.encode())
    try:
        bot = load_bot(folder).bot
        set_up(bot)
    except BotLoadError as error:
        if error.__cause__:
            traceback.print_exception(error.__cause__)
        message = str(error).replace(f"{folder} ", "The upload ")
        sys.exit(CANNOT_LOAD + " ".join(message.splitlines()))
    tune_interpreter()
    # The token says which version this is. Few games at once keep it within its memory.
    try:
        Session(bot, "", "", lambda: login, max_games=512, fixed=True).run()
    except UnoArenaError as error:
        sys.exit(f"{REFUSED}{error}")


if __name__ == "__main__":
    main(sys.argv[1])
