"""A bot's source as a zip archive: packing it, and checking one that nobody vouches for."""

import hashlib
import io
import os
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, takewhile
from pathlib import Path

from unoarena._core.imports import neighbours
from unoarena._core.text import printable
from unoarena._core.uploads import layout, names
from unoarena.errors import InvalidInputError, LimitError

DEFAULT_LIMIT = 20 << 20
# What an archive may add to its contents: two headers for each file, each with its name.
MAX_OVERHEAD = 2 << 20
LARGEST = 1 << 30
"""A limit for where the operator's is not known, or has been applied already."""

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)
# With those that are left out, such as a virtual environment's.
_MOST_ENTRIES, _MEAN_DEPTH = 20 * names.MAX_FILES, 10
_WINDOWS, _UNIX = 0, 3
_NAMED_IN_UTF_8 = 0x800


@dataclass(frozen=True)
class Manifest:
    """What an archive holds."""

    digest: str
    """SHA-256, in hex, of the names and contents, however they were zipped."""
    contents: dict[str, bytes]
    """By relative path, with forward slashes, in order."""

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(self.contents)

    @property
    def size(self) -> int:
        return sum(map(len, self.contents.values()))


def pack(path: Path, limit: int = DEFAULT_LIMIT) -> bytes:
    """Zip one .py file, a folder or a zip's files. The same source always gives the same bytes."""
    try:
        if is_zip(path):
            with path.open("rb") as file:
                return zipped(_inspect(file, limit).contents)
        files = source_files(path, confined=True)
        _check_size({name: file.stat().st_size for name, file in files.items()}, limit)
        names.check_names(files)
        _check_acceptable(files)
        return zipped({name: file.read_bytes() for name, file in files.items()})
    except OSError as error:
        raise _unreadable(path, error) from None


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def zipped(contents: Mapping[str, bytes], compression: int = zipfile.ZIP_DEFLATED) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in contents.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = _UNIX
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, content, compression)
    return buffer.getvalue()


def inspect(data: bytes, limit: int = DEFAULT_LIMIT) -> Manifest:
    """Check a new upload, without running or writing anything.

    It comes to the same as the folder that it was zipped from, whichever tool did that.
    """
    _check_length(data, limit)
    return _inspect(io.BytesIO(data), limit)


def as_stored(data: bytes, manifest: Manifest) -> bytes:
    """A new upload as it came, unless `inspect` found something to tidy."""
    with suppress(InvalidInputError, LimitError):
        if read(data, manifest.size) == manifest.contents:
            return data
    return zipped(manifest.contents)


def read(data: bytes, limit: int = DEFAULT_LIMIT) -> dict[str, bytes]:
    """Every file of an archive that is safe to unpack, by its path."""
    _check_length(data, limit)
    return _read(io.BytesIO(data), limit, tidy=False)


def unpack(data: bytes, folder: Path, limit: int = DEFAULT_LIMIT, executable: bool = False) -> None:
    """Check an archive, then write its files into a new or empty folder.

    An upload keeps no permissions, so for a program all its files are made `executable`.
    """
    for name, content in read(data, limit).items():
        target = folder / (names.for_windows(name) if os.name == "nt" else name)
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as file:
            file.write(content)
        if executable:
            target.chmod(0o755)


def source_digest(path: Path) -> str:
    """The digest that `path` would have as an upload, whatever its size and its links.

    A file's also covers the files beside it that it imports, since they are the bot's code too.
    """
    try:
        files = source_files(path, confined=False)
        if path.is_file():
            files |= {file.relative_to(path.parent).as_posix(): file for file in neighbours(path)}
        return _digest((name, _hash_file(file)) for name, file in files.items())
    except OSError as error:
        raise _unreadable(path, error) from None


def source_files(path: Path, *, confined: bool) -> dict[str, Path]:
    """By their names in an upload. `confined` refuses a link that leaves the folder."""
    if stat.S_ISDIR(path.stat().st_mode):
        root = path.resolve()
        files = list(_walk(path, (root,), root if confined else None))
        relative = _unwrapped([file.relative_to(path).as_posix() for file in files])
        found = dict(zip(relative, files, strict=True))
    elif path.is_file() and path.suffix.lower() == ".py":
        found = {path.name: path}
    else:
        raise InvalidInputError(layout.why_not_a_bot(path))
    # macOS spells accents in file names apart from their letters.
    return dict(sorted((unicodedata.normalize("NFC", name), file) for name, file in found.items()))


