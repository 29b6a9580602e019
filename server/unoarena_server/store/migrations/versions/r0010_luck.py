"""Keep each game's luck, its sums, the ratings without it, and analyses of bots."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

BIG = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

_COUNTS = {
    "matches": ["measured"],
    "players": ["luck", "squares"],
    "tallies": ["measured", "luck", "squares"],
    "ratings": ["measured"],
    "standings": ["new_luck"],
}


def upgrade() -> None:
    for table, names in _COUNTS.items():
        for name in names:
            op.add_column(table, sa.Column(name, BIG, nullable=False, server_default="0"))
    op.add_column(
        "matches", sa.Column("needs_luck", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    for name in ("adjusted_elo", "adjusted_margin", "adjusted_anchor_margin"):
        op.add_column("ratings", sa.Column(name, sa.Double(), nullable=True))
    op.create_index(op.f("ix_standings_new_luck"), "standings", ["new_luck"])
    unmeasured = sa.text("measured < played")
    op.create_index(
        op.f("ix_matches_needs_luck_id"),
        "matches",
        ["needs_luck", "id"],
        sqlite_where=unmeasured,
        postgresql_where=unmeasured,
    )
    op.create_table(
        "luck",
        sa.Column("match_id", BIG, nullable=False),
        sa.Column("number", BIG, nullable=False),
        sa.Column("method", BIG, nullable=False),
        sa.Column("seats", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["match_id"], ["matches.id"], name=op.f("fk_luck_match_id")),
        sa.PrimaryKeyConstraint("match_id", "number", name=op.f("pk_luck")),
    )
    op.create_table(
        "analyses",
        sa.Column("version_id", BIG, nullable=False),
        sa.Column("asked_at", sa.DateTime(), nullable=False),
        sa.Column("attempts", BIG, nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("done", BIG, nullable=False),
        sa.Column("total", BIG, nullable=False),
        sa.Column("finished_at", sa.DateTime(), nullable=True),
        sa.Column("report", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["versions.id"], name=op.f("fk_analyses_version_id")
        ),
        sa.PrimaryKeyConstraint("version_id", name=op.f("pk_analyses")),
    )
    op.create_index(op.f("ix_analyses_finished_at"), "analyses", ["finished_at"])
