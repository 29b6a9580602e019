"""Turning what a user typed into a Bot class."""

import dataclasses
import difflib
import importlib
import importlib.machinery
import importlib.util
import itertools
import os
import re
import sys
import traceback
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType, TracebackType

from unoarena._authoring.lint import refuse_unplayable
from unoarena._bot import Bot
from unoarena._core.text import read_source
from unoarena.bots import HOUSE_BOTS
from unoarena.errors import BotLoadError
from unoarena.rules._spelling import unknown

_SDK_FOLDER = Path(__file__).parents[1]
_CLASS_SUFFIX = re.compile(r"(.+):([^\W\d]\w*)")
_MAY_DEFINE_A_BOT = re.compile(r"^class\s+\w+\s*\(", re.MULTILINE)

_serial = itertools.count()
_set_up: set[type[Bot]] = set()
_added_folders: set[str] = set()
_imported: dict[str, Path] = {}
"""Modules that loading a bot brought in, and that bot's folder."""


class SeveralBotsError(BotLoadError):
    def __init__(self, keep_one: str, spec: str) -> None:
        super().__init__(keep_one, spec)
        self.keep_one = keep_one
        """The message for an upload, whose class cannot be named."""

    def __str__(self) -> str:
        return "{}, or say which: {}".format(*self.args)


@dataclass(frozen=True)
class LoadedBot:
    bot: type[Bot]
    name: str
    """What to call it when the user gives no name."""
    source: Path
    """The file or folder that holds its code."""


def load_bot(spec: str) -> LoadedBot:
    """Load a house bot's name, `file.py`, a folder or `module:Class`. `setup` is not run."""
    loaded = _find(spec)
    refuse_unplayable(loaded.bot)
    return dataclasses.replace(loaded, name=plain_name(loaded.name))


def plain_name(text: str) -> str:
    """A file's or folder's name as a bot's: `Mon Robot (2)` is `mon-robot-2`."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.lower()))
    words = re.findall(r"[\w.-]+", unicodedata.normalize("NFC", bare))
    return "-".join(words).strip("-_.") or text.lower()


def _find(spec: str) -> LoadedBot:
    if spec.lower() in HOUSE_BOTS:
        bot = HOUSE_BOTS[spec.lower()]
        return LoadedBot(bot, spec.lower(), _file_of(bot))
    suffixed = _CLASS_SUFFIX.fullmatch(spec)
    where, wanted = suffixed.groups() if suffixed else (spec, None)
    path = Path(where).expanduser()
    if os.path.isfile(path):
        path = path.resolve()
        name = wanted or (path.parent.name if path.stem == "bot" else path.stem)
        return LoadedBot(_pick(_import_files([path]), wanted, where), name.lower(), path)
    if wanted and path.suffix != ".py" and all(map(str.isidentifier, where.split("."))):
        bot = _from_module(where, wanted)
        return LoadedBot(bot, wanted.lower(), _file_of(bot))
    if where and os.path.isdir(path):
        path = path.resolve()
        bot = _pick(_import_files(_candidates(path)), wanted, where)
        return LoadedBot(bot, path.name.lower(), path)
    if path.suffix or len(path.parts) > 1:
        raise BotLoadError(f"There is no file or folder {where}.")
    if os.path.isfile(f"{where}.py"):
        raise BotLoadError(f"There is no house bot or folder {where}. Did you mean {where}.py?")
    folders = [folder.parent.name for folder in Path().glob("*/bot.py")]
    if meant := difflib.get_close_matches(where, folders, 1, 0.8):
        raise BotLoadError(f"There is no house bot or folder {where}. Did you mean {meant[0]}?")
    if spec.lower() == "human":
        raise BotLoadError("A person can play only in a duel: unoarena duel human greedy")
    raise BotLoadError(
        f"{unknown('house bot', spec, HOUSE_BOTS)} Your own bot is file.py, a folder "
        "or module:Class."
    )


def load_bots(specs: Sequence[str]) -> list[LoadedBot]:
    """A bot that is named twice is loaded once."""
    loaded = {spec: load_bot(spec) for spec in dict.fromkeys(specs)}
    return [loaded[spec] for spec in specs]


def set_up(bot: type[Bot]) -> None:
    """Run a bot's `setup` unless it has run, and report a failure as one clear error."""
    if bot not in _set_up:
        with _reporting(f"{bot.__name__}.setup() failed"):
            bot.setup()
        _set_up.add(bot)


@contextmanager
def without_bot_folders() -> Iterator[None]:
    """A child inherits `sys.path`, where an author's `random.py` would hide the real one."""
    before = sys.path.copy()
    sys.path[:] = [entry for entry in before if entry not in _added_folders]
    try:
        yield
    finally:
        sys.path[:] = before


