"""Turning what a user typed into a Bot class."""

import difflib
import hashlib
import importlib
import importlib.machinery
import importlib.util
import itertools
import os
import re
import sys
import traceback
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import ModuleType, TracebackType
from weakref import WeakSet

from unoarena._authoring import settings
from unoarena._authoring.building import build
from unoarena._authoring.cache import cached
from unoarena._authoring.lint import doubts, refuse_unplayable
from unoarena._authoring.modules import ENTRY_PREFIX, Modules, ignored_files, use, using
from unoarena._authoring.settings import Settings
from unoarena._bot import Bot
from unoarena._core.programs.program import Program, as_bot, program_of
from unoarena._core.text import read_source
from unoarena._core.uploads import archive, layout
from unoarena.bots import HOUSE_BOTS
from unoarena.errors import BotLoadError
from unoarena.rules._spelling import unknown

RESERVED_NAMES = ("random", "greedy", "tactician", "searcher", "human")
"""These never mean a folder. Adding to them would change what authors' commands do."""

_SDK_FOLDER = Path(__file__).parents[1]
_CLASS_SUFFIX = re.compile(r"(.+):([^\W\d]\w*)")
_DEFINE_ONE = "Define a class that inherits from unoarena.Bot."

_serial = itertools.count()
_set_up = WeakSet[type[Bot]]()
_modules: dict[type[Bot], Modules] = {}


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
    """The file, folder or zip that holds its code."""
    settings: Settings = field(default_factory=dict)
    """Those that `bot` has been given."""

    @property
    def label(self) -> str:
        """Its name in results, which tells its settings."""
        return settings.join(self.name, self.settings)


def load_bot(spec: str) -> LoadedBot:
    """Load a house bot's name, `file.py`, a folder, a zip or `module:Class`, with any settings.

    A program is built, but `setup` is not run.
    """
    which, values = settings.split(spec)
    loaded = _find(which)
    refuse_unplayable(loaded.bot)
    # A class that is loaded from its files is a new one each time.
    bot = settings.apply(loaded.bot, values, shared=loaded.bot not in _modules)
    return LoadedBot(bot, plain_name(loaded.name), loaded.source, values)


def load_entry(source: Path) -> tuple[Path, str]:
    """The file in which the arena would find a bot in Python, and the class's name there."""
    before = set(sys.modules)
    bot = _find(str(source)).bot
    return next(
        (Path(str(module.__file__)), variable)
        for name, module in sys.modules.copy().items()
        if name not in before and name.startswith(ENTRY_PREFIX) and "." not in name
        for variable, value in vars(module).items()
        if value is bot
    )


def unload(bot: type[Bot]) -> None:
    """End a program, and free what a bot from files holds. It cannot play afterwards."""
    if program := program_of(bot):
        program.stop()
    if own := _modules.pop(bot, None):
        own.discard()


def is_house_bot(bot: type[Bot]) -> bool:
    """With settings or without."""
    return settings.without_settings(bot) in HOUSE_BOTS.values()


def plain_name(text: str) -> str:
    """A file's or folder's name as a bot's: `Mon Robot (2)` is `mon-robot-2`."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.lower()))
    words = re.findall(r"[\w.-]+", unicodedata.normalize("NFC", bare))
    return "-".join(words).strip("-_.") or text.lower()


def _is_authors(name: str) -> bool:
    """A folder from before a house bot took its name is still what that name means."""
    folder = Path(name)
    if name.lower() in RESERVED_NAMES or not folder.is_dir():
        return False
    return (folder / "bot.toml").is_file() or bool(candidates(folder))


def _find(spec: str) -> LoadedBot:
    if spec.lower() in HOUSE_BOTS and not _is_authors(spec):
        bot = HOUSE_BOTS[spec.lower()]
        return LoadedBot(bot, spec.lower(), _file_of(bot))
    suffixed = _CLASS_SUFFIX.fullmatch(spec)
    where, wanted = suffixed.groups() if suffixed else (spec, None)
    path = Path(where).expanduser()
    if os.path.isfile(path):
        path = layout.whole_bot(path.resolve())
        name = name_for(path)
        return LoadedBot(_from_path(unzipped(path), wanted, where, name), wanted or name, path)
    if wanted and path.suffix != ".py" and all(map(str.isidentifier, where.split("."))):
        bot = _from_module(where, wanted)
        return LoadedBot(bot, wanted.lower(), _file_of(bot))
    if where and os.path.isdir(path):
        path = path.resolve()
        return LoadedBot(_from_path(path, wanted, where, path.name), path.name, path)
    if path.suffix or len(path.parts) > 1:
        raise BotLoadError(f"There is no file or folder {where}.")
    if os.path.isfile(f"{where}.py"):
        raise BotLoadError(f"There is no house bot or folder {where}. Did you mean {where}.py?")
    folders = [folder.parent.name for folder in Path().glob("*/bot.*")]
    if meant := difflib.get_close_matches(where, folders, 1, 0.8):
        raise BotLoadError(f"There is no house bot or folder {where}. Did you mean {meant[0]}?")
    if spec.lower() == "human":
        raise BotLoadError("A person can play only in a duel: unoarena duel human greedy")
    raise BotLoadError(
        f"{unknown('house bot', spec, HOUSE_BOTS)} Your own bot is file.py, a folder, "
        "a zip or module:Class."
    )


def set_up(bot: type[Bot]) -> None:
    """Run a bot's `setup` unless it has run, and report a failure as one clear error."""
    if bot not in _set_up:
        with using(modules_of(bot)), _reporting(f"{bot.__name__}.setup() failed"):
            bot.setup()
        _set_up.add(bot)


