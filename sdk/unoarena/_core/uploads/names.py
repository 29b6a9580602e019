"""The names of an upload's files: those that are left out, and those that are refused."""

import re
import unicodedata
from collections.abc import Collection
from fnmatch import translate

from unoarena._core.text import printable
from unoarena.errors import InvalidInputError, LimitError

MAX_FILES = 2000
MAX_NAME_BYTES = 255

GENERATED_MARKS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", "CMakeCache.txt")
"""A folder that holds one of these was made by a tool, as Cargo's `target` is, and is left out."""

LITTER = (
    *(".git", ".hg", ".svn"),
    *("__pycache__", "*.pyc", "*.pyo", "*.egg-info", ".cache", ".*_cache", ".hypothesis"),
    *(".tox", ".nox", ".coverage", ".ipynb_checkpoints", "node_modules", ".gradle"),
    *(".idea", ".vscode", ".vs", "*~", "~$*", ".*.sw?", ".#*", "#*#"),
    *(".ds_store", "._*", "__macosx", "icon\r", "thumbs.db", "desktop.ini"),
    *(".env", ".env.*", "*.env", ".envrc"),
)
_IS_LITTER = re.compile("|".join(map(translate, LITTER)), re.IGNORECASE)
_NOT_ON_WINDOWS = re.compile(
    r'[<>"|?*]|[. ](?=/|$)'
    r"|(?<![^/])(con|prn|aux|nul|(com|lpt)[1-9¹²³]|conin\$|conout\$) *(?![^./])",
    re.IGNORECASE,
)


def is_litter(name: str) -> bool:
    """Whether a file or folder of this name belongs to a tool, or may hold secrets."""
    return _IS_LITTER.match(name) is not None


def check_path(name: str) -> None:
    parts = name.split("/")
    if name.startswith("/") or name[1:2] == ":" or ".." in parts:
        raise refusal(name, "leaves the bot's folder. Use a path inside it")
    if "\\" in name or ":" in name:
        raise refusal(name, "has a backslash or a colon in its name. Rename it")
    if printable(name) != name or "\n" in name or "\t" in name or {"", "."} & set(parts):
        raise refusal(name, "is not a usable file name. Rename it")
    if len(unicodedata.normalize("NFC", name).encode()) > MAX_NAME_BYTES:
        raise refusal(name, f"has a path of over {MAX_NAME_BYTES} bytes. Shorten it")


def check_names(names: Collection[str]) -> None:
    """Refuse what could not be unpacked safely."""
    if len(names) > MAX_FILES:
        raise too_many_files()
    seen: dict[str, str] = {}
    for name in names:
        check_path(name)
        key = unicodedata.normalize("NFC", name).casefold()
        if key in seen:
            raise refusal(name, "is there twice, letter case aside. Keep one")
        seen[key] = name
    for key in seen:
        while key := key.rpartition("/")[0]:
            if key in seen:
                raise refusal(seen[key], "is both a file and a folder. Rename one")


def check_portable(names: Collection[str]) -> None:
    """For new uploads only: release 0.1.0 stored such names, and those bots still play."""
    for name in names:
        if _NOT_ON_WINDOWS.search(name):
            raise refusal(
                name,
                "has a name that Windows forbids, so an organiser could not export it. Rename it: "
                "use none of < > \" | ? *, no dot or space at the end, and no device's name, such "
                "as aux, con or nul",
            )


def for_windows(name: str) -> str:
    """A relative path, with what Windows forbids in it written as %3F and the like."""
    return _NOT_ON_WINDOWS.sub(lambda found: f"%{ord(found[0][0]):X}{found[0][1:]}", name)


def too_many_files() -> LimitError:
    return LimitError(
        f"The upload has more than {MAX_FILES:,} files. Move out what the bot does not need."
    )


def refusal(name: str, problem: str) -> InvalidInputError:
    return InvalidInputError(f"In the upload, {name[:100]!r} {problem}.")
