"""Several groups for a person, teams, removed accounts, retired bots, ladders and extensions."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

BIG = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

_REVOKE = """
UPDATE accounts SET revoked = true
WHERE id NOT IN (SELECT account_id FROM tokens WHERE account_id IS NOT NULL)
  AND name IN (SELECT subject FROM audit_entries WHERE action = 'revoke-tokens')
"""


def upgrade() -> None:
    for table, name, kind, default in (
        ("accounts", "groups", sa.JSON(), "[]"),
        ("accounts", "identifiers", sa.JSON(), "[]"),
        ("accounts", "team_id", BIG, None),
        ("accounts", "max_challenge_games", BIG, "20000"),
        ("accounts", "revoked", sa.Boolean(), sa.false()),
        ("accounts", "removed", sa.Boolean(), sa.false()),
        ("bots", "retired", sa.Boolean(), sa.false()),
        ("versions", "imports_house_bots", sa.Boolean(), None),
        ("tournaments", "teams", sa.JSON(), "[]"),
        ("tournaments", "challenger_id", BIG, None),
        ("entrants", "ladder_state", sa.Text(), None),
    ):
        op.add_column(
            table, sa.Column(name, kind, nullable=default is None, server_default=default)
        )
    op.execute(_REVOKE)

    accounts = sa.table("accounts", sa.column("group_name"), sa.column("groups", sa.JSON()))
    group = accounts.c.group_name
    connection = op.get_bind()
    for each in connection.scalars(sa.select(group).where(group != "").distinct()).all():
        connection.execute(accounts.update().where(group == each).values(groups=[each]))
    with op.batch_alter_table("accounts") as batch:
        batch.drop_column("group_name")

    op.create_table(
        "former_names",
        sa.Column("id", BIG, primary_key=True),
        sa.Column("bot_id", BIG, sa.ForeignKey("bots.id"), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("next_match", BIG, nullable=False),
        sa.Column("next_game", BIG, nullable=False),
        sa.Column("last_match", BIG, nullable=False),
    )
    op.create_table(
        "extensions",
        sa.Column("tournament_id", BIG, sa.ForeignKey("tournaments.id"), primary_key=True),
        sa.Column("account_id", BIG, sa.ForeignKey("accounts.id"), primary_key=True),
        sa.Column("until", sa.DateTime(), nullable=False),
    )
