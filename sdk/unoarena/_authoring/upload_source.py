"""The files to upload for a bot, however the user named it."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from unoarena._authoring.loading import load_bot, name_for
from unoarena._core.uploads.layout import whole_bot
from unoarena.bots import HOUSE_BOTS
from unoarena.errors import BotLoadError

_HOUSE_BOT = "from unoarena import bots\n\n\nclass {name}(bots.{name}):\n    pass\n"


@contextmanager
def upload_source(spec: str) -> Iterator[tuple[Path, str]]:
    """A file, folder or zip, and the bot's name. One that is named by its path is not run here."""
    given = Path(spec).expanduser()
    if spec and os.path.exists(given):
        path = whole_bot(given)
        yield path, name_for(path.resolve())
        return
    loaded = load_bot(spec)
    name = loaded.bot.__name__
    if loaded.bot in HOUSE_BOTS.values():
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "bot.py")
            file.write_bytes(_HOUSE_BOT.format(name=name).encode())
            yield file, loaded.name
        return
    hosted = None
    with suppress(BotLoadError):
        hosted = load_bot(str(loaded.source)).bot.__name__
    if hosted != name:
        raise BotLoadError(
            f"An upload cannot name a class, and {name} is not the one bot of {loaded.source.name}."
            " Give it a file of its own, or upload a folder whose bot.py imports only it."
        )
    yield loaded.source, loaded.name
