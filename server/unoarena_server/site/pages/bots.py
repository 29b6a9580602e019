"""The list of bots, and one bot's page."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, Row, Select, Text, and_, case, cast, false, func, select
from sqlalchemy.orm import Session, aliased
from starlette.responses import Response

from unoarena.errors import InvalidInputError, NotFoundError
from unoarena_server.bots import registry
from unoarena_server.bots.descriptions import IS_LISTED, Online
from unoarena_server.ratings.leaderboard import IS_CURRENT
from unoarena_server.site import charts
from unoarena_server.site.heat_map import Score
from unoarena_server.site.page_request import PageRequest
from unoarena_server.store.models import (
    UNLISTED,
    Bot,
    Match,
    Player,
    Pool,
    Rating,
    RatingHistory,
    Strike,
    Tournament,
    TournamentKind,
    Version,
)
from unoarena_server.tournaments.lifecycle.results import BEGUN, MISSED, UNOPPOSED
from unoarena_server.validation.names import fold

_CHARTS = 12
_MOST_POINTS = 60
_ROWS = 20
# They stand at the top of the page, so a long list would push all else away.
_STRIKES = 5

# A game against a person leaves no mark on a bot.
_AMONG_BOTS = Tournament.kind != TournamentKind.SITTING

_Query = Select[*tuple[Any, ...]]
_Row = Row[*tuple[Any, ...]]


@dataclass(frozen=True)
class _History:
    pool: Pool
    rating: Rating
    plot: charts.Plot
    since: datetime | None
    new_versions: list[tuple[float, int]]
    """Where each version takes over, in percent of the width, and its number."""


def find_version(request: PageRequest, parameter: str) -> tuple[Bot, Version]:
    """`ada/sly@3`; without a number, the current version, or else the latest."""
    try:
        name, number = registry.split_version(request.text(parameter).rstrip("/"))
    except InvalidInputError as error:
        raise NotFoundError(str(error)) from None
    bot = registry.find(request.session, name)
    query = select(Version).filter_by(bot_id=bot.id).order_by(Version.number.desc())
    if number is not None or bot.current:
        query = query.filter_by(number=bot.current if number is None else number)
    version = request.session.scalar(query.limit(1))
    if version is None:
        raise NotFoundError(f"{bot.name} has no such version.")
    return bot, version


def online(session: Session) -> list[str]:
    """The bots whose current version could play now."""
    present = Online(session)
    query = select(Bot.name, Version).join(Version).where(IS_CURRENT).order_by(Bot.name)
    return [name for name, version in session.execute(query) if version in present]


def index(request: PageRequest) -> Response:
    """The search is for a part of a name, and with `@2` for that version of each."""
    session, search = request.session, request.text("search")
    part, _, number = fold(search).partition("@")
    matching = Bot.name.contains(part.strip(), autoescape=True) & IS_LISTED
    shown = IS_CURRENT
    if number:
        shown = Version.number == int(number) if re.fullmatch("[0-9]{1,9}", number) else false()
        matching &= shown
    query = select(Bot, Version).outerjoin(Version, and_(Version.bot_id == Bot.id, shown))
    query = query.where(matching)
    page = request.page(
        _fetcher(session, query.order_by(Bot.name)),
        session.scalar(query.with_only_columns(func.count(Bot.id))),
    )
    return request.render(
        "bots", page=page, search=search, by_version=bool(number), online=Online(session)
    )


def _fetcher(session: Session, query: _Query) -> Callable[[int, int], Sequence[_Row]]:
    return lambda start, count: session.execute(query.offset(start).limit(count)).all()


def show(request: PageRequest) -> Response:
    session = request.session
    bot, version = find_version(request, "bot")
    record = _record(session, version)
    versions = select(Version).filter_by(bot_id=bot.id).order_by(Version.number.desc())
    rated = select(Pool, Rating).join(Rating).where(Rating.version_id == version.id)
    ratings = request.page(
        _fetcher(session, rated.order_by(Rating.games.desc(), Pool.id)),
        session.scalar(select(func.count()).where(Rating.version_id == version.id)),
        "ratings",
        _CHARTS,
    )
    strikes = sum(row.strikes for row in record)
    return request.render(
        "bot",
        bot=bot,
        version=version,
        online=Online(session),
        ratings=ratings,
        histories=_histories(session, version, ratings.rows),
        record=record,
        opponents=request.page_of(_by_opponent(session, version), "opponents", _ROWS),
        versions=request.page(_fetcher(session, versions), name="versions", size=_ROWS),
        strikes=request.page(_fetcher(session, _strikes(version)), strikes, "strikes", _STRIKES),
        axis=charts.Scale(0, 1, 0.25),
    )


def _strikes(version: Version) -> _Query:
    # Named one by one, as a strike's detail is for the bot's author alone.
    query = select(
        *(Strike.match_id, Strike.game, Strike.move, Strike.reason, Strike.seconds, Strike.forfeit),
        case((Tournament.kind.in_(UNLISTED), ""), else_=Tournament.name).label("tournament"),
        Tournament.kind,
    )
    query = query.select_from(Strike).join(Match).join(Tournament)
    return query.where(Strike.version_id == version.id, _AMONG_BOTS).order_by(Strike.id.desc())


def _played(query: _Query, version: Version) -> _Query:
    """Narrow a query from `Player` to a version's matches that have begun."""
    query = query.join(Match, Match.id == Player.match_id)
    return query.where(Player.version_id == version.id, BEGUN)


