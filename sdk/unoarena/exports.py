"""Results as rows and files, for marking and analysis. `unoarena export` is built on these."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from unoarena._client import Client
from unoarena._core.game_log import GameLog
from unoarena._core.states import MatchState, progress
from unoarena._core.uploads.archive import LARGEST, unpack
from unoarena._core.uploads.names import for_windows
from unoarena.errors import ConflictError, NotFoundError, PermissionDeniedError
from unoarena.records import Account, Credentials, Standing

__all__ = ["games", "invitations", "standings", "submissions"]

_RESULTS = (
    *("place", "too_close", "bot", "version", "variant", "games", "wins", "win_rate"),
    *("low", "high", "strikes", "forfeits", "walkovers", "walkover_wins"),
    *("yardstick", "disqualified", "hosted", "stage_group", "swiss_points"),
)


def standings(
    client: Client, tournament: str, *, by_author: bool = False, by_variant: bool = False
) -> list[dict[str, Any]]:
    """A row for each entry, or for each author's best. Organisers also get the roster's columns.

    By author, those in an entrant's group who entered nothing get an empty row, so that nobody
    is missed in marking.
    """
    shown = client.get_tournament(tournament)
    try:
        accounts = {account.name: account for account in client.list_users()}
    except PermissionDeniedError:
        accounts = {}
    # A series has its latest run's standings.
    played = client.get_tournament(shown.latest_run) if shown.latest_run else shown
    entries = [*played.standings]
    if by_variant and len(played.variants) > 1:
        entries += played.variant_standings
    status = {"tournament_status": progress(played.state, played.games, played.planned_games)}
    pairs: Sequence[tuple[str, Standing | None]] = [(_author(e), e) for e in entries]
    if by_author:
        pairs = _best_of_each(entries, list(accounts.values()))
    people = [accounts.get(author) for author, _ in pairs]
    rows = [
        ({"author": author, **_person(account)}, _results(entry) | status)
        for (author, entry), account in zip(pairs, people, strict=True)
    ]
    return _with_roster(rows, people)


def invitations(created: Sequence[Credentials]) -> list[dict[str, Any]]:
    """A row for each new account, for a mail merge."""
    rows = [
        (
            {**_person(each.account), "account": each.account.name},
            {"invitation": f"unoarena login {each.invitation}"},
        )
        for each in created
    ]
    return _with_roster(rows, [each.account for each in created])


def _author(entry: Standing) -> str:
    return entry.bot.rpartition("/")[0]


def _best_of_each(
    entries: Sequence[Standing], accounts: Sequence[Account]
) -> list[tuple[str, Standing | None]]:
    best: dict[tuple[str, str], Standing | None] = {}
    for entry in filter(_author, entries):
        best.setdefault((_author(entry), entry.variant), entry)
    groups = {each.group for each in accounts if each.group and (each.name, "") in best}
    for account in accounts:
        if account.group in groups and account.role == "author":
            best.setdefault((account.name, ""), None)
    return [(author, entry) for (author, _), entry in best.items()]


def _person(account: Account | None) -> dict[str, Any]:
    return {"name": account and account.full_name, "group": account and account.group}


def _results(entry: Standing | None) -> dict[str, Any]:
    results = {name: entry and getattr(entry, name) for name in _RESULTS}
    results["place"] = results["place"] or None
    results["hash"] = entry and entry.fingerprint
    results["received_at"] = entry and entry.received_at.isoformat(timespec="seconds")
    results["short_games"] = entry and entry.short_games
    return results


def _with_roster(
    rows: Sequence[tuple[dict[str, Any], dict[str, Any]]], people: Sequence[Account | None]
) -> list[dict[str, Any]]:
    """Put the roster's columns between the two halves of each row, renaming any that clash."""
    ours = {column for halves in rows[:1] for half in halves for column in half}
    # Two classes' rosters may head one column in different letter case.
    titles: dict[str, str] = {}
    cells = []
    for details in (each.details if each else () for each in people):
        cells.append({detail.column.lower(): detail.value for detail in details})
        for column in (detail.column for detail in details):
            titles.setdefault(
                column.lower(), f"roster {column}" if column.lower() in ours else column
            )
    return [
        left | {title: own.get(column, "") for column, title in titles.items()} | right
        for (left, right), own in zip(rows, cells, strict=True)
    ]


def games(
    client: Client, tournament: str, *, include_void: bool = False
) -> Iterator[dict[str, Any]]:
    """Each game that still has its log, as `export games` writes it, in constant memory."""
    for game in client.iter_games(tournament, include_void=include_void):
        if game.log:
            yield {**GameLog.from_bytes(game.log).to_dict(), "counted": game.counted}


def submissions(client: Client, tournament: str, folder: str | os.PathLike[str]) -> list[str]:
    """Unpack each upload that was entered into FOLDER/owner/name@3, and return their names.

    A version that played the early legs, before a later one was granted, is among them.
    """
    root = Path(folder)
    if root.exists() and any(root.iterdir()):
        raise ConflictError(f"{root} is not empty. Give a new folder.")
    shown = client.get_tournament(tournament)
    hosted = {f"{entry.bot}@{entry.version}": entry.hosted for entry in shown.standings}
    matches = client.list_matches(shown.latest_run or tournament)
    earlier = {bot for match in matches if match.state != MatchState.VOID for bot in match.bots} - {
        *hosted
    }
    written = []
    for name in [*filter(hosted.get, hosted), *sorted(earlier)]:
        try:
            archive = client.get_source(name)
        except NotFoundError:
            # An earlier version that played from its author's machine.
            continue
        unpack(archive, root / (for_windows(name) if os.name == "nt" else name), LARGEST)
        written.append(name)
    return written
