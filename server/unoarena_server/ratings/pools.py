"""Pools, and the win counts that ratings are fitted to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import ColumnElement, bindparam, select, update
from sqlalchemy.orm import Session

from unoarena_server.store.models import Match, Player, Pool, Tally
from unoarena_server.store.upserts import Upsert

_ADD_WINS = Upsert(Tally, lambda new: {"wins": Tally.wins + new.wins})
_LUCK = ("measured", "luck", "squares")
_ADD_LUCK = Upsert(Tally, lambda new: {x: getattr(Tally, x) + getattr(new, x) for x in _LUCK})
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


def _lineup(versions: Iterable[int]) -> str:
    return " ".join(map(str, sorted(versions)))


def add_luck(
    session: Session, pool: int, measured: int, sums: Mapping[int, tuple[int, int]]
) -> None:
    """For so many games of a table: by version, its luck and its squares. Negative ones remove."""
    table = {"pool_id": pool, "lineup": _lineup(sums), "wins": 0, "measured": measured}
    rows = [table | {"version_id": key, "luck": x, "squares": y} for key, (x, y) in sums.items()]
    _ADD_LUCK.execute(session, rows)
    session.connection().execute(_REVISE, {"pool": pool})


def add_wins(session: Session, results: Iterable[tuple[int, Sequence[int], Sequence[int]]]) -> None:
    """Add to the tallies, from a pool, a table's versions and their wins. Negative ones remove."""
    wins: Counter[tuple[int, str, int]] = Counter()
    for pool, versions, won in results:
        lineup = _lineup(versions)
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
    rated = select(Match.id, Match.pool_id, Match.measured, Player).join(Player)
    tables: dict[tuple[int, int, int], dict[int, Player]] = defaultdict(dict)
    fresh = rated.where(which, Match.rated).execution_options(populate_existing=True)
    for match, pool, measured, player in session.execute(fresh):
        tables[match, pool, measured][player.version_id] = player
    add_wins(session, ((p, [*t], [-x.wins for x in t.values()]) for (_, p, _), t in tables.items()))
    for (_, pool, measured), table in tables.items():
        if measured:
            add_luck(session, pool, -measured, {v: (-x.luck, -x.squares) for v, x in table.items()})
    session.connection().execute(update(Match).where(which).values(rated=False))
