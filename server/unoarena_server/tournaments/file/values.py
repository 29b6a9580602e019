"""Readers for the values of a tournament file. Each returns the value or says what is wrong."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, time
from typing import Annotated, Any, NamedTuple
from zoneinfo import ZoneInfo

from pydantic import (
    Field,
    TypeAdapter,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
)

from unoarena._core.durations import to_seconds
from unoarena._core.text import unknown
from unoarena.errors import InvalidInputError
from unoarena_server.tournaments.spec import SEEDING_PREFIX
from unoarena_server.tournaments.timetable import find_zone, is_skipped, next_run
from unoarena_server.validation.names import check_name

MAX_STAGES = 10
MAX_VARIANTS = 50

# Far above the limit on entrants, which is checked later and then names the tournament's size.
_LONGEST_LIST = 20_000
_LARGEST_NUMBER = 10**15
_YEARS = range(2000, 2200)
_WHOLE = re.compile(r"[+-]?(\d{1,15}|\d{1,3}([,_ ]\d{3}){1,4})")
_SEEDINGS = ("rating", "listed", f"{SEEDING_PREFIX}NAME")


class Entrants(NamedTuple):
    bots: tuple[str, ...] = ()
    group: str | None = None
    everyone: bool = False


class MistakesError(InvalidInputError):
    """Several things are wrong with one value."""

    def __init__(self, mistakes: Sequence[str]) -> None:
        super().__init__(" ".join(mistakes))
        self.mistakes = mistakes


def wrong(value: object, wanted: str) -> InvalidInputError:
    """The error for a value that is not what its key takes."""
    if isinstance(value, list | dict):
        shown = "a list" if isinstance(value, list) else "a table"
    elif isinstance(value, bool):
        shown = str(value).lower()
    elif isinstance(value, int):
        shown = f"{value:,}" if abs(value) < _LARGEST_NUMBER else "a number that long"
    else:
        shown = repr(value[:80]) if isinstance(value, str) else str(value)
    return InvalidInputError(f"Give {wanted}, not {shown}.")


def _wanting(what: str, tidy: Callable[[object], object]) -> WrapValidator:
    """Have pydantic check a value once it is tidied, and refuse in our words and not in its own."""

    def validate(value: object, check: ValidatorFunctionWrapHandler) -> object:
        try:
            return check(tidy(value))
        except ValidationError:
            raise wrong(value, what) from None

    return WrapValidator(validate)


AS_TEXT = WithJsonSchema({"type": "string"})
FLAG = _wanting("true or false", lambda value: value.strip() if isinstance(value, str) else value)


def whole(low: int, high: int | None = None) -> tuple[object, ...]:
    """The annotations of a whole number in a range."""
    span = f"from {low} to {high:,}" if high else f"of at least {low}"
    limits = Field(strict=True, ge=low, le=high or _LARGEST_NUMBER - 1)
    return limits, _wanting(f"a whole number {span}", _as_int)


def number(low: int, high: int) -> tuple[object, ...]:
    """The annotations of any number in a range."""
    return Field(ge=low, le=high), _wanting(f"a number from {low} to {high:,}", _as_number)


def _as_number(value: object) -> object:
    """Pydantic reads one in quotes, but would take `true` for 1."""
    return None if isinstance(value, bool) else value


def _as_int(value: object) -> object:
    if isinstance(value, str) and _WHOLE.fullmatch(value.strip()):
        return int(re.sub("[,_ ]", "", value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


_RUN: TypeAdapter[int] = TypeAdapter(Annotated[int, *whole(1)])


def duration(low: str, high: str) -> tuple[object, ...]:
    """The annotations of a length of time in a range, as seconds."""
    limits = Field(ge=to_seconds(low), le=to_seconds(high), allow_inf_nan=False)
    in_range = _wanting(f'a length of time from "{low}" to "{high}"', _as_seconds)
    return limits, in_range, WithJsonSchema({"type": ["string", "number"]})


def _as_seconds(value: object) -> object:
    seconds = to_seconds(value) if isinstance(value, str) else value
    if type(seconds) not in (int, float):
        raise wrong(value, 'a length of time such as "100ms", "1s", "5m" or "1h 30m"')
    return seconds


def text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise wrong(value, "some text in quotes")
    return value.strip()


def title(value: object, what: str) -> str:
    """A name that keeps its letter case."""
    name = str(value) if type(value) is int and 0 <= value < _LARGEST_NUMBER else text(value)
    check_name(name, what)
    return name


def choice(value: object, what: str, choices: Sequence[str]) -> str:
    word = re.sub(r"[-_\s]+", "-", text(value).lower())
    for known in choices:
        if word.replace("-", "") == known.replace("-", ""):
            return known
    raise InvalidInputError(unknown(what, word, choices))


def moment(value: object, zone: ZoneInfo | None) -> datetime:
    """A date and time in UTC. One without an offset is a time on the clocks of `zone`."""
    wanted = 'a date and time such as "2030-05-17 18:00"'
    when = value
    if isinstance(value, str):
        written = re.sub(r"\s*UTC$", "Z", " ".join(value.upper().split()))
        try:
            when = datetime.fromisoformat(written) if ":" in written else None
        except ValueError:
            when = None
    if not isinstance(when, datetime):
        raise wrong(value, f"both parts of {wanted}" if isinstance(when, date | time) else wanted)
    if when.year not in _YEARS:
        raise wrong(value, f"a date from {_YEARS[0]} to {_YEARS[-1]}")
    if when.tzinfo is not None:
        return when.astimezone(UTC)
    local = f"{when:%Y-%m-%d %H:%M}"
    if zone is None:
        raise InvalidInputError(
            f'{local} is a local time. Add a line such as timezone = "Europe/Berlin",'
            f' or give its offset, as in "{local}+02:00".'
        )
    if is_skipped(when, zone):
        raise InvalidInputError(f"The clocks in {zone} jump over {local}. Choose another time.")
    if when.replace(tzinfo=zone).utcoffset() != when.replace(tzinfo=zone, fold=1).utcoffset():
        raise InvalidInputError(
            f"{local} comes twice in {zone}, as the clocks go back. Give its offset,"
            f' as in "{when.replace(tzinfo=zone).isoformat(" ", "minutes")}".'
        )
    return when.replace(tzinfo=zone).astimezone(UTC)


def bot(value: object) -> str:
    """A house bot's name, `owner/name` or `owner/name@3`, case-folded."""
    written = text(value)
    name, at, version = written.partition("@")
    parts = name.split("/")
    if len(parts) > 2 or (at and not re.fullmatch(r"0*[1-9][0-9]{0,8}", version)):
        raise wrong(written, 'a bot such as "random", "ada/sly" or "ada/sly@3"')
    checked = [check_name(owner, "account") for owner in parts[:-1]]
    checked.append(check_name(parts[-1], "bot"))
    return "/".join(checked) + (f"@{int(version)}" if at else "")


