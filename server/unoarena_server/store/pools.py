"""Variants, pools, and the win counts that ratings are fitted to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from unoarena.errors import ConflictError, InvalidInputError
from unoarena.rules import VARIANTS, Variant, get_variant
from unoarena.rules._editions import ALIASES
from unoarena.rules._spelling import unknown
from unoarena_server.store.models import Match, Player, Pool, StoredVariant, Tally


def find_variant(session: Session, text: str) -> Variant:
    """An edition, or a stored variant by its key or, the newest, by its name. Never a path."""
    name = "-".join(text.lower().replace("_", " ").split())
    if ALIASES.get(name, name) in VARIANTS:
        return get_variant(name)
    stored = list(session.scalars(select(StoredVariant).order_by(StoredVariant.created_at.desc())))
    for row in stored:
        if text.strip().lower() in (row.key.lower(), row.name.lower()):
            return get_variant(row.definition)
    names = dict.fromkeys([*VARIANTS, *ALIASES, *(row.name for row in stored)])
    raise InvalidInputError(unknown("variant", text, names))


def store_variant(session: Session, variant: Variant) -> None:
    stored = session.get(StoredVariant, variant.key)
    if stored is None:
        session.add(
            StoredVariant(key=variant.key, name=variant.name, definition=variant.definition)
        )
        session.flush()
    elif stored.definition != variant.definition:
        raise ConflictError(f"Another variant has the key {variant.key}. Give this one a new name.")


def pool_id(session: Session, variant: str, seats: int, scoring: str, target: int) -> int:
    target = 0 if scoring == "round" else target
    fields = {"variant": variant, "seats": seats, "scoring": scoring, "target": target}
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
    connection = session.connection()
    insert = (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(Tally)
    upsert = insert.on_conflict_do_update(
        index_elements=["pool_id", "lineup", "version_id"],
        set_={"wins": Tally.wins + insert.excluded.wins},
    )
    connection.execute(upsert, rows)
    for pool in sorted({pool for pool, _, _ in wins}):
        connection.execute(update(Pool).where(Pool.id == pool).values(revision=Pool.revision + 1))


def unrate(session: Session, which: ColumnElement[bool]) -> None:
    """Take some matches out of the tallies."""
    rated = select(Match.id, Match.pool_id, Player.version_id, Player.wins).join(Player)
    tables: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)
    for match, pool, version, wins in session.execute(rated.where(which, Match.rated)):
        tables[match, pool][version] = -wins
    add_wins(session, ((p, list(w), list(w.values())) for (_, p), w in tables.items()))
    session.connection().execute(update(Match).where(which).values(rated=False))
