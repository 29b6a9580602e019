"""What the store does when a database or another process lets it down."""

import pytest
from sqlalchemy import select, text

from tests.support.services import free_port
from unoarena.errors import UnavailableError
from unoarena_server.runtime import processes
from unoarena_server.store import schema
from unoarena_server.store.database import Database
from unoarena_server.store.models import Process, Secret


def test_an_unreachable_database_is_explained_without_its_password():
    database = Database(f"postgresql://arena:hunter2@127.0.0.1:{free_port()}/arena")
    with pytest.raises(UnavailableError, match="work is paused") as caught, database.write():
        pass
    assert "hunter2" not in str(caught.value)


def test_a_full_database_is_explained_and_stores_nothing_in_part(tmp_path):
    database = Database(f"sqlite:///{tmp_path / 'arena.db'}")
    schema.upgrade(database)

    def overfill():
        with database.write() as session:
            session.add(Secret(name="small", value=b""))
            session.flush()
            session.execute(text("PRAGMA max_page_count = 1"))
            session.add(Secret(name="large", value=bytes(1 << 20)))

    with pytest.raises(UnavailableError, match=r"disk is full\. Check the disk"):
        overfill()
    with database.read() as session:
        assert not session.scalars(select(Secret)).all()


def test_a_standby_is_an_outage(postgres):
    database = Database(postgres.new_database() + "?options=-cdefault_transaction_read_only%3Don")
    with pytest.raises(UnavailableError, match="read-only"):
        schema.upgrade(database)


@pytest.mark.parametrize("in_a_statement", [False, True])
def test_a_writer_that_freezes_loses_its_turn_and_its_changes(postgres, in_a_statement):
    database = Database(postgres.new_database())
    schema.upgrade(database)
    with database.engine.connect() as frozen:
        database.begin_writing(frozen, shared=True)
        frozen.execute(text("INSERT INTO secrets VALUES ('frozen', '')"))
        if in_a_statement:
            wire = frozen.connection.driver_connection.pgconn
            wire.enter_pipeline_mode()
            wire.send_query_params(b"SELECT 1", None)
            wire.send_flush_request()
            wire.flush()
        with database.write() as session:
            session.add(Secret(name="next", value=b""))
        frozen.invalidate()
    with database.read() as session:
        assert session.scalars(select(Secret.name)).all() == ["next"]
    database.engine.dispose()


def test_a_process_replaces_only_the_one_that_had_its_port_on_its_own_machine(database):
    for name, host in (("first", "east"), ("other", "west"), ("second", "east")):
        with database.write() as session:
            row = Process(id=name, role="worker", host=host, pid=1, metrics="127.0.0.1:9100")
            processes.register(session, row)
    with database.read() as session:
        assert {each.id for each in processes.alive(session, "worker")} == {"other", "second"}


def test_the_quick_check_of_the_schema_agrees_with_alembic(database_url):
    database = Database(database_url)
    assert not schema.is_current(database)
    schema.upgrade(database)
    assert schema.is_current(database)
    with database.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    assert not schema.is_current(database)
    database.engine.dispose()