def _hash_file(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _digest(hashes: Iterable[tuple[str, bytes]]) -> str:
    digest = hashlib.sha256()
    for name, content_hash in sorted(hashes):
        digest.update(name.encode(errors="surrogatepass") + b"\0" + content_hash)
    return digest.hexdigest()


def _walk(folder: Path, above: tuple[Path, ...], fence: Path | None) -> Iterator[Path]:
    for entry in folder.iterdir():
        if layout.is_left_out(entry):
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


def _unwrapped(paths: list[str]) -> list[str]:
    """Without the folders that all of them are in."""
    depth = _shared_depth([path.split("/") for path in paths])
    return [path.split("/", depth)[-1] for path in paths]


def _shared_depth(paths: list[list[str]]) -> int:
    levels = zip(*(parts[:-1] for parts in paths), strict=False)
    return len(list(takewhile(lambda level: len(set(level)) == 1, levels)))


def _inspect(file: io.BufferedIOBase, limit: int) -> Manifest:
    found = _read(file, limit, tidy=True)
    contents = dict(zip(_unwrapped(list(found)), found.values(), strict=True))
    _check_acceptable(contents)
    hashes = ((name, hashlib.sha256(content).digest()) for name, content in contents.items())
    return Manifest(_digest(hashes), contents)


def _check_acceptable(paths: Mapping[str, object]) -> None:
    names.check_portable(paths)
    if not any(map(layout.may_be_a_bot, paths)):
        raise InvalidInputError(
            f"The upload has no Python file and no bot.toml. {layout.way_out(paths)}"
        )


def _check_length(data: bytes, limit: int) -> None:
    if len(data) > limit + MAX_OVERHEAD:
        raise LimitError(
            f"The upload is {_amount(len(data))}, over the limit of {_amount(limit)}. "
            "Leave out the files that the bot does not need."
        )
    # zipfile would spend seconds listing a directory of this many entries.
    if data.count(b"PK\x01\x02") > _MOST_ENTRIES:
        raise names.too_many_files()


def _read(source: io.BufferedIOBase, limit: int, *, tidy: bool) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(source) as archive:
            listed = archive.infolist()
            # `filename` has been cut at a NUL and, on Windows, has had its backslashes turned.
            entries = _tidied(listed) if tidy else [(each.orig_filename, each) for each in listed]
            for name, entry in entries:
                _check_entry(name, entry)
            entries = [(name, entry) for name, entry in entries if not name.endswith("/")]
            _check_size({name: entry.file_size for name, entry in entries}, limit)
            names.check_names([name for name, _ in entries])
            files = {}
            for name, entry in entries:
                with archive.open(entry) as file:
                    # Asking for a length keeps a header that lies from inflating any further.
                    files[unicodedata.normalize("NFC", name)] = file.read(entry.file_size + 1)
    except InvalidInputError:
        raise
    except _DAMAGE:
        raise InvalidInputError(
            "The upload is not a zip archive, or is damaged. Zip it again, or give its folder."
        ) from None
    return dict(sorted(files.items()))


def _tidied(entries: list[zipfile.ZipInfo]) -> list[tuple[str, zipfile.ZipInfo]]:
    """Those that a folder's upload would have, under the names that their author gave them."""
    named = [(name, entry) for entry in entries if (name := _meant_name(entry))]
    if sum(name.count("/") for name, _ in named) > _MOST_ENTRIES * _MEAN_DEPTH:
        raise names.too_many_files()
    named = [each for each in named if not any(map(names.is_litter, each[0].split("/")))]
    paths = [name.split("/") for name, _ in named]
    top = _shared_depth([parts for parts in paths if parts[-1]])
    generated = {
        "/".join(parts[:at])
        for parts in paths
        for at, part in enumerate(parts)
        if at > top and part in names.GENERATED_MARKS
    }
    return [
        each
        for each, parts in zip(named, paths, strict=True)
        if generated.isdisjoint(accumulate(parts, "{}/{}".format))
    ]


def _meant_name(entry: zipfile.ZipInfo) -> str:
    name = entry.orig_filename
    if len(name) > 4 * names.MAX_NAME_BYTES:
        names.check_path(name)
    # Windows PowerShell writes backslashes, and Finder writes UTF-8 without saying so.
    if entry.create_system == _WINDOWS:
        name = name.replace("\\", "/")
    elif not entry.flag_bits & _NAMED_IN_UTF_8:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.removeprefix("./")


def _check_entry(name: str, entry: zipfile.ZipInfo) -> None:
    names.check_path(name.removesuffix("/"))
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        raise names.refusal(name, "is a link or a device. Put a plain file in its place")
    if entry.flag_bits & 1:
        raise names.refusal(name, "is encrypted. Zip it without a password")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise names.refusal(name, "has an unusual compression. Zip it with deflate")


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


def _unreadable(path: Path, error: OSError) -> InvalidInputError:
    return InvalidInputError(
        f"Cannot read {error.filename or path}: {error.strerror}. Check its name and permissions."
    )
