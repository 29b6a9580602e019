"""A later deadline for one author, and a bot that joins a tournament after its start."""

from zoneinfo import ZoneInfo

from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena._core.states import UNFINISHED, VersionState
from unoarena.errors import ConflictError, InvalidInputError
from unoarena_server.accounts import audit, users
from unoarena_server.accounts.teams import Directory
from unoarena_server.accounts.tokens import Caller
from unoarena_server.store.clock import database_now
from unoarena_server.store.ladders import wake_ladders
from unoarena_server.store.models import Bot, Entrant, Extension, Leg, Tournament, Version
from unoarena_server.tournaments import formats
from unoarena_server.tournaments.file.values import moment
from unoarena_server.tournaments.formats.size import plan_size
from unoarena_server.tournaments.lifecycle import corrections, results, wording
from unoarena_server.tournaments.lifecycle.entries import put_off_start
from unoarena_server.tournaments.lifecycle.legs import pairing_seed
from unoarena_server.tournaments.lifecycle.lookup import can_be_joined, spec_of


def extend(session: Session, caller: Caller, tournament: Tournament, name: str, text: str) -> None:
    """It replaces any earlier extension of theirs, and any grant of a version that it covers."""
    spec, account = spec_of(tournament), users.find(session, name)
    if tournament.state not in UNFINISHED or (tournament.started_at and not spec.is_ladder):
        raise ConflictError(
            f"{tournament.name} is {tournament.state}, so a deadline no longer matters. See "
            "`unoarena tournament admit` for a new bot, and `grant` for a later version."
        )
    deadline = spec.extendable_deadline
    if deadline is None:
        raise ConflictError(f"{tournament.name} has no entry_deadline to extend.")
    until = moment(text, ZoneInfo(spec.timezone))
    if until < deadline:
        raise InvalidInputError(
            f"That is before the deadline, {wording.local(deadline, spec.timezone)}. "
            "Give a later time."
        )
    session.merge(Extension(tournament_id=tournament.id, account_id=account.id, until=until))
    if not spec.is_ladder:
        start = max(spec.starts_at or deadline, database_now(session))
        put_off_start(session, tournament, start)
        corrections.withdraw_grants(session, tournament, account.id, Version.received_at <= until)
    wake_ladders(session)
    detail = f"{account.name}: until {wording.local(until, spec.timezone)}"
    audit.record(session, caller, "extend", tournament.name, detail)


def admit(session: Session, caller: Caller, tournament: Tournament, name: str) -> None:
    """It gets the matches that it would have had from the start. It is safe to repeat."""
    if not tournament.started_at:
        corrections.grant(session, caller, tournament, name)
        return
    bot, version = corrections.find_to_enter(session, tournament, name)
    leg = corrections.open_leg(session, tournament)
    entered = select(Entrant, Bot).join(Bot).where(Entrant.tournament_id == tournament.id)
    others = session.execute(entered).all()
    if any(each.version_id == version.id for each, _ in others):
        return
    _check_may_join(session, tournament, bot, [each for _, each in others])
    entrant = Entrant(tournament_id=tournament.id, bot_id=bot.id, version_id=version.id)
    session.add(entrant)
    session.flush()
    tournament.seeds = [[*tournament.seeds[0], entrant.id]]
    yardsticks = sum(each.yardstick for each, _ in others)
    spec, before = spec_of(tournament), len(others) - yardsticks
    added = (
        plan_size(spec, before + 1, yardsticks).games - plan_size(spec, before, yardsticks).games
    )
    if leg:
        added = _add_tables(session, tournament, leg, entrant.id) * len(spec.variants)
        added *= spec.stages[0].games
    tournament.planned_games += added
    tournament.played_out_at = None
    tournament.revision += 1
    tournament.note = f"{tournament.note} Admitted after the start: {bot.name}.".strip()
    corrections.reopen(session, tournament)
    audit.record(session, caller, "admit", tournament.name, f"{bot.name}@{version.number}")


def _check_may_join(session: Session, tournament: Tournament, bot: Bot, others: list[Bot]) -> None:
    spec = spec_of(tournament)
    if not can_be_joined(tournament):
        raise ConflictError(
            f"The pairings of {tournament.name} rest on earlier results. A bot can join only a "
            "round-robin or a gauntlet, and only in the first stage."
        )
    author = Directory(session).team_or_self
    for other in others:
        if other.id == bot.id:
            raise ConflictError(
                f"{bot.name} is already in {tournament.name}. For another version, run: "
                "unoarena tournament grant"
            )
        owners = bot.owner_id, other.owner_id
        if (
            spec.one_per_author
            and owners[0]
            and owners[1]
            and author(owners[0]) == author(owners[1])
        ):
            raise ConflictError(
                f"{tournament.name} takes one bot from each author, and has {other.name}."
            )


def _add_tables(session: Session, tournament: Tournament, leg: Leg, newcomer: int) -> int:
    spec, found = spec_of(tournament), results.load_entrants(session, tournament)
    removed = {key for key, each in found.versions.items() if each.state == VersionState.REMOVED}
    entrants, _ = found.stage(0)
    tables = formats.pair(spec.stages[0], spec.seats, entrants, [], pairing_seed(tournament)) or ()
    own = [
        [table.group, *table.entrants]
        for table in tables
        if newcomer in table.entrants and len(set(table.entrants) - removed) > 1
    ]
    if not own:
        raise ConflictError(f"No table of {tournament.name} has a seat for another bot.")
    leg.tables = [*leg.tables, *own]
    leg.unqueued += len(own)
    return len(own)
