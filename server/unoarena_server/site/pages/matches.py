"""Lists of matches, and one match's games."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, exists, select
from sqlalchemy.orm import Session, aliased
from starlette.responses import Response

from unoarena import records
from unoarena._core.luck import LuckSum
from unoarena._core.states import MatchState
from unoarena.errors import InvalidInputError, NotFoundError
from unoarena_server.site.page_request import Page, PageRequest
from unoarena_server.site.pages import bots, match_filters, tournaments
from unoarena_server.store.lists import among
from unoarena_server.store.models import (
    UNLISTED,
    Bot,
    Game,
    Leg,
    Match,
    Player,
    Pool,
    Strike,
    Tournament,
    TournamentKind,
    Version,
)
from unoarena_server.tournaments.lifecycle import standings
from unoarena_server.tournaments.lifecycle.lookup import spec_of
from unoarena_server.tournaments.lifecycle.results import MISSED, UNOPPOSED

_Twin = aliased(Player)
# Against a person, one version may have several seats.
_IN_ITS_FIRST_SEAT = ~exists().where(
    _Twin.match_id == Player.match_id,
    _Twin.position < Player.position,
    # Adding 0 keeps SQLite from searching by version.
    _Twin.version_id + 0 == Player.version_id,
)


@dataclass(frozen=True)
class Listed:
    match: Match
    pool: Pool
    tournament: str
    """Empty for one of the kinds that no list shows."""
    kind: str
    players: Sequence[Row[Any]]
    """By position: each has a `name`, a `number`, a `Player`, and `missed` and `unopposed`."""
    stage: str
    """Empty for those kinds, and in a ladder."""
    leg: int
    group: str


def _query() -> Select[Match, Pool, str, str]:
    query = select(Match, Pool, Tournament.name, Tournament.kind).select_from(Match)
    return query.join(Pool).join(Tournament)


def _listed(session: Session, query: Select[Match, Pool, str, str]) -> list[Listed]:
    rows = session.execute(query).all()
    walkovers = MISSED.label("missed"), UNOPPOSED.label("unopposed")
    seated = select(Bot.name, Version.number, Player, *walkovers).select_from(Player)
    seated = seated.join(Match).join(Version).join(Bot)
    seated = seated.where(among(Player.match_id, [row.Match.id for row in rows]))
    players: dict[int, list[Any]] = defaultdict(list)
    for each in session.execute(seated.order_by(Player.position)):
        players[each.Player.match_id].append(each)
    places = _places(session, [row.Match for row in rows if row.kind == TournamentKind.TOURNAMENT])
    return [
        Listed(
            *(match, pool, "" if kind in UNLISTED else name, kind, players[match.id]),
            *places.get(match.id, ("", 0, "")),
        )
        for match, pool, name, kind in rows
    ]


def _places(session: Session, matches: Sequence[Match]) -> dict[int, tuple[str, int, str]]:
    """Each match's stage, leg and group."""
    query = select(Leg, Tournament).join(Tournament)
    query = query.where(among(Leg.id, {match.leg_id for match in matches}))
    legs = {leg.id: (leg, spec_of(row).stages[leg.stage]) for leg, row in session.execute(query)}
    grouped = among(Leg.id, [key for key, (_, stage) in legs.items() if stage.groups > 1])
    tables = dict(session.execute(select(Leg.id, Leg.tables).where(grouped)).all())
    found = {}
    for match in matches:
        (leg, stage), group = legs[match.leg_id], ""
        if stage.groups > 1:
            group = standings.group_names(stage.groups)[tables[leg.id][match.table_index][0]]
        found[match.id] = stage.name, leg.number, group
    return found


def find(session: Session, key: int) -> Listed:
    found = _listed(session, _query().where(Match.id == key))
    if not found:
        raise NotFoundError(f"There is no match {key}.")
    return found[0]


def _filtered(
    request: PageRequest, tournament: Tournament | None, *conditions: ColumnElement[bool]
) -> dict[str, object]:
    """The matches that the parameters leave, latest first."""
    filters = match_filters.read(request, tournament)
    query, order = _query().where(*conditions, *filters.conditions), Match.id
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
            query = query if tournament else query.where(_IN_ITS_FIRST_SEAT)
            order = Player.match_id
        named.append(f"{bot.name}@{version.number}")
    if variant := request.text("variant"):
        query = query.where(Pool.variant == variant)
    page: Page[Listed] = request.page(
        lambda start, count: _listed(
            request.session, query.order_by(order.desc()).offset(start).limit(count)
        )
    )
    return {
        "page": page,
        "named": named,
        "variant": variant,
        "filters": filters.words,
        "everything": match_filters.everything(request),
    }


def of_tournament(request: PageRequest) -> Response:
    tournament = tournaments.find(request)
    tournaments.chosen_variant(request, tournament)
    conditions = [Match.tournament_id == tournament.row.id]
    leg, queued = request.number("leg", 0), bool(request.text("queued"))
    by_state = not (leg or request.text("opponent") or request.text("only"))
    if leg:
        conditions += [
            Match.leg_id == leg,
            Match.table_index == request.number("table", 0, least=0),
        ]
    elif by_state:
        conditions.append(
            (Match.state == MatchState.QUEUED) if queued else (Match.state != MatchState.QUEUED)
        )
    return request.render(
        "tournament_matches",
        t=tournament,
        queued=queued,
        one_table=bool(leg),
        by_state=by_state,
        **_filtered(request, tournament.row, *conditions),
    )


def of_bot(request: PageRequest) -> Response:
    if not request.text("bot"):
        raise InvalidInputError(
            "Matches are listed for a bot or a tournament. Start from its page."
        )
    # A long match goes back to the queue between its slices, and its games so far still count.
    begun = [] if request.text("only") else [Match.state != MatchState.QUEUED]
    return request.render("bot_matches", **_filtered(request, None, *begun))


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
    strikers = _strikers(session, listed, page.first, page.first + len(page.rows))
    if "text/html" in request.http.headers.get("Accept", ""):
        request.stories.prepare()
    return request.render(
        "match", m=listed, adjusted=_adjusted(listed), page=page, strikers=strikers
    )


def _adjusted(listed: Listed) -> list[records.AdjustedRate | None]:
    """By position."""
    match, seats, found = listed.match, len(listed.players), []
    for player in (each.Player for each in listed.players):
        luck = LuckSum()
        luck.add(seats, match.played, player.wins, match.measured, player.luck, player.squares)
        found.append(luck.rate(seats * player.wins, seats, match.played, attendance=1))
    return found


def _strikers(session: Session, listed: Listed, first: int, last: int) -> dict[int, list[int]]:
    """By game, the positions of the bots that had a strike in it."""
    query = select(Strike.game, Player.position).distinct().order_by(Player.position)
    own = (Player.match_id == Strike.match_id) & (Player.version_id == Strike.version_id)
    query = query.join(Player, own & (Player.strikes > 0))
    query = query.where(Strike.match_id == listed.match.id, Strike.game.between(first, last))
    found = defaultdict(list)
    for game, position in session.execute(query):
        found[game].append(position)
    return dict(found)
