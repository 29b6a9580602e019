"""Calls that create, show and steer tournaments."""

from collections.abc import Mapping

from sqlalchemy import select

from unoarena.errors import PermissionDeniedError
from unoarena.v1 import arena_pb2 as pb
from unoarena_server.api.calls import Call, Reply, handles, page, page_size, page_start
from unoarena_server.bots import registry
from unoarena_server.ratings import refit
from unoarena_server.store.clock import database_now
from unoarena_server.store.lists import among
from unoarena_server.store.models import (
    UNLISTED,
    Entrant,
    Match,
    Player,
    Tournament,
    TournamentKind,
)
from unoarena_server.tournaments.file.parsing import parse_spec
from unoarena_server.tournaments.lifecycle import (
    challenges,
    control,
    corrections,
    creation,
    entry_list,
    ladders,
    latecomers,
    lookup,
    standings,
)
from unoarena_server.tournaments.lifecycle.estimate import estimate


def _plan(call: Call, text: str, definitions: Mapping[str, str]) -> creation.Plan:
    """Checking a large file takes a while, so no writer is kept waiting for it."""
    spec = parse_spec(text)
    with call.database.read() as session:
        now = database_now(session)
        stepped_back = registry.has_selections_after(session, now)
    if stepped_back:
        with call.database.write() as session:
            registry.backdate_selections(session, now := database_now(session))
    with call.database.read() as session:
        return creation.plan(session, spec, definitions, now)


@handles("CreateTournament", "organiser")
def create_tournament(call: Call, request: pb.CreateTournamentRequest) -> Reply:
    plan = _plan(call, request.file, request.variant_definitions)
    with call.database.write() as session:
        created = creation.create(session, call.caller, plan, call.request_key(request.request_id))
        return {"tournament": lookup.to_record(session, call.caller, created)}


@handles("EstimateTournament", "organiser")
def estimate_tournament(call: Call, request: pb.EstimateTournamentRequest) -> Reply:
    plan = _plan(call, request.file, request.variant_definitions)
    with call.database.read() as session:
        return {"estimate": estimate(session, plan)}


@handles("UpdateTournament", "organiser")
def update_tournament(call: Call, request: pb.UpdateTournamentRequest) -> Reply:
    plan = _plan(call, request.file, request.variant_definitions)
    with call.database.write() as session:
        updated = creation.update(session, call.caller, plan)
        return {"tournament": lookup.to_record(session, call.caller, updated)}


@handles("CreateChallenge", "author")
def create_challenge(call: Call, request: pb.CreateChallengeRequest) -> Reply:
    terms = challenges.Terms(
        request.bot,
        request.rivals,
        request.games,
        request.variant or "wilderness",
        request.scoring.lower() or "round",
        request.target or 500,
    )
    with call.database.write() as session:
        made = challenges.create(session, call.caller, terms, call.request_key(request.request_id))
        return {"tournament": lookup.to_record(session, call.caller, made)}


def _show(call: Call, name: str) -> Reply:
    with call.database.read() as session:
        tournament = lookup.find(session, name)
        shown = lookup.find_played(session, name) if tournament.runs else tournament
        rows = standings.read(session, shown)
        return {"tournament": lookup.to_record(session, call.caller, tournament, rows)}


@handles("GetTournament", "author")
def get_tournament(call: Call, request: pb.GetTournamentRequest) -> Reply:
    return _show(call, request.tournament)


@handles("ListTournaments", "author")
def list_tournaments(call: Call, request: pb.ListTournamentsRequest) -> Reply:
    size, (before,) = page_size(request), page_start(request)
    query = (
        select(Tournament).where(Tournament.kind.not_in(UNLISTED)).order_by(Tournament.id.desc())
    )
    if before:
        query = query.where(Tournament.id < before)
    with call.database.read() as session:
        rows = session.scalars(query.limit(size)).all()
        listed = [lookup.to_record(session, call.caller, row) for row in rows]
        return page("tournaments", listed, size, rows[-1].id if rows else 0)


def _bring_up_to_date(call: Call, tournament: int) -> None:
    """So that the answer, and the next leaderboard, already show a change to the results."""
    with call.database.read() as session:
        own = lookup.pools_of(session, tournament)
        stale = own.intersection(refit.stale_pools(session))
        row = session.get_one(Tournament, tournament)
    if own or (lookup.spec_of(row).is_ladder and row.started_at):
        refit.refit(call.database, stale, settled=True)
        standings.refresh(call.database, tournament)


