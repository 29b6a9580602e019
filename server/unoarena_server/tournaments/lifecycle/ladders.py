"""Moving a ladder on: it takes in new versions, queues the games that they need, and rests."""

import math
from dataclasses import dataclass, field
from datetime import timedelta
from random import Random

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from unoarena._core.states import OPEN_MATCHES, LadderState, TournamentState
from unoarena_server.accounts import audit
from unoarena_server.accounts.tokens import Caller
from unoarena_server.analysis.analyst import can_analyse
from unoarena_server.store.clock import database_now
from unoarena_server.store.database import Database
from unoarena_server.store.lists import among
from unoarena_server.store.models import Entrant, Leg, Match, Tournament, Version
from unoarena_server.tournaments.formats.ladder import Planned, Planner, is_awaited
from unoarena_server.tournaments.formats.ladder_ratings import games_worth, luck_pays
from unoarena_server.tournaments.lifecycle import (
    control,
    ladder_members,
    ladder_results,
    lookup,
    standings,
)
from unoarena_server.tournaments.lifecycle.due import LADDER_REST, awaits_luck, has_open_matches
from unoarena_server.tournaments.lifecycle.entries import note_teams
from unoarena_server.tournaments.lifecycle.ladder_results import Member
from unoarena_server.tournaments.lifecycle.lookup import spec_of
from unoarena_server.tournaments.lifecycle.queueing import MATCHES_AT_ONCE, Fixture, queue_matches
from unoarena_server.tournaments.spec import TournamentSpec

# Nothing wakes a ladder when a bot comes back online, so it looks for one more often.
_REST_WITH_BOTS_AWAY = timedelta(seconds=5)


@dataclass
class _Step:
    states: dict[int, LadderState] = field(default_factory=dict)
    """Of every member that competes."""
    tables: list[tuple[str, Planned, bool]] = field(default_factory=list)
    """Each with its variant, and whether its luck is to be taken out."""
    call_off: list[int] = field(default_factory=list)


def start(session: Session, ladder: Tournament) -> None:
    """All its matches are of one leg, whose tables are not listed."""
    session.add(Leg(tournament_id=ladder.id, stage=0, number=1, tables=[], unqueued=0))
    ladder.planned_games = 0
    ladder_members.bring_up_to_date(session, ladder)


def reconsider(session: Session, ladder: Tournament) -> None:
    """After an edit, which may have changed its pools or its precision."""
    control.cancel_matches(session, Match.tournament_id == ladder.id)
    settled = update(Entrant).filter_by(tournament_id=ladder.id, ladder_state=LadderState.SETTLED)
    session.execute(settled.values(ladder_state=LadderState.PLACING))
    ladder_members.bring_up_to_date(session, ladder)


def end(session: Session, caller: Caller, ladder: Tournament) -> None:
    """It keeps its places. Who left during a pause is out, and no new version can be placed."""
    if ladder.state == TournamentState.FINISHED:
        return
    staying = {bot for bot, _ in ladder_members.wanted(session, ladder).values()}
    for member in ladder_results.members(session, ladder.id).values():
        if member.bot.id not in staying:
            member.entrant.ladder_state = LadderState.LEFT
    note_teams(session, ladder)
    control.end(session, ladder, TournamentState.FINISHED)
    ladder.planned_games = ladder.games
    audit.record(session, caller, "end", ladder.name)


def advance(database: Database, ladder_id: int) -> None:
    """The thinking is done outside a writer's turn, and stored only if nobody was quicker."""
    with database.read() as session:
        ladder = session.get_one(Tournament, ladder_id)
        woken_at, members = ladder.due_at, ladder_results.members(session, ladder_id)
        current = ladder_members.are_current(session, ladder, members)
    if not current:
        with database.write() as session:
            if (ladder := session.get_one(Tournament, ladder_id)).state == TournamentState.RUNNING:
                ladder_members.bring_up_to_date(session, ladder)
    with database.read() as session:
        seen = session.get_one(Tournament, ladder_id)
        members = ladder_results.members(session, ladder_id)
        newest = _newest_match(session, ladder_id)
        playing = has_open_matches(session, ladder_id) or awaits_luck(session, ladder_id)
        step = _plan(session, seen, members)
    states = {e: new for e, new in step.states.items() if members[e].entrant.ladder_state != new}
    if playing and not (states or step.tables or step.call_off):
        return
    with database.write() as session:
        ladder = session.get_one(Tournament, ladder_id)
        unchanged = (ladder.spec, _newest_match(session, ladder_id)) == (seen.spec, newest)
        if ladder.state != TournamentState.RUNNING or not unchanged:
            return
        _store(session, ladder, step, states)
        now = database_now(session)
        if playing or step.tables:
            ladder.due_at, ladder.played_out_at = now, None
        # Unless something has woken it meanwhile.
        elif ladder.due_at == woken_at:
            away = {LadderState.OFFLINE, LadderState.PLACING}.intersection(step.states.values())
            ladder.due_at = now + (_REST_WITH_BOTS_AWAY if away else LADDER_REST)
            ladder.played_out_at = ladder.played_out_at or now
    if states or not playing:
        standings.refresh(database, ladder_id)


