"""A teacher's hand-out code, as it travels to the arena."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from unoarena._core.programs.config import CONFIG_FILE
from unoarena._core.similarity.fingerprints import is_source
from unoarena._core.text import read_bytes
from unoarena._core.uploads import archive
from unoarena.errors import InvalidInputError, LimitError

MOST_HANDOUTS = 10
MAX_HANDOUT_BYTES = 1 << 20
"""Of the source files of all of them together."""


def pack_handout(path: Path) -> bytes:
    """A zip of the source in a file, a folder or a zip. A bot stays one, but for its data files."""
    if path.is_dir():
        files = archive.source_files(path, confined=False)
        contents = {x: read_bytes(files[x], "hand-out") for x in files if _is_kept(x)}
    elif archive.is_zip(path):
        contents = archive.read(archive.pack(path))
    else:
        contents = {path.name: read_bytes(path, "hand-out")}
    return handout_of(str(path), contents)


def handout_of(label: str, contents: Mapping[str, bytes]) -> bytes:
    if not any(map(is_source, contents)):
        raise InvalidInputError(
            f"The hand-out {label} has no source code. Give a file, a folder or a zip with code in "
            "Python, C, C++, Go, Java, JavaScript or Rust."
        )
    return archive.zipped({name: contents[name] for name in contents if _is_kept(name)})


def check_handouts(handouts: Sequence[bytes]) -> None:
    if len(handouts) > MOST_HANDOUTS:
        raise LimitError(f"Give {MOST_HANDOUTS} hand-outs at most. A folder counts as one.")
    room = MAX_HANDOUT_BYTES
    try:
        for each in handouts:
            room -= sum(map(len, archive.read(each, room).values()))
    except LimitError:
        raise LimitError(
            f"The hand-outs' code is over the limit of {MAX_HANDOUT_BYTES >> 20} MiB. "
            "Give only the files that the authors' bots were built from."
        ) from None


def _is_kept(name: str) -> bool:
    return is_source(name) or name.rpartition("/")[2].lower() == CONFIG_FILE
