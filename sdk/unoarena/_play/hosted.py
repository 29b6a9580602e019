"""What runs inside a sandbox: `python -m unoarena._play.hosted FOLDER`."""

import logging
import os
import sys
import traceback

from unoarena._authoring.loading import load_bot, set_up
from unoarena._core.address import Address
from unoarena._core.archive import CANNOT_LOAD
from unoarena._core.login import Login
from unoarena._core.stream.session import Session, tune_interpreter
from unoarena.errors import BotLoadError


def main(folder: str) -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    address = Address.parse(os.environ.pop("UNOARENA_SERVER"))
    login = Login(address, os.environ.pop("UNOARENA_TOKEN"))
    os.chdir(folder)
    try:
        bot = load_bot(folder).bot
        set_up(bot)
    except BotLoadError as error:
        if error.__cause__:
            traceback.print_exception(error.__cause__)
        print(str(error).replace(f"{folder} ", "The upload "), file=sys.stderr)
        sys.exit(CANNOT_LOAD)
    tune_interpreter()
    # The token says which version this is. Few games at once keep it within its memory.
    Session(bot, "", "", lambda: login, max_games=512, fixed=True).run()


if __name__ == "__main__":
    main(sys.argv[1])
