"""A worker's temporary folder on the host, and the sweeping of those that dead workers left."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from unoarena._core.uploads.archive import DEFAULT_LIMIT, unpack

_PREFIX = "unoarena-sandbox-"


class Workspace:
    """Its worker holds a lock on it, which the kernel lets go however that worker ends."""

    def __init__(self) -> None:
        # It takes the name that a sweep looks for only once it is locked.
        new = Path(tempfile.mkdtemp(prefix=f".{_PREFIX}")).resolve()
        self._lock = _lock(new)
        self.root = new.rename(new.with_name(new.name[1:]))
        self.name = self.root.name
        self.upload = self.root / "bot"
        self.simulator = self.root / "simulator"
        self.socket = self.root / "arbiter.sock"

    def admit(self, group: int) -> None:
        """Let a sandbox that runs as another user than the worker pass through."""
        os.chown(self.root, -1, group)
        self.root.chmod(0o710)

    def fill(self, archive: bytes, limit: int, *, executable: bool) -> None:
        _unpack_for_all(archive, self.upload, limit, executable=executable)

    def add_simulator(self, archive: bytes) -> None:
        _unpack_for_all(archive, self.simulator, DEFAULT_LIMIT, executable=False)

    def remove(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)
        os.close(self._lock)


def _unpack_for_all(archive: bytes, folder: Path, limit: int, *, executable: bool) -> None:
    unpack(archive, folder, limit)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if executable or path.is_dir() else 0o644)


def sweep() -> list[str]:
    """Remove this user's folders that no worker holds, and return their names."""
    swept = []
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if folder.lstat().st_uid == os.geteuid():
                lock = _lock(folder)
                shutil.rmtree(folder, ignore_errors=True)
                os.close(lock)
                swept.append(folder.name)
    return swept


def _lock(folder: Path) -> int:
    import fcntl  # Here, so that a worker on Windows can import the package and ask `probe`.

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
