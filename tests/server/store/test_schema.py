from datetime import datetime

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import MetaData, Table, inspect, select, text

from unoarena.errors import ConflictError
from unoarena_server.store import schema
from unoarena_server.store.database import Database
from unoarena_server.store.models import Account, AuditEntry, Base, Bot, Tournament
from unoarena_server.tournaments.lifecycle import wording

pytestmark = pytest.mark.both_databases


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


def test_the_quick_check_of_the_schema_agrees_with_alembic(database_url):
    database = Database(database_url)
    assert not schema.is_current(database)
    schema.upgrade(database)
    assert schema.is_current(database)
    with database.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    assert not schema.is_current(database)
    database.engine.dispose()


def test_another_programs_database_is_refused_and_left_alone(database_url):
    database = Database(database_url)
    with database.write() as session:
        session.execute(text("CREATE TABLE accounts (balance INTEGER)"))
    with pytest.raises(ConflictError, match="not an arena's"):
        schema.upgrade(database)
    assert inspect(database.engine).get_table_names() == ["accounts"]
    database.engine.dispose()


def test_the_notes_of_schema_0001_become_reasons_and_read_as_before(database_url):
    failing = "failed 20 times in a row on the arena's side. The operator's log says why."
    notes = {
        "": None,
        "Left out, with no version that may play: cy/late.": None,
        "It could not start. The file has 1 mistake:\n  Unknown group 'b'.": "could-not-start",
        "It could not be paired. Unknown challenger 'x'.": "could-not-pair",
        "The version failed its trial.": "trial-failed",
        f"Paused because match 17 {failing}": "match-keeps-failing",
    }
    database, config = Database(database_url), schema.alembic_config()
    with database.write() as session:
        config.attributes["connection"] = connection = session.connection()
        command.upgrade(config, "0001")
        old = Table("tournaments", MetaData(), autoload_with=connection)
        blank = {int: 0, str: "", datetime: datetime.min}  # noqa: DTZ901
        row = {c.name: blank.get(c.type.python_type, []) for c in old.c if not c.nullable}
        row |= {"kind": "tournament", "state": "paused", "waiting_for": "ada/a@1 to connect"}
        rows = [row | {"id": n, "name": f"t{n}", "note": note} for n, note in enumerate(notes, 1)]
        connection.execute(old.insert(), rows)
    assert schema.upgrade(database)[0] == "0001"
    with database.read() as session:
        found = session.scalars(select(Tournament).order_by(Tournament.id))
        assert {wording.note(t): t.stop and t.stop.reason for t in found} == notes
    database.engine.dispose()


def test_an_accounts_group_and_its_revocation_survive_schema_0006(database_url):
    database, config = Database(database_url), schema.alembic_config()
    with database.write() as session:
        config.attributes["connection"] = session.connection()
        command.upgrade(config, "0005")
        for key, name, group in ((1, "ada", "klasse ä"), (2, "bo", ""), (3, "cy", "")):
            values = f"{key}, '{name}', 'author', '{group}', '', '[]', 1, 1, '', '2030-01-01'"
            columns = "id, name, role, group_name, full_name, details, max_bots, max_uploads"
            session.execute(
                text(f"INSERT INTO accounts ({columns}, request_id, created_at) VALUES ({values})")
            )
        session.execute(text("INSERT INTO bots (name, owner_id, current) VALUES ('ada/a', 1, 0)"))
        session.execute(text("INSERT INTO tokens (digest, account_id) VALUES ('renewed', 3)"))
        for name in ("bo", "cy"):
            session.add(AuditEntry(account="admin", action="revoke-tokens", subject=name))
    schema.upgrade(database)
    with database.read() as session:
        found = session.execute(select(Account.groups, Account.revoked).order_by(Account.id)).all()
        assert found == [(["klasse ä"], False), ([], True), ([], False)]
        assert session.scalar(select(Account.name).join(Bot)) == "ada"
    database.engine.dispose()
