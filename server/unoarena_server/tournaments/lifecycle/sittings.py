"""A sitting: one unrated game of a person against bots, as a tournament that no list shows.

The site calls it a table.
"""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.orm import Session

from unoarena import Scoring
from unoarena._core.states import OPEN_MATCHES, UNFINISHED, MatchState, TournamentState
from unoarena._core.text import unknown
from unoarena.errors import ConflictError, InvalidInputError, LimitError
from unoarena_server.accounts.teams import Directory
from unoarena_server.bots import person
from unoarena_server.bots.descriptions import Online
from unoarena_server.ratings.leaderboard import IS_CURRENT
from unoarena_server.store.clock import database_now, database_time
from unoarena_server.store.models import (
    PERSON,
    Bot,
    Entrant,
    Leg,
    Match,
    Sitting,
    Tournament,
    TournamentKind,
    Version,
)
from unoarena_server.store.reasons import Stop, StopReason
from unoarena_server.store.variants import find_variant, store_variant
from unoarena_server.tournaments.lifecycle import challenges, control
from unoarena_server.tournaments.lifecycle.queueing import Fixture, queue_matches
from unoarena_server.tournaments.spec import Stage, TournamentSpec

PATIENCE = 300.0
"""Seconds that a game waits for a person's move, and that a person waits for a game."""
MAX_EACH = 2
MAX_OF_GUESTS = 16
MAX_IN_ALL = 64
MAX_EACH_A_DAY = 200
MAX_OF_GUESTS_A_DAY = 2000
"""A guest can come back as another, so their limits are also shared."""

_GUEST = "guest "
_IS_OPEN = Match.state.in_(OPEN_MATCHES)


@dataclass(frozen=True)
class Sitter:
    """Whose a sitting is."""

    key: str

    @classmethod
    def of_account(cls, account: int) -> Self:
        return cls(f"account {account}")

    @classmethod
    def of_browser(cls, browser: str) -> Self:
        return cls(_GUEST + browser)


@dataclass(frozen=True)
class Terms:
    rivals: Sequence[str]
    """One for each other seat. A version may have several."""
    variant: str
    scoring: str
    target: int


def create(session: Session, sitter: Sitter, owners: Mapping[str, int], terms: Terms) -> int:
    """Queue its match, and return the match's id. The bots of `owners` are the sitter's own."""
    _check_terms(terms)
    variant = find_variant(session, terms.variant)
    variant.check_seats(len(terms.rivals) + 1)
    online = Online(session)
    players = [_rival(session, owners, name, online) for name in terms.rivals]
    _check_limits(session, sitter)
    store_variant(session, variant)
    version = person.find_or_add(session)
    players.append((f"{PERSON}@{version.number}", version))
    # At two seats, the first position begins.
    random.shuffle(players)

    now = database_now(session)
    number = (session.scalar(select(func.max(Tournament.id))) or 0) + 1
    spec = TournamentSpec(
        f"table/t{number}",
        (variant.key,),
        (Stage("table", "round-robin", 1, seeding="listed"),),
        1,
        bots=tuple(name for name, _ in players),
        seats=len(players),
        scoring=terms.scoring,
        target=terms.target,
        show_up_time=PATIENCE,
        rated=False,
    )
    tournament = Tournament(
        name=spec.name,
        kind=TournamentKind.SITTING,
        state=TournamentState.RUNNING,
        spec=spec.to_json(),
        started_at=now,
        progressed_at=now,
        planned_games=1,
    )
    session.add(tournament)
    session.flush()
    match = _queue(session, tournament, [version for _, version in players], variant.key)
    session.add(Sitting(match_id=match, sitter=sitter.key, created_at=now))
    return match


def _check_terms(terms: Terms) -> None:
    if not 1 <= len(terms.rivals) <= challenges.MAX_RIVALS:
        raise InvalidInputError(f"Choose from 1 to {challenges.MAX_RIVALS} rivals.")
    if terms.scoring not in list(Scoring):
        raise InvalidInputError(unknown("scoring", terms.scoring, Scoring))
    if not 1 <= terms.target <= challenges.MAX_TARGET:
        raise InvalidInputError(f"Choose a target from 1 to {challenges.MAX_TARGET:,} points.")


