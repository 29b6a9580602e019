"""Record each upload's language and packages, and what each worker can host."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("versions", sa.Column("language", sa.Text(), nullable=True))
    op.add_column("versions", sa.Column("needs", sa.Text(), nullable=True))
    op.add_column("processes", sa.Column("offer", sa.JSON(), nullable=True))
    op.execute("UPDATE versions SET language = 'python' WHERE hosted")
