"""The analysis of a version that its author asks for on the site."""

import json
from datetime import timedelta
from typing import Any

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from unoarena.errors import ConflictError, LimitError
from unoarena_server.store import games
from unoarena_server.store.clock import database_now
from unoarena_server.store.models import (
    Analysis,
    Bot,
    Match,
    Player,
    Tournament,
    TournamentKind,
    Version,
)

MAX_GAMES = 2000
MAX_DECISIONS = 60_000
"""Its own, which bounds the work where games are long."""
MAX_A_DAY = 30
"""Versions of one author."""

_MOST_MATCHES = 500
_MOST_ATTEMPTS = 3


def ask(session: Session, version: Version) -> None:
    """Asking again while it is under way changes nothing."""
    now, row = database_now(session), session.get(Analysis, version.id)
    if row and row.finished_at is None:
        return
    if not _matches(session, version.id):
        raise ConflictError("This version has not played yet. Challenge a bot with it first.")
    owner = session.get_one(Bot, version.bot_id).owner_id
    lately = select(func.count()).select_from(Analysis).join(Version).join(Bot)
    lately = lately.where(Bot.owner_id == owner, Analysis.asked_at > now - timedelta(days=1))
    if (session.scalar(lately.where(Version.id != version.id)) or 0) >= MAX_A_DAY:
        raise LimitError(
            f"The arena analyses {MAX_A_DAY} of an author's versions in a day. "
            "On your own machine there is no limit: run `unoarena analyse`."
        )
    fresh = {"attempts": 0, "stage": "", "done": 0, "total": 0, "report": "", "problem": ""}
    session.merge(Analysis(version_id=version.id, asked_at=now, finished_at=None, **fresh))


def of_version(session: Session, version: Version) -> tuple[Analysis | None, dict[str, Any]]:
    """Its row, if it was ever asked for, and its report, which is empty until it is done."""
    row = session.get(Analysis, version.id)
    return row, json.loads(row.report) if row and row.report else {}


def waiting(session: Session, most: int) -> list[int]:
    """Versions, in the order of asking."""
    query = select(Analysis.version_id).where(Analysis.finished_at.is_(None))
    return list(session.connection().scalars(query.order_by(Analysis.asked_at).limit(most)))


def take(session: Session, version: int) -> bool:
    """False if there is nothing to do. One that keeps killing its analyst is given up."""
    row = session.get(Analysis, version)
    if row is None or row.finished_at:
        return False
    row.attempts += 1
    if row.attempts > _MOST_ATTEMPTS:
        finish(session, version, problem="The analysis failed. The operator's log says why.")
    return row.attempts <= _MOST_ATTEMPTS


def _matches(session: Session, version: int) -> list[tuple[Match, int]]:
    """Its latest against bots, each with its decisions."""
    query = select(Match, Player.decisions).join(Player).join(Tournament)
    query = query.where(Player.version_id == version, Match.played > 0)
    query = query.where(Tournament.kind != TournamentKind.SITTING).order_by(Player.match_id.desc())
    return [(match, made) for match, made in session.execute(query.limit(_MOST_MATCHES))]


def logs_of(session: Session, version: int) -> list[bytes]:
    """The same share of each match, so that every opponent keeps its weight."""
    matches = _matches(session, version)
    played, decisions = sum(m.played for m, _ in matches), sum(made for _, made in matches)
    share, owed, logs = min(1, MAX_GAMES / played, MAX_DECISIONS / max(1, decisions)), 0.0, []
    for match, _ in matches:
        count, owed = divmod(owed + share * match.played + 1e-9, 1)
        logs += [game.log for game in games.of_match(session, match, 0, int(count)) if game.log]
    return logs


def note_progress(session: Session, version: int, stage: str, done: int, total: int) -> None:
    row = update(Analysis).filter_by(version_id=version, finished_at=None)
    session.execute(row.values(stage=stage, done=done, total=total))


def finish(
    session: Session, version: int, report: dict[str, Any] | None = None, problem: str = ""
) -> None:
    done = {"report": json.dumps(report) if report else "", "problem": problem}
    row = update(Analysis).filter_by(version_id=version, finished_at=None)
    session.execute(row.values(finished_at=database_now(session), **done))
