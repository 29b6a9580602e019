"""Matches that go on without a bot, a player's used grace, and ratings against the anchor."""

from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

BIG = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

_ANCHOR = "SELECT versions.id FROM versions JOIN bots ON bots.id = bot_id WHERE name = 'random'"
_LINEUPS = "SELECT DISTINCT lineup FROM tallies WHERE pool_id = :pool AND wins > 0"
_MARGINS = "SELECT version_id, high - elo FROM ratings WHERE pool_id = :pool"
_SET = "UPDATE ratings SET anchor_margin = :margin WHERE pool_id = :pool AND version_id = :version"


def upgrade() -> None:
    op.add_column("matches", sa.Column("continued_in", BIG, nullable=True))
    op.add_column("players", sa.Column("away", sa.Double(), nullable=False, server_default="0"))
    op.add_column("ratings", sa.Column("anchor_margin", sa.Double(), nullable=True))

    connection = op.get_bind()
    anchor = connection.scalar(sa.text(_ANCHOR))
    for pool in connection.scalars(sa.text("SELECT id FROM pools")).all():
        rated = connection.execute(sa.text(_MARGINS), {"pool": pool})
        margins = {row[0]: row[1] for row in rated}
        if anchor not in margins:
            continue
        lineups = connection.scalars(sa.text(_LINEUPS), {"pool": pool}).all()
        # Until the pool's next fit, the two margins added up: the difference's is never wider.
        rows = [
            {"pool": pool, "version": each, "margin": margins[each] + margins[anchor]}
            for each in _connected(anchor, [[*map(int, each.split())] for each in lineups])
            if each in margins and each != anchor
        ]
        connection.execute(sa.text(_SET), [*rows, {"pool": pool, "version": anchor, "margin": 0.0}])


def _connected(first: int, lineups: list[list[int]]) -> set[int]:
    opponents = defaultdict(set)
    for lineup in lineups:
        for each in lineup:
            opponents[each].update(lineup)
    found, new = {first}, {first}
    while new:
        new = {other for each in new for other in opponents[each]} - found
        found |= new
    return found
