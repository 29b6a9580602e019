"""How the simulator is compiled, and where its machine code is kept."""

import hashlib
import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Generic, ParamSpec, Self, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from unoarena._core.cache_root import cache_root

P = ParamSpec("P")
R = TypeVar("R")

# Nothing here allocates, so there are no references to count, and nothing divides by zero.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}
_KERNEL: dict[str, Any] = {**_OPTIONS, "nogil": True}
_LOADING = threading.Lock()


def jit(function: Callable[P, R]) -> Callable[P, R]:
    """A function that only compiled code calls."""
    return cast(Callable[P, R], numba.njit(**_INNER)(function))


def inline(function: Callable[P, R]) -> Callable[P, R]:
    """The same, for one that is so small or so busy that a call would cost more than it does."""
    return cast(Callable[P, R], numba.njit(forceinline=True, **_INNER)(function))


@inline
def whole(number: int) -> int:
    """As 64 signed bits. Numba's `int` keeps a type, and makes floats of mixed signs."""
    return int(np.int64(number))


class Kernel(Generic[P, R]):
    """A compiled function that Python calls. Other threads run meanwhile."""

    def __init__(self, function: Callable[P, R], signature: tuple[Any, ...]) -> None:
        self._function, self._signature = function, signature
        self._loaded: Callable[P, R] | None = None

    def load(self) -> Callable[P, R]:
        """Read it from the cache, or else compile it and leave it there."""
        with _LOADING:
            if self._loaded is None:
                with event.install_listener("numba:compile", _Notice()):
                    try:
                        self._loaded = _cached(self._function, self._signature)
                    except OSError:
                        # A cache that cannot be used costs only time.
                        self._loaded = numba.njit(self._signature, **_KERNEL)(self._function)
            return self._loaded

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return (self._loaded or self.load())(*args, **kwargs)


def kernel(*signature: object) -> Callable[[Callable[P, R]], Kernel[P, R]]:
    """Takes the Numba type of each argument."""
    return lambda function: Kernel(function, signature)


@cache
def _digest(package: Path) -> bytes:
    sources = sorted(package.glob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).digest()


@cache
def cache_folder() -> Path:
    """One for each state of the source: Numba alone would miss a change in a called function."""
    digest = hashlib.sha256(numba.__version__.encode() + _digest(Path(__file__).parent))
    root = os.environ.get("NUMBA_CACHE_DIR") or cache_root()
    return Path(root) / "sim" / digest.hexdigest()[:20]


class Locator:
    """Numba's own locators pass over a folder that is read-only, as it is in a sandbox."""

    def __init__(self, source: str) -> None:
        self._py_file = source

    @classmethod
    def from_function(cls, _: object, source: str) -> Self:
        return cls(source)

    def get_cache_path(self) -> str:
        return str(cache_folder())

    def ensure_cache_path(self) -> None:
        cache_folder().mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> bytes:
        return _digest(Path(self._py_file).parent)

    def get_disambiguator(self) -> str:
        return "0"


def _cached(function: Callable[P, R], signature: tuple[Any, ...]) -> Callable[P, R]:
    settings = vars(numba.config)
    theirs = settings["CACHE_LOCATOR_CLASSES"]
    settings["CACHE_LOCATOR_CLASSES"] = f"{__name__}.{Locator.__name__}"
    try:
        return cast(Callable[P, R], numba.njit(signature, cache=True, **_KERNEL)(function))
    finally:
        settings["CACHE_LOCATOR_CLASSES"] = theirs


class _Notice(event.Listener):
    given = False

    def on_start(self, event: object) -> None:
        if not _Notice.given:
            _Notice.given = True
            print("Compiling the simulator. It is done once, in under a minute.", file=sys.stderr)

    def on_end(self, event: object) -> None:
        pass
