"""Let a person take a seat."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

BIG = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "sittings",
        sa.Column("match_id", BIG, nullable=False),
        sa.Column("sitter", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["match_id"], ["matches.id"], name=op.f("fk_sittings_match_id")),
        sa.PrimaryKeyConstraint("match_id", name=op.f("pk_sittings")),
    )
    op.create_index(op.f("ix_sittings_sitter"), "sittings", ["sitter"])
    op.create_index(op.f("ix_sittings_created_at"), "sittings", ["created_at"])
