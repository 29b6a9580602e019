from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from unoarena.errors import InvalidInputError
from unoarena_server.tournaments.timetable import next_run


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def runs(schedule, zone, start, end):
    found = []
    while (start := next_run(schedule, zone, start)) < end:
        found.append(start)
    return found


@pytest.mark.parametrize(
    ("schedule", "after", "expected"),
    [
        ("0 18 * * fri", "2030-05-13 00:00", "2030-05-17 16:00"),
        ("0 18 * * fri", "2030-05-17 16:00", "2030-05-24 16:00"),
        ("0 18 * * fri", "2030-05-17 15:59:59.9", "2030-05-17 16:00"),
        ("*/5 * * * * *", "2030-05-17 16:00:01", "2030-05-17 16:00:05"),
        ("0 18 * * Friday", "2030-05-13 00:00", "2030-05-17 16:00"),
        ("0 18 * * monday-wednesday", "2030-05-14 00:00", "2030-05-14 16:00"),
        ("0 18 1 january *", "2030-05-13 00:00", "2031-01-01 17:00"),
        ("0 18 * * sat-sun", "2030-05-13 00:00", "2030-05-18 16:00"),
        ("0 18 * * sat-sun", "2030-05-18 16:00", "2030-05-19 16:00"),
        ("0 18 * * sat-sun", "2030-05-19 16:00", "2030-05-25 16:00"),
        ("0 18 * * wed,friday-monday", "2030-05-19 16:00", "2030-05-20 16:00"),
        ("@daily", "2030-01-01 12:00", "2030-01-01 23:00"),
        # The clocks jump over 02:30, so the run is at the jump.
        ("30 2 * * *", "2030-03-30 12:00", "2030-03-31 01:00"),
        # Asked during the repeated hour, after the first 02:30 has run.
        ("30 2 * * *", "2030-10-27 01:10", "2030-10-28 01:30"),
    ],
)
def test_the_next_run_in_berlin(schedule, after, expected):
    assert next_run(schedule, "Europe/Berlin", utc(after)) == utc(expected)


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"])
@pytest.mark.parametrize("schedule", ["30 2 * * *", "0 0 * * *", "45 1 * * *", "30 23 * * *"])
def test_a_daily_series_runs_once_on_each_day_of_a_year(schedule, zone):
    start = datetime(2030, 1, 1, tzinfo=ZoneInfo(zone))
    year = runs(schedule, zone, start - timedelta(seconds=1), start.replace(year=2031))
    days = [run.astimezone(ZoneInfo(zone)).date() for run in year]
    assert len(days) == len(set(days)) == 365


def test_the_repeated_hour_does_not_run_twice():
    night = runs("*/30 * * * *", "Europe/Berlin", utc("2030-10-26 23:45"), utc("2030-10-27 02:15"))
    assert [f"{run:%H:%M}" for run in night] == ["00:00", "00:30", "02:00"]


def test_a_schedule_that_never_comes_is_refused():
    with pytest.raises(InvalidInputError, match="never runs"):
        next_run("0 0 */31 2 mon#5", "UTC", utc("2030-01-01 00:00"))
