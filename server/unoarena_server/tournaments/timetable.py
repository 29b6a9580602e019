"""When a series runs next."""

import functools
import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from unoarena._core.text import unknown
from unoarena.errors import InvalidInputError

_LONGEST_SCHEDULE = 200
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_FULL_NAMES = {
    name: name[:3]
    for name in (
        *("monday", "tues", "tuesday", "wednesday", "thur", "thurs", "thursday", "friday"),
        *("saturday", "sunday", "january", "february", "march", "april", "june", "july"),
        *("august", "sept", "september", "october", "november", "december"),
    )
}
_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * sun",
    "@monthly": "0 0 1 * *",
}


def next_run(schedule: str, timezone: str | None, after: datetime) -> datetime:
    """The first run of a cron line later than the aware time `after`, in UTC.

    A time on the wall clock runs once: at its first passing when the clocks go back, and at the
    moment of the change when they jump over it.
    """
    zone = find_zone(timezone or "UTC")
    # Given a zone, cronsim repeats or skips some runs at a change, so it sees the wall clock only.
    for wall in _wall_times(schedule, after.astimezone(zone).replace(tzinfo=None)):
        while is_skipped(wall, zone):
            wall = wall.replace(second=0) + timedelta(minutes=1)
        run = wall.replace(tzinfo=zone, fold=0).astimezone(UTC)
        if run > after:
            return run
    raise InvalidInputError(f"The schedule {schedule!r} never runs. Check its day and month.")


def is_skipped(wall: datetime, zone: ZoneInfo) -> bool:
    """Whether the clocks of `zone` jump over this local time."""
    return wall.replace(tzinfo=zone).astimezone(UTC).astimezone(zone).replace(tzinfo=None) != wall


def find_zone(name: str) -> ZoneInfo:
    """The time zone of an IANA name, in any letter case."""
    zones = _zones()
    wanted = name.strip().lower().replace(" ", "_")
    if wanted in zones:
        return ZoneInfo(zones[wanted])
    same_city = [zone for key, zone in zones.items() if key.endswith(f"/{wanted}")]
    raise InvalidInputError(unknown("time zone", name, same_city or zones.values()))


@functools.cache
def _zones() -> dict[str, str]:
    # "localtime" is whatever one machine is set to, and an arena may span several.
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime"})}


def _wall_times(schedule: str, after: datetime) -> CronSim:
    try:
        if len(schedule) > _LONGEST_SCHEDULE:
            raise CronSimError(f"Over {_LONGEST_SCHEDULE} characters")
        line = schedule.strip().lower()
        return CronSim(_SHORTHANDS.get(line) or _abbreviated(line), after)
    except CronSimError as error:
        cause = str(error).lower()
        raise InvalidInputError(
            f"The schedule {schedule[:80]!r} is not a cron line: {cause}. Give the minute, hour,"
            ' day of the month, month and day of the week, as in "0 18 * * fri".'
        ) from None


def _abbreviated(line: str) -> str:
    """With the names that cron knows. A range that runs over Sunday is listed day by day."""

    def days(found: re.Match[str]) -> str:
        first, last = (_DAYS.index(found[at]) for at in (1, 2))
        week = (_DAYS[first:] + _DAYS[: last + 1])[:: int(found[3] or 1) or 1]
        return ",".join(week) if first > last else found[0]

    line = re.sub("[a-z]{4,}", lambda word: _FULL_NAMES.get(word[0], word[0]), line)
    day = "|".join(_DAYS)
    return re.sub(rf"\b({day})-({day})(?:/([0-9]{{1,2}}))?(?![\w/])", days, line)
