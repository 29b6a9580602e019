"""Gives each bot its own modules, though Python has one table of them and one search path.

A bot's are put in before its code runs, and stay until another's are wanted. So `import`,
`importlib` and `pickle` all find what they would if the bot had the process to itself.
"""

import builtins
import importlib
import os
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Final
from weakref import WeakValueDictionary

_LOADED_BY_THE_SDK = """
    abc array ast asyncio atexit base64 binascii bisect builtins bz2 calendar codecs
    collections concurrent contextlib contextvars copy copyreg dataclasses datetime difflib dis
    encodings enum errno fcntl fnmatch functools genericpath google grpc hashlib heapq importlib
    inspect io ipaddress itertools json keyword linecache locale logging lzma marshal math ntpath
    numbers opcode operator os pathlib pickle pkgutil platformdirs posix posixpath random re
    reprlib select selectors shutil signal site socket ssl stat string struct subprocess sys
    tempfile textwrap threading time token tokenize tomllib traceback types typing
    typing_extensions unicodedata unoarena urllib warnings weakref zipimport zlib
"""
RESERVED: Final = frozenset(_LOADED_BY_THE_SDK.split())
"""No file of a bot's stands in for these, and any other name means the bot's own file.

They are those that a sandbox of release 0.1.0 had imported before it came to the bot. The list is
fixed, or what `import statistics` gives would depend on what the command happens to need itself.
"""

ENTRY_PREFIX: Final = "_unoarena_bot_"
"""Of the module that a bot's own file becomes. No two have one name, so these are never swapped."""


class Modules:
    """One bot's. Any thread may import, but only one chooses whose are in."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = [str(folder) for folder in dict.fromkeys(folders)]
        self._names = {name for folder in folders for name in _module_names(folder)} - RESERVED
        self._front = self.folders.copy()
        self._back: list[str] = []
        """What stands before and after the process's own path."""
        self._own: dict[str, ModuleType] = {}
        self._globals: dict[int, dict[str, object]] = {}
        """Of every module that it has had, by id. Held, so that no other bot's can get that id."""
        self._hidden: dict[str, ModuleType] = {}
        self._outer_path: list[str] = []
        self._path: list[str] = []
        self._inside, self._outside = (0, ""), (0, 0, set[str]())
        """What the table was like with and without them, which shows cheaply if it has changed."""
        self._known: set[str] = set()
        self._clashing: list[str] = []
        _switch.install()

    def discard(self) -> None:
        """Take the bot's own file out of the table, which would keep all that it holds alive."""
        if _switch.wanted is self:
            use(None)
        for name, module in sys.modules.copy().items():
            if name.startswith(ENTRY_PREFIX) and id(vars(module)) in self._globals:
                del sys.modules[name]
        _switch.discarded += 1

    def _put_in(self) -> None:
        table = sys.modules
        clashes = table.keys() & self._names
        if (now := (len(table), _switch.discarded, clashes)) != self._outside:
            self._clashing = [name for name in list(table) if name.partition(".")[0] in clashes]
            self._known = table.keys() - self._clashing
            self._outside = now
        if clashes or self._hidden:
            self._hidden = {name: table.pop(name) for name in self._clashing if name in table}
        table.update(self._own)
        self._inside = len(table), next(reversed(table))
        self._outer_path = sys.path
        self._path = self._front + sys.path + self._back
        sys.path = self._path.copy()

    def _take_out(self) -> None:
        table = sys.modules
        if sys.path != self._path:
            self._note_path()
        if (len(table), next(reversed(table))) != self._inside:
            self._note_modules()
        for name in self._own:
            table.pop(name, None)
        table.update(self._hidden)
        sys.path = self._outer_path

    def _note_path(self) -> None:
        outer = [entry for entry in self._outer_path if entry not in self.folders]
        first = next((at for at, entry in enumerate(sys.path) if entry in outer), len(sys.path))
        self._front = sys.path[:first]
        self._back = [entry for entry in sys.path[first:] if entry not in self._outer_path]

    def _note_modules(self) -> None:
        new = {
            name: module for name, module in sys.modules.copy().items() if name not in self._known
        }
        own = {name: module for name, module in new.items() if self._is_own(name, module)}
        self._globals.update({id(vars(each)): vars(each) for each in own.values()})
        _switch.owners.update(dict.fromkeys(self._globals, self))
        self._own = {name: own[name] for name in own if not name.startswith(ENTRY_PREFIX)}
        self._known.update(new.keys() - self._own.keys())
        self._names.update(name.partition(".")[0] for name in self._own)

    def _is_own(self, name: str, module: object) -> bool:
        """By the nearest entry of the path above it, since a bot's folder may hold a `.venv`."""
        if name.partition(".")[0] in RESERVED:
            return False
        fields = getattr(module, "__dict__", {})
        place = fields.get("__file__") or next(iter(fields.get("__path__") or ()), None)
        if not isinstance(place, str):
            return False
        ours = {*self.folders, *self._front, *self._back} | {*sys.path} - {*self._outer_path}
        place = os.path.abspath(place)
        above = [x for x in {*ours, *sys.path} if place.startswith(os.path.abspath(x) + os.sep)]
        nearest = max(above, key=lambda x: (len(os.path.abspath(x)), x in ours), default=None)
        return nearest in ours


