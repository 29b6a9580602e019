"""Fixtures for real databases, brokers and arenas. Those that take `backend` run on both."""

import os

import pytest

from tests.support.arena import Arena
from tests.support.services import Postgres, Redis, missing_services


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skips((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skips((yield))


def _no_skips(report):
    """CI installs everything, so a skip there is a test that silently stopped running."""
    if report.skipped and os.environ.get("UNOARENA_TESTS_MAY_SKIP") == "no":
        report.outcome = "failed"
    return report


def _service(kind):
    if reason := missing_services():
        pytest.skip(reason)
    service = kind()
    yield service
    service.close()


@pytest.fixture(scope="session")
def postgres():
    yield from _service(Postgres)


@pytest.fixture(scope="session")
def redis_server():
    yield from _service(Redis)


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def backend(request):
    return request.param


@pytest.fixture(scope="session")
def new_urls(backend, request):
    """Makes the variables for a new database and broker: none for the embedded ones."""
    if backend == "sqlite":
        return dict
    database, broker = (request.getfixturevalue(name) for name in ("postgres", "redis_server"))
    return lambda: {
        "UNOARENA_DATABASE_URL": database.new_database(),
        "UNOARENA_BROKER_URL": broker.new_database(),
    }


@pytest.fixture
def database_url(new_urls, tmp_path):
    return new_urls().get("UNOARENA_DATABASE_URL", f"sqlite:///{tmp_path / 'arena.db'}")


@pytest.fixture
def database(database_url):
    """An empty arena's database, migrated, with the house bots registered."""
    from unoarena_server.bots import registry
    from unoarena_server.store import schema
    from unoarena_server.store.database import Database

    made = Database(database_url)
    schema.upgrade(made)
    with made.write() as session:
        registry.register_house_bots(session)
    yield made
    made.engine.dispose()


@pytest.fixture(scope="session")
def shared_arena(new_urls, tmp_path_factory):
    running = Arena(tmp_path_factory.mktemp("arena"), urls=new_urls())
    yield running
    running.close()
    assert "Traceback" not in running.log.read_text(), running.log.read_text()


@pytest.fixture
def arena(shared_arena):
    """An arena that other tests use too: give things `unique` names, and do it no harm."""
    yield shared_arena
    shared_arena.stop_bots()
    for tournament in shared_arena.admin.list_tournaments():
        if not tournament.over:
            shared_arena.admin.cancel_tournament(tournament.name)


@pytest.fixture
def start_arena(new_urls, tmp_path_factory):
    """Starts arenas of the test's own, from options for `serve`."""
    started = []

    def start(*options):
        started.append(Arena(tmp_path_factory.mktemp("arena"), *options, urls=new_urls()))
        return started[-1]

    yield start
    for each in started:
        each.close()