def _file_of(bot: type[Bot]) -> Path:
    return Path(sys.modules[bot.__module__].__file__ or ".").resolve()


def _candidates(folder: Path) -> list[Path]:
    files = [path for path in sorted(folder.glob("*.[pP][yY]")) if path.is_file()]
    if named := [path for path in files if path.name.lower() == "bot.py"]:
        return named[-1:]
    return [
        path
        for path in files
        if not path.name.startswith(("test_", "conftest", "setup.", "."))
        and _MAY_DEFINE_A_BOT.search(read_source(path))
    ]


def _from_module(name: str, wanted: str) -> type[Bot]:
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    with _reporting(f"Cannot import {name}"):
        module = importlib.import_module(name)
        if not hasattr(module, wanted) and os.path.isdir(name):
            return _pick(_import_files(_candidates(Path(name).resolve())), wanted, name)
    return _pick([module], wanted, name)


def _import_files(paths: list[Path]) -> list[ModuleType]:
    """Import files so that they find their siblings, and two bots' `helpers.py` stay apart."""
    modules = []
    for path in paths:
        folder = str(path.parent)
        if folder in sys.path:
            sys.path.remove(folder)
        else:
            _added_folders.add(folder)
        sys.path.insert(0, folder)
        importlib.invalidate_caches()
        _forget_other_bots_modules(path.parent)
        before = set(sys.modules)
        name = f"_unoarena_bot_{next(_serial)}_{path.stem.replace('.', '_')}"
        # As a package, so that `from .helpers import …` works too.
        loader = importlib.machinery.SourceFileLoader(name, str(path))
        spec = importlib.util.spec_from_file_location(
            name, path, loader=loader, submodule_search_locations=[folder]
        )
        if spec is None or path.suffix.lower() != ".py":
            raise BotLoadError(f"{path.name} is not a Python file: its name must end in .py.")
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        with _reporting(f"Cannot import {path.name}"):
            # Compiled afresh: cached bytecode misses an edit made within the same second.
            exec(compile(read_source(path), str(path), "exec"), module.__dict__)
        _imported.update(dict.fromkeys(set(sys.modules) - before, path.parent))
        modules.append(module)
    return modules


def _forget_other_bots_modules(folder: Path) -> None:
    for name, origin in _imported.items():
        top = name.partition(".")[0]
        if origin != folder and ((folder / f"{top}.py").exists() or (folder / top).is_dir()):
            sys.modules.pop(name, None)


def _pick(modules: list[ModuleType], wanted: str | None, where: str) -> type[Bot]:
    found = {
        name: (value, module)
        for module in modules
        for name, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, Bot) and value is not Bot
    }
    if wanted:
        if wanted not in found:
            raise BotLoadError(f"{where}: {unknown('Bot class', wanted, found)}")
        return found[wanted][0]
    own = {bot for bot, module in found.values() if bot.__module__ == module.__name__}
    own = own or {bot for bot, _ in found.values() if bot not in HOUSE_BOTS.values()}
    # A base class that another bot builds on is not the one that is meant.
    parents = {base.__qualname__ for bot in own for base in bot.__mro__[1:]}
    leaves = [bot for bot in own if bot.__qualname__ not in parents] or list(own)
    if not leaves:
        raise BotLoadError(f"{where} has no bot. Define a class that inherits from unoarena.Bot.")
    if len(leaves) > 1:
        names = sorted(bot.__name__ for bot in leaves)
        raise SeveralBotsError(
            f"{where} has several bots: {', '.join(names)}. Keep one", f"{where}:{names[0]}"
        )
    return leaves[0]


@contextmanager
def _reporting(what: str) -> Iterator[None]:
    try:
        yield
    except BotLoadError:
        raise
    except (Exception, SystemExit) as error:
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if not frame.filename.startswith((str(_SDK_FOLDER), "<"))
            and "importlib" not in frame.filename
            and "contextlib" not in frame.filename
        ]
        place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
        message = f"{what}: {type(error).__name__}: {error}{place}"
        if frames and isinstance(error, FileNotFoundError):
            message += _where_it_is(error.filename, Path(frames[-1].filename).parent)
        raise BotLoadError(message) from error.with_traceback(_past_loading(error.__traceback__))


def _where_it_is(wanted: object, folder: Path) -> str:
    if not isinstance(wanted, str) or not os.path.exists(folder / wanted):
        return ""
    return f". It is beside the bot, so open it as: Path(__file__).parent / {wanted!r}"


def _past_loading(trace: TracebackType | None) -> TracebackType | None:
    while trace and trace.tb_frame.f_code.co_filename == __file__:
        trace = trace.tb_next
    return trace
