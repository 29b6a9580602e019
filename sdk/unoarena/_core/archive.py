"""A bot's source as a zip archive: packing it, and checking one that nobody vouches for."""

import hashlib
import io
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from unoarena._core.imports import neighbours
from unoarena._core.text import printable
from unoarena.errors import InvalidInputError, LimitError

DEFAULT_LIMIT = 20 << 20
MAX_FILES = 2000
MAX_NAME_BYTES = 255
# What an archive may add to its contents: two headers for each file, each with its name.
MAX_OVERHEAD = 2 << 20

_LEFT_OUT = (
    *(".git", ".hg", ".svn"),
    *("__pycache__", "*.pyc", "*.pyo", "*.egg-info", ".cache", ".*_cache", ".hypothesis"),
    *(".tox", ".nox", ".coverage", ".ipynb_checkpoints", "node_modules"),
    *(".idea", ".vscode", ".vs", "*~", "~$*", ".*.sw?", ".#*", "#*#"),
    *(".ds_store", "._*", "__macosx", "thumbs.db", "desktop.ini"),
    *(".env", ".env.*", "*.env", ".envrc"),
)
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)


@dataclass(frozen=True)
class Manifest:
    """What an archive holds."""

    digest: str
    """SHA-256, in hex, of the names and contents, however they were zipped."""
    files: tuple[str, ...]
    """Sorted relative paths, with forward slashes."""
    size: int
    """The bytes of all files, unpacked."""


def pack(path: Path, limit: int = DEFAULT_LIMIT) -> bytes:
    """Zip one .py file or a folder. The same source always gives the same bytes."""
    buffer = io.BytesIO()
    try:
        files = _collect(path, confined=True)
        _check_size({name: file.stat().st_size for name, file in files.items()}, limit)
        _check_names(list(files))
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, file in files.items():
                entry = zipfile.ZipInfo(name)
                entry.create_system = 3
                entry.external_attr = (stat.S_IFREG | 0o644) << 16
                archive.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)
    except OSError as error:
        raise _unreadable(path, error) from None
    return buffer.getvalue()


def inspect(data: bytes, limit: int = DEFAULT_LIMIT) -> Manifest:
    """Check an untrusted archive, without running or writing anything."""
    files = _read(data, limit)
    digest = _digest((name, hashlib.sha256(content).digest()) for name, content in files.items())
    return Manifest(digest, tuple(files), sum(map(len, files.values())))


def unpack(data: bytes, folder: Path, limit: int = DEFAULT_LIMIT) -> None:
    """Check an archive, then write its files into a new or empty folder."""
    for name, content in _read(data, limit).items():
        target = folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as file:
            file.write(content)


def source_digest(path: Path) -> str:
    """The digest that `path` would have as an upload, whatever its size and its links.

    A file's also covers the files beside it that it imports, since they are the bot's code too.
    """
    try:
        files = _collect(path, confined=False)
        if path.is_file():
            files |= {file.relative_to(path.parent).as_posix(): file for file in neighbours(path)}
        return _digest((name, _hash_file(file)) for name, file in files.items())
    except OSError as error:
        raise _unreadable(path, error) from None


