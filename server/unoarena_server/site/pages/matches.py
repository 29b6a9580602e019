"""Lists of matches, and one match's games."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, exists, func, select
from sqlalchemy.orm import Session
from starlette.responses import Response

from unoarena.errors import InvalidInputError, NotFoundError
from unoarena_server.site.pages import bots, tournaments
from unoarena_server.site.visit import Page, Visit
from unoarena_server.store.models import Bot, Game, Match, Player, Pool, Strike, Tournament, Version


@dataclass(frozen=True)
class Listed:
    match: Match
    pool: Pool
    tournament: str
    """Empty for an upload's trial."""
    players: Sequence[Row[Any]]
    """By position: each has a `name`, a `number`, and a `Player`."""


def _query() -> Select[Match, Pool, str, str]:
    query = select(Match, Pool, Tournament.name, Tournament.kind).select_from(Match)
    return query.join(Pool).join(Tournament)


def _listed(session: Session, query: Select[Match, Pool, str, str]) -> list[Listed]:
    rows = session.execute(query).all()
    seated = select(Bot.name, Version.number, Player).select_from(Player).join(Version).join(Bot)
    seated = seated.where(Player.match_id.in_([row.Match.id for row in rows]))
    players: dict[int, list[Any]] = defaultdict(list)
    for each in session.execute(seated.order_by(Player.position)):
        players[each.Player.match_id].append(each)
    return [
        Listed(match, pool, "" if kind == "trial" else name, players[match.id])
        for match, pool, name, kind in rows
    ]


def find(session: Session, key: int) -> Listed:
    found = _listed(session, _query().where(Match.id == key))
    if not found:
        raise NotFoundError(f"There is no match {key}.")
    return found[0]


def _filtered(visit: Visit, *conditions: ColumnElement[bool]) -> dict[str, object]:
    """The matches that the parameters `bot`, `opponent` and `variant` leave, latest first."""
    query, order = _query().where(*conditions), Match.id
    named: list[str] = []
    for parameter in ("bot", "opponent"):
        if not visit.text(parameter):
            continue
        bot, version = bots.find_version(visit, parameter)
        if named:
            rival = exists().where(Player.match_id == Match.id, Player.version_id == version.id)
            query = query.where(rival.correlate(Match))
        else:
            query = query.join(Player).where(Player.version_id == version.id)
            order = Player.match_id
        named.append(f"{bot.name}@{version.number}")
    if variant := visit.text("variant"):
        query = query.where(Pool.variant == variant)
    page: Page[Listed] = visit.page(
        lambda start, count: _listed(
            visit.session, query.order_by(order.desc()).offset(start).limit(count)
        )
    )
    return {"page": page, "named": named, "variant": variant}


def of_tournament(visit: Visit) -> Response:
    tournament = tournaments.find(visit)
    tournaments.chosen_variant(visit, tournament)
    conditions = [Match.tournament_id == tournament.row.id]
    leg, queued = visit.number("leg", 0), bool(visit.text("queued"))
    if leg:
        conditions += [Match.leg_id == leg, Match.table_index == visit.number("table", 0, least=0)]
    elif not visit.text("opponent"):
        conditions.append((Match.state == "queued") if queued else (Match.state != "queued"))
    return visit.render(
        "tournament_matches",
        t=tournament,
        queued=queued,
        one_table=bool(leg or visit.text("opponent")),
        **_filtered(visit, *conditions),
    )


def of_bot(visit: Visit) -> Response:
    if not visit.text("bot"):
        raise InvalidInputError(
            "Matches are listed for a bot or a tournament. Start from its page."
        )
    return visit.render("bot_matches", **_filtered(visit, Match.state != "queued"))


def show(visit: Visit) -> Response:
    session = visit.session
    listed = find(session, visit.number("match", 0))
    match = listed.match
    games = select(Game.number, Game.winner, Game.log.is_not(None).label("kept"))
    games = games.filter_by(match_id=match.id).order_by(Game.number)
    page = visit.page(
        lambda start, count: session.execute(games.where(Game.number > start).limit(count)).all(),
        match.played,
        size=200,
    )
    struck = select(Strike.game, func.count()).filter_by(match_id=match.id).group_by(Strike.game)
    struck = struck.where(Strike.game.between(page.first, page.first + len(page.rows)))
    return visit.render("match", m=listed, page=page, strikes=dict(session.execute(struck).all()))
