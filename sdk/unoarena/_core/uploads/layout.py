"""Where a bot is among a student's files, and what to tell one whose files hold none."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from unoarena._core.programs.config import CONFIG_FILE, ProgramConfig, read_config
from unoarena._core.programs.languages import LANGUAGES, Files
from unoarena._core.text import some
from unoarena._core.uploads import names
from unoarena.errors import BotLoadError

MOST_FOLDERS_DOWN = 3

_DEFINES_A_CLASS = re.compile(rb"^(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?class[ \t]+\S+?[ \t]*\(", re.M)
_IMPORT = re.compile(rb"(?:^|;)[^\w#;\n]*+(?:from|import)[ \t]+([\w.]++(?:, *+\w++){0,20}+)", re.M)
_NOT_THE_BOT = ("test_", "conftest", "setup.", ".")
_BYTES_SEARCHED_FOR_IMPORTS = 1 << 20
_MOST_FILES_SEARCHED = 5 * names.MAX_FILES
_EXPORT = (
    "A notebook cannot be a bot. Export it with `jupyter nbconvert --to script {name}`, or in "
    "Colab with File > Download > Download .py. Keep the imports and the Bot class, delete the "
    "lines that train or test it, and give that .py file."
)


@dataclass(frozen=True)
class Place:
    folder: str
    """Relative, and empty for the top."""
    program: ProgramConfig | None = None
    """None for a bot in Python."""


def find_in_upload(contents: Mapping[str, bytes]) -> Place:
    return _find({name: content.__bytes__ for name, content in contents.items()})


def find_in_folder(folder: Path, *, programs: bool = True) -> Place:
    """`programs` is false for an upload from before programs, whose bot.toml is only data."""
    files = {path.relative_to(folder).as_posix(): path.read_bytes for path in _listing(folder)}
    return _find({name: files[name] for name in files if programs or not _is_config(name)})


def top_of_upload(folder: Path) -> Path:
    """An upload leaves out the folders that all its files are in."""
    return Path(os.path.commonpath([path.parent for path in _listing(folder)] or [folder]))


def _find(files: Files) -> Place:
    """The highest folder that holds a bot, or else the top."""
    folders: dict[str, list[str]] = {}
    for path in filter(may_be_a_bot, files):
        folder, _, name = path.rpartition("/")
        folders.setdefault(folder, []).append(name)
    ours = {"unoarena", ""} | {x.removesuffix(".py") for path in files for x in path.split("/")}
    for depth in range(MOST_FOLDERS_DOWN + 1):
        level = [each for each in sorted(folders) if len(PurePosixPath(each).parts) == depth]
        found = [each for each in level if _holds_a_bot(files, each, folders[each], ours)]
        named = [each for each in found if any(map(_is_named_bot, folders[each]))]
        if len(found := named or found) > 1:
            raise BotLoadError(f"There are bots in several folders: {some(found, 5)}. Give one.")
        if found:
            return Place(found[0], read_config(_within(files, found[0])))
    return Place("")


def _within(files: Files, folder: str) -> Files:
    prefix = f"{folder}/" if folder else ""
    return {path[len(prefix) :]: files[path] for path in files if path.startswith(prefix)}


def _holds_a_bot(files: Files, folder: str, candidates: list[str], ours: set[str]) -> bool:
    if any(map(_is_named_bot, candidates)):
        return True
    # A script that defines a class of its own, as one for training does, is no bot.
    sources = ((name, files[f"{folder}/{name}".lstrip("/")]) for name in candidates)
    return any(
        may_define_a_bot(name, source := read()) and ours & imported_by(source)
        for name, read in sources
    )


def may_define_a_bot(name: str, source: bytes) -> bool:
    text = as_ascii(source)
    return not name.startswith(_NOT_THE_BOT) and _DEFINES_A_CLASS.search(text) is not None


def imported_by(source: bytes) -> set[str]:
    """Top-level names, roughly: the arena itself does not parse code that nobody vouches for."""
    listed = b",".join(_IMPORT.findall(as_ascii(source[:_BYTES_SEARCHED_FOR_IMPORTS]))).decode()
    return {name.strip().partition(".")[0] for name in listed.split(",") if name}


def as_ascii(source: bytes) -> bytes:
    """Keywords read the same in every encoding that a source may have, but for UTF-16's zeros."""
    return source.replace(b"\0", b"").replace(b"\r", b"\n")


def _listing(top: Path) -> Iterator[Path]:
    """The highest first, and not without end, since a user may name their home folder."""
    waiting, seen = [top], 0
    while waiting and seen < _MOST_FILES_SEARCHED:
        folder = waiting.pop(0)
        with suppress(PermissionError):
            for entry in sorted(folder.iterdir()):
                seen += 1
                if is_left_out(entry):
                    continue
                if os.path.isfile(entry):
                    yield entry
                elif entry.is_dir() and not folder.resolve().is_relative_to(entry.resolve()):
                    waiting.append(entry)


def is_left_out(entry: Path) -> bool:
    if names.is_litter(entry.name):
        return True
    return os.path.isdir(entry) and any(os.path.exists(entry / x) for x in names.GENERATED_MARKS)


def _is_config(path: str) -> bool:
    return path.rpartition("/")[2].lower() == CONFIG_FILE


def _is_named_bot(name: str) -> bool:
    return name.lower() in ("bot.py", CONFIG_FILE)


def may_be_a_bot(path: str) -> bool:
    return path.lower().endswith(".py") or _is_config(path)


def way_out(paths: Collection[str], otherwise: str = "") -> str:
    """For files among which no bot was found."""
    by_suffix = {PurePosixPath(path).suffix.lower(): path for path in sorted(paths, reverse=True)}
    if hidden := [path for path in paths if path.lower().endswith(f"{CONFIG_FILE}.txt")]:
        return f"Rename {hidden[0]} to {CONFIG_FILE}."
    if notebook := by_suffix.get(".ipynb"):
        return _EXPORT.format(name=f'"{notebook}"' if " " in notebook else notebook)
    for language in LANGUAGES.values():
        if by_suffix.keys() & set(language.suffixes):
            return (
                f"A bot in {language.title} is a folder with a file {CONFIG_FILE} that says: "
                f'language = "{language.name}". The starter has one: download it from the arena\'s '
                f"site, or run: unoarena new NAME --language {language.name}"
            )
    if inner := by_suffix.get(".zip"):
        return f"If the bot is in {inner}, give that zip itself."
    return otherwise or "Give a .py file or a folder that holds the bot, or a zip of that."


def way_out_of(folder: Path, otherwise: str) -> str:
    return way_out([path.relative_to(folder).as_posix() for path in _listing(folder)], otherwise)


def why_not_a_bot(file: Path) -> str:
    return f"{file.name} is not a bot. {way_out([file.name])}"


def whole_bot(path: Path) -> Path:
    """A program's file stands for the folder that it is in."""
    if os.path.isfile(path) and path.suffix.lower() not in (".py", ".zip", ".ipynb"):
        with suppress(OSError):
            if any(map(_is_config, os.listdir(path.parent))):
                return path.parent
    return path