def _hash_file(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _digest(hashes: Iterable[tuple[str, bytes]]) -> str:
    digest = hashlib.sha256()
    for name, content_hash in sorted(hashes):
        digest.update(name.encode(errors="surrogatepass") + b"\0" + content_hash)
    return digest.hexdigest()


def _collect(path: Path, *, confined: bool) -> dict[str, Path]:
    if stat.S_ISDIR(path.stat().st_mode):
        root = path.resolve()
        found = {
            file.relative_to(path).as_posix(): file
            for file in _walk(path, (root,), root if confined else None)
        }
    elif path.is_file() and path.suffix.lower() == ".py":
        found = {path.name: path}
    else:
        raise InvalidInputError(f"{path} is not a bot's source. Give a .py file or a folder.")
    # macOS spells accents in file names apart from their letters.
    return dict(sorted((unicodedata.normalize("NFC", name), file) for name, file in found.items()))


def _walk(folder: Path, above: tuple[Path, ...], fence: Path | None) -> Iterator[Path]:
    for entry in folder.iterdir():
        if any(fnmatchcase(entry.name.lower(), pattern) for pattern in _LEFT_OUT):
            continue
        if entry.is_dir() and any((entry / mark).exists() for mark in _ENVIRONMENT_MARKS):
            continue
        if not entry.exists():
            if fence:
                raise InvalidInputError(f"The link {entry} leads nowhere. Mend it or remove it.")
            continue
        target = entry.resolve()
        if fence and not target.is_relative_to(fence):
            raise InvalidInputError(
                f"The link {entry} leaves the bot's folder, for {target}. "
                "Put a copy in its place, or remove it."
            )
        if entry.is_file():
            yield entry
        elif entry.is_dir() and target not in above:
            yield from _walk(entry, (*above, target), fence)


def _read(data: bytes, limit: int) -> dict[str, bytes]:
    if len(data) > limit + MAX_OVERHEAD:
        raise LimitError(
            f"The upload is {_amount(len(data))}, over the limit of {_amount(limit)}. "
            "Leave out the files that the bot does not need."
        )
    # zipfile would spend seconds listing a directory of this many entries.
    if data.count(b"PK\x01\x02") > 20 * MAX_FILES:
        raise _too_many_files()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for entry in archive.infolist():
                _check_entry(entry)
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            _check_size({entry.filename: entry.file_size for entry in entries}, limit)
            _check_names([entry.filename for entry in entries])
            files = {}
            for entry in entries:
                with archive.open(entry) as file:
                    # Asking for a length keeps a header that lies from inflating any further.
                    content = file.read(entry.file_size + 1)
                files[unicodedata.normalize("NFC", entry.filename)] = content
    except InvalidInputError:
        raise
    except _DAMAGE:
        raise InvalidInputError(
            "The upload is not a zip archive, or is damaged. Send it with `unoarena submit`."
        ) from None
    return dict(sorted(files.items()))


def _check_entry(entry: zipfile.ZipInfo) -> None:
    # `filename` has been cut at a NUL and, on Windows, has had its backslashes turned.
    _check_path(entry.orig_filename.removesuffix("/"))
    _check_path(entry.filename.removesuffix("/"))
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        raise _refusal(entry.filename, "is a link or a device. Put a plain file in its place")
    if entry.flag_bits & 1:
        raise _refusal(entry.filename, "is encrypted. Zip it without a password")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise _refusal(entry.filename, "has an unusual compression. Zip it with deflate")


def _check_path(name: str) -> None:
    parts = name.split("/")
    if name.startswith("/") or name[1:2] == ":" or ".." in parts:
        raise _refusal(name, "leaves the bot's folder. Use a path inside it")
    if "\\" in name or ":" in name:
        raise _refusal(name, "has a backslash or a colon in its name. Rename it")
    if printable(name) != name or "\n" in name or "\t" in name or {"", "."} & set(parts):
        raise _refusal(name, "is not a usable file name. Rename it")
    if len(unicodedata.normalize("NFC", name).encode()) > MAX_NAME_BYTES:
        raise _refusal(name, f"has a path of over {MAX_NAME_BYTES} bytes. Shorten it")


def _check_names(names: list[str]) -> None:
    if len(names) > MAX_FILES:
        raise _too_many_files()
    seen: dict[str, str] = {}
    for name in names:
        _check_path(name)
        key = unicodedata.normalize("NFC", name).casefold()
        if key in seen:
            raise _refusal(name, "is there twice, letter case aside. Keep one")
        seen[key] = name
    for key in seen:
        while key := key.rpartition("/")[0]:
            if key in seen:
                raise _refusal(seen[key], "is both a file and a folder. Rename one")
    if not any(key.endswith(".py") for key in seen):
        raise InvalidInputError(
            "The upload has no Python file. Give the bot's .py file, or the folder that holds it."
        )


def _check_size(sizes: Mapping[str, int], limit: int) -> None:
    if (total := sum(sizes.values())) > limit:
        largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:3]
        listed = ", ".join(f"{printable(name, 100)} ({_amount(sizes[name])})" for name in largest)
        raise LimitError(
            f"The bot's files come to {_amount(total)}, over the limit of {_amount(limit)}. "
            f"The largest: {listed}. Move out what the bot does not need, or use "
            "`unoarena connect`, which has no limit."
        )


def _amount(size: int) -> str:
    return f"{size / (1 << 20):,.1f} MiB" if size >= 1 << 20 else f"{size:,} bytes"


def _too_many_files() -> LimitError:
    return LimitError(
        f"The upload has more than {MAX_FILES:,} files. Move out what the bot does not need."
    )


def _refusal(name: str, problem: str) -> InvalidInputError:
    return InvalidInputError(f"In the upload, {name[:100]!r} {problem}.")


def _unreadable(path: Path, error: OSError) -> InvalidInputError:
    return InvalidInputError(
        f"Cannot read {error.filename or path}: {error.strerror}. Check its name and permissions."
    )