def _rival(
    session: Session, owners: Mapping[str, int], text: str, online: Online
) -> tuple[str, Version]:
    bot, version = challenges.find_rival(session, owners, text)
    name = f"{bot.name}@{version.number}"
    if bot.owner_id and not version.hosted:
        raise ConflictError(
            f"{name} runs on its author's machine. Choose an upload or a house bot."
        )
    if version.hosted and version not in online:
        raise ConflictError(f"No worker can run {name} just now. Choose another rival.")
    return name, version


def _check_limits(session: Session, sitter: Sitter) -> None:
    def count(*conditions: ColumnElement[bool]) -> int:
        query = select(func.count()).select_from(Sitting).join(Match).where(*conditions)
        return session.scalar(query) or 0

    own, of_guests = Sitting.sitter == sitter.key, Sitting.sitter.startswith(_GUEST)
    lately = Sitting.created_at > database_time(timedelta(days=-1))
    if count(own, _IS_OPEN) >= MAX_EACH:
        raise LimitError(f"You are at {MAX_EACH} tables, the limit. Finish or leave one first.")
    if count(own, lately) >= MAX_EACH_A_DAY:
        raise LimitError(
            f"You have sat at {MAX_EACH_A_DAY} tables in 24 hours, the limit. Come back tomorrow."
        )
    if count(_IS_OPEN) >= MAX_IN_ALL:
        raise LimitError(f"All {MAX_IN_ALL} tables are taken. Try again in a few minutes.")
    if sitter.key.startswith(_GUEST) and (
        count(of_guests, _IS_OPEN) >= MAX_OF_GUESTS
        or count(of_guests, lately) >= MAX_OF_GUESTS_A_DAY
    ):
        raise LimitError("No table is left for guests. Sign in, or try again later.")


def _queue(session: Session, tournament: Tournament, versions: list[Version], variant: str) -> int:
    entrants = [
        Entrant(tournament_id=tournament.id, bot_id=each.bot_id, version_id=each.id)
        for each in versions
    ]
    session.add_all(entrants)
    session.flush()
    ids = [each.id for each in entrants]
    tournament.seeds = [ids]
    leg = Leg(tournament_id=tournament.id, stage=0, number=1, tables=[[0, *ids]], unqueued=0)
    session.add(leg)
    session.flush()
    (match,) = queue_matches(session, tournament, leg.id, [Fixture(0, ids, variant, 1)])
    assert match
    return match


def rivals(session: Session) -> list[str]:
    """The house bots, and then each bot whose current version is an upload that may be played."""
    query = select(Bot.name, Bot.owner_id).join(Version).where(IS_CURRENT)
    query = query.where(Bot.owner_id.is_(None) | Version.hosted)
    rows = session.execute(query.order_by(Bot.owner_id.is_not(None), Bot.name)).all()
    people = Directory(session)
    return [name for name, owner in rows if owner is None or people.is_active(owner)]


def close(session: Session, tournament: int, stop: Stop | None = None) -> None:
    """Call it off, unless its game is over. Its worker then frees its bots."""
    row = session.get_one(Tournament, tournament)
    if row.state in UNFINISHED and not row.games:
        control.call_off(session, row, stop)


def close_unstarted(session: Session) -> None:
    """Those that no worker takes would otherwise count against the limits for ever."""
    waiting = select(Match.tournament_id).join(Sitting).where(Match.state == MatchState.QUEUED)
    overdue = waiting.where(Match.queued_at < database_time(timedelta(seconds=-PATIENCE)))
    for tournament in session.scalars(overdue).all():
        close(session, tournament, Stop(StopReason.COULD_NOT_START))


def forget(session: Session, sitter: Sitter) -> None:
    """Close a person's sittings, and keep nothing that says whose the games were."""
    own = select(Match.tournament_id).join(Sitting).where(Sitting.sitter == sitter.key, _IS_OPEN)
    for tournament in session.scalars(own).all():
        close(session, tournament)
    session.execute(delete(Sitting).filter_by(sitter=sitter.key))
