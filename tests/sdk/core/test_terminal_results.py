"""Tournaments as the command shows them."""

from dataclasses import fields
from datetime import UTC, datetime, timedelta

from rich.console import Console

from unoarena._core.terminal import watch
from unoarena._core.terminal.results import local_time, next_start, status
from unoarena.records import Standing, Tournament


def record(kind, **given):
    return kind(**dict.fromkeys((each.name for each in fields(kind)), 0) | given)


def test_a_run_that_is_held_up_shows_why_and_no_time_in_the_past():
    def series(days, waiting_for):
        due = datetime.now(UTC) + timedelta(days)
        return record(Tournament, schedule="0 2 * * * UTC", next_run=due, waiting_for=waiting_for)

    for show in (next_start, status):
        assert show(series(-1, "nightly/1 to end")) == "waiting for nightly/1 to end"
        assert show(series(-1, "")) == "starting"
    ahead = series(1, "the operator: no worker is running")
    assert next_start(ahead) == local_time(ahead.next_run)


def test_a_narrow_terminal_keeps_the_end_of_a_watched_name():
    row = record(Standing, bot="alexandra-konstantinopoulou/tree-search-deep", version=7)
    shown = record(Tournament, name="cup", state="running", standings=(row,), next_run=None)
    screen = Console(width=40)
    with screen.capture() as capture:
        screen.print(watch._picture(shown, 10))
    assert "@7" in capture.get()
    assert "…" not in capture.get()
