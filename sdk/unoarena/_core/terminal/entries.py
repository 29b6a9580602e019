"""Where an author's versions are entered, and a new one's place settling on a ladder."""

import time
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from unoarena._core.elo import signed, span
from unoarena._core.states import LadderState, TournamentState, VersionState
from unoarena._core.terminal.output import progress, say
from unoarena._core.terminal.results import LADDER_STATES, elo, local_time
from unoarena.errors import NotFoundError, UnoArenaError

if TYPE_CHECKING:
    from unoarena import Client
    from unoarena.records import Entry, Standing, Tournament, Version

_PATIENCE_SECONDS = 120.0
# A wait that somebody else must end is not sat through.
_STUCK_SECONDS = 10.0


def describe(entry: "Entry") -> str:
    deadline = f" Deadline: {local_time(entry.deadline)}." if entry.deadline else ""
    return f"{'Not entered. ' * bool(entry.reason)}{entry.note}{deadline}"


def follow_entries(client: "Client", version: "Version") -> None:
    """Say where a version will play, and follow it on each ladder until it settles."""
    ladders = []
    # An arena of an earlier release has no such list.
    with suppress(UnoArenaError):
        for entry in client.list_entries():
            shown = client.get_tournament(entry.tournament)
            if shown.ladder and shown.started_at and version.name in entry.versions:
                ladders.append(shown.name)
            elif shown.ladder or not shown.started_at:
                say(f"{entry.tournament}: {describe(entry)}")
    give_up = time.monotonic() + _PATIENCE_SECONDS
    for name in ladders:
        shown, row = _settle(client, name, version, give_up)
        if row and row.ladder_state == LadderState.SETTLED:
            say(f"{name}: settled at {_position(shown, row)}, from {row.games:,} games.")
            _compare_with_the_one_before(client, replace(version, bot=row.bot), shown)
            continue
        so_far = f" So far: {_position(shown, row)}." if row and row.place else ""
        why = LADDER_STATES.get(row.ladder_state if row else "", "still settling")
        waiting = f", waiting for {shown.waiting_for}" if shown.waiting_for else ""
        say(f"{name}: {why}{waiting}.{so_far} See: unoarena tournament show {name}")


def _settle(
    client: "Client", name: str, version: "Version", give_up: float
) -> "tuple[Tournament, Standing | None]":
    games, moved_at = -1, time.monotonic()
    with progress(f"Games on {name}") as update:
        while True:
            shown, now = client.get_tournament(name), time.monotonic()
            # Not by its name, which an organiser may change meanwhile.
            key = version.received_at, version.fingerprint
            own = (row for row in shown.standings if (row.received_at, row.fingerprint) == key)
            row = next(own, None)
            if shown.games != games:
                games, moved_at = shown.games, now
            stuck = bool(shown.waiting_for) and now - moved_at > _STUCK_SECONDS
            placed = row is not None and row.ladder_state != LadderState.PLACING
            if placed or stuck or now > give_up or shown.state != TournamentState.RUNNING:
                return shown, row
            if row and row.elo is not None and row.elo_high is not None:
                # An interval narrows as the square root of the games.
                expected = row.games * ((row.elo_high - row.elo) / shown.precision) ** 2
                total = max(row.games, round(expected * len(shown.variants)))
                update(row.games, total, _position(shown, row))
            time.sleep(0.5)


def _position(shown: "Tournament", row: "Standing") -> str:
    places = max(each.place for each in shown.standings)
    return f"place {row.place} of {places}, Elo {' '.join(elo(row))}"


def _compare_with_the_one_before(
    client: "Client", version: "Version", ladder: "Tournament"
) -> None:
    earlier = (each for each in client.list_versions(version.bot) if each.version < version.version)
    before = next((each for each in earlier if each.state == VersionState.READY), None)
    if before is None:
        return
    for variant in ladder.variants:
        with suppress(NotFoundError):
            found = client.compare(
                *(version.name, before.name, variant),
                seats=ladder.seats,
                scoring=ladder.scoring,
                target=ladder.target,
            )
            verdict = {version.name: "It beats", before.name: "It is weaker than"}
            where = f" in {variant}" if ladder.variants[1:] else ""
            say(
                f"  {verdict.get(found.better, 'The games cannot tell it from')} {before.name}"
                f"{where}: {signed(found.difference)} Elo "
                f"(95% interval {span(found.low, found.high)})."
            )
