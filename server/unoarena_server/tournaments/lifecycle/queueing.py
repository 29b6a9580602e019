"""Turning tables into queued matches."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, func, select, update
from sqlalchemy.orm import Session

from unoarena._core.states import MatchState, VersionState
from unoarena_server.ratings import pools
from unoarena_server.store.clock import database_now
from unoarena_server.store.inserts import insert_rows
from unoarena_server.store.lists import among
from unoarena_server.store.models import Entrant, Match, Player, Tournament, Version
from unoarena_server.tournaments.lifecycle.lookup import pool_variants, spec_of

MATCHES_AT_ONCE = 2000
"""Other writers wait while matches are inserted, so many go in a part at a time."""

_LINK = update(Match).where(Match.id == bindparam("match")).values(continued_in=bindparam("next"))


class Fixture(NamedTuple):
    """A match to be queued."""

    table: int
    entrants: Sequence[int]
    variant: str
    games: int
    needs_luck: bool = False
    """All do if the ranking is without luck."""


def queue_matches(
    session: Session, tournament: Tournament, leg: int, fixtures: Sequence[Fixture]
) -> list[int | None]:
    """Return each one's match. Disqualified and removed bots are left out; a lone bot gets none."""
    spec = spec_of(tournament)
    playing = select(Entrant.id, Entrant.version_id).filter_by(tournament_id=tournament.id)
    playing = playing.join(Version).where(
        ~Entrant.disqualified, Version.state != VersionState.REMOVED
    )
    versions = dict(session.execute(playing).all())
    lineups = [[each for each in fixture.entrants if each in versions] for fixture in fixtures]
    kinds = {(each.variant, len(ids)) for each, ids in zip(fixtures, lineups, strict=True)}
    pool_ids = {
        (variant, seats): pools.pool_id(session, variant, seats, spec.scoring, spec.target)
        for variant, seats in sorted(kinds)
        if seats > 1
    }
    # Writers take turns, so the ids can be given out here, and the rows go in as two batches.
    first = (session.scalar(select(func.max(Match.id))) or 0) + 1
    keys: list[int | None] = []
    matches: list[tuple[int, ...]] = []
    players = []
    for (table, _, variant, games, _), ids in zip(fixtures, lineups, strict=True):
        keys.append(key := first + len(matches) if len(ids) > 1 else None)
        if key is not None:
            matches.append((key, table, pool_ids[variant, len(ids)], games))
            players += [(key, at, each, versions[each]) for at, each in enumerate(ids)]
    insert_rows(
        session,
        Match,
        ("id", "table_index", "pool_id", "planned"),
        matches,
        tournament_id=tournament.id,
        leg_id=leg,
        state=MatchState.QUEUED,
        rated=spec.rated,
        needs_luck=spec.ranks_without_luck,
        queued_at=database_now(session),
    )
    insert_rows(session, Player, ("match_id", "position", "entrant_id", "version_id"), players)
    if lucky := [key for key, each in zip(keys, fixtures, strict=True) if key and each.needs_luck]:
        session.execute(update(Match).where(among(Match.id, lucky)).values(needs_luck=True))
    return keys


def play_on(session: Session, tournament: Tournament, games: Mapping[int, int]) -> int:
    """Have the bots that are left in some matches of one leg play so many games among themselves.

    Returns how many games were queued.
    """
    query = select(Match.id, Match.leg_id, Match.table_index, Match.pool_id).order_by(Match.id)
    matches = session.execute(query.where(among(Match.id, games))).all()
    if not matches:
        return 0
    left, variants = seated(session, games, absent_too=False), pool_variants(session)
    fixtures = [
        Fixture(each.table_index, left[each.id], variants[each.pool_id], games[each.id])
        for each in matches
    ]
    keys = queue_matches(session, tournament, matches[0].leg_id, fixtures)
    links = [{"match": m.id, "next": key} for m, key in zip(matches, keys, strict=True) if key]
    if links:
        session.connection().execute(_LINK, links)
    return sum(games[link["match"]] for link in links)


def play_on_after_walkovers(session: Session, tournament: int, missed: Mapping[int, int]) -> None:
    """`missed` is by match. Games that the others go on to play are not the tournament's loss."""
    row = session.get_one(Tournament, tournament)
    if spec_of(row).seats > 2:
        row.walkovers -= play_on(session, row, missed)


def seated(session: Session, matches: Collection[int], *, absent_too: bool) -> dict[int, list[int]]:
    """Each match's entrants."""
    query = select(Player.match_id, Player.entrant_id).where(among(Player.match_id, matches))
    found = defaultdict(list)
    for match, entrant in session.execute(
        (query if absent_too else query.where(~Player.absent)).order_by(Player.position)
    ):
        found[match].append(entrant)
    return found
