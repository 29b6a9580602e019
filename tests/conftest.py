"""Fixtures for real databases, brokers and arenas. They use SQLite, unless a test is marked."""

import fcntl
import os
import shutil
import signal

import pytest

from tests.support.arena import BRISK, STRICT_WITH_BOTS, Arena
from tests.support.services import Postgres, Redis, missing_services
from unoarena._core.cores import usable_cores
from unoarena_server.launcher.prepare import prepare
from unoarena_server.runtime.settings import Settings
from unoarena_server.store.database import Database

# These hold the longest tests. Begun first, they leave the short ones to fill the gaps at the end.
_FIRST = (
    "tests/compiled",
    "tests/chaos",
    "tests/cluster",
    "tests/e2e",
    "tests/releases",
    "tests/deploy",
)
_MOST_WORKERS = 8


def pytest_configure(config):
    # Each test has a cache of its own, but the simulator is compiled once for them all.
    os.environ["NUMBA_CACHE_DIR"] = str(config.rootpath / "build" / "numba")
    # A shell's background job ignores Ctrl-C, and so would every process that the tests start.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _apart_from_the_users_own_folders(tmp_path_factory):
    """Or tests would fill their cache, and `check` would ask the arena of their login."""
    with pytest.MonkeyPatch.context() as patch:
        for kind in ("cache", "config", "data"):
            patch.setenv(f"UNOARENA_{kind.upper()}_DIR", str(tmp_path_factory.mktemp(kind)))
        patch.delenv("UNOARENA_SERVER", raising=False)
        yield


def pytest_xdist_auto_num_workers():
    """More than there are cores, since a test of real processes spends much of its time waiting."""
    return min(usable_cores() + 2, _MOST_WORKERS)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    def rank(item):
        if item.get_closest_marker("alone"):
            return 100
        return next((at for at, path in enumerate(_FIRST) if item.nodeid.startswith(path)), 99)

    items.sort(key=rank)
    for item in items:
        if group := _group(item):
            item.add_marker(pytest.mark.xdist_group(group))


def _group(item):
    """The tests of a group go to one worker, so that what they share is set up once."""
    fixtures = [each[-1] for each in item._fixtureinfo.name2fixturedefs.values()]
    if item.get_closest_marker("alone"):
        return "alone"
    if not item.get_closest_marker("slow") or any(each.scope == "module" for each in fixtures):
        return item.nodeid.partition("::")[0]
    if "shared_arena" in item.fixturenames:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        return f"the shared arena on {parameters.get('backend', 'sqlite')}"
    return None


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item):
    """A test that is marked `alone` waits for those of the other workers, and they wait for it."""
    with open(__file__) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if item.get_closest_marker("alone") else fcntl.LOCK_SH)
        return (yield)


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


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_databases"):
        both = ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)]
        metafunc.parametrize("backend", both, indirect=True)


@pytest.fixture
def backend(request):
    return getattr(request, "param", "sqlite")


@pytest.fixture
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


@pytest.fixture(scope="session")
def migrated_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("migrated") / "arena.db"
    prepare(Settings(f"sqlite:///{file}", "redis://"))
    return file


@pytest.fixture(scope="session")
def migrated_template(postgres):
    url = postgres.new_database()
    prepare(Settings(url, "redis://"))
    return url.rpartition("/")[2]


@pytest.fixture
def database(backend, request, tmp_path):
    """An empty arena's database, migrated, with the house bots registered."""
    fixture = request.getfixturevalue
    if backend == "sqlite":
        url = f"sqlite:///{shutil.copy(fixture('migrated_file'), tmp_path)}"
    else:
        url = fixture("postgres").new_database(template=fixture("migrated_template"))
    made = Database(url)
    yield made
    made.engine.dispose()


@pytest.fixture(scope="session")
def shared_arenas():
    """By backend. Each starts when a test first needs it."""
    running = {}
    yield running
    for each in running.values():
        each.close()
    for each in running.values():
        assert "Traceback" not in each.log.read_text(), each.log.read_text()


@pytest.fixture
def shared_arena(shared_arenas, backend, new_urls, tmp_path_factory):
    if backend not in shared_arenas:
        folder = tmp_path_factory.mktemp("arena")
        shared_arenas[backend] = Arena(folder, urls=new_urls(), times=STRICT_WITH_BOTS)
    return shared_arenas[backend]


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

    def start(*options, times=BRISK):
        folder = tmp_path_factory.mktemp("arena")
        started.append(Arena(folder, *options, urls=new_urls(), times=times))
        return started[-1]

    yield start
    for each in started:
        each.close()
