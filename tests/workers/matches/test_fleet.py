"""Workers that differ in what they can run."""

import pytest

from unoarena._core.uploads.archive import Manifest
from unoarena.records import Environment, Toolchain
from unoarena_server.bots import uploads
from unoarena_server.runtime.settings import Queue
from unoarena_server.store.offers import Offer
from unoarena_workers.matches import dispatch

pytestmark = pytest.mark.both_databases


def offer(*languages, **more):
    tools = tuple(Toolchain(name=name, tool=name, version="1") for name in languages)
    return Offer(Environment(python="3.11.2", packages=(), languages=tools), **more)


@pytest.fixture
def sent(desk, office):
    """Starts a round-robin of uploads. Gives a function for the queue of each pair that is sent."""
    names = {language: f"ada/{language}" for language in ("python", "c", "go")}
    office.add(*names.values())
    for language, name in names.items():
        office.mark_hosted(name, language=language, needs=language.replace("python", ""))
    languages = {office.versions(name)[0]: language for language, name in names.items()}
    for role in ("scheduler", "arbiter"):
        desk.announce(role, role)
    office.start(office.create(list(names.values())))

    def send():
        bundles = dispatch.make_bundles(desk.database, desk.worker.arbiters, office.id("cup"))
        with desk.database.read() as session:
            return {
                "+".join(sorted(languages[version] for version in lineup.hosted)): queue
                for queue, matches in bundles
                for lineup, _ in dispatch.placements(session, matches)
            }

    return send


def waits_for(desk, office):
    desk.stall()
    return office.show("cup").waiting_for


def test_workers_that_are_alike_share_the_one_queue(desk, sent):
    for name in "ab":
        desk.announce(name, offer=offer("c", "go"))
    assert set(sent().values()) == {Queue.HOSTED}


def test_a_match_goes_only_to_a_worker_that_has_all_that_it_needs(desk, office, sent):
    desk.announce("a", offer=offer("c"))
    desk.announce("idle", queues=[Queue.PLAY], offer=offer("c", "go"))
    assert sent() == {"c+python": Queue.HOSTED}
    assert waits_for(desk, office) == "the operator: a worker that has go"
    desk.announce("b", offer=offer("go"))
    assert sent() == {"go+python": offer("go").queue}
    assert waits_for(desk, office) == "the operator: a worker that has c, go"
    desk.announce("c", offer=offer("c", "go"))
    assert sent() == {"c+go": offer("c", "go").queue}


def test_a_version_that_no_longer_builds_waits_and_loses_nothing(desk, office, sent):
    (go,) = office.versions("ada/go")
    desk.announce("a", offer=offer("c", "go", building=(go,)))
    assert waits_for(desk, office) == "ada/go@1 to be built"
    desk.announce("a", offer=offer("c", "go", unbuildable=(go,)))
    assert list(sent()) == ["c+python"]
    assert "the operator: ada/go@1 no longer builds" in waits_for(desk, office)
    desk.announce("b", offer=offer("c", "go"))
    assert sorted(sent()) == ["c+go", "go+python"]


def test_a_broken_toolchain_gets_no_match_but_its_uploads_are_still_taken(desk, office, sent):
    desk.announce("a", offer=offer("c", "go", broken=("go",)))
    assert list(sent()) == ["c+python"]
    manifest = Manifest("new", {"bot.toml": b'language = "go"', "bot.go": b""})
    with desk.database.read() as session:
        assert uploads.find_needs(session, "ada/go", manifest).language == "go"
