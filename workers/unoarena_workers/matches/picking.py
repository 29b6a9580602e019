"""Choosing which of a tournament's queued matches to send next."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from sqlalchemy import Select, and_, exists, or_, select
from sqlalchemy.orm import Session

from unoarena._core.programs.languages import PYTHON
from unoarena._core.states import MatchState, TournamentState
from unoarena_server.runtime import processes
from unoarena_server.runtime.fleet import Fleet
from unoarena_server.runtime.settings import Queue
from unoarena_server.store.clock import database_now, database_time
from unoarena_server.store.lists import among
from unoarena_server.store.models import (
    PERSON,
    Bot,
    Entrant,
    Match,
    Player,
    Tournament,
    TournamentKind,
    Version,
)
from unoarena_server.tournaments.lifecycle.due import HAS_UNSENT, UNSENT, must_yield
from unoarena_server.tournaments.lifecycle.waits import SLOW_SECONDS
from unoarena_workers.matches.placement import UPLOADS_A_WORKER, Floor, Lineup, place

# For each worker, how many matches a tournament has in flight. Those that have lasted a few seconds
# are slow or long, and count only against the second limit, so that they hold up no others.
NEW_MATCHES_A_WORKER = 256
MATCHES_A_WORKER = 1024

_CANDIDATES = 512
_NEW = timedelta(seconds=3)
# A tournament that could play, but for bots that others keep at another arbiter, then claims them.
_PATIENCE = timedelta(seconds=2)
_IN_FLIGHT = or_(
    Match.state == MatchState.RUNNING,
    and_(Match.state == MatchState.QUEUED, Match.sent_at.is_not(None)),
)
_IS_NEW = or_(Match.state == MatchState.QUEUED, Match.sent_at > database_time(-_NEW))
_IS_PERSON = Bot.name == PERSON
_CLAIMS = select(Tournament.id, Tournament.claim).filter_by(state=TournamentState.RUNNING)


@dataclass
class Picked:
    claim_before: int | None
    claim: int | None = None
    """The match that other tournaments should make way for."""
    matches: dict[Lineup, str] = field(default_factory=dict)
    """An arbiter for each match to send."""


def pick(
    session: Session, key: int, arbiters: Sequence[str], workers: Mapping[Queue, int], fleet: Fleet
) -> Picked:
    tournament = session.get_one(Tournament, key)
    picked = Picked(tournament.claim)
    has_unsent = select(HAS_UNSENT).where(Tournament.id == key)
    if tournament.state != TournamentState.RUNNING or not (arbiters and session.scalar(has_unsent)):
        return picked
    if must_yield(session, tournament):
        return picked
    floor = Floor(arbiters, processes.presence(session, arbiters))
    floor.most_uploads = UPLOADS_A_WORKER * workers[Queue.HOSTED]
    entered, uploads, floor.slow = _entrants(session, key)
    own, new = _add_in_flight(session, floor, key)
    lanes = max(workers[Queue.PLAY], workers[Queue.HOSTED] if uploads else 0)
    # Waiting until half have ended keeps bundles large.
    if 2 * new > NEW_MATCHES_A_WORKER * lanes:
        return picked
    room = min(NEW_MATCHES_A_WORKER * lanes - new, MATCHES_A_WORKER * lanes - own)
    claimed = claimed_bots(session, tournament) if len(arbiters) > 1 else set()
    able = {version for version, needs in uploads.items() if fleet.routes(needs, [version])}
    able |= (entered - uploads.keys()) & floor.streams.keys()
    if tournament.kind == TournamentKind.SITTING:
        able.update(session.scalars(select(Version.id).join(Bot).where(_IS_PERSON)))
    first = None
    # The second pass finds more matches for the uploads that the first has chosen to start.
    for _ in range(2 if len(uploads) > floor.most_uploads > 0 else 1):
        free = {v for v in able - claimed if not floor.is_full(v)}
        waiting = _candidates(session, key, entered, free, [m.match for m in picked.matches])
        waiting = [each for each in waiting if _has_a_worker(each, workers, fleet)]
        placed = place(floor, waiting, room - len(picked.matches))
        picked.matches |= {each: placed[each.match] for each in waiting if each.match in placed}
        first = first or next(iter(waiting), None)
        able -= uploads.keys() - floor.hosting.keys()
    since = tournament.progressed_at
    kept_waiting = since is None or abs(database_now(session) - since) > _PATIENCE
    if first and kept_waiting and not (own or picked.matches):
        picked.claim = first.match
    return picked


def _has_a_worker(lineup: Lineup, workers: Mapping[Queue, int], fleet: Fleet) -> bool:
    return bool(fleet.routes(lineup.needs, lineup.hosted) if lineup.hosted else workers[Queue.PLAY])


def claimed_bots(session: Session, tournament: Tournament) -> set[int]:
    """The connected bots that this tournament must leave to others. The older claim wins."""
    claims = [
        claim
        for owner, claim in session.connection().execute(_CLAIMS)
        if claim and owner != tournament.id and claim < (tournament.claim or math.inf)
    ]
    if not claims:
        return set()
    still_wanted = select(Match.id).where(among(Match.id, claims), UNSENT)
    return {bot for lineup in lineups(session, still_wanted).values() for bot in lineup.remote}


def lineups(session: Session, matches: Select[int]) -> dict[int, Lineup]:
    about = Version.id, Version.hosted, Bot.owner_id, _IS_PERSON, Version.language, Version.needs
    seated = select(Player.match_id, *about).select_from(Player).join(Version).join(Bot)
    seated = seated.where(Player.match_id.in_(matches))
    needs: dict[int, frozenset[str]] = defaultdict(frozenset)
    kinds: dict[int, dict[str, tuple[int, ...]]] = defaultdict(dict)
    rows = session.connection().execute(seated)
    for match, version, hosted, owner, person, language, own_needs in rows:
        kind = "hosted" if hosted else "remote" if owner else "person" if person else "house"
        kinds[match][kind] = (*kinds[match].get(kind, ()), version)
        if language not in (None, PYTHON):
            kinds[match]["programs"] = (*kinds[match].get("programs", ()), version)
        if own_needs:
            needs[match] |= set(own_needs.split())
    return {match: Lineup(match, **kinds[match], needs=needs[match]) for match in sorted(kinds)}


def _entrants(session: Session, tournament: int) -> tuple[set[int], dict[int, list[str]], set[int]]:
    """All its versions, the uploads among them with their needs, and the slow ones among those."""
    is_slow = Version.seconds > SLOW_SECONDS * Version.decisions
    query = select(Version.id, Version.hosted, is_slow, Version.needs).join(Entrant)
    rows = session.connection().execute(query.where(Entrant.tournament_id == tournament)).all()
    return (
        {version for version, *_ in rows},
        {version: (needs or "").split() for version, hosted, _, needs in rows if hosted},
        {version for version, hosted, slow, _ in rows if hosted and slow},
    )


def _add_in_flight(session: Session, floor: Floor, tournament: int) -> tuple[int, int]:
    """Return how many matches the tournament has in flight, and how many of those are new."""
    in_flight = select(Match.id).where(_IN_FLIGHT)
    # With one arbiter, nothing that other tournaments play is in the way.
    if len(floor.arbiters) == 1:
        in_flight = in_flight.where(Match.tournament_id + 0 == tournament)
    found, own, new = lineups(session, in_flight), 0, 0
    details = in_flight.add_columns(Match.tournament_id, Match.arbiter, _IS_NEW)
    for match, owner, arbiter, is_new in session.connection().execute(details):
        if arbiter in floor.arbiters:
            floor.add(found[match], arbiter, own=owner == tournament)
            if owner == tournament:
                own, new = own + 1, new + bool(is_new)
    return own, new


def _candidates(
    session: Session, tournament: int, entered: set[int], free: set[int], skip: Collection[int]
) -> list[Lineup]:
    if len(free) < 2:
        return []
    query = select(Match.id).where(UNSENT, Match.tournament_id == tournament)
    if skip:
        query = query.where(~among(Match.id, skip))
    if unable := entered - free:
        # Adding 0 keeps the planner on the match's own players, off the index by version.
        blocked = exists().where(Player.match_id == Match.id, among(Player.version_id + 0, unable))
        query = query.where(~blocked.correlate(Match))
    return list(lineups(session, query.order_by(Match.id).limit(_CANDIDATES)).values())
