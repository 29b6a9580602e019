"""The file of a duel's `--save`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from unoarena import logs
from unoarena._core.decisions.rows import is_table
from unoarena.errors import InvalidInputError, LogError


@contextmanager
def saving(path: Path | None) -> Iterator[Callable[[Any], object]]:
    """A function that takes each `Outcome.record`.

    An earlier file is replaced only if it holds games, and only once there are new ones.
    """
    if path is None:
        yield lambda _: None
        return
    if path.is_dir():
        raise InvalidInputError(f"{path} is a folder. Name a file, such as {path / 'games.jsonl'}.")
    if path.is_file() and path.stat().st_size and not _holds_games(path):
        raise InvalidInputError(
            f"{path} exists and does not hold games. Choose another name for --save."
        )
    with logs._writing(path) as write:
        yield write


def _holds_games(path: Path) -> bool:
    if is_table(path):
        from unoarena._core.decisions.parquet import holds_decisions

        if holds_decisions(path):
            return True
    try:
        next(logs.read(path), None)
    except LogError:
        return False
    return True