def distinct(value: object, read: Callable[[object], str], most: int) -> tuple[str, ...]:
    """A list with no item twice. A single item needs no brackets."""
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list):
        raise wrong(value, 'a list such as ["one", "two"]')
    if len(items) > most:
        raise InvalidInputError(f"The list has {len(items):,} items; the limit is {most:,}.")
    words, mistakes = [], []
    for item in items:
        try:
            words.append(read(item))
        except InvalidInputError as error:
            mistakes.append(str(error))
    mistakes += [
        f"{word[:200]!r} is listed {times} times. Keep one."
        for word, times in Counter(word.casefold() for word in words).items()
        if times > 1
    ]
    if mistakes:
        raise MistakesError(mistakes)
    return tuple(words)


def entrants(value: object) -> Entrants:
    listed = isinstance(value, list)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, dict):
        if [key.lower() for key in value] != ["group"]:
            raise InvalidInputError('A table here has one key, as in { group = "class-a" }.')
        (group,) = value.values()
        written = title(group, "group")
        return Entrants(group=check_name(written, "group"))
    if isinstance(value, str):
        kind, colon, group = value.partition(":")
        if colon and kind.strip().lower() == "group":
            return Entrants(group=check_name(group, "group"))
        if value.strip().lower() == "all":
            return Entrants(everyone=True)
    if value == []:
        raise InvalidInputError('The list is empty. Name some bots, or write "all".')
    if not listed:
        raise wrong(value, 'a list of bots in brackets, "all" or "group:NAME"')
    if isinstance(value, list) and any(_names_many(item) for item in value):
        raise InvalidInputError(
            'A group, or "all", cannot be listed with others. For several groups, write "all";'
            ' for house bots beside them, add a line such as yardsticks = ["greedy"]'
        )
    return Entrants(bots=bot_list(value))


def _names_many(item: object) -> bool:
    return isinstance(item, str) and bool(re.match(r"\s*(all\s*$|group\s*:)", item.lower()))


def bot_list(value: object) -> tuple[str, ...]:
    return distinct(value, bot, _LONGEST_LIST)


def variant_list(value: object) -> tuple[str, ...]:
    if names := distinct(value, text, MAX_VARIANTS):
        return names
    raise InvalidInputError('Name at least one, as in variants = ["wilderness"]')


def schedule(value: object) -> str:
    line = " ".join(text(value).split())
    next_run(line, "UTC", datetime(2000, 1, 1, tzinfo=UTC))
    return line


def seeding(value: object) -> str:
    kind, colon, name = text(value).partition(":")
    if not colon or kind.strip().lower() + colon != SEEDING_PREFIX:
        return choice(kind + colon + name, "seeding", _SEEDINGS)
    series, slash, run = name.partition("/")
    try:
        number = f"/{_RUN.validate_python(run)}" if slash else ""
    except ValidationError:
        raise wrong(run, "a whole number of at least 1") from None
    return SEEDING_PREFIX + title(series, "tournament") + number


def stage_list(value: object) -> list[dict[str, Any]]:
    tables = [value] if isinstance(value, dict) else value
    if not (isinstance(tables, list) and tables and all(isinstance(t, dict) for t in tables)):
        raise InvalidInputError("Start each stage with a line that reads [[stages]].")
    if len(tables) > MAX_STAGES:
        raise InvalidInputError(f"The file has {len(tables):,}; the limit is {MAX_STAGES}.")
    return tables


def zone_name(value: object) -> str:
    return find_zone(text(value)).key
