"""Keep what the examinations for similarity reports found."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

BIG = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "examinations",
        sa.Column("id", BIG, nullable=False),
        sa.Column("setting", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("upload_id", BIG, nullable=True),
        sa.Column("handout", sa.LargeBinary(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("attempts", BIG, nullable=False),
        sa.Column("held_until", sa.DateTime(), nullable=True),
        sa.Column("taken", sa.Boolean(), nullable=False),
        sa.Column("done", sa.Boolean(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("answers", sa.LargeBinary(), nullable=True),
        sa.Column("problem", sa.Text(), nullable=False),
        sa.Column("code", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(
            ["upload_id"],
            ["uploads.version_id"],
            name=op.f("fk_examinations_upload_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_examinations")),
        sa.UniqueConstraint("setting", "subject", name=op.f("uq_examinations_setting_subject")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_examinations_done"), "examinations", ["done"])
    op.create_index(op.f("ix_examinations_upload_id"), "examinations", ["upload_id"])
