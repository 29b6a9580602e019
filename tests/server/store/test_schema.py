import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from unoarena.errors import ConflictError
from unoarena_server.store import schema
from unoarena_server.store.models import Base


def test_the_migrations_make_exactly_the_models(database):
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_upgrading_again_changes_nothing(database):
    before, after = schema.upgrade(database)
    assert before == after is not None


def test_a_database_from_a_later_release_is_refused(database):
    with database.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(ConflictError, match="schema 9999, which is newer"):
        schema.upgrade(database)
