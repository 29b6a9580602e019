"""Results as rows and files, for marking and analysis. `unoarena export` is built on these."""

import os
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from unoarena import _archive
from unoarena._client import Client
from unoarena._game_log import GameLog
from unoarena.errors import ConflictError, PermissionDeniedError
from unoarena.records import Account, Standing

_COLUMNS = (
    *(
        "place",
        "too_close",
        "bot",
        "version",
        "variant",
        "games",
        "wins",
        "win_rate",
        "low",
        "high",
    ),
    *("strikes", "forfeits", "walkovers", "walkover_wins", "yardstick", "disqualified", "hosted"),
)
_LARGEST_UPLOAD = 1 << 30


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
    entries = [*shown.standings, *(shown.variant_standings if by_variant else ())]
    pairs: list[tuple[str, Standing | None]] = [(e.bot.rpartition("/")[0], e) for e in entries]
    if by_author:
        best: dict[tuple[str, str], Standing | None] = {}
        for author, entry in pairs:
            if author and entry:
                best.setdefault((author, entry.variant), entry)
        groups = {accounts[author].group for author, _ in best if author in accounts} - {""}
        for account in accounts.values():
            if account.group in groups:
                best.setdefault((account.name, ""), None)
        pairs = [(author, entry) for (author, _), entry in best.items()]
    people = [accounts[author] for author, _ in pairs if author in accounts]
    columns = list(dict.fromkeys(detail.column for each in people for detail in each.details))
    return [_row(author, accounts.get(author), entry, columns) for author, entry in pairs]


def _row(
    author: str, account: Account | None, entry: Standing | None, columns: list[str]
) -> dict[str, Any]:
    fields = asdict(entry) if entry else {}
    results = {name: fields.get(name) for name in _COLUMNS}
    results["place"] = results["place"] or None
    results["hash"] = fields.get("fingerprint")
    results["received_at"] = entry and entry.received_at.isoformat(timespec="seconds")
    row = {
        "author": author,
        "name": account and account.full_name,
        "group": account and account.group,
    }
    cells = {detail.column: detail.value for detail in (account.details if account else ())}
    for column in columns:
        taken = column.lower() in row or column.lower() in results
        row[f"roster {column}" if taken else column] = cells.get(column, "")
    return row | results


def games(
    client: Client, tournament: str, *, include_void: bool = False
) -> Iterator[dict[str, Any]]:
    """Each game that still has its log, as `export games` writes it, in constant memory."""
    for game in client.iter_games(tournament, include_void=include_void):
        if game.log:
            yield {**GameLog.from_bytes(game.log).to_dict(), "counted": game.counted}


def submissions(client: Client, tournament: str, folder: str | os.PathLike[str]) -> list[Standing]:
    """Unpack each uploaded entry into FOLDER/owner/name@3, and return those entries."""
    root = Path(folder)
    if root.exists() and any(root.iterdir()):
        raise ConflictError(f"{root} is not empty. Give a new folder.")
    uploads = [entry for entry in client.get_tournament(tournament).standings if entry.hosted]
    for entry in uploads:
        name = f"{entry.bot}@{entry.version}"
        _archive.unpack(client.get_source(name), root / name, _LARGEST_UPLOAD)
    return uploads
