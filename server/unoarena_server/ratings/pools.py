"""Pools, and the win counts that ratings are fitted to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import ColumnElement, bindparam, select, update
from sqlalchemy.orm import Session

from unoarena_server.store.models import Match, Player, Pool, Tally
from unoarena_server.store.upserts import Upsert

_ADD_WINS = Upsert(Tally, lambda new: {"wins": Tally.wins + new.wins})
_REVISE = update(Pool).where(Pool.id == bindparam("pool")).values(revision=Pool.revision + 1)


def of_kind(seats: int, scoring: str, target: int) -> dict[str, object]:
    """All that makes a pool but its variant."""
    return {"seats": seats, "scoring": scoring, "target": 0 if scoring == "round" else target}


def pool_id(session: Session, variant: str, seats: int, scoring: str, target: int) -> int:
    fields = {"variant": variant, **of_kind(seats, scoring, target)}
    pool = session.scalar(select(Pool).filter_by(**fields)) or Pool(**fields)
    session.add(pool)
    session.flush()
    return pool.id


def add_wins(session: Session, results: Iterable[tuple[int, Sequence[int], Sequence[int]]]) -> None:
    """Add to the tallies, from a pool, a table's versions and their wins. Negative ones remove."""
    wins: Counter[tuple[int, str, int]] = Counter()
    for pool, versions, won in results:
        lineup = " ".join(map(str, sorted(versions)))
        for version, count in zip(versions, won, strict=True):
            wins[pool, lineup, version] += count
    rows = [
        {"pool_id": pool, "lineup": lineup, "version_id": version, "wins": count}
        for (pool, lineup, version), count in sorted(wins.items())
        if count
    ]
    if not rows:
        return
    _ADD_WINS.execute(session, rows)
    for pool in sorted({pool for pool, _, _ in wins}):
        session.connection().execute(_REVISE, {"pool": pool})


def unrate(session: Session, which: ColumnElement[bool]) -> None:
    """Take some matches out of the tallies."""
    rated = select(Match.id, Match.pool_id, Player.version_id, Player.wins).join(Player)
    tables: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)
    for match, pool, version, wins in session.execute(rated.where(which, Match.rated)):
        tables[match, pool][version] = -wins
    add_wins(session, ((p, list(w), list(w.values())) for (_, p), w in tables.items()))
    session.connection().execute(update(Match).where(which).values(rated=False))