def use(own: Modules | None) -> None:
    """None gives the process its own modules and path back."""
    if _switch.wanted is not own:
        _switch.want(own)


@contextmanager
def using(own: Modules | None) -> Iterator[None]:
    """Afterwards those are in that were before, whichever were used meanwhile."""
    before = _switch.wanted
    use(own)
    try:
        yield
    finally:
        use(before)


def ignored_files(folder: Path) -> list[str]:
    """A bot's modules that `import` never gives, since their names are reserved."""
    names = RESERVED.intersection(_module_names(folder)) - {"unoarena"}
    return sorted(f"{name}.py" for name in names if (folder / f"{name}.py").exists())


def _module_names(folder: Path) -> Iterator[str]:
    with suppress(OSError):
        for entry in folder.iterdir():
            if entry.suffix == ".py" or os.path.isfile(entry / "__init__.py"):
                yield entry.name.removesuffix(".py")
            elif _is_namespace_package(entry):
                yield entry.name


def _is_namespace_package(entry: Path) -> bool:
    """A folder with no `__init__.py` gives way to any real module of its name."""
    if not entry.name.isidentifier() or entry.name in sys.stdlib_module_names:
        return False
    if not os.path.isdir(entry):
        return False
    other = PathFinder.find_spec(entry.name)
    return other is None or other.origin is None


class _Switch:
    """Whose modules are in. A bot's thread that imports out of turn has its own put in for it."""

    def __init__(self) -> None:
        self.wanted: Modules | None = None
        self.active: Modules | None = None
        self.owners = WeakValueDictionary[int, Modules]()
        """By the id of a module's globals."""
        self.discarded = 0
        """How many bots have left the table, whose length alone may not show it."""
        self._importing: list[int] = []
        self._lock = threading.Lock()
        self._idle = threading.Condition(self._lock)
        self._import = builtins.__import__

    def install(self) -> None:
        importlib.invalidate_caches()
        if self not in sys.meta_path:
            sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
            self._import = builtins.__import__
            builtins.__import__ = self._import_for_caller

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Look past the bot's folders for a reserved name."""
        if name not in RESERVED or self.active is None:
            return None
        return PathFinder.find_spec(name, [x for x in sys.path if x not in self.active.folders])

    def want(self, bot: Modules | None) -> None:
        with self._lock:
            while self._importing and not self._is_free():
                self._idle.wait()
            self.wanted = bot
            self._activate(bot)

    def _is_free(self) -> bool:
        return set(self._importing) <= {threading.get_ident()}

    def _activate(self, bot: Modules | None) -> None:
        if self.active is not bot:
            if self.active:
                self.active._take_out()
            self.active = bot
            if bot:
                bot._put_in()

    def _import_for_caller(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        owner, active = self.owners.get(id(globals)), self.active
        if owner is None and active and globals:
            is_its_own = str(globals.get("__file__")).startswith(tuple(active.folders))
            owner = active if is_its_own else None
        if owner is None:
            return self._import(name, globals, locals, fromlist, level)
        with self._lock:
            while self.active is not owner and not self._is_free():
                self._idle.wait()
            before = self.active if self._importing else self.wanted
            self._activate(owner)
            self._importing.append(threading.get_ident())
        try:
            return self._import(name, globals, locals, fromlist, level)
        finally:
            with self._lock:
                self._importing.remove(threading.get_ident())
                self._activate(before if self._importing else self.wanted)
                self._idle.notify_all()


_switch: Final = _Switch()
