import shutil

import pytest

from tests.support.site import LoneSite, Site
from unoarena_benchmarks.history import fill
from unoarena_server.bots import registry
from unoarena_server.store import schema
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
def start_site(database, database_url, tmp_path):
    """Starts the site alone, on the test's own `database`."""
    started = []

    def start(*options):
        started.append(LoneSite(tmp_path / f"web{len(started)}", database_url, *options))
        return started[-1]

    yield start
    for each in started:
        each.stop()


@pytest.fixture(scope="session")
def crowded(new_urls, tmp_path_factory):
    """A site with a past of 45 bots. Tests only read it."""
    folder = tmp_path_factory.mktemp("crowded")
    url = new_urls().get("UNOARENA_DATABASE_URL", f"sqlite:///{folder / 'arena.db'}")
    database = Database(url)
    schema.upgrade(database)
    with database.write() as session:
        registry.register_house_bots(session)
    fill(database, 45, 7000)
    running = LoneSite(folder, url)
    running.database = database
    yield running
    running.stop()
    database.engine.dispose()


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
