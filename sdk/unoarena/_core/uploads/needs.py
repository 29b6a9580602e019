"""What an upload needs of a worker, and whether an arena has that. Nothing is ever installed."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from posixpath import dirname, join, normpath

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from unoarena._core.programs.languages import LANGUAGES, OTHER, PYTHON
from unoarena._core.text import decode, printable, some
from unoarena._core.uploads import layout
from unoarena._core.uploads.archive import DEFAULT_LIMIT
from unoarena._core.uploads.sdk_imports import imports_from_the_sdk
from unoarena.errors import InvalidInputError
from unoarena.records import Environment, Package, Toolchain

MAX_REQUIREMENTS_BYTES = 64 << 10
NUMBA = "numba"
"""An upload that needs it is also given the compiled simulator."""

DEFAULT_ENVIRONMENT = Environment(
    python="3.11",
    packages=tuple(Package(name=x, version="", modules=(x,)) for x in (NUMBA, "numpy")),
    languages=tuple(
        Toolchain(name=x.name, tool=x.tools[0], version="") for x in LANGUAGES.values()
    ),
    upload_limit=DEFAULT_LIMIT,
)
"""What to assume of an arena that cannot be asked."""

_FILE = "requirements.txt"
_LONGEST_LINE = 2000
_ON_EVERY_WORKER = {"numpy", "unoarena"}
# `pip freeze` lists these for anyone who has the SDK, and a bot is given its own.
_WITH_THE_SDK = {
    *("unoarena", "charset-normalizer", "click", "colorama", "grpcio", "markdown-it-py", "mdurl"),
    *("packaging", "platformdirs", "protobuf", "pygments", "rich", "typing-extensions"),
    *("pip", "setuptools", "wheel"),
}
_WHO_ADDS_PACKAGES = (
    "If the bot can do without one, take it out of the file or loosen its version. Otherwise the "
    "arena's operator can add it, with `unoarena serve --sandbox-requirements`. "
    "`unoarena environment` lists what there is."
)
_INCLUDES = re.compile(r"(?:-r|--requirement)[ =]*(\S+)")


@dataclass(frozen=True)
class Needs:
    language: str
    packages: frozenset[str]
    """Those that a worker has only if its operator has added them."""


def needs_of(
    contents: Mapping[str, bytes], environment: Environment, *, complete: bool = True
) -> Needs:
    """From an upload's files. Refuses one that needs more than a `complete` environment has."""
    place = layout.find_in_upload(contents)
    language = (place.program.language or OTHER) if place.program else PYTHON
    python = environment.python or DEFAULT_ENVIRONMENT.python
    files = [
        name for name in contents if name.lower() in (_FILE, join(place.folder, _FILE).lower())
    ]
    required = [
        each
        for each in ([] if language in LANGUAGES else _requirements(contents, files))
        if canonicalize_name(each.name) not in _WITH_THE_SDK and _applies(each, python)
    ]
    simulates = language == PYTHON and imports_from_the_sdk(contents, "sim")
    if complete:
        _check_language(language, environment)
        if simulates and NUMBA not in [x.name for x in environment.packages]:
            raise InvalidInputError(
                "The bot imports unoarena.sim, and this arena's bots have no Numba. Its operator "
                "can add numba to the file of `unoarena serve --sandbox-requirements`, and "
                "`unoarena connect` plays the bot from your own machine."
            )
        _check_packages(required, environment)
    imported = imported_from_outside(contents)
    packages = {x.name for x in environment.packages if imported.intersection(x.modules)}
    packages |= {canonicalize_name(each.name) for each in required}
    packages |= {NUMBA} if simulates else set()
    return Needs(language, frozenset(packages - _ON_EVERY_WORKER - _WITH_THE_SDK))


def imported_from_outside(contents: Mapping[str, bytes]) -> set[str]:
    sources = {name: source for name, source in contents.items() if name.lower().endswith(".py")}
    own = {part.removesuffix(".py") for name in sources for part in name.split("/")}
    return set().union(*map(layout.imported_by, sources.values())) - own


def _check_language(name: str, environment: Environment) -> None:
    offered = list(dict.fromkeys(each.name for each in environment.languages))
    if name in LANGUAGES and name not in offered:
        raise InvalidInputError(
            f"This arena has no {LANGUAGES[name].title}. It takes {', '.join([PYTHON, *offered])}. "
            f"Its operator can install {LANGUAGES[name].tools[0]} on a worker, and "
            "`unoarena connect` plays the bot from your own machine."
        )


def _check_packages(required: list[Requirement], environment: Environment) -> None:
    lacking = []
    for each in required:
        versions = [
            x.version for x in environment.packages if x.name == canonicalize_name(each.name)
        ]
        if not versions:
            lacking.append(each.name)
        elif all(versions) and not any(each.specifier.contains(x, True) for x in versions):
            lacking.append(f"{each.name}{each.specifier} (it has {versions[0]})")
    if lacking:
        raise InvalidInputError(
            f"The arena lacks what {_FILE} asks for: {some(lacking, 20)}. {_WHO_ADDS_PACKAGES}"
        )


def _requirements(contents: Mapping[str, bytes], files: list[str]) -> Iterator[Requirement]:
    room = MAX_REQUIREMENTS_BYTES
    for file in files:
        if (room := room - len(contents[file])) < 0:
            raise InvalidInputError(
                f"{file} is over the limit of {MAX_REQUIREMENTS_BYTES:,} bytes. List only the "
                "packages that the bot imports."
            )
        for number, line in enumerate(_lines(file, contents[file]), 1):
            if included := _INCLUDES.fullmatch(line):
                other = normpath(join(dirname(file), included[1]))
                files += [other] * (other in contents and other not in files)
            elif requirement := _requirement(line, f"{file}, line {number}"):
                yield requirement


def _lines(file: str, data: bytes) -> Iterator[str]:
    try:
        text = decode(data).text if data.strip() else ""
    except InvalidInputError as error:
        raise InvalidInputError(f"{file}: {error}") from None
    for line in text.split("\n"):
        yield re.split(r"(?:^|\s)#|\s--hash", line, maxsplit=1)[0].strip().rstrip("\\").strip()


def _requirement(line: str, where: str) -> Requirement | None:
    # Options say where pip should look, and the SDK may be named by its path or its address.
    is_option = line.startswith("-") and not line.startswith(("-e", "--editable"))
    if not line or is_option or re.search("uno.?arena", line, re.IGNORECASE):
        return None
    if len(line) <= _LONGEST_LINE:
        with suppress(InvalidRequirement, RecursionError):
            return Requirement(line)
    raise InvalidInputError(
        f"{where}: {printable(line, 80)!r} names no package. Write one on each line, such as "
        "scikit-learn>=1.5. The arena installs nothing from an upload."
    )


def _applies(requirement: Requirement, python: str) -> bool:
    """On a worker, whatever the author's own system is."""
    worker = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix"}
    worker |= {"python_version": ".".join(python.split(".")[:2]), "python_full_version": python}
    try:
        return requirement.marker is None or requirement.marker.evaluate(worker)
    except (ValueError, KeyError):
        return True
