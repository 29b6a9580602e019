"""Readers for the values of a tournament file. Each returns the value or says what is wrong."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

from unoarena._core.text import unknown
from unoarena.errors import InvalidInputError
from unoarena_server.tournaments.timetable import is_skipped
from unoarena_server.validation.names import check_name

_LARGEST_NUMBER = 10**15
_YEARS = range(2000, 2200)
_WHOLE = re.compile(r"[+-]?(\d{1,15}|\d{1,3}([,_ ]\d{3}){1,4})")
_AMOUNT = re.compile(r"(\d+(?:\.\d+)?|\.\d+)\s*([a-z]*)\s*")
_UNITS = {
    name: seconds
    for names, seconds in (
        ("ms msec millisecond milliseconds", 0.001),
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86400),
    )
    for name in names.split()
}
_FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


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


def text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise wrong(value, "some text in quotes")
    return value.strip()


def title(value: object, what: str) -> str:
    """A name that keeps its letter case."""
    name = str(value) if type(value) is int and 0 <= value < _LARGEST_NUMBER else text(value)
    check_name(name, what)
    return name


def flag(value: object) -> bool:
    word = value.strip().lower() if isinstance(value, str) else value
    if isinstance(word, str) and word in _FLAGS:
        return _FLAGS[word]
    if isinstance(word, int) and word in (0, 1):
        return bool(word)
    raise wrong(value, "true or false")


def whole(value: object, low: int, high: int | None = None) -> int:
    number = value
    if isinstance(value, str) and _WHOLE.fullmatch(value.strip()):
        number = int(re.sub("[,_ ]", "", value))
    elif isinstance(value, float) and value.is_integer():
        number = int(value)
    if type(number) is not int or not low <= number <= (high or _LARGEST_NUMBER - 1):
        span = f"from {low} to {high:,}" if high else f"of at least {low}"
        raise wrong(value, f"a whole number {span}")
    return number


def choice(value: object, what: str, choices: Sequence[str]) -> str:
    word = re.sub(r"[-_\s]+", "-", text(value).lower())
    for known in choices:
        if word.replace("-", "") == known.replace("-", ""):
            return known
    raise InvalidInputError(unknown(what, word, choices))


def duration(value: object, low: str, high: str) -> float:
    """Seconds, from a number of them or from text such as "1h 30m"."""
    seconds = _seconds(value) if isinstance(value, str) else value
    if isinstance(seconds, bool) or not isinstance(seconds, int | float):
        raise wrong(value, 'a length of time such as "100ms", "1s", "5m" or "1h 30m"')
    if not (_seconds(low) or 0) <= seconds <= (_seconds(high) or 0):
        raise wrong(value, f'a length of time from "{low}" to "{high}"')
    return float(seconds)


def _seconds(written: str) -> float | None:
    written = written.strip().lower()
    amounts = _AMOUNT.findall(written[:80])
    if not amounts or len(written) > 80 or _AMOUNT.sub("", written):
        return None
    if len(amounts) == 1 and not amounts[0][1]:
        return float(amounts[0][0])
    if any(unit not in _UNITS for _, unit in amounts):
        return None
    return round(sum(float(amount) * _UNITS[unit] for amount, unit in amounts), 9)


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
