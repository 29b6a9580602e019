"""Calls that read ratings and games."""

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from unoarena import Scoring, records
from unoarena._core.states import MatchState
from unoarena._core.text import unknown
from unoarena.errors import InvalidInputError
from unoarena.v1 import arena_pb2 as pb
from unoarena_server.api.calls import Call, Reply, handles, page, page_size, page_start
from unoarena_server.bots import registry
from unoarena_server.ratings import comparison, leaderboard
from unoarena_server.store import games
from unoarena_server.store.models import Match, Player, Pool
from unoarena_server.store.variants import find_variant
from unoarena_server.tournaments.lifecycle import lookup

_PAGE_BYTES = 2 << 20


def _in_pools(
    session: Session, request: pb.ListRatingsRequest | pb.CompareBotsRequest
) -> list[ColumnElement[bool]]:
    conditions = []
    if scoring := request.scoring.lower():
        if scoring not in list(Scoring):
            raise InvalidInputError(unknown("scoring", scoring, Scoring))
        conditions.append(Pool.scoring == scoring)
    if request.seats:
        conditions.append(Pool.seats == request.seats)
    if request.target and scoring != "round":
        conditions.append(Pool.target == request.target)
    if request.variant:
        conditions.append(Pool.variant == find_variant(session, request.variant).key)
    return conditions


@handles("ListRatings", "author")
def list_ratings(call: Call, request: pb.ListRatingsRequest) -> Reply:
    size, (start,) = page_size(request), page_start(request)
    current = [] if request.all_versions else [leaderboard.IS_CURRENT]
    with call.database.read() as session:
        conditions = *current, *_in_pools(session, request)
        rows = leaderboard.ratings(session, *conditions, offset=start, limit=size)
    return page("ratings", rows, size, start + size)


@handles("CompareBots", "author")
def compare_bots(call: Call, request: pb.CompareBotsRequest) -> Reply:
    with call.database.read() as session:
        first, second = (
            registry.resolve(session, text, call.caller.owners)[1]
            for text in (request.first, request.second)
        )
        found = comparison.compare(session, first, second, *_in_pools(session, request))
    return {"comparison": found}


@handles("GetGame", "author")
def get_game(call: Call, request: pb.GetGameRequest) -> Reply:
    with call.database.read() as session:
        return {"game": games.find(session, request.id)}


@handles("ListGames", "author")
def list_games(call: Call, request: pb.ListGamesRequest) -> Reply:
    size, (first_match, after) = page_size(request), page_start(request, 2)
    found: list[records.StoredGame] = []
    room = _PAGE_BYTES
    with call.database.read() as session:
        tournament = lookup.find_played(session, request.tournament)
        query = select(Match).where(Match.tournament_id == tournament.id, Match.id >= first_match)
        if not request.include_void:
            query = query.where(Match.state != MatchState.VOID)
        if request.bot:
            version = registry.resolve(session, request.bot, call.caller.owners)[1]
            query = query.where(
                Match.id.in_(select(Player.match_id).filter_by(version_id=version.id))
            )
        matches = session.scalars(query.where(Match.played > 0).order_by(Match.id).limit(size + 1))
        for match in matches.all():
            start = after if match.id == first_match else 0
            for game in games.of_match(session, match, start, size - len(found)):
                found.append(game)
                room -= len(game.log)
                if len(found) == size or room <= 0:
                    return {"games": found, "next_page_token": game.id}
    return {"games": found}