def warnings_for(loaded: LoadedBot) -> list[str]:
    """About code that will silently never run."""
    if program_of(loaded.bot):
        return []
    own = modules_of(loaded.bot)
    files = ignored_files(Path(own.folders[0])) if own else []
    entry = re.fullmatch(rf"{ENTRY_PREFIX}\d+_(.*)", loaded.bot.__module__)
    return doubts(loaded.bot) + [never_imported(x) for x in files if entry and x[:-3] != entry[1]]


@contextmanager
def playing(bot: type[Bot]) -> Iterator[None]:
    """Set a bot up, have its modules in place, and end a program afterwards."""
    try:
        with using(modules_of(bot)):
            set_up(bot)
            yield
    finally:
        if program := program_of(bot):
            program.stop()


def modules_of(bot: type[Bot]) -> Modules | None:
    """None unless it was loaded from its files."""
    return _modules.get(bot)


def use_modules_of(bot: type[Bot]) -> None:
    use(_modules.get(bot))


def unzipped(path: Path) -> Path:
    """The folder of a zip's files, or else the path itself."""
    if not archive.is_zip(path):
        return path
    data = archive.pack(path, archive.LARGEST)
    key = hashlib.sha256(data).hexdigest()
    return cached(key, partial(archive.unpack, data, limit=archive.LARGEST, executable=True))


def name_for(path: Path) -> str:
    """What the bot in a file, a folder or a zip is called."""
    if path.is_dir():
        return plain_name(path.name)
    return plain_name(path.parent.name if path.name.lower() == "bot.py" else path.stem)


def _file_of(bot: type[Bot]) -> Path:
    if own := modules_of(bot):
        return Path(own.folders[-1])
    return Path(sys.modules[bot.__module__].__file__ or ".").resolve()


def candidates(folder: Path) -> list[Path]:
    """The files in which a folder's bot is looked for."""
    files = [path for path in sorted(folder.glob("*.[pP][yY]")) if path.is_file()]
    if named := [path for path in files if path.name.lower() == "bot.py"]:
        return named[-1:]
    return [path for path in files if layout.may_define_a_bot(path.name, path.read_bytes())]


def _from_module(name: str, wanted: str) -> type[Bot]:
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    with _reporting(f"Cannot import {name}"):
        module = importlib.import_module(name)
        if not hasattr(module, wanted) and os.path.isdir(name):
            return _from_path(Path(name).resolve(), wanted, name, name)
    return _pick([module], wanted, name)


def _from_path(path: Path, wanted: str | None, where: str, name: str) -> type[Bot]:
    if path.is_file():
        return _from_files([path], [path.parent], wanted, where)
    path = layout.top_of_upload(path)
    place = layout.find_in_folder(path)
    if place.program:
        built = build(name, path, place.folder, place.program)
        return as_bot(name, Program(place.program, built, name))
    return load_python(path, place.folder, wanted, where)


def load_python(top: Path, inner: str, wanted: str | None, where: str) -> type[Bot]:
    """The bot in the folder `inner` of `top`, which can import from both."""
    if not (files := candidates(top / inner)):
        raise BotLoadError(f"{where} has no bot. {layout.way_out_of(top, _DEFINE_ONE)}")
    return _from_files(files, [top / inner, top], wanted, where)


def _from_files(
    paths: list[Path], folders: list[Path], wanted: str | None, where: str
) -> type[Bot]:
    own = Modules(folders)
    with using(own):
        bot = _pick([_import_file(path) for path in paths], wanted, where)
    # A class of the SDK's or of a library's is the same for everybody.
    is_shared = getattr(sys.modules.get(bot.__module__), bot.__name__, None) is bot
    if bot.__module__.startswith(ENTRY_PREFIX) or not is_shared:
        _modules[bot] = own
    return bot


def _import_file(path: Path) -> ModuleType:
    name = f"{ENTRY_PREFIX}{next(_serial)}_{path.stem.replace('.', '_')}"
    # As a package, so that `from .helpers import …` works too.
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(
        name, path, loader=loader, submodule_search_locations=[str(path.parent)]
    )
    if spec is None or path.suffix.lower() != ".py":
        raise BotLoadError(layout.why_not_a_bot(path))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    with _reporting(f"Cannot import {path.name}"):
        # Compiled afresh: cached bytecode misses an edit made within the same second.
        exec(compile(read_source(path), str(path), "exec"), module.__dict__)
    return module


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
        raise BotLoadError(f"{where} has no bot. {_DEFINE_ONE}")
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
        if frames and isinstance(error, ImportError | AttributeError):
            message += _ignored(str(error), Path(frames[-1].filename).parent)
        raise BotLoadError(message) from error.with_traceback(_past_loading(error.__traceback__))


def _where_it_is(wanted: object, folder: Path) -> str:
    if not isinstance(wanted, str) or not os.path.exists(folder / wanted):
        return ""
    return f". It is beside the bot, so open it as: Path(__file__).parent / {wanted!r}"


def _ignored(complaint: str, folder: Path) -> str:
    for file in ignored_files(folder):
        if f"'{file.removesuffix('.py')}'" in complaint:
            return f". {never_imported(file)}"
    return ""


def never_imported(file: str) -> str:
    return (
        f"{file} is never imported: `import {file.removesuffix('.py')}` gives the library of that "
        "name. If the bot needs the file, rename it."
    )


def _past_loading(trace: TracebackType | None) -> TracebackType | None:
    while trace and trace.tb_frame.f_code.co_filename == __file__:
        trace = trace.tb_next
    return trace
