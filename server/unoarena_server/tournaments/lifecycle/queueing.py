"""Turning tables into queued matches."""

from collections.abc import Sequence

from sqlalchemy import func, insert, select
from sqlalchemy.orm import Session

from unoarena._core.states import MatchState
from unoarena_server.ratings import pools
from unoarena_server.store.clock import database_now
from unoarena_server.store.models import Entrant, Leg, Match, Player, Tournament
from unoarena_server.tournaments.lifecycle.lookup import spec_of


def queue_matches(
    session: Session,
    tournament: Tournament,
    leg: Leg,
    matches: Sequence[tuple[int, Sequence[int], str]],
) -> None:
    """Queue each of (table index, entrant ids, variant).

    Byes, and tables with a disqualified bot, are passed over.
    """
    spec = spec_of(tournament)
    entrants = {
        each.id: each
        for each in session.scalars(select(Entrant).filter_by(tournament_id=tournament.id))
    }
    pool_ids = {
        (variant, seats): pools.pool_id(session, variant, seats, spec.scoring, spec.target)
        for variant, seats in sorted({(variant, len(ids)) for _, ids, variant in matches})
        if seats > 1
    }
    # Writers take turns, so the ids can be given out here, and the rows go in as two batches.
    first = (session.scalar(select(func.max(Match.id))) or 0) + 1
    common = {
        "tournament_id": tournament.id,
        "leg_id": leg.id,
        "state": MatchState.QUEUED,
        "rated": spec.rated,
        "planned": spec.stages[leg.stage].games,
        "queued_at": database_now(session),
    }
    rows: list[dict[str, object]] = []
    players = []
    for index, ids, variant in matches:
        if len(ids) < 2 or any(entrants[each].disqualified for each in ids):
            continue
        key = first + len(rows)
        rows.append(
            {**common, "id": key, "table_index": index, "pool_id": pool_ids[variant, len(ids)]}
        )
        players += [
            {
                "match_id": key,
                "position": at,
                "entrant_id": each,
                "version_id": entrants[each].version_id,
            }
            for at, each in enumerate(ids)
        ]
    if rows:
        session.connection().execute(insert(Match), rows)
        session.connection().execute(insert(Player), players)
