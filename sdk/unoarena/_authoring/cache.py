"""The author's cache of built programs, unpacked zips and examples' games."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from unoarena._core.cache_root import cache_root

ALWAYS_KEPT = 30
DAYS_KEPT = 7


def cached(key: str, fill: Callable[[Path], object]) -> Path:
    """The folder for `key`. If there is none, `fill` is given an empty one to make it from."""
    folder = cache_root().resolve() / "bots" / key[:20]
    if folder.is_dir():
        folder.touch()
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    _prune(folder.parent)
    draft = Path(tempfile.mkdtemp(dir=folder.parent))
    try:
        fill(draft)
        try:
            draft.rename(folder)
        except OSError:
            # Another process has made the same.
            if not folder.is_dir():
                raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return folder


def _prune(parent: Path) -> None:
    with suppress(FileNotFoundError):
        newest_first = sorted(parent.iterdir(), key=os.path.getmtime, reverse=True)
        for folder in newest_first[ALWAYS_KEPT:]:
            if time.time() - folder.stat().st_mtime > DAYS_KEPT * 86_400:
                shutil.rmtree(folder, ignore_errors=True)
