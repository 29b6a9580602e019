"""From a tournament file to a stored tournament or series."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena.errors import ConflictError, InvalidInputError, LimitError, UnoArenaError
from unoarena.rules import Variant, get_variant
from unoarena.rules._spelling import unknown
from unoarena_server.mistakes import refuse
from unoarena_server.store import audit, pools
from unoarena_server.store.database import utc_now
from unoarena_server.store.models import Tournament
from unoarena_server.store.tokens import Caller
from unoarena_server.tournaments import lookup
from unoarena_server.tournaments.entries import Entries, choose_entries
from unoarena_server.tournaments.model import TournamentSpec
from unoarena_server.tournaments.size import Size, plan_size
from unoarena_server.tournaments.spec import parse_spec
from unoarena_server.tournaments.timetable import next_run


@dataclass(frozen=True)
class Plan:
    """A file that has passed every check."""

    spec: TournamentSpec
    variants: list[Variant]
    entries: Entries
    size: Size
    due_at: datetime


def check_file(session: Session, text: str, definitions: Mapping[str, str]) -> Plan:
    spec = parse_spec(text)
    variants = _variants(session, spec, definitions)
    spec = replace(spec, variants=tuple(variant.key for variant in variants))
    now = utc_now()
    if spec.starts_at and spec.starts_at < now.replace(hour=0, minute=0, second=0):
        raise InvalidInputError(
            f"starts_at is in the past: {spec.starts_at:%Y-%m-%d %H:%M} UTC. "
            "Correct it, or leave it out to start at once."
        )
    if spec.schedule:
        due_at = next_run(spec.schedule, spec.timezone, now)
    else:
        due_at = max(now, spec.starts_at or spec.entry_deadline or now)
    entries = choose_entries(session, spec, spec.entry_deadline)
    first = spec.stages[0]
    if first.seeding_tournament:
        lookup.find(session, first.seeding_tournament)
    # Until the deadline, more bots may come.
    still_open = (spec.entry_deadline or due_at) > now
    if not still_open or spec.bots:
        names = {name for entry in entries.entered for name in (entry.name, entry.bot.name)}
        names.update(entries.left_out)
        strangers = [
            c for s in spec.stages for c in s.challengers if c.partition("@")[0] not in names
        ]
        refuse("The tournament file", [unknown("challenger", c, sorted(names)) for c in strangers])
    expected = entries.competitors + (len(entries.left_out) if still_open else 0)
    try:
        size = plan_size(spec, expected, entries.yardsticks)
    except LimitError:
        raise
    except InvalidInputError as error:
        if not still_open or spec.bots:
            without = f" No version may play of: {', '.join(entries.left_out[:20])}."
            raise InvalidInputError(f"{error}{without if entries.left_out else ''}") from None
        size = Size(0, 0)
    return Plan(spec, variants, entries, size, due_at)


def _variants(
    session: Session, spec: TournamentSpec, definitions: Mapping[str, str]
) -> list[Variant]:
    variants, mistakes = [], []
    for name in spec.variants:
        try:
            if name in definitions:
                variant = get_variant(definitions[name], files=False)
            else:
                variant = pools.find_variant(session, name)
            variant.check_seats(spec.seats)
            if variant in variants:
                raise InvalidInputError(f"The variant {variant.name} is listed twice.")
            variants.append(variant)
        except UnoArenaError as error:
            mistakes.append(str(error))
    refuse("The tournament file", mistakes)
    return variants


def create(
    session: Session, caller: Caller, text: str, definitions: Mapping[str, str], request_id: str
) -> Tournament:
    retried = select(Tournament).where(Tournament.request_id == request_id)
    if request_id and (earlier := session.scalar(retried)):
        return earlier
    plan = check_file(session, text, definitions)
    if lookup.lookup(session, plan.spec.name):
        raise ConflictError(f"There is already a tournament {plan.spec.name}. Choose another name.")
    tournament = Tournament(name=plan.spec.name, state="scheduled", request_id=request_id)
    _apply(session, tournament, plan)
    audit.record(session, caller, "create", tournament.name)
    return tournament


def update(
    session: Session, caller: Caller, text: str, definitions: Mapping[str, str]
) -> Tournament:
    plan = check_file(session, text, definitions)
    tournament = lookup.find(session, plan.spec.name)
    if tournament.started_at or tournament.state not in lookup.UNFINISHED:
        raise ConflictError(
            f"{tournament.name} is {tournament.state}. Only a series, or a tournament that has "
            "not started, can be edited."
        )
    if tournament.runs and not plan.spec.schedule:
        raise ConflictError(f"The series {tournament.name} needs a schedule. To end it, cancel it.")
    _apply(session, tournament, plan)
    audit.record(session, caller, "edit", tournament.name)
    return tournament


def _apply(session: Session, tournament: Tournament, plan: Plan) -> None:
    for variant in plan.variants:
        pools.store_variant(session, variant)
    tournament.kind = "series" if plan.spec.schedule else "tournament"
    tournament.spec = plan.spec.to_json()
    tournament.due_at = plan.due_at
    tournament.planned_games = plan.size.games
    session.add(tournament)
    session.flush()
