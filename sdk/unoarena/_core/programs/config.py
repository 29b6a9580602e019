"""Reading bot.toml."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from unoarena._core.programs.languages import ALIASES, LANGUAGES, Files
from unoarena._core.text import decode, parse_toml, unknown
from unoarena.errors import BotLoadError, InvalidInputError

CONFIG_FILE = "bot.toml"
MAX_CONFIG_BYTES = 4 << 10
OPTIONAL_FIELDS = ("discards", "unseen")
"""The parts of a view that are long, and so are sent only to a program that asks for them."""

_KEYS = ("language", "build", "run", "include")
_SHELL_WORDS = {"&&", "||", ";", "|", ">", "<"}
_MOST_PATTERNS, _LONGEST_PATTERN = 10, 100
_SUBCLASS = re.compile(rb"^class[ \t]+\w+\(", re.MULTILINE)


@dataclass(frozen=True)
class ProgramConfig:
    language: str
    """Empty if it names only its own commands."""
    build: tuple[str, ...]
    """Empty if there is nothing to build."""
    run: tuple[str, ...]
    include: tuple[str, ...] = ()


def read_config(files: Files) -> ProgramConfig | None:
    """From the files of a bot's folder, by relative path. None for a bot in Python."""
    name = next((path for path in files if path.lower() == CONFIG_FILE), None)
    if name is None:
        return None
    try:
        fields = _fields(files[name](), files)
        return None if fields is None else _config(fields, files)
    except InvalidInputError as error:
        raise BotLoadError(f"{name}: {error}") from None


def _fields(data: bytes, files: Files) -> dict[str, Any] | None:
    """None where a bot in Python has a file of this name for its own settings."""
    scripts = [files[x] for x in files if x.lower().endswith(".py") and "/" not in x]
    if scripts and not any(key in data.replace(b"\0", b"").lower() for key in (b"lang", b"run")):
        return None
    has_class = any(_may_define_a_bot(read()) for read in scripts)
    if len(data) > MAX_CONFIG_BYTES:
        if has_class:
            return None
        raise InvalidInputError(f"It is over the limit of {MAX_CONFIG_BYTES:,} bytes.")
    text = decode(data).text if data.strip() else ""
    fields = {key.strip().lower(): value for key, value in _parse(text).items()}
    if not scripts or _language(fields) in LANGUAGES:
        return fields
    if not isinstance(run := fields.get("run"), str | list):
        return None
    if has_class and (fields.keys() - set(_KEYS) or not _starts_a_program(run, files)):
        return None
    return fields


def _may_define_a_bot(source: bytes) -> bool:
    return b"unoarena" in source and _SUBCLASS.search(source) is not None


def _starts_a_program(run: str | list[object], files: Files) -> bool:
    """One of the bot's own, as `python bot.py` does not unless that script reads its input."""
    words = run.split() if isinstance(run, str) else [x for x in run if isinstance(x, str)]
    return any(
        not word.endswith(".py") or re.search(rb"stdin|\binput\(", files[word]())
        if word in files
        else word.startswith("./")
        for word in set(words)
    )


def _language(fields: Mapping[str, object]) -> str:
    name = _word(fields.get("language", ""))
    return ALIASES.get(name, name)


def _word(value: object) -> str:
    return value.strip().lower() if isinstance(value, str) else ""


def _config(fields: Mapping[str, object], files: Files) -> ProgramConfig:
    name = _language(fields)
    for key in fields.keys() - set(_KEYS):
        raise InvalidInputError(unknown("key", key, _KEYS))
    run = _command("run", fields.get("run"), files)
    build = _command("build", fields.get("build"), files)
    include = _included(fields.get("include", []))
    if name not in LANGUAGES:
        if run:
            return ProgramConfig("", build or (), run, include)
        if name:
            raise InvalidInputError(
                f"{unknown('language', name, LANGUAGES)} For any other, say how it starts: "
                'run = ["perl", "bot.pl"]'
            )
        raise InvalidInputError(
            f'It needs a line such as language = "cpp": {", ".join(LANGUAGES)}.'
        )
    language = LANGUAGES[name]
    sources = language.sources(files)
    knows_build = build is not None or language.build is None
    if not sources and not (knows_build and (run or language.makes_binary)):
        raise InvalidInputError(
            f"There is no {language.suffixes[0]} file beside it, or in src. Move the sources "
            "there, or give both `build` and `run`."
        )
    if build is None:
        build = tuple(language.build(sources, files)) if language.build else ()
    return ProgramConfig(name, build, run or tuple(language.run(sources, files)), include)


def _parse(text: str) -> dict[str, Any]:
    try:
        return parse_toml(text)
    except InvalidInputError as error:
        raise InvalidInputError(str(error).replace('name = "friday"', 'language = "cpp"')) from None


def _command(key: str, value: object, files: Files) -> tuple[str, ...] | None:
    if value is None:
        return None
    match value:
        case [str(line)] if " " in line and line.removeprefix("./") not in files:
            value = line
    try:
        words = shlex.split(value) if isinstance(value, str) else value
    except ValueError as error:
        raise InvalidInputError(f"`{key}` cannot be read: {error}.") from None
    if not isinstance(words, list) or not all(isinstance(x, str) and "\0" not in x for x in words):
        raise InvalidInputError(f'`{key}` is a list of words, such as ["make", "bot"].')
    if _SHELL_WORDS.intersection(words):
        raise InvalidInputError(
            f'`{key}` is one command, and no shell reads it. For several: ["sh", "-c", "a && b"]'
        )
    if sum("*" in word for word in words) > _MOST_PATTERNS:
        raise InvalidInputError(f"`{key}` has more than {_MOST_PATTERNS} words with a * in them.")
    return tuple(path for word in words for path in _expanded(word, files))


def _expanded(word: str, files: Files) -> list[str]:
    """As a shell would, so that `*.cpp` means the same on every system."""
    if "*" not in word or len(word) > _LONGEST_PATTERN:
        return [word]
    level = (path for path in sorted(files) if path.count("/") == word.count("/"))
    return [path for path in level if fnmatchcase(path, word)] or [word]


def _included(value: object) -> tuple[str, ...]:
    wanted = [_word(x) for x in (value if isinstance(value, list) else [value])]
    for field in set(wanted) - set(OPTIONAL_FIELDS):
        raise InvalidInputError(unknown("field to include", field, OPTIONAL_FIELDS))
    return tuple(field for field in OPTIONAL_FIELDS if field in wanted)
