"""From a tournament file to a stored tournament or series."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import delete
from sqlalchemy.orm import Session

from unoarena._core.states import UNFINISHED, TournamentState
from unoarena._core.text import unknown
from unoarena.errors import ConflictError, InvalidInputError, UnoArenaError
from unoarena.rules import Variant, get_variant
from unoarena_server.accounts import audit
from unoarena_server.accounts.tokens import Caller
from unoarena_server.store.models import Entrant, Tournament, TournamentKind
from unoarena_server.store.variants import find_variant, store_variant
from unoarena_server.tournaments.formats.size import Size, ladder_size, plan_size
from unoarena_server.tournaments.lifecycle import ladders, lookup, seeding
from unoarena_server.tournaments.lifecycle.entries import (
    MOST_SUGGESTIONS,
    Entries,
    check_group,
    choose_entries,
    put_off_start,
)
from unoarena_server.tournaments.spec import TournamentSpec
from unoarena_server.tournaments.timetable import next_run
from unoarena_server.validation.error_list import refuse

# A start that was missed by less than this is simply late, and happens at once.
_LATE_ENOUGH_TO_BE_A_SLIP = timedelta(hours=1)


@dataclass(frozen=True)
class Plan:
    """A file that has passed every check."""

    spec: TournamentSpec
    variants: list[Variant]
    entries: Entries
    size: Size
    due_at: datetime


def plan(
    session: Session, spec: TournamentSpec, definitions: Mapping[str, str], now: datetime
) -> Plan:
    """Check a file against what the arena has. It only reads."""
    variants = _variants(session, spec, definitions)
    spec = replace(spec, variants=tuple(variant.key for variant in variants))
    earlier = lookup.lookup(session, spec.name)
    # A running ladder's file still has the time that it started at.
    due_at = now if earlier and earlier.started_at else _first_due(spec, now)
    check_group(session, spec)
    entries = choose_entries(session, spec, spec.entry_deadline)
    if spec.is_ladder:
        return Plan(
            spec,
            variants,
            entries,
            ladder_size(spec, entries.competitors, entries.yardsticks),
            due_at,
        )
    seeding.check(session, spec)
    still_open = (spec.entry_deadline or due_at) > now
    # Until the deadline a listed bot may still get a version, and a group may get more bots.
    if spec.bots or not still_open:
        _check_challengers(spec, entries)
    expected = entries.competitors + (len(entries.left_out) if still_open else 0)
    try:
        size = plan_size(spec, expected, entries.yardsticks)
    except InvalidInputError as error:
        if spec.bots or not still_open:
            without = f" No version may play of: {', '.join(entries.left_out[:20])}."
            raise InvalidInputError(f"{error}{without if entries.left_out else ''}") from None
        size = Size(0, 0)
    return Plan(spec, variants, entries, size, due_at)


def _first_due(spec: TournamentSpec, now: datetime) -> datetime:
    if spec.schedule:
        return next_run(spec.schedule, spec.timezone, now)
    if spec.starts_at and spec.starts_at < now - _LATE_ENOUGH_TO_BE_A_SLIP:
        raise InvalidInputError(
            f"starts_at is in the past: {spec.starts_at:%Y-%m-%d %H:%M} UTC. "
            "Correct it, or leave it out to start at once."
        )
    return max(now, spec.starts_at or (None if spec.is_ladder else spec.entry_deadline) or now)


def _check_challengers(spec: TournamentSpec, entries: Entries) -> None:
    names = {entry.bot.name for entry in entries.entered}.union(entries.left_out)
    strangers = [c for c in spec.stages[0].challengers if c.partition("@")[0] not in names]
    mistakes = [unknown("challenger", each, sorted(names)) for each in strangers[:MOST_SUGGESTIONS]]
    refuse("The tournament file", mistakes)


def _variants(
    session: Session, spec: TournamentSpec, definitions: Mapping[str, str]
) -> list[Variant]:
    variants, mistakes = [], []
    for name in spec.variants:
        try:
            if name in definitions:
                variant = get_variant(definitions[name], files=False)
            else:
                variant = find_variant(session, name)
            variant.check_seats(spec.seats)
            if variant in variants:
                raise InvalidInputError(f"The variant {variant.name} is listed twice.")
            variants.append(variant)
        except UnoArenaError as error:
            mistakes.append(str(error))
    refuse("The tournament file", mistakes)
    return variants


def create(session: Session, caller: Caller, plan: Plan, request_id: str = "") -> Tournament:
    if earlier := lookup.lookup(session, plan.spec.name):
        if request_id and earlier.request_id == request_id:
            return earlier
        edit = ", or change that one with: unoarena tournament edit FILE"
        raise ConflictError(
            f"There is already a tournament {earlier.name}. "
            f"Choose another name{edit if _can_be_edited(earlier) else '.'}"
        )
    tournament = Tournament(
        name=plan.spec.name, state=TournamentState.SCHEDULED, request_id=request_id
    )
    _apply(session, tournament, plan)
    audit.record(session, caller, "create", tournament.name)
    return tournament


def _can_be_edited(tournament: Tournament) -> bool:
    is_ladder = tournament.kind == TournamentKind.LADDER
    return (is_ladder or not tournament.started_at) and tournament.state in UNFINISHED


def update(session: Session, caller: Caller, plan: Plan) -> Tournament:
    tournament = lookup.find(session, plan.spec.name)
    if not _can_be_edited(tournament):
        raise ConflictError(
            f"{tournament.name} is {tournament.state}. Only a series, a ladder, or a tournament "
            "that has not started, can be edited."
        )
    if tournament.runs and not plan.spec.schedule:
        raise ConflictError(f"The series {tournament.name} needs a schedule. To end it, cancel it.")
    if tournament.started_at and not plan.spec.is_ladder:
        raise ConflictError(f"{tournament.name} is a ladder, and has started. Keep its format.")
    planned = tournament.planned_games
    _apply(session, tournament, plan)
    if tournament.started_at:
        tournament.planned_games = planned
        ladders.reconsider(session, tournament)
    elif plan.spec.is_ladder:
        session.execute(delete(Entrant).filter_by(tournament_id=tournament.id))
    elif not plan.spec.schedule:
        put_off_start(session, tournament, plan.due_at)
    audit.record(session, caller, "edit", tournament.name)
    return tournament


def _apply(session: Session, tournament: Tournament, plan: Plan) -> None:
    for variant in plan.variants:
        store_variant(session, variant)
    tournament.kind = TournamentKind.SERIES if plan.spec.schedule else TournamentKind.TOURNAMENT
    if plan.spec.is_ladder:
        tournament.kind = TournamentKind.LADDER
    tournament.spec = plan.spec.to_json()
    tournament.due_at, tournament.wait = plan.due_at, None
    tournament.planned_games = plan.size.games
    session.add(tournament)
    session.flush()
