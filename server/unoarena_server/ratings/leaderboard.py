"""Reading stored ratings."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from unoarena import records
from unoarena_server.store.models import Bot, Pool, Rating, Version

IS_CURRENT = Version.number == Bot.current

ADJUSTED = (
    Rating.adjusted_elo,
    Rating.adjusted_margin,
    Rating.adjusted_anchor_margin,
    Rating.measured,
)


def adjusted(row: Sequence[Any]) -> records.AdjustedElo | None:
    """From a row that ends with the columns of `ADJUSTED`."""
    elo, margin, anchor_margin, measured = row[-len(ADJUSTED) :]
    if elo is None or margin is None:
        return None
    return records.AdjustedElo(
        elo=elo,
        low=elo - margin,
        high=elo + margin,
        measured_games=measured,
        anchor_margin=anchor_margin,
    )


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
    names = query.selected_columns.keys()
    return [
        records.Rating(**dict(zip(names, row, strict=False)), adjusted=adjusted(row))
        for row in session.execute(query.add_columns(*ADJUSTED))
    ]
