"""A worker's builds: how often it makes them, and who is blamed when one fails."""

import json
import shutil

import pytest
from sqlalchemy import select

from tests.support.sandboxes import needs_sandbox
from tests.support.waiting import wait_for
from unoarena._core.uploads import archive
from unoarena.errors import UnavailableError
from unoarena_server.store.database import utc_now
from unoarena_server.store.models import Output, Upload, Version
from unoarena_workers.matches import builds as module
from unoarena_workers.matches.builds import Builds
from unoarena_workers.sandbox import building

pytestmark = needs_sandbox


@pytest.fixture
def builds(database):
    made = Builds(database, None, lambda: None)
    yield made
    made.close()


@pytest.fixture
def upload(office, database):
    def add(name, script, *, passed=False, language="zig"):
        office.upload(name) if passed else office.add(name, hosted=True)
        command = json.dumps(["sh", "-c", script])
        config = f'language = "{language}"\nbuild = {command}\nrun = ["./bot"]'
        with database.write() as session:
            version = session.scalars(select(Version.id).order_by(Version.id.desc())).first()
            data = archive.zipped({"bot.toml": config.encode()})
            session.merge(Upload(version_id=version, archive=data))
        if not passed:
            office.start(f"trial/{name}@1", utc_now())
        return version

    return add


def attempt(builds, version):
    assert not builds.prepare(version)
    wait_for(lambda: not builds.building)


def told(database, version):
    with database.read() as session:
        row = session.get_one(Version, version)
        output = session.scalars(select(Output.text).filter_by(version_id=version))
        return row.state, row.verdict, "".join(output)


def test_a_version_is_built_once_and_again_only_when_it_has_been_pushed_out(
    builds, upload, monkeypatch
):
    first, second = (upload(name, "head -c 9 /dev/urandom > bot") for name in ("a/a", "b/b"))
    attempt(builds, first)
    made = builds.files(first)[0]
    assert (builds.prepare(first), builds.building, builds.files(first)[0]) == (True, (), made)
    monkeypatch.setattr(module, "MOST_KEPT_BYTES", len(made))
    attempt(builds, second)
    with pytest.raises(UnavailableError):
        builds.files(first)
    attempt(builds, first)
    assert builds.files(first)[0] != made


def test_builds_that_a_cleaner_has_removed_are_made_again(builds, upload):
    version = upload("ada/a", "touch bot")
    attempt(builds, version)
    shutil.rmtree(builds._file(version).parent)
    with pytest.raises(UnavailableError):
        builds.files(version)
    attempt(builds, version)
    assert "bot" in archive.read(builds.files(version)[0])


def test_builds_that_hang_hold_up_only_their_own_author(builds, upload):
    slow = [upload(f"ada/slow{number}", "sleep 600") for number in range(module.FEWEST_AT_ONCE)]
    quick = upload("bob/quick", "true")
    wait_for(lambda: [builds.prepare(version) for version in (*slow, quick)][-1])
    wait_for(lambda: builds.building == (slow[0],))


def test_a_failure_fails_the_trial_with_the_compilers_words(builds, upload, database):
    version = upload("ada/a", "echo note; echo 'a.zig:3:1: error: oops'; echo more; exit 2")
    attempt(builds, version)
    state, verdict, output = told(database, version)
    assert (state, verdict) == ("failed", "The build exited with code 2. a.zig:3:1: error: oops")
    assert "note\na.zig:3:1: error: oops\nmore\n" in output
    assert not builds.unbuildable


def test_a_version_that_has_passed_is_left_to_other_workers(builds, upload, database):
    version = upload("ada/a", "exit 1", passed=True)
    attempt(builds, version)
    assert (builds.unbuildable, told(database, version)[0]) == ((version,), "ready")
    assert (builds.prepare(version), builds.building) == (False, ())


def test_a_broken_toolchain_fails_no_trial(builds, upload, database, monkeypatch):
    monkeypatch.setitem(building._SAMPLES, "c", ("bot.c", "#include <not-installed.h>"))
    version = upload("ada/a", "exit 1", language="c")
    attempt(builds, version)
    assert (builds.broken_languages, told(database, version)) == (("c",), ("trial", "", ""))


def test_a_kill_that_may_be_the_hosts_is_blamed_on_the_bot_only_the_third_time(
    builds, upload, database, monkeypatch
):
    monkeypatch.setattr(module, "_REST_SECONDS", 0)
    version, states = upload("ada/a", "kill -KILL $$"), []
    for _ in range(3):
        attempt(builds, version)
        states.append(told(database, version)[0])
    assert states == ["trial", "trial", "failed"]
