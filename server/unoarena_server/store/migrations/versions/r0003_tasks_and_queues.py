"""Record which tasks and matches have been sent, and which queues each worker takes."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

BIG = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "task_holds",
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("subject", BIG, nullable=False),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.Column("until", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("task", "subject", name=op.f("pk_task_holds")),
    )
    op.add_column("matches", sa.Column("sent_at", sa.DateTime(), nullable=True))
    op.create_index(op.f("ix_matches_state_sent_at"), "matches", ["state", "sent_at"])
    op.add_column("tournaments", sa.Column("claim", BIG, nullable=True))
    op.add_column("tournaments", sa.Column("played_out_at", sa.DateTime(), nullable=True))
    op.add_column("processes", sa.Column("queues", sa.Text(), nullable=True))
