"""Results as rows and files, for marking and analysis. `unoarena export` is built on these."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from unoarena._client import Client
from unoarena._core.decisions.rows import rows_of
from unoarena._core.game_log import GameLog, exported
from unoarena._core.luck import adjusted_columns, ranks_without_luck
from unoarena._core.marks.credit import best_mark, credited, owner_of
from unoarena._core.marks.gradebooks import lay_out
from unoarena._core.marks.scales import Bands, Scale, Yardsticks, check_marks
from unoarena._core.states import MatchState, progress
from unoarena._core.text import unknown
from unoarena._core.uploads.archive import LARGEST, unpack
from unoarena._core.uploads.names import for_windows
from unoarena.errors import ConflictError, InvalidInputError, NotFoundError, PermissionDeniedError
from unoarena.records import Account, Credentials, Entry, Standing, StoredGame, Tournament

__all__ = ["decisions", "games", "gradebook", "invitations", "marks", "standings", "submissions"]

_RESULTS = (
    *("place", "too_close", "bot", "version", "variant", "games", "wins", "win_rate"),
    *("low", "high", "strikes", "forfeits", "walkovers", "walkover_wins"),
    *("yardstick", "disqualified", "hosted", "stage_group", "swiss_points"),
)
_ELO = ("elo", "elo_low", "elo_high")
_BEHIND_A_MARK = ("bot", "version", "games", "win_rate", "low", "high", *_ELO)


def standings(
    client: Client, tournament: str, *, by_author: bool = False, by_variant: bool = False
) -> list[dict[str, Any]]:
    """A row for each entry, or for each author's best. Organisers also get the roster's columns.

    By author, an organiser gets everybody whom the tournament concerns: a team's members with the
    team's entry, and those who entered nothing with the reason, so that nobody is missed.
    """
    played = _played(client, tournament)
    try:
        accounts = {account.name: account for account in client.list_users()}
    except PermissionDeniedError:
        accounts = {}
    entries = [*played.standings]
    if by_variant and len(played.variants) > 1:
        entries += played.variant_standings
    status = {"tournament_status": progress(played.state, played.games, played.planned_games)}
    lines: Sequence[tuple[str, Standing | None, Entry | None]]
    if not by_author:
        lines = [(owner_of(entry), entry, None) for entry in entries]
    elif accounts:
        lines = _best_of_each_person(entries, client.list_entries(played.name))
    else:
        lines = [(owner_of(entry), entry, None) for entry in _best_of_each_owner(entries)]
    rows = [
        (
            {"author": author, **_person(accounts.get(author))},
            _results(entry)
            | status
            | (_why(entry, person) if by_author else {})
            | _of(entry, _ELO)
            | adjusted_columns(entry),
        )
        for author, entry, person in lines
    ]
    return _with_roster(rows, [accounts.get(author) for author, _, _ in lines])


def marks(
    client: Client,
    tournament: str,
    *,
    bands: Mapping[float, float] | None = None,
    beats: Mapping[str, float] | None = None,
    below: float = 0,
    no_entry: float | None = None,
    group: str = "",
) -> list[dict[str, Any]]:
    """A row for each student whom a tournament concerns, with a mark and its explanation.

    The scale is either `bands` of win rate in per cent, such as {55: 10, 50: 8}, or the yardsticks
    that a bot `beats`, such as {"random": 6, "greedy": 8}. An entry that reaches no step gets
    `below`, and a student with no entry that counts gets `no_entry`. It needs an organiser.
    """
    accounts = {each.name: each for each in client.list_users() if each.role == "author"}
    played = _played(client, tournament)
    if not played.started_at:
        raise ConflictError(f"{played.name} has not started, so there is nothing to mark.")
    check_marks([*(bands or {}).values(), *(beats or {}).values(), below, no_entry or 0])
    scale: Scale
    if bands and not beats:
        scale = Bands(bands, below, without_luck=ranks_without_luck(played))
    elif beats and not bands:
        matches = [] if played.ladder else client.list_matches(played.name)
        scale = Yardsticks(played, matches, beats, below)
    else:
        raise InvalidInputError(
            "Give one scale: bands of win rate, as in --band 55=10 --band 50=8, "
            "or yardsticks, as in --beats random=6 --beats greedy=8."
        )
    people = [each for each in client.list_entries(played.name) if each.author in accounts]
    if group := " ".join(group.casefold().split()):
        groups = sorted({name for each in people for name in accounts[each.author].groups})
        if group not in groups:
            raise NotFoundError(unknown("group", group, groups))
        people = [each for each in people if group in accounts[each.author].groups]
    if not people:
        raise ConflictError(f"No student is among the entrants of {played.name}.")
    rows = []
    for person, entries in credited(played.standings, people):
        entry, verdict = best_mark(person, entries, scale, no_entry)
        who = {"author": person.author, **_person(accounts[person.author])}
        mark = {"mark": verdict.mark, "reason": verdict.reason, "explanation": verdict.note}
        rows.append(
            (
                who,
                {"team": person.team, **mark, **_of(entry, _BEHIND_A_MARK)}
                | (adjusted_columns(entry) if ranks_without_luck(played) else {}),
            )
        )
    return _with_roster(rows, [accounts[each.author] for each in people])


def gradebook(
    marks: Sequence[Mapping[str, Any]],
    system: str,
    *,
    assignment: str,
    points: float,
    id_column: str = "",
    skip_missing_ids: bool = False,
) -> list[dict[str, Any]]:
    """The rows of `marks` in the layout that "canvas", "moodle" or "brightspace" imports.

    It raises ConflictError if somebody lacks the id that the system knows them by.
    """
    return lay_out(
        marks,
        system,
        assignment=assignment,
        points=points,
        id_column=id_column,
        skip_missing_ids=skip_missing_ids,
    )[0]


def invitations(created: Sequence[Credentials]) -> list[dict[str, Any]]:
    """A row for each new account, for a mail merge."""
    rows = [
        (
            {**_person(each.account), "account": each.account.name},
            {"invitation": f"unoarena login {each.invitation}", "link": each.link},
        )
        for each in created
    ]
    return _with_roster(rows, [each.account for each in created])


def _played(client: Client, tournament: str) -> Tournament:
    """A series has its latest run's standings."""
    shown = client.get_tournament(tournament)
    return client.get_tournament(shown.latest_run) if shown.latest_run else shown


