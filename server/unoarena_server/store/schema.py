"""Bringing a database up to date."""

from pathlib import Path
from typing import TYPE_CHECKING

from unoarena.errors import ConflictError
from unoarena_server.store.database import Database

if TYPE_CHECKING:
    from alembic.config import Config


def alembic_config() -> "Config":
    from alembic.config import Config

    config = Config()
    folder = str(Path(__file__).with_name("migrations"))
    config.set_main_option("script_location", folder.replace("%", "%%"))
    return config


def upgrade(database: Database) -> tuple[str | None, str | None]:
    """Migrate to this release's schema, in one transaction; return the revisions from and to."""
    from alembic import command
    from alembic.runtime.migration import MigrationContext
    from alembic.script import ScriptDirectory

    config = alembic_config()
    scripts = ScriptDirectory.from_config(config)
    head = scripts.get_current_head()
    with database.explaining(), database.engine.connect() as connection:
        if database.is_sqlite:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            # Rebuilding a table would otherwise delete the rows that refer to it.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        try:
            database.begin_writing(connection)
            current = MigrationContext.configure(connection).get_current_revision()
            if current and current not in {each.revision for each in scripts.walk_revisions()}:
                raise ConflictError(
                    f"The database has schema {current}, which is newer than this release's "
                    f"{head}. Upgrade unoarena. Nothing was changed."
                )
            if current != head:
                config.attributes["connection"] = connection
                command.upgrade(config, "head")
            connection.commit()
        finally:
            connection.invalidate()
    return current, head