def _newest_match(session: Session, ladder: int) -> int | None:
    return session.scalar(select(func.max(Match.id)).filter_by(tournament_id=ladder))


def _plan(session: Session, ladder: Tournament, members: dict[int, Member]) -> _Step:
    spec, able = spec_of(ladder), ladder_members.able(session, ladder.id, members)
    owners = {key: each.bot.owner_id for key, each in members.items()}
    before = {
        key: each.entrant.ladder_state
        for key, each in members.items()
        if each.entrant.ladder_state and not each.entrant.disqualified
    }
    settled = {key for key, state in before.items() if state == LadderState.SETTLED}
    step = _Step(before, call_off=ladder_members.unplayable(session, ladder.id, able))
    if step.call_off or (ladder.played_out_at and able.isdisjoint(before.keys() - settled)):
        return step

    results = ladder_results.load(session, ladder, members)
    fields = {variant: ladder_results.rate(spec, members, own) for variant, own in results.items()}
    needs = {
        variant: {key for key in before if each.needs_games(key, settled=key in settled)}
        for variant, each in fields.items()
    }
    needy = set().union(*needs.values())
    slow = ladder_members.slow(members, able, spec.seats)
    tables = (table for own in results.values() for table, _ in own.under_way)
    busy = {table[0] for table in tables if is_awaited(table[0], table, slow)}
    spent = ladder_members.spent(session, ladder.id, {owners[key] or 0 for key in needy})

    def allowance(key: int) -> int:
        return spec.daily_games - spent[owner] if (owner := owners[key]) else spec.daily_games

    def state(key: int) -> LadderState:
        if key in busy:
            return LadderState.PLACING
        if key not in needy:
            return LadderState.SETTLED
        if key not in able:
            return LadderState.OFFLINE
        return LadderState.PLACING if allowance(key) >= spec.seats else LadderState.OVER_BUDGET

    step.states = {key: state(key) for key in before}
    # What a settled version lacks, a new one's games make up. Only without one does it play alone.
    if any(step.states[key] == LadderState.PLACING for key in before.keys() - settled):
        step.states |= dict.fromkeys(settled, LadderState.SETTLED)
    subjects = [k for k, now in step.states.items() if now == LadderState.PLACING and k not in busy]
    can_play, rng = {key: owners[key] for key in members if key in able}, Random(ladder.revision)
    planners = {
        variant: Planner(fields[variant], can_play, settled, own.under_way, rng, slow)
        for variant, own in results.items()
    }
    most = spec.stages[0].games
    for key in subjects:
        for variant in (each for each in planners if key in needs[each]):
            for table, games in planners[variant].plan(key, allowance(key)):
                if by_luck := _uses_luck(spec, [members[each].version for each in table]):
                    games = math.ceil(games / games_worth(spec.seats) / spec.seats) * spec.seats
                spent[owners[key] or 0] += games
                parts = (min(most, games - done) for done in range(0, games, most))
                step.tables += [(variant, (table, part), by_luck) for part in parts]
        if len(step.tables) >= MATCHES_AT_ONCE:
            break
    del step.tables[MATCHES_AT_ONCE:]
    return step


def _uses_luck(spec: TournamentSpec, table: list[Version]) -> bool:
    speeds = [each.seconds / max(1, each.decisions) for each in table]
    return spec.ranks_without_luck or (luck_pays(speeds) and can_analyse())


def _store(
    session: Session, ladder: Tournament, step: _Step, states: dict[int, LadderState]
) -> None:
    for key, state in states.items():
        still_on = Entrant.id == key, Entrant.ladder_state != LadderState.LEFT
        session.execute(update(Entrant).where(*still_on).values(ladder_state=state))
    control.cancel_matches(session, among(Match.id, step.call_off))
    members = ladder_results.members(session, ladder.id)
    # No two matches share a table's number, so that any one can be played again by itself.
    first = (session.scalar(select(func.max(Match.id))) or 0) + 1
    fixtures = [
        Fixture(at, table, variant, games, by_luck)
        for at, (variant, (table, games), by_luck) in enumerate(step.tables, first)
        if all(each in members for each in table)
    ]
    if fixtures and (leg := lookup.latest_leg(session, ladder.id)):
        queue_matches(session, ladder, leg.id, fixtures)
        ladder.progressed_at = database_now(session)
    left = select(func.sum(Match.planned - Match.played)).filter_by(tournament_id=ladder.id)
    to_come = session.scalar(left.where(Match.state.in_(OPEN_MATCHES)))
    ladder.planned_games = ladder.games + int(to_come or 0)
    ladder.revision += bool(states or fixtures)
