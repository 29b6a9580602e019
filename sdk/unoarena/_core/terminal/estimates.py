"""What a dry run says of a tournament."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from unoarena._core.terminal.output import say
from unoarena._core.text import some

if TYPE_CHECKING:
    from unoarena.records import Estimate


def _duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(2.0, seconds):.0f} seconds"


def print_estimate(estimate: "Estimate") -> None:
    if estimate.matches:
        matches = "1 match" if estimate.matches == 1 else f"{estimate.matches:,} matches"
        size = f"{matches} and {estimate.games:,} games"
        if estimate.ladder:
            size = f"about {estimate.games:,} games to settle, and then the ladder would rest"
        say(f"{estimate.entrants:,} bots would play {size}.")
        say(f"That would take about {_duration(estimate.seconds)}.")
    else:
        say(f"The file is sound, but has too few entrants so far: {estimate.entrants:,}.")
    if estimate.slowest:
        pace = f"{estimate.slowest_seconds * 1000:.3g} ms"
        say(f"The slowest bot is {estimate.slowest}, at {pace} a decision.")
    if estimate.unmeasured:
        say(f"Not measured yet, and taken to be quick: {some(estimate.unmeasured)}")
    if estimate.left_out:
        say(f"Left out, with no version that may play so far: {some(estimate.left_out)}")
    _print_times(estimate)
    say("Nothing was created.")


def _print_times(estimate: "Estimate") -> None:
    def when(time: datetime) -> str:
        # Without the zones' data, as on Windows, the reader's own clock will do.
        try:
            zone, name = ZoneInfo(estimate.timezone), f" ({estimate.timezone})"
        except ZoneInfoNotFoundError:
            zone, name = None, ""
        return f"{time.astimezone(zone):%a %Y-%m-%d %H:%M %Z}{name}".replace(" (UTC)", "")

    if estimate.entry_deadline:
        say(f"Entries would close on {when(estimate.entry_deadline)}.")
    if estimate.starts[1:]:
        say("Each run would enter the versions that are current then. The next would be on:")
        say("\n".join(f"  {when(each)}" for each in estimate.starts))
    elif estimate.starts:
        soon = estimate.starts[0] <= datetime.now(UTC)
        say(f"It would start {'at once, ' * soon}on {when(estimate.starts[0])}.")
