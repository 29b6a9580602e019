"""Tournaments and standings as text."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import TYPE_CHECKING

from unoarena._core.luck import measured_share, ranks_without_luck
from unoarena._core.states import LadderState, TournamentState
from unoarena._core.terminal.output import print_table, say
from unoarena._core.terminal.ratings import give_or_take

if TYPE_CHECKING:
    from unoarena.records import Standing, Tournament

_IF_ANY = {
    ">group": "stage_group",
    ">points": "swiss_points",
    ">strikes": "strikes",
    ">forfeits": "forfeits",
    ">missed": "walkovers",
    ">unopposed": "walkover_wins",
}
LADDER_STATES = {
    "placing": "still settling",
    "offline": "not settled, and offline",
    "over-budget": "not settled, and today's budget is spent",
}


def local_time(time: datetime | None) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M:%S %Z}" if time else ""


def place(row: "Standing") -> str:
    if row.disqualified or row.yardstick:
        return "out" if row.disqualified else "-"
    return f"{'~' if row.too_close else ''}{row.place or ''}"


def win_rate(row: "Standing") -> tuple[str, str]:
    """With its interval."""
    interval = f"{row.low:.1%}–{row.high:.1%}" if row.games > row.walkovers else ""
    return f"{row.win_rate:.1%}" if row.games else "", interval


def elo(row: "Standing") -> tuple[str, str]:
    """On a ladder, with half its interval."""
    if row.elo is None or row.elo_high is None:
        return "", ""
    return f"{row.elo:.0f}", f"±{row.elo_high - row.elo:.0f}"


def _rate_without_luck(row: "Standing") -> str:
    own = row.adjusted
    return (
        f"{own.win_rate:.1%} ±{100 * max(own.high - own.win_rate, own.win_rate - own.low):.1f}"
        if own
        else ""
    )


def print_standings(rows: "Sequence[Standing]", title: str) -> None:
    # Columns of nothing but zeros are left out, so that the table fits a narrow terminal.
    shown = {head: name for head, name in _IF_ANY.items() if any(getattr(r, name) for r in rows)}
    heads = [">games", ">wins", ">rate", ">95% interval"]
    figures: list[tuple[object, ...]] = [(row.games, row.wins, *win_rate(row)) for row in rows]
    without_luck = [_rate_without_luck(row) for row in rows]
    if any(row.ladder_state or row.elo for row in rows):
        without_luck = [give_or_take(row.adjusted_elo) for row in rows]
        heads = [">Elo", ">95%", ">games", ">rate", ""]
        figures = [
            (*elo(row), row.games, win_rate(row)[0], LADDER_STATES.get(row.ladder_state, ""))
            for row in rows
        ]
    if any(row.adjusted for row in rows):
        at = 2 if heads[0] == ">Elo" else len(heads)
        heads.insert(at, ">without luck")
        figures = [(*own[:at], x, *own[at:]) for own, x in zip(figures, without_luck, strict=True)]
    cells = [
        (place(row), f"{row.bot}@{row.version}", *own, *(getattr(row, x) for x in shown.values()))
        for row, own in zip(rows, figures, strict=True)
    ]
    print_table([">#", "bot", *heads, *shown], cells, title)
    if any(row.too_close for row in rows):
        say("~ These games cannot tell it from the place above.")
    if 0 < (share := measured_share(rows)) < 1:
        say(f"Luck has been measured in {math.floor(100 * share)}% of the games so far.")
    if any(row.yardstick for row in rows):
        say("- A yardstick, which takes no place.")
    if any(row.walkovers for row in rows):
        say("A game that a bot missed is lost.")
    if any(row.walkover_wins for row in rows):
        say("An unopposed game is one that had no opponent to play.")
    if any(row.short_games for row in rows):
        say("Some games had fewer bots. The rates put those on a full table's scale.")


def status(shown: "Tournament") -> str:
    """What it is waiting for, if anything."""
    if shown.waiting_for:
        return f"waiting for {shown.waiting_for}"
    if shown.next_run is None:
        return ""
    if shown.next_run <= datetime.now(UTC):
        return "starting"
    return f"{'next run' if shown.schedule else 'starts'} {local_time(shown.next_run)}"


def next_start(shown: "Tournament") -> str:
    """When it or its next run is due. Once that has passed, why it has not begun."""
    if shown.next_run and shown.next_run <= datetime.now(UTC):
        return status(shown)
    return local_time(shown.next_run)


def is_at_rest(ladder: "Tournament") -> bool:
    placing = any(row.ladder_state == LadderState.PLACING for row in ladder.standings)
    playing = placing or ladder.games < ladder.planned_games
    return ladder.state == TournamentState.RUNNING and bool(ladder.standings) and not playing


def headline(shown: "Tournament") -> str:
    facts = [shown.state]
    if shown.schedule:
        facts.append(f"a series on the schedule {shown.schedule}")
    elif shown.ladder:
        facts.append(f"a ladder to ±{shown.precision:g} Elo")
        facts.append(f"{shown.games:,} games played" if shown.started_at else "")
        facts.append("at rest" if is_at_rest(shown) else "")
    elif shown.started_at:
        facts.append("" if shown.over else shown.stage)
        facts.append(f"{shown.games:,} of {shown.planned_games:,} games played")
    if shown.walkovers:
        facts.append(f"{shown.walkovers:,} walkovers")
    return f"{shown.name}: {', '.join(filter(None, facts))}"


def print_tournament(shown: "Tournament", *, by_variant: bool = False) -> None:
    say(", ".join(filter(None, [headline(shown), status(shown)])))
    if shown.note:
        say(shown.note)
    if shown.standings:
        if not (shown.ladder or any(row.place for row in shown.standings)):
            say("It has no winner, and gives no places." if shown.over else "Nobody has come.")
        say()
        print_standings(shown.standings, shown.latest_run or "Standings")
        if by_luck := ranks_without_luck(shown):
            say("Places go by the results without luck.")
        rates = [
            ((by_luck and row.adjusted) or row).win_rate for row in shown.standings if row.place
        ]
        if not shown.ladder and rates != sorted(rates, reverse=True):
            say("Places follow the format, so they differ from the order of win rates.")
    for variant, rows in groupby(shown.variant_standings, lambda row: row.variant):
        if by_variant and len(shown.variants) > 1:
            say()
            print_standings(list(rows), variant)
