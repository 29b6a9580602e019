"""Reading stored ratings."""

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from unoarena import records
from unoarena_server.store.models import Bot, Pool, Rating, Version

IS_CURRENT = Version.number == Bot.current


def ratings(
    session: Session, *conditions: ColumnElement[bool], offset: int = 0, limit: int | None = None
) -> list[records.Rating]:
    """Pool by pool, best first. Conditions may be on the pool, the version or the bot."""
    query = select(
        *(Bot.name.label("bot"), Version.number.label("version")),
        *(Pool.variant, Pool.seats, Pool.scoring, Pool.target),
        *(Rating.elo, Rating.low, Rating.high, Rating.games, Rating.anchor_margin),
    )
    query = query.select_from(Rating).join(Pool).join(Version).join(Bot).where(*conditions)
    query = query.order_by(Pool.id, Rating.elo.desc(), Version.id).offset(offset).limit(limit)
    return [records.Rating(**row) for row in session.execute(query).mappings()]
