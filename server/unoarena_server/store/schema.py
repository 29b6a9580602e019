"""Bringing a database up to date."""

from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import inspect

from unoarena.errors import ConflictError
from unoarena_server.store.database import Database
from unoarena_server.store.models import Base

if TYPE_CHECKING:
    from alembic.config import Config

_MIGRATIONS = Path(__file__).with_name("migrations")


def alembic_config() -> "Config":
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    return config


def is_current(database: Database) -> bool:
    """Without Alembic, which is slow to load: a migration's file is named for its revision."""
    newest = max(path.name for path in (_MIGRATIONS / "versions").glob("r*_*.py"))
    with database.explaining(), database.engine.connect() as connection:
        if database.is_sqlite:
            # A file restored from a backup may be in another mode.
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        if not inspect(connection).has_table("alembic_version"):
            return False
        found = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    return newest.startswith(f"r{found}_")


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
            if (
                current is None
                and set(inspect(connection).get_table_names()) & Base.metadata.tables.keys()
            ):
                raise ConflictError(
                    "The database holds tables that are not an arena's. Give a new --data-dir, or "
                    "the --database-url of a new database. Nothing was changed."
                )
            if current != head:
                config.attributes["connection"] = connection
                command.upgrade(config, "head")
            connection.commit()
        finally:
            connection.invalidate()
    return current, head
