"""The files to upload for a bot, however the user named it."""

import io
import os
import tempfile
import tokenize
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from unoarena._authoring import settings
from unoarena._authoring.loading import (
    LoadedBot,
    is_house_bot,
    load_bot,
    load_entry,
    name_for,
    unzipped,
)
from unoarena._core.text import read_source
from unoarena._core.uploads import archive
from unoarena._core.uploads.layout import whole_bot
from unoarena.errors import BotLoadError

_HOUSE_BOT = "from unoarena import bots\n\n\nclass {name}(bots.{name}):\n    {body}\n"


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
    if is_house_bot(loaded.bot):
        body = "\n    ".join(f"{key} = {value}" for key, value in loaded.settings.items())
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "bot.py")
            file.write_bytes(_HOUSE_BOT.format(name=name, body=body or "pass").encode())
            yield file, loaded.name
        return
    if not os.path.exists(os.path.expanduser(settings.split(spec)[0])):
        hosted = None
        with suppress(BotLoadError):
            hosted = load_bot(str(loaded.source)).bot.__name__
        if hosted != name:
            raise BotLoadError(
                f"An upload cannot name a class, and {name} is not the one bot of "
                f"{loaded.source.name}. Give it a file of its own, or upload a folder whose "
                "bot.py imports only it."
            )
    with files_with_settings(loaded) as path:
        yield path, loaded.name


@contextmanager
def files_with_settings(loaded: LoadedBot) -> Iterator[Path]:
    """A bot's source or, if it has settings, a copy whose file ends with a line for each."""
    if not loaded.settings:
        yield loaded.source
        return
    source = unzipped(loaded.source)
    entry, variable = load_entry(loaded.source)
    lines = "".join(f"{variable}.{key} = {value}\n" for key, value in loaded.settings.items())
    text = f"{read_source(entry).rstrip()}\n\n\n# The settings that it was submitted with.\n{lines}"
    files = archive.source_files(source, confined=True)
    inside = [name for name, path in files.items() if path.samefile(entry)]
    if not inside:
        raise BotLoadError(f"An upload leaves out {entry}. Rename it, or move it.")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, loaded.name)
        archive.unpack(archive.pack(source, archive.LARGEST), folder, archive.LARGEST)
        for name in inside:
            (folder / name).write_bytes(_encoded(text))
        yield folder if source.is_dir() else folder / inside[0]


def _encoded(source: str) -> bytes:
    """In the encoding that it declares, or else UTF-8."""
    encoding, _ = tokenize.detect_encoding(io.BytesIO(source.encode()).readline)
    return source.encode(encoding, "backslashreplace")
