"""The list of bots, and one bot's page."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, Row, Select, and_, cast, func, select
from sqlalchemy.orm import Session, aliased
from starlette.responses import Response

from unoarena.errors import InvalidInputError, NotFoundError
from unoarena_server.bots import registry
from unoarena_server.bots.descriptions import NOT_REMOVED, Online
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
    Version,
)

_MOST_CHARTS = 12
_MOST_POINTS = 60
_ROWS = 20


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
    session, search = request.session, request.text("search")
    shown = and_(Version.bot_id == Bot.id, IS_CURRENT)
    matching = Bot.name.contains(search.casefold(), autoescape=True) & NOT_REMOVED
    query = select(Bot, Version).outerjoin(Version, shown).where(matching).order_by(Bot.name)
    page = request.page(
        lambda start, count: session.execute(query.offset(start).limit(count)).all(),
        session.scalar(select(func.count(Bot.id)).where(matching)),
    )
    return request.render("bots", page=page, search=search, online=Online(session))


def show(request: PageRequest) -> Response:
    session = request.session
    bot, version = find_version(request, "bot")

    def paged(query: Select[*tuple[Any, ...]], name: str) -> object:
        def fetch(start: int, count: int) -> Sequence[Row[*tuple[Any, ...]]]:
            return session.execute(query.offset(start).limit(count)).all()

        return request.page(fetch, name=name, size=_ROWS)

    versions = select(Version).filter_by(bot_id=bot.id).order_by(Version.number.desc())
    # Named one by one, as a strike's detail is for the bot's author alone.
    strikes = select(Strike.match_id, Strike.game, Strike.move, Strike.reason, Strike.seconds)
    strikes = strikes.add_columns(Strike.forfeit).filter_by(version_id=version.id)
    return request.render(
        "bot",
        bot=bot,
        version=version,
        online=Online(session),
        histories=_histories(session, version),
        by_pool=_by_pool(session, version),
        opponents=request.page_of(_by_opponent(session, version), "opponents", _ROWS),
        versions=paged(versions, "versions"),
        strikes=paged(strikes.order_by(Strike.id.desc()), "strikes"),
        axis=charts.Scale(0, 1, 0.25),
    )


def _counting(query: Select[*tuple[Any, ...]], version: Version) -> Select[*tuple[Any, ...]]:
    """Narrow a query from `Player` to a version's played matches in tournaments."""
    unlisted = select(Tournament.id).where(Tournament.kind.in_(UNLISTED))
    query = query.join(Match, Match.id == Player.match_id).where(Player.version_id == version.id)
    return query.where(Match.counted, Match.played > 0, Match.tournament_id.not_in(unlisted))


def _by_pool(session: Session, version: Version) -> Sequence[Row[*tuple[Any, ...]]]:
    counts = (Match.played, Player.wins, Player.decisions, Player.strikes, Player.forfeits)
    query = select(
        Pool,
        func.sum(Player.seconds).label("seconds"),
        func.max(Player.slowest).label("slowest"),
        *(cast(func.sum(column), BigInteger).label(column.key) for column in counts),
    )
    query = _counting(query.select_from(Player), version).join(Pool, Pool.id == Match.pool_id)
    return session.execute(query.group_by(Pool.id).order_by(Pool.id)).all()


def _by_opponent(session: Session, version: Version) -> list[tuple[str, Score]]:
    """Most often met first. At a larger table, only games that one of the two won count."""
    rival = aliased(Player)
    beside = and_(rival.match_id == Player.match_id, rival.position != Player.position)
    sums = (func.sum(Player.wins).label("wins"), func.sum(rival.wins).label("losses"))
    query = select(rival.version_id, *sums).select_from(Player).join(rival, beside)
    met = _counting(query, version).group_by(rival.version_id).subquery()
    named = select(Bot.name, Version.number, met.c.wins, met.c.losses).select_from(met)
    named = named.join(Version, Version.id == met.c.version_id).join(Bot)
    rows = session.execute(named.order_by((met.c.wins + met.c.losses).desc(), Version.id))
    return [(f"{bot}@{number}", Score(int(won), int(lost))) for bot, number, won, lost in rows]


def _histories(session: Session, version: Version) -> list[_History]:
    """For the pools that it has played most in: its ratings, after those of earlier versions."""
    rated = select(Pool, Rating).join(Rating).where(Rating.version_id == version.id)
    rows = session.execute(rated.order_by(Rating.games.desc(), Pool.id).limit(_MOST_CHARTS)).all()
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