def _best_of_each_owner(entries: Sequence[Standing]) -> list[Standing]:
    best: dict[tuple[str, str], Standing] = {}
    for entry in filter(owner_of, entries):
        best.setdefault((owner_of(entry), entry.variant), entry)
    return list(best.values())


def _best_of_each_person(
    entries: Sequence[Standing], people: Sequence[Entry]
) -> list[tuple[str, Standing | None, Entry]]:
    places: dict[Standing | None, int] = {entry: at for at, entry in enumerate(entries)}
    lines: list[tuple[str, Standing | None, Entry]] = []
    for person, own in credited(_best_of_each_owner(entries), people):
        lines += [(person.author, entry, person) for entry in own]
        if not own:
            lines.append((person.author, None, person))
    return sorted(lines, key=lambda line: places.get(line[1], len(places)))


def _why(entry: Standing | None, person: Entry | None) -> dict[str, Any]:
    if entry:
        reason = "disqualified" if entry.disqualified else ""
    else:
        reason = (person and person.reason) or "no-games"
    return {"team": person and person.team, "reason": reason}


def _of(entry: Standing | None, fields: Sequence[str]) -> dict[str, Any]:
    return {name: entry and getattr(entry, name) for name in fields}


def _person(account: Account | None) -> dict[str, Any]:
    return {"name": account and account.full_name, "group": account and account.group}


def _results(entry: Standing | None) -> dict[str, Any]:
    results = _of(entry, _RESULTS)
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
    for log, game in _logs(client, tournament, include_void):
        yield exported(log, game)


def decisions(
    client: Client, tournament: str, *, include_void: bool = False
) -> Iterator[dict[str, Any]]:
    """A row for each decision in those games, as `export decisions` writes it."""
    for log, game in _logs(client, tournament, include_void):
        yield from (row._asdict() for row in rows_of(log, game.counted))


def _logs(
    client: Client, tournament: str, include_void: bool
) -> Iterator[tuple[GameLog, StoredGame]]:
    for game in client.iter_games(tournament, include_void=include_void):
        if game.log:
            yield GameLog.from_bytes(game.log), game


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
