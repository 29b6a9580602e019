"""A tournament's heat map: a block of it as a table, and the whole as a picture."""

from collections.abc import Sequence

from sqlalchemy import Select, and_, case, func, select
from sqlalchemy.orm import aliased
from starlette.responses import Response

from unoarena import records
from unoarena.errors import NotFoundError
from unoarena_server.site import heat_map
from unoarena_server.site.page_request import PageRequest
from unoarena_server.site.pages import tournaments
from unoarena_server.store.lists import among
from unoarena_server.store.models import Bot, Entrant, Match, Player, Pool, Version
from unoarena_server.tournaments.lifecycle.results import BEGUN

_BLOCK = 20
# The picture reads every match of the tournament.
_MOST_PICTURED = 300
_GAMES_A_PICTURE = 1000

_Rival = aliased(Player)


def _entrants(
    request: PageRequest, tournament: tournaments.Summary, variant: str
) -> list[tuple[int, records.Standing]]:
    """Ids and standings, best first. A disqualified bot's matches do not count."""
    query = (
        select(Bot.name, Version.number, Entrant.id).select_from(Entrant).join(Version).join(Bot)
    )
    entered = request.session.execute(query.where(Entrant.tournament_id == tournament.row.id))
    ids = {(bot, number): key for bot, number, key in entered}
    return [
        (ids[row.bot, row.version], row)
        for row in tournaments.table(request, tournament, variant)
        if (row.bot, row.version) in ids and not row.disqualified
    ]


def _scores(rows: Sequence[int], variant: str) -> Select[int, int, int, int]:
    """For the entrants `rows` and each rival: both ids, and the games that each of them won."""
    pair = (Player.entrant_id, _Rival.entrant_id)
    query = select(*pair, func.sum(Player.wins), func.sum(_Rival.wins)).select_from(Player)
    beside = and_(_Rival.match_id == Player.match_id, _Rival.position != Player.position)
    query = query.join(_Rival, beside).join(Match, Match.id == Player.match_id)
    if variant:
        query = query.where(Match.pool_id.in_(select(Pool.id).filter_by(variant=variant)))
    return query.where(among(Player.entrant_id, rows), Match.counted, BEGUN).group_by(*pair)


def _age(tournament: tournaments.Summary) -> int:
    """A new value has an open page fetch the picture again, which is too dear for every game."""
    if not tournament.live:
        return tournament.row.revision
    if tournament.spec.is_ladder:
        return tournament.row.games // _GAMES_A_PICTURE
    return int(100 * tournament.progress)


def show(request: PageRequest) -> Response:
    tournament = tournaments.find(request)
    variant = tournaments.chosen_variant(request, tournament)
    entrants = _entrants(request, tournament, variant)
    rows, columns = (request.page_of(entrants, name, _BLOCK) for name in ("rows", "columns"))
    query = _scores([key for key, _ in rows.rows], variant)
    # Adding 0 keeps SQLite from trying every pair of the two lists against the index.
    query = query.where(among(_Rival.entrant_id + 0, [key for key, _ in columns.rows]))
    missed = func.sum(case((Player.absent | _Rival.absent, Match.walkovers), else_=0))
    return request.render(
        "head_to_head",
        t=tournament,
        variant=variant,
        rows=rows,
        columns=columns,
        scores={
            (row, column): heat_map.Score(int(wins), int(losses), int(walkovers))
            for row, column, wins, losses, walkovers in request.session.execute(
                query.add_columns(missed)
            )
        },
        block=_BLOCK,
        edition=f"{_age(tournament)}-{len(entrants)}",
        pictured=_BLOCK < len(entrants) <= _MOST_PICTURED,
    )


def overview(request: PageRequest) -> Response:
    tournament = tournaments.find(request)
    variant = tournaments.chosen_variant(request, tournament)
    at = {key: place for place, (key, _) in enumerate(_entrants(request, tournament, variant))}
    if not 0 < len(at) <= _MOST_PICTURED:
        raise NotFoundError(f"Only a tournament of 1 to {_MOST_PICTURED} bots has this picture.")
    query = _scores(list(at), variant).where(_Rival.entrant_id > Player.entrant_id)
    scores = (
        (at[row], at[column], int(wins), int(losses))
        for row, column, wins, losses in request.session.connection().execute(query).all()
        if column in at
    )
    return Response(heat_map.picture(len(at), scores), media_type="image/png")