@handles("PauseTournament", "organiser")
def pause_tournament(call: Call, request: pb.PauseTournamentRequest) -> Reply:
    with call.database.write() as session:
        control.pause(session, call.caller, lookup.find(session, request.tournament))
    return _show(call, request.tournament)


@handles("ResumeTournament", "organiser")
def resume_tournament(call: Call, request: pb.ResumeTournamentRequest) -> Reply:
    with call.database.write() as session:
        control.resume(session, call.caller, lookup.find(session, request.tournament))
    return _show(call, request.tournament)


@handles("CancelTournament", "author")
def cancel_tournament(call: Call, request: pb.CancelTournamentRequest) -> Reply:
    with call.database.write() as session:
        tournament = lookup.find(session, request.tournament)
        its_challenger = tournament.challenger_id in call.caller.owners.values()
        if not (its_challenger or call.caller.at_least("organiser")):
            raise PermissionDeniedError("An author may cancel only their own challenges.")
        if tournament.kind == TournamentKind.LADDER and tournament.started_at:
            ladders.end(session, call.caller, tournament)
        else:
            control.cancel(session, call.caller, tournament)
    _bring_up_to_date(call, tournament.id)
    return _show(call, tournament.name)


@handles("DisqualifyBot", "organiser")
def disqualify_bot(call: Call, request: pb.DisqualifyBotRequest) -> Reply:
    with call.database.write() as session:
        tournament = lookup.find_played(session, request.tournament)
        corrections.disqualify(session, call.caller, tournament, request.bot, request.reason)
    _bring_up_to_date(call, tournament.id)
    return _show(call, tournament.name)


@handles("GrantVersion", "organiser")
def grant_version(call: Call, request: pb.GrantVersionRequest) -> Reply:
    with call.database.write() as session:
        tournament = lookup.find_played(session, request.tournament)
        corrections.grant(session, call.caller, tournament, request.version)
    _bring_up_to_date(call, tournament.id)
    return _show(call, tournament.name)


@handles("AdmitBot", "organiser")
def admit_bot(call: Call, request: pb.AdmitBotRequest) -> Reply:
    with call.database.write() as session:
        tournament = lookup.find_played(session, request.tournament)
        latecomers.admit(session, call.caller, tournament, request.bot)
    _bring_up_to_date(call, tournament.id)
    return _show(call, tournament.name)


@handles("ExtendDeadline", "organiser")
def extend_deadline(call: Call, request: pb.ExtendDeadlineRequest) -> Reply:
    with call.database.write() as session:
        tournament = lookup.find(session, request.tournament)
        latecomers.extend(session, call.caller, tournament, request.name, request.until)
    return _show(call, tournament.name)


@handles("ListEntries", "author")
def list_entries(call: Call, request: pb.ListEntriesRequest) -> Reply:
    size, (start,) = page_size(request), page_start(request)
    with call.database.read() as session:
        rows = entry_list.for_reader(session, call.caller, request.tournament)
    return page("entries", rows[start : start + size], size, start + size)


@handles("RepeatMatches", "organiser")
def repeat_matches(call: Call, request: pb.RepeatMatchesRequest) -> Reply:
    with call.database.write() as session:
        tournament, ids = corrections.repeat(session, call.caller, request.matches)
    _bring_up_to_date(call, tournament.id)
    with call.database.read() as session:
        query = select(Match).where(among(Match.id, ids))
        described = {each.id: each for each in lookup.describe_matches(session, tournament, query)}
    return {"matches": [described[each] for each in ids]}


@handles("ListMatches", "author")
def list_matches(call: Call, request: pb.ListMatchesRequest) -> Reply:
    size, (after,) = page_size(request), page_start(request)
    with call.database.read() as session:
        tournament = lookup.find_played(session, request.tournament)
        query = select(Match).where(Match.tournament_id == tournament.id, Match.id > after)
        if request.bot:
            bot = registry.find(session, registry.split_version(request.bot)[0], call.caller.owners)
            its_own = select(Player.match_id).join(Entrant)
            query = query.where(
                Match.id.in_(its_own.filter_by(tournament_id=tournament.id, bot_id=bot.id))
            )
        matches = lookup.describe_matches(session, tournament, query.order_by(Match.id).limit(size))
    return page("matches", matches, size, matches[-1].id if matches else 0)
