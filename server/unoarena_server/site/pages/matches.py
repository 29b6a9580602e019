"""Lists of matches, and one match's games."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, exists, func, select
from sqlalchemy.orm import Session
from starlette.responses import Response

from unoarena._core.states import MatchState
from unoarena.errors import InvalidInputError, NotFoundError
from unoarena_server.site.page_request import Page, PageRequest
from unoarena_server.site.pages import bots, tournaments
from unoarena_server.store.lists import among
from unoarena_server.store.models import (
    UNLISTED,
    Bot,
    Game,
    Match,
    Player,
    Pool,
    Strike,
    Tournament,
    Version,
)


@dataclass(frozen=True)
class Listed:
    match: Match
    pool: Pool
    tournament: str
    """Empty for a trial or a challenge."""
    kind: str
    players: Sequence[Row[Any]]
    """By position: each has a `name`, a `number`, and a `Player`."""


def _query() -> Select[Match, Pool, str, str]:
    query = select(Match, Pool, Tournament.name, Tournament.kind).select_from(Match)
    return query.join(Pool).join(Tournament)


def _listed(session: Session, query: Select[Match, Pool, str, str]) -> list[Listed]:
    rows = session.execute(query).all()
    seated = select(Bot.name, Version.number, Player).select_from(Player).join(Version).join(Bot)
    seated = seated.where(among(Player.match_id, [row.Match.id for row in rows]))
    players: dict[int, list[Any]] = defaultdict(list)
    for each in session.execute(seated.order_by(Player.position)):
        players[each.Player.match_id].append(each)
    return [
        Listed(match, pool, "" if kind in UNLISTED else name, kind, players[match.id])
        for match, pool, name, kind in rows
    ]


def find(session: Session, key: int) -> Listed:
    found = _listed(session, _query().where(Match.id == key))
    if not found:
        raise NotFoundError(f"There is no match {key}.")
    return found[0]


def _filtered(request: PageRequest, *conditions: ColumnElement[bool]) -> dict[str, object]:
    """The matches that the parameters `bot`, `opponent` and `variant` leave, latest first."""
    query, order = _query().where(*conditions), Match.id
    named: list[str] = []
    for parameter in ("bot", "opponent"):
        if not request.text(parameter):
            continue
        bot, version = bots.find_version(request, parameter)
        if named:
            rival = exists().where(Player.match_id == Match.id, Player.version_id == version.id)
            query = query.where(rival.correlate(Match))
        else:
            query = query.join(Player).where(Player.version_id == version.id)
            order = Player.match_id
        named.append(f"{bot.name}@{version.number}")
    if variant := request.text("variant"):
        query = query.where(Pool.variant == variant)
    page: Page[Listed] = request.page(
        lambda start, count: _listed(
            request.session, query.order_by(order.desc()).offset(start).limit(count)
        )
    )
    return {"page": page, "named": named, "variant": variant}


def of_tournament(request: PageRequest) -> Response:
    tournament = tournaments.find(request)
    tournaments.chosen_variant(request, tournament)
    conditions = [Match.tournament_id == tournament.row.id]
    leg, queued = request.number("leg", 0), bool(request.text("queued"))
    if leg:
        conditions += [
            Match.leg_id == leg,
            Match.table_index == request.number("table", 0, least=0),
        ]
    elif not request.text("opponent"):
        conditions.append(
            (Match.state == MatchState.QUEUED) if queued else (Match.state != MatchState.QUEUED)
        )
    return request.render(
        "tournament_matches",
        t=tournament,
        queued=queued,
        one_table=bool(leg or request.text("opponent")),
        **_filtered(request, *conditions),
    )


def of_bot(request: PageRequest) -> Response:
    if not request.text("bot"):
        raise InvalidInputError(
            "Matches are listed for a bot or a tournament. Start from its page."
        )
    return request.render("bot_matches", **_filtered(request, Match.state != MatchState.QUEUED))


def show(request: PageRequest) -> Response:
    session = request.session
    listed = find(session, request.number("match", 0))
    match = listed.match
    games = select(Game.number, Game.winner, Game.log.is_not(None).label("kept"))
    games = games.filter_by(match_id=match.id).order_by(Game.number)
    page = request.page(
        lambda start, count: session.execute(games.where(Game.number > start).limit(count)).all(),
        match.played,
        size=200,
    )
    struck = select(Strike.game, func.count()).filter_by(match_id=match.id).group_by(Strike.game)
    struck = struck.where(Strike.game.between(page.first, page.first + len(page.rows)))
    return request.render("match", m=listed, page=page, strikes=dict(session.execute(struck).all()))
