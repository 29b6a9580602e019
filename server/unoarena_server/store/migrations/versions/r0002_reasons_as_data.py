"""Store why a tournament waits or has stopped as data, and a process's outage."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# The sentences that schema 0001 kept in a tournament's note.
_STOPS = {
    "could-not-start": r"It could not start\. (?P<detail>.*)",
    "could-not-pair": r"It could not be paired\. (?P<detail>.*)",
    "trial-failed": r"The version failed its trial\.",
    "match-keeps-failing": r"Paused because match (?P<match>\d+) failed (?P<failures>\d+) times.*",
}


def upgrade() -> None:
    # What a tournament waits for is worked out again as soon as a worker runs.
    op.drop_column("tournaments", "waiting_for")
    op.add_column("tournaments", sa.Column("wait", sa.JSON(), nullable=True))
    op.add_column("tournaments", sa.Column("stop", sa.JSON(), nullable=True))
    op.add_column("processes", sa.Column("outage", sa.Text(), nullable=True))

    table = sa.table("tournaments", sa.column("id"), sa.column("note"), sa.column("stop", sa.JSON))
    connection = op.get_bind()
    for key, note in connection.execute(sa.select(table.c.id, table.c.note)).all():
        for reason, sentence in _STOPS.items():
            if found := re.fullmatch(sentence, note, re.DOTALL):
                parts = {k: v if k == "detail" else int(v) for k, v in found.groupdict().items()}
                row = table.update().where(table.c.id == key)
                connection.execute(row.values(note="", stop={"reason": reason, **parts}))
