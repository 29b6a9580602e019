"""PostgreSQL under TLS, and behind PgBouncer."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import func, select, text

from tests.support.arena import Arena
from tests.support.certificates import Authority
from tests.support.pgbouncer import PgBouncer
from tests.support.services import Postgres, missing_services
from tests.support.waiting import wait_for
from unoarena_server.store import schema
from unoarena_server.store.database import Database
from unoarena_server.store.models import Secret
from unoarena_server.store.outages import OutageError

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(bool(missing_services()), reason="It needs PostgreSQL."),
]

IS_ENCRYPTED = """
import sys
from unoarena_server.store.database import Database
with Database(sys.argv[1]).read() as session:
    print(session.connection().connection.driver_connection.pgconn.ssl_in_use)
"""
BY_LIBPQ_ALONE = "import psycopg, sys; psycopg.connect(sys.argv[1])"


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    with closing(Postgres(authority=Authority(tmp_path_factory.mktemp("authority")))) as server:
        yield server


@pytest.fixture
def without_a_home(tmp_path):
    """Runs Python with a HOME that it cannot look into, even as root."""
    home = tmp_path / "home"
    home.mkdir(mode=0)
    powers = "-dac_override,-dac_read_search"
    humbled = ["setpriv", f"--bounding-set={powers}", f"--inh-caps={powers}"]

    def run(*arguments):
        command = [*(humbled if os.geteuid() == 0 else ()), sys.executable, "-c", *arguments]
        environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    yield run
    home.chmod(0o700)


@pytest.mark.parametrize("query", ["", "sslmode=require", "{verified}"])
def test_tls_needs_no_home(secured, without_a_home, query):
    address, _, verified = secured.url().partition("?")
    url = f"{address}?{query.format(verified=verified)}"
    assert "Permission denied" in without_a_home(BY_LIBPQ_ALONE, url).stderr
    done = without_a_home(IS_ENCRYPTED, url)
    assert done.stdout == "True\n", done.stderr


def refusal(url):
    with pytest.raises(OutageError) as caught, Database(url).read():
        pass
    return str(caught.value)


def test_a_failed_check_of_the_certificate_names_its_cause_and_the_way_out(
    secured, postgres, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    unrooted = secured.url().partition("&")[0]
    for url, cause, way_out in [
        (unrooted, 'root.crt" does not exist', "sslrootcert=FILE"),
        (f"{unrooted}&sslrootcert={__file__}", "could not read root", "sslrootcert=FILE"),
        (f"{unrooted}&sslrootcert={Authority(tmp_path).root}", "SSL error", "sslrootcert=FILE"),
        (f"{unrooted}&sslrootcert=system", "certificate verify failed", "sslrootcert=FILE"),
        (secured.url().replace("127.0.0.1", "localhost"), '"localhost"', "Put a name from"),
        (f"{postgres.url()}?sslmode=require", "does not support SSL", "Turn on TLS"),
    ]:
        said = refusal(url)
        assert cause in said
        assert way_out in said


@pytest.fixture
def bouncer(postgres):
    with closing(PgBouncer(postgres, default_pool_size=4)) as made:
        yield made


def test_many_threads_migrate_and_take_turns_through_pgbouncer(bouncer):
    database = Database(bouncer.new_database())

    def add_one(_):
        with database.write() as session:
            count = session.scalar(select(func.count()).select_from(Secret))
            session.add(Secret(name=str(count), value=b""))

    with ThreadPoolExecutor(16) as threads:
        before = [old for old, _ in threads.map(schema.upgrade, [database] * 3)]
        assert before.count(None) == 1
        list(threads.map(add_one, range(200)))
    with database.read() as session:
        assert session.scalar(select(func.count()).select_from(Secret)) == 200
    database.engine.dispose()


def test_an_arena_plays_and_is_backed_up_through_pgbouncer(postgres, redis_server, tmp_path):
    with closing(PgBouncer(postgres)) as bouncer:
        urls = {
            "UNOARENA_DATABASE_URL": bouncer.new_database(),
            "UNOARENA_BROKER_URL": redis_server.new_database(),
        }
        with closing(Arena(tmp_path, urls=urls)) as arena:
            assert arena.play(["random", "greedy", arena.connect().bot]).games == 60
            arena.run("db", "backup", "backup.db")
        restored = arena.run("db", "restore", "backup.db", "--database-url", bouncer.new_database())
    assert "games: 60" in restored.stdout
    assert "Traceback" not in arena.log.read_text()


def test_postgresql_going_down_behind_pgbouncer_is_an_outage_that_passes():
    with (
        closing(Postgres()) as server,
        closing(PgBouncer(server, query_wait_timeout=2, server_login_retry=1)) as bouncer,
    ):
        database = Database(bouncer.new_database())

        def works():
            try:
                with database.write() as session:
                    return session.scalar(text("SELECT true"))
            except OutageError:
                return False

        assert works()
        server.stop()
        assert not any(works() for _ in range(3))
        server.start()
        wait_for(works, "the outage to pass")
        database.engine.dispose()


def test_running_out_of_connections_says_which_limit_to_raise(postgres):
    with closing(PgBouncer(postgres, max_client_conn=2)) as bouncer:
        url = bouncer.new_database()
        database = Database(url)
        with database.read(), database.read():
            assert "Raise max_client_conn" in refusal(url)
        database.engine.dispose()
