"""Each pool's ratings."""

from sqlalchemy import exists, func, select
from starlette.responses import Response

from unoarena._core.elo import ANCHOR
from unoarena.errors import NotFoundError
from unoarena_server.ratings import leaderboard
from unoarena_server.site import charts
from unoarena_server.site.page_request import PageRequest
from unoarena_server.site.pages import variants
from unoarena_server.store.models import Bot, Pool, Rating, RatingHistory, Version

# A change from a rating with fewer games than this behind it is noise, not a trend.
_FIRM_GAMES = 100


def show(request: PageRequest) -> Response:
    session = request.session
    rated = select(Pool).where(exists().where(Rating.pool_id == Pool.id))
    pools = list(session.scalars(rated.order_by(Pool.seats, Pool.target, Pool.id)))
    variant = variants.find(request).key if request.text("variant") else ""
    variant = variant or (pools[0].variant if pools else "")
    siblings = [pool for pool in pools if pool.variant == variant]
    choices = {
        "variants": list(dict.fromkeys(pool.variant for pool in pools)),
        "variant": variant,
        "pools": siblings,
    }
    if not siblings:
        return request.render("leaderboard", pool=None, **choices)
    seats, target = request.number("seats", 0), request.number("target", -1, least=0)
    fitting = (p for p in siblings if seats in (0, p.seats) and target in (-1, p.target))
    pool = next((p for p in fitting if request.text("scoring") in ("", p.scoring)), None)
    if pool is None:
        raise NotFoundError(f"No rated game of {variant} has had those seats and that scoring.")

    all_versions = request.text("versions") == "all"
    earlier = (
        select(RatingHistory.elo)
        .where(RatingHistory.version_id == Rating.version_id, RatingHistory.pool_id == pool.id)
        .where(RatingHistory.games != Rating.games, RatingHistory.games >= _FIRM_GAMES)
        .order_by(RatingHistory.id.desc())
        .limit(1)
    )
    query = select(
        *(Bot.name, Version.number, Rating.elo, Rating.low, Rating.high, Rating.games),
        Rating.anchor_margin,
        (Rating.elo - earlier.scalar_subquery()).label("trend"),
        *leaderboard.ADJUSTED,
    )
    query = query.select_from(Rating).join(Version).join(Bot).where(Rating.pool_id == pool.id)
    if not all_versions:
        query = query.where(leaderboard.IS_CURRENT)
    ordered = query.order_by(Rating.elo.desc(), Version.id)
    page = request.page(
        lambda start, count: session.execute(ordered.offset(start).limit(count)).all(),
        session.scalar(query.with_only_columns(func.count())),
        size=100,
    )
    anchor = session.execute(query.where(Bot.name == ANCHOR)).first()
    return request.render(
        "leaderboard",
        pool=pool,
        anchor=anchor,
        adjusted=[leaderboard.adjusted(row) for row in page.rows],
        measured=sum(row.measured for row in page.rows) / max(1, sum(r.games for r in page.rows)),
        page=page,
        all_versions=all_versions,
        axis=charts.scale((end for row in page.rows for end in (row.low, row.high)), 40, steps=6),
        **choices,
    )
