"""What the store does when a database or another process lets it down."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import literal, select, text
from sqlalchemy.exc import DBAPIError

from tests.support.pgbouncer import PgBouncer
from tests.support.services import free_port
from unoarena.errors import UnavailableError
from unoarena_server.runtime import processes
from unoarena_server.store import schema
from unoarena_server.store.database import Database
from unoarena_server.store.models import Process, Secret
from unoarena_server.store.outages import Outage, OutageError


def test_an_unreachable_database_is_explained_without_its_password():
    database = Database(f"postgresql://arena:hunter2@127.0.0.1:{free_port()}/arena")
    with pytest.raises(UnavailableError, match="work is paused") as caught, database.write():
        pass
    assert "hunter2" not in str(caught.value)


def test_a_full_database_is_explained_and_stores_nothing_in_part(database):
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


def test_a_locked_file_is_an_outage_that_names_the_lock(database):
    with database.write(), database.engine.connect() as other:
        other.exec_driver_sql("PRAGMA busy_timeout = 0")
        with pytest.raises(OutageError, match="another program"), database.explaining():
            database.begin_writing(other)


@pytest.mark.parametrize(
    ("content", "outage"), [(None, Outage.DISK), (b"not a database" * 99, Outage.DAMAGED)]
)
def test_a_file_that_cannot_be_used_is_an_outage(tmp_path, content, outage):
    file = tmp_path / ("arena.db" if content else "missing/arena.db")
    if content:
        file.write_bytes(content)
    with pytest.raises(OutageError) as caught:
        schema.is_current(Database(f"sqlite:///{file}"))
    assert caught.value.outage is outage


@pytest.mark.both_databases
@pytest.mark.parametrize(
    "statement",
    [
        "SELECT no_such_column FROM secrets",
        # Words that an outage's message has too.
        "SELECT * FROM locked",
        "SELECT disk space is full",
        "INSERT INTO secrets VALUES (NULL, NULL)",
    ],
)
def test_a_bug_is_no_outage_and_keeps_its_traceback(database, statement):
    with pytest.raises(DBAPIError) as caught, database.write() as session:
        session.execute(text(statement))
    assert statement in str(caught.value)
    assert database.outage is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "outage"),
    [
        ("disk_full", Outage.DISK),
        ("io_error", Outage.DISK),
        ("deadlock_detected", Outage.LOCKED),
        ("lock_not_available", Outage.LOCKED),
        ("too_many_connections", Outage.UNREACHABLE),
        ("data_corrupted", Outage.DAMAGED),
        # psycopg raises these two as an OperationalError, as it does the outages.
        ("statement_too_complex", None),
        ("object_not_in_prerequisite_state", None),
    ],
)
def test_postgresqls_errors_are_told_apart_by_their_codes(postgres, code, outage):
    database = Database(postgres.url())
    with pytest.raises(OutageError if outage else DBAPIError), database.write() as session:
        session.execute(text(f"DO $$ BEGIN RAISE 'no space' USING ERRCODE = '{code}'; END $$"))
    assert database.outage is outage
    database.engine.dispose()


@pytest.mark.slow
def test_too_many_parameters_is_a_bug_though_it_has_no_code(postgres):
    database = Database(postgres.url())
    with pytest.raises(DBAPIError, match="65535"), database.read() as session:
        session.execute(select(literal(1).in_(range(70_000))))
    database.engine.dispose()


@pytest.mark.slow
def test_a_lost_connection_is_an_outage(postgres):
    database = Database(postgres.url())
    with pytest.raises(OutageError, match="that it is running"), database.write() as session:
        session.execute(text("SELECT pg_terminate_backend(pg_backend_pid())"))
    database.engine.dispose()


@pytest.mark.slow
def test_a_standby_is_an_outage(postgres):
    database = Database(postgres.new_database() + "?options=-cdefault_transaction_read_only%3Don")
    with pytest.raises(UnavailableError, match="read-only"):
        schema.upgrade(database)


@pytest.mark.slow
@pytest.mark.parametrize("pooled", [False, True], ids=["direct", "pgbouncer"])
@pytest.mark.parametrize("in_a_statement", [False, True])
def test_a_writer_that_freezes_loses_its_turn_and_its_changes(
    postgres, request, in_a_statement, pooled
):
    server = postgres
    if pooled:
        server = PgBouncer(postgres)
        request.addfinalizer(server.close)
    database = Database(server.new_database())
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


@pytest.mark.both_databases
def test_no_thread_waits_for_the_connection_of_another(database):
    together = threading.Barrier(32, timeout=120)

    def read_and_write(number):
        with database.read():
            together.wait()
            with database.write() as session:
                session.add(Secret(name=str(number), value=b""))

    with ThreadPoolExecutor(32) as threads:
        list(threads.map(read_and_write, range(32)))
    assert database.outage is None


@pytest.mark.both_databases
def test_a_process_replaces_only_the_one_that_had_its_port_on_its_own_machine(database):
    for name, host in (("first", "east"), ("other", "west"), ("second", "east")):
        with database.write() as session:
            row = Process(id=name, role="worker", host=host, pid=1, metrics="127.0.0.1:9100")
            processes.register(session, row)
    with database.read() as session:
        assert {each.id for each in processes.alive(session, "worker")} == {"other", "second"}
