"""The folder that every cache is in."""

import os
from pathlib import Path

import platformdirs


def cache_root() -> Path:
    return Path(os.environ.get("UNOARENA_CACHE_DIR") or platformdirs.user_cache_dir("unoarena"))
