import shutil

import pytest

from tests.support.site import LoneSite, Site, ThreadedSite
from unoarena_benchmarks.history import fill
from unoarena_server.launcher.prepare import prepare
from unoarena_server.runtime.settings import Settings
from unoarena_server.store.database import Database

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def site(arena):
    """The shared arena's."""
    return Site(arena.endpoints["http"])


@pytest.fixture
def open_site(database, caplog):
    """Serves the test's own `database` from this process. It takes fields of `Settings`."""
    opened = []

    def open_(**settings):
        opened.append(ThreadedSite(database, **settings))
        return opened[-1]

    yield open_
    for each in opened:
        each.stop()
    logged = [*caplog.get_records("call"), *caplog.records]
    assert [record for record in logged if record.exc_info] == []


@pytest.fixture
def start_site(database, tmp_path):
    """Starts the site's own process, alone, on the test's own `database`."""
    url, started = database.engine.url.render_as_string(hide_password=False), []

    def start(*options):
        started.append(LoneSite(tmp_path / f"web{len(started)}", url, *options))
        return started[-1]

    yield start
    for each in started:
        each.stop()


@pytest.fixture(scope="session")
def crowded_sites():
    """By backend. Each starts when a test first needs it."""
    running = {}
    yield running
    for each in running.values():
        each.database.engine.dispose()
        each.stop()


@pytest.fixture
def crowded(crowded_sites, backend, new_urls, tmp_path_factory):
    """A site with a past of 45 bots. Tests only read it."""
    if backend not in crowded_sites:
        folder = tmp_path_factory.mktemp("crowded")
        url = new_urls().get("UNOARENA_DATABASE_URL", f"sqlite:///{folder / 'arena.db'}")
        prepare(Settings(url, "redis://"))
        database = Database(url)
        fill(database, 45, 7000)
        crowded_sites[backend] = LoneSite(folder, url)
        crowded_sites[backend].database = database
    return crowded_sites[backend]


# Playwright keeps an event loop running, which other modules' tests must not find.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on the PATH.")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_QUIET)


@pytest.fixture
def page(browser):
    """Fails the test if the console shows an error, as it does for a breach of the policy."""
    opened = browser.new_page(viewport={"width": 1280, "height": 800})
    opened.set_default_timeout(90_000)
    opened.errors = []
    opened.on("console", lambda said: said.type == "error" and opened.errors.append(said.text))
    opened.on("pageerror", lambda error: opened.errors.append(str(error)))
    yield opened
    opened.close()
    assert opened.errors == []