def _record(session: Session, version: Version) -> list[_Row]:
    """Its games, by pool and by `part`, which is the `only` of their list of matches."""
    part = case(
        (Tournament.kind.in_(UNLISTED), cast(Tournament.kind, Text)),
        (Match.counted, "counted"),
        else_="uncounted",
    ).label("part")
    counts = (Match.played, Player.wins, Player.decisions, Player.strikes, Player.forfeits)
    walkovers = (MISSED.label("missed"), UNOPPOSED.label("unopposed"))
    query = select(
        *(Pool, part),
        func.sum(Player.seconds).label("seconds"),
        func.max(Player.slowest).label("slowest"),
        *(cast(func.sum(each), BigInteger).label(each.key) for each in (*counts, *walkovers)),
    )
    query = _played(query.select_from(Player), version).join(Pool, Pool.id == Match.pool_id)
    query = query.join(Tournament, Tournament.id == Match.tournament_id).where(_AMONG_BOTS)
    rows = session.execute(query.group_by(Pool.id, "part").order_by("part", Pool.id))
    return [row for row in rows if row.played or row.missed or row.unopposed]


def _by_opponent(session: Session, version: Version) -> list[tuple[str, Score]]:
    """Most often met first. At a larger table, only games that one of the two won count."""
    rival = aliased(Player)
    beside = and_(rival.match_id == Player.match_id, rival.position != Player.position)
    sums = (func.sum(Player.wins).label("wins"), func.sum(rival.wins).label("losses"))
    missed = case((Player.absent | rival.absent, Match.walkovers), else_=0)
    query = select(rival.version_id, *sums, func.sum(missed).label("walkovers"))
    query = query.select_from(Player).join(rival, beside)
    unlisted = select(Tournament.id).where(Tournament.kind.in_(UNLISTED))
    query = _played(query, version).where(Match.counted, Match.tournament_id.not_in(unlisted))
    met = query.group_by(rival.version_id).subquery()
    named = select(Bot.name, Version.number, met.c.wins, met.c.losses, met.c.walkovers)
    named = named.select_from(met).join(Version, Version.id == met.c.version_id).join(Bot)
    rows = session.execute(named.order_by((met.c.wins + met.c.losses).desc(), Version.id))
    return [(f"{bot}@{number}", Score(*map(int, counts))) for bot, number, *counts in rows]


def _histories(session: Session, version: Version, rows: Sequence[_Row]) -> list[_History]:
    """For each pool and rating in `rows`: its earlier ratings, after those of earlier versions."""
    past = RatingHistory
    query = select(past.elo, past.low, past.high, past.games, past.time, Version.number)
    query = query.join(Version).where(Version.bot_id == version.bot_id)
    query = query.where(Version.number <= version.number)
    query = query.order_by(Version.number.desc(), past.id.desc()).limit(_MOST_POINTS)
    found = []
    for pool, now in rows:
        fits = session.execute(query.where(past.pool_id == pool.id)).all()[::-1]
        since = fits[0].time if fits else None
        # Others' games move a rating too, so the latest fit replaces one of as many games.
        kept = [fit for fit in fits if (fit.number, fit.games) != (version.number, now.games)]
        series = [(fit.number, fit.elo, fit.low, fit.high) for fit in kept]
        series += [(version.number, now.elo, now.low, now.high)] * (1 if series else 2)
        last = len(series) - 1
        points = [(at / last, elo, low, high) for at, (_, elo, low, high) in enumerate(series)]
        # A first fit's band can be hundreds of points wide, and would flatten all that follows.
        axis = charts.scale([*(point[1] for point in points), now.low, now.high], 40, steps=3)
        changes = [
            (round(100 * at / last, 2), series[at][0])
            for at in range(1, len(series))
            if series[at][0] != series[at - 1][0]
        ]
        found.append(_History(pool, now, charts.plot(points, axis), since, changes))
    return found
