"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

BIG = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "accounts",
        sa.Column("id", BIG, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("group_name", sa.Text(), nullable=False),
        sa.Column("full_name", sa.Text(), nullable=False),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.Column("max_bots", BIG, nullable=False),
        sa.Column("max_uploads", BIG, nullable=False),
        sa.Column("request_id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_accounts")),
        sa.UniqueConstraint("name", name=op.f("uq_accounts_name")),
    )
    op.create_table(
        "audit_entries",
        sa.Column("id", BIG, nullable=False),
        sa.Column("time", sa.DateTime(), nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_audit_entries")),
    )
    with op.batch_alter_table("audit_entries", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_audit_entries_subject"), ["subject"], unique=False)

    op.create_table(
        "processes",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("pid", BIG, nullable=False),
        sa.Column("metrics", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("sandbox_problem", sa.Text(), nullable=False),
        sa.Column("stopping", sa.Boolean(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("seen_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_processes")),
    )
    op.create_table(
        "secrets",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_secrets")),
    )
    op.create_table(
        "tournaments",
        sa.Column("id", BIG, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("spec", sa.Text(), nullable=False),
        sa.Column("request_id", sa.Text(), nullable=False),
        sa.Column("series_id", BIG, nullable=True),
        sa.Column("runs", BIG, nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=True),
        sa.Column("finished_at", sa.DateTime(), nullable=True),
        sa.Column("progressed_at", sa.DateTime(), nullable=True),
        sa.Column("attended_at", sa.DateTime(), nullable=True),
        sa.Column("stage", BIG, nullable=False),
        sa.Column("seeds", sa.JSON(), nullable=False),
        sa.Column("planned_games", BIG, nullable=False),
        sa.Column("games", BIG, nullable=False),
        sa.Column("decisions", BIG, nullable=False),
        sa.Column("walkovers", BIG, nullable=False),
        sa.Column("revision", BIG, nullable=False),
        sa.Column("waiting_for", sa.Text(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["series_id"], ["tournaments.id"], name=op.f("fk_tournaments_series_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_tournaments")),
        sa.UniqueConstraint("name", name=op.f("uq_tournaments_name")),
    )
    with op.batch_alter_table("tournaments", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_tournaments_series_id"), ["series_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_tournaments_state"), ["state"], unique=False)

    op.create_table(
        "variants",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("definition", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_variants")),
    )
    op.create_table(
        "bots",
        sa.Column("id", BIG, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("owner_id", BIG, nullable=True),
        sa.Column("current", BIG, nullable=False),
        sa.ForeignKeyConstraint(["owner_id"], ["accounts.id"], name=op.f("fk_bots_owner_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_bots")),
        sa.UniqueConstraint("name", name=op.f("uq_bots_name")),
    )
    with op.batch_alter_table("bots", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_bots_owner_id"), ["owner_id"], unique=False)

    op.create_table(
        "legs",
        sa.Column("id", BIG, nullable=False),
        sa.Column("tournament_id", BIG, nullable=False),
        sa.Column("stage", BIG, nullable=False),
        sa.Column("number", BIG, nullable=False),
        sa.Column("tables", sa.JSON(), nullable=False),
        sa.Column("unqueued", BIG, nullable=False),
        sa.ForeignKeyConstraint(
            ["tournament_id"], ["tournaments.id"], name=op.f("fk_legs_tournament_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_legs")),
        sa.UniqueConstraint(
            "tournament_id", "stage", "number", name=op.f("uq_legs_tournament_id_stage_number")
        ),
    )
    op.create_table(
        "pools",
        sa.Column("id", BIG, nullable=False),
        sa.Column("variant", sa.Text(), nullable=False),
        sa.Column("seats", BIG, nullable=False),
        sa.Column("scoring", sa.Text(), nullable=False),
        sa.Column("target", BIG, nullable=False),
        sa.Column("revision", BIG, nullable=False),
        sa.Column("fitted_revision", BIG, nullable=False),
        sa.ForeignKeyConstraint(["variant"], ["variants.key"], name=op.f("fk_pools_variant")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_pools")),
        sa.UniqueConstraint(
            "variant",
            "seats",
            "scoring",
            "target",
            name=op.f("uq_pools_variant_seats_scoring_target"),
        ),
    )
    op.create_table(
        "standings",
        sa.Column("tournament_id", BIG, nullable=False),
        sa.Column("revision", BIG, nullable=False),
        sa.Column("rows", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["tournament_id"], ["tournaments.id"], name=op.f("fk_standings_tournament_id")
        ),
        sa.PrimaryKeyConstraint("tournament_id", name=op.f("pk_standings")),
    )
    op.create_table(
        "matches",
        sa.Column("id", BIG, nullable=False),
        sa.Column("tournament_id", BIG, nullable=False),
        sa.Column("leg_id", BIG, nullable=False),
        sa.Column("table_index", BIG, nullable=False),
        sa.Column("pool_id", BIG, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("counted", sa.Boolean(), nullable=False),
        sa.Column("rated", sa.Boolean(), nullable=False),
        sa.Column("planned", BIG, nullable=False),
        sa.Column("played", BIG, nullable=False),
        sa.Column("walkovers", BIG, nullable=False),
        sa.Column("lease", BIG, nullable=False),
        sa.Column("leased_until", sa.DateTime(), nullable=True),
        sa.Column("arbiter", sa.Text(), nullable=True),
        sa.Column("failures", BIG, nullable=False),
        sa.Column("queued_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["leg_id"], ["legs.id"], name=op.f("fk_matches_leg_id")),
        sa.ForeignKeyConstraint(["pool_id"], ["pools.id"], name=op.f("fk_matches_pool_id")),
        sa.ForeignKeyConstraint(
            ["tournament_id"], ["tournaments.id"], name=op.f("fk_matches_tournament_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_matches")),
    )
    with op.batch_alter_table("matches", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_matches_state_tournament_id_id"),
            ["state", "tournament_id", "id"],
            unique=False,
        )
        batch_op.create_index(
            batch_op.f("ix_matches_tournament_id_id"), ["tournament_id", "id"], unique=False
        )

    op.create_table(
        "versions",
        sa.Column("id", BIG, nullable=False),
        sa.Column("bot_id", BIG, nullable=False),
        sa.Column("number", BIG, nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("hosted", sa.Boolean(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("received_at", sa.DateTime(), nullable=False),
        sa.Column("decisions", BIG, nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("strikes", BIG, nullable=False),
        sa.ForeignKeyConstraint(["bot_id"], ["bots.id"], name=op.f("fk_versions_bot_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_versions")),
        sa.UniqueConstraint("bot_id", "number", name=op.f("uq_versions_bot_id_number")),
    )
    op.create_table(
        "entrants",
        sa.Column("id", BIG, nullable=False),
        sa.Column("tournament_id", BIG, nullable=False),
        sa.Column("bot_id", BIG, nullable=False),
        sa.Column("version_id", BIG, nullable=False),
        sa.Column("yardstick", sa.Boolean(), nullable=False),
        sa.Column("disqualified", sa.Boolean(), nullable=False),
        sa.Column("absent_seconds", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["bot_id"], ["bots.id"], name=op.f("fk_entrants_bot_id")),
        sa.ForeignKeyConstraint(
            ["tournament_id"], ["tournaments.id"], name=op.f("fk_entrants_tournament_id")
        ),
        sa.ForeignKeyConstraint(
            ["version_id"], ["versions.id"], name=op.f("fk_entrants_version_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_entrants")),
    )
    with op.batch_alter_table("entrants", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_entrants_tournament_id"), ["tournament_id"], unique=False
        )
        batch_op.create_index(batch_op.f("ix_entrants_version_id"), ["version_id"], unique=False)

    op.create_table(
        "games",
        sa.Column("match_id", BIG, nullable=False),
        sa.Column("number", BIG, nullable=False),
        sa.Column("winner", BIG, nullable=False),
        sa.Column("log", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["match_id"], ["matches.id"], name=op.f("fk_games_match_id")),
        sa.PrimaryKeyConstraint("match_id", "number", name=op.f("pk_games")),
    )
    op.create_table(
        "output",
        sa.Column("id", BIG, nullable=False),
        sa.Column("version_id", BIG, nullable=False),
        sa.Column("time", sa.DateTime(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["version_id"], ["versions.id"], name=op.f("fk_output_version_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_output")),
    )
    with op.batch_alter_table("output", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_output_version_id"), ["version_id"], unique=False)

    op.create_table(
        "presences",
        sa.Column("process_id", sa.Text(), nullable=False),
        sa.Column("version_id", BIG, nullable=False),
        sa.Column("streams", BIG, nullable=False),
        sa.ForeignKeyConstraint(
            ["process_id"],
            ["processes.id"],
            name=op.f("fk_presences_process_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["version_id"], ["versions.id"], name=op.f("fk_presences_version_id")
        ),
        sa.PrimaryKeyConstraint("process_id", "version_id", name=op.f("pk_presences")),
    )
    op.create_table(
        "rating_history",
        sa.Column("id", BIG, nullable=False),
        sa.Column("pool_id", BIG, nullable=False),
        sa.Column("version_id", BIG, nullable=False),
        sa.Column("time", sa.DateTime(), nullable=False),
        sa.Column("elo", sa.Double(), nullable=False),
        sa.Column("low", sa.Double(), nullable=False),
        sa.Column("high", sa.Double(), nullable=False),
        sa.Column("games", BIG, nullable=False),
        sa.ForeignKeyConstraint(["pool_id"], ["pools.id"], name=op.f("fk_rating_history_pool_id")),
        sa.ForeignKeyConstraint(
            ["version_id"], ["versions.id"], name=op.f("fk_rating_history_version_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_rating_history")),
    )
    with op.batch_alter_table("rating_history", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_rating_history_version_id_pool_id_id"),
            ["version_id", "pool_id", "id"],
            unique=False,
        )

    op.create_table(
        "ratings",
        sa.Column("pool_id", BIG, nullable=False),
        sa.Column("version_id", BIG, nullable=False),
        sa.Column("recorded_games", BIG, nullable=False),
        sa.Column("elo", sa.Double(), nullable=False),
        sa.Column("low", sa.Double(), nullable=False),
        sa.Column("high", sa.Double(), nullable=False),
        sa.Column("games", BIG, nullable=False),
        sa.ForeignKeyConstraint(["pool_id"], ["pools.id"], name=op.f("fk_ratings_pool_id")),
        sa.ForeignKeyConstraint(
            ["version_id"], ["versions.id"], name=op.f("fk_ratings_version_id")
        ),
        sa.PrimaryKeyConstraint("pool_id", "version_id", name=op.f("pk_ratings")),
    )
    with op.batch_alter_table("ratings", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_ratings_version_id"), ["version_id"], unique=False)

    op.create_table(
        "selections",
        sa.Column("id", BIG, nullable=False),
        sa.Column("version_id", BIG, nullable=False),
        sa.Column("time", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["versions.id"], name=op.f("fk_selections_version_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_selections")),
    )
    with op.batch_alter_table("selections", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_selections_version_id"), ["version_id"], unique=False)

    op.create_table(
        "strikes",
        sa.Column("id", BIG, nullable=False),
        sa.Column("match_id", BIG, nullable=False),
        sa.Column("game", BIG, nullable=False),
        sa.Column("version_id", BIG, nullable=False),
        sa.Column("seat", BIG, nullable=False),
        sa.Column("move", BIG, nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("forfeit", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["match_id"], ["matches.id"], name=op.f("fk_strikes_match_id")),
        sa.ForeignKeyConstraint(
            ["version_id"], ["versions.id"], name=op.f("fk_strikes_version_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_strikes")),
    )
    with op.batch_alter_table("strikes", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_strikes_match_id_game"), ["match_id", "game"], unique=False
        )
        batch_op.create_index(
            batch_op.f("ix_strikes_version_id_id"), ["version_id", "id"], unique=False
        )

    op.create_table(
        "tallies",
        sa.Column("pool_id", BIG, nullable=False),
        sa.Column("lineup", sa.Text(), nullable=False),
        sa.Column("version_id", BIG, nullable=False),
        sa.Column("wins", BIG, nullable=False),
        sa.ForeignKeyConstraint(["pool_id"], ["pools.id"], name=op.f("fk_tallies_pool_id")),
        sa.ForeignKeyConstraint(
            ["version_id"], ["versions.id"], name=op.f("fk_tallies_version_id")
        ),
        sa.PrimaryKeyConstraint("pool_id", "lineup", "version_id", name=op.f("pk_tallies")),
    )
    op.create_table(
        "tokens",
        sa.Column("id", BIG, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("account_id", BIG, nullable=True),
        sa.Column("version_id", BIG, nullable=True),
        sa.Column("expires_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name=op.f("fk_tokens_account_id")),
        sa.ForeignKeyConstraint(["version_id"], ["versions.id"], name=op.f("fk_tokens_version_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_tokens")),
        sa.UniqueConstraint("digest", name=op.f("uq_tokens_digest")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("tokens", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_tokens_account_id"), ["account_id"], unique=False)

    op.create_table(
        "uploads",
        sa.Column("version_id", BIG, nullable=False),
        sa.Column("archive", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["versions.id"], name=op.f("fk_uploads_version_id")
        ),
        sa.PrimaryKeyConstraint("version_id", name=op.f("pk_uploads")),
    )
    op.create_table(
        "players",
        sa.Column("match_id", BIG, nullable=False),
        sa.Column("position", BIG, nullable=False),
        sa.Column("entrant_id", BIG, nullable=False),
        sa.Column("version_id", BIG, nullable=False),
        sa.Column("wins", BIG, nullable=False),
        sa.Column("strikes", BIG, nullable=False),
        sa.Column("forfeits", BIG, nullable=False),
        sa.Column("absent", sa.Boolean(), nullable=False),
        sa.Column("decisions", BIG, nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("slowest", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["entrant_id"], ["entrants.id"], name=op.f("fk_players_entrant_id")
        ),
        sa.ForeignKeyConstraint(["match_id"], ["matches.id"], name=op.f("fk_players_match_id")),
        sa.ForeignKeyConstraint(
            ["version_id"], ["versions.id"], name=op.f("fk_players_version_id")
        ),
        sa.PrimaryKeyConstraint("match_id", "position", name=op.f("pk_players")),
    )
    with op.batch_alter_table("players", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_players_entrant_id_match_id"), ["entrant_id", "match_id"], unique=False
        )
        batch_op.create_index(
            batch_op.f("ix_players_version_id_match_id"), ["version_id", "match_id"], unique=False
        )
