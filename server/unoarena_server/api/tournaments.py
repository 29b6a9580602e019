"""Calls that create, show and steer tournaments."""

from collections.abc import Callable

from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena.v1 import arena_pb2 as pb
from unoarena_server.api.calls import Call, Reply, handles, page, page_size, page_start
from unoarena_server.ratings import refit
from unoarena_server.store import bots
from unoarena_server.store.models import Entrant, Match, Player, Tournament
from unoarena_server.tournaments import control, creation, lookup, standings
from unoarena_server.tournaments.estimate import estimate


@handles("CreateTournament", "organiser")
def create_tournament(call: Call, request: pb.CreateTournamentRequest) -> Reply:
    file = request.file, request.variant_definitions
    with call.database.write() as session:
        created = creation.create(session, call.caller, *file, request.request_id)
        return {"tournament": lookup.to_record(session, created)}


@handles("EstimateTournament", "organiser")
def estimate_tournament(call: Call, request: pb.EstimateTournamentRequest) -> Reply:
    with call.database.read() as session:
        plan = creation.check_file(session, request.file, request.variant_definitions)
        return {"estimate": estimate(session, plan)}


@handles("UpdateTournament", "organiser")
def update_tournament(call: Call, request: pb.UpdateTournamentRequest) -> Reply:
    with call.database.write() as session:
        updated = creation.update(session, call.caller, request.file, request.variant_definitions)
        return {"tournament": lookup.to_record(session, updated)}


def _show(call: Call, name: str) -> Reply:
    with call.database.read() as session:
        tournament = lookup.find(session, name)
        shown = lookup.find_played(session, name) if tournament.runs else tournament
        rows = standings.read(session, shown.id)
        return {"tournament": lookup.to_record(session, tournament, rows)}


@handles("GetTournament", "author")
def get_tournament(call: Call, request: pb.GetTournamentRequest) -> Reply:
    return _show(call, request.tournament)


@handles("ListTournaments", "author")
def list_tournaments(call: Call, request: pb.ListTournamentsRequest) -> Reply:
    size, (before,) = page_size(request), page_start(request)
    query = select(Tournament).where(Tournament.kind != "trial").order_by(Tournament.id.desc())
    if before:
        query = query.where(Tournament.id < before)
    with call.database.read() as session:
        rows = session.scalars(query.limit(size)).all()
        listed = [lookup.to_record(session, row) for row in rows]
        return page("tournaments", listed, size, rows[-1].id if rows else 0)


def _steer(
    call: Call,
    name: str,
    action: Callable[[Session, Tournament], None],
    find: Callable[[Session, str], Tournament] = lookup.find,
) -> Reply:
    with call.database.write() as session:
        tournament = find(session, name)
        action(session, tournament)
    _bring_up_to_date(call, tournament.id)
    return _show(call, tournament.name)


def _bring_up_to_date(call: Call, tournament: int) -> None:
    """So that the answer, and the next leaderboard, already show the change."""
    with call.database.read() as session:
        own = set(
            session.scalars(select(Match.pool_id).filter_by(tournament_id=tournament).distinct())
        )
        stale = own.intersection(refit.stale_pools(session))
    if own:
        refit.refit(call.database, stale, settled=True)
        standings.refresh(call.database, tournament)


@handles("PauseTournament", "organiser")
def pause_tournament(call: Call, request: pb.PauseTournamentRequest) -> Reply:
    return _steer(call, request.tournament, lambda s, t: control.pause(s, call.caller, t))


@handles("ResumeTournament", "organiser")
def resume_tournament(call: Call, request: pb.ResumeTournamentRequest) -> Reply:
    return _steer(call, request.tournament, lambda s, t: control.resume(s, call.caller, t))


@handles("CancelTournament", "organiser")
def cancel_tournament(call: Call, request: pb.CancelTournamentRequest) -> Reply:
    return _steer(call, request.tournament, lambda s, t: control.cancel(s, call.caller, t))


@handles("DisqualifyBot", "organiser")
def disqualify_bot(call: Call, request: pb.DisqualifyBotRequest) -> Reply:
    def disqualify(session: Session, tournament: Tournament) -> None:
        control.disqualify(session, call.caller, tournament, request.bot, request.reason)

    return _steer(call, request.tournament, disqualify, lookup.find_played)


@handles("GrantVersion", "organiser")
def grant_version(call: Call, request: pb.GrantVersionRequest) -> Reply:
    def grant(session: Session, tournament: Tournament) -> None:
        control.grant(session, call.caller, tournament, request.version)

    return _steer(call, request.tournament, grant, lookup.find_played)


@handles("RepeatMatch", "organiser")
def repeat_match(call: Call, request: pb.RepeatMatchRequest) -> Reply:
    with call.database.write() as session:
        match = control.repeat_match(session, call.caller, request.match)
        tournament = session.get_one(Tournament, match.tournament_id)
        described = lookup.describe_matches(
            session, tournament, select(Match).filter_by(id=match.id)
        )
    _bring_up_to_date(call, tournament.id)
    return {"match": described[0]}


@handles("ListMatches", "author")
def list_matches(call: Call, request: pb.ListMatchesRequest) -> Reply:
    size, (after,) = page_size(request), page_start(request)
    with call.database.read() as session:
        tournament = lookup.find_played(session, request.tournament)
        query = select(Match).where(Match.tournament_id == tournament.id, Match.id > after)
        if request.bot:
            bot = bots.find(session, bots.split_version(request.bot)[0], call.caller.name)
            its_own = select(Player.match_id).join(Entrant)
            query = query.where(
                Match.id.in_(its_own.filter_by(tournament_id=tournament.id, bot_id=bot.id))
            )
        matches = lookup.describe_matches(session, tournament, query.order_by(Match.id).limit(size))
    return page("matches", matches, size, matches[-1].id if matches else 0)
