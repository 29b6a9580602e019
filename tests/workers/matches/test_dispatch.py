"""Which matches are sent, in which bundles, and what a tournament says while none is played."""

import pytest

from unoarena_server.runtime.settings import Queue
from unoarena_workers.matches import dispatch, leases, picking
from unoarena_workers.matches.placement import UPLOADS_A_WORKER

pytestmark = pytest.mark.both_databases

PAIR = ["random", "greedy"]


def bundles(desk, office, name="cup"):
    return dispatch.make_bundles(desk.database, desk.worker.arbiters, office.id(name))


def connected(office, count):
    names = [f"author{number}/bot" for number in range(count)]
    office.add(*names)
    return names


def test_a_large_tournament_is_sent_a_window_at_a_time(desk, office):
    names = connected(office, 40)
    desk.announce("worker")
    desk.announce("arbiter", "arbiter", streams=office.versions(*names))
    office.start(office.create(names))
    sent = bundles(desk, office)
    assert [(queue, len(matches)) for queue, matches in sent] == [("play", 128), ("play", 128)]
    assert bundles(desk, office) == []
    with desk.database.write() as session:
        held = leases.take(session, sent[0][1])
    office.commit(held)
    ((_, more),) = bundles(desk, office)
    assert len({*more, *sent[0][1], *sent[1][1]}) == 3 * 128


def test_each_worker_gets_a_share_and_uploads_go_only_to_those_that_host(desk, office):
    office.upload("ada/sly")
    desk.announce("arbiter", "arbiter", streams=office.versions(*PAIR))
    for name in "abc":
        desk.announce(name, queues=[Queue.UPKEEP, Queue.PLAY])
    office.start(office.create([*PAIR, "ada/sly"], variants=["wilderness", "zelda", "mario-kart"]))
    assert [(queue, len(matches)) for queue, matches in bundles(desk, office)] == [("play", 1)] * 3
    desk.announce("host", queues=[Queue.HOSTED])
    assert [(queue, len(matches)) for queue, matches in bundles(desk, office)] == [("hosted", 6)]


def test_a_large_class_is_played_by_groups_that_fill_their_sandboxes(desk, office):
    names = [f"author{number}/bot" for number in range(2 * UPLOADS_A_WORKER)]
    office.add(*names)
    office.mark_hosted(*names)
    desk.announce("worker")
    desk.announce("arbiter", "arbiter")
    office.start(office.create(names))
    matches = [match for _, bundle in bundles(desk, office) for match in bundle]
    with desk.database.read() as session:
        placed = dispatch.placements(session, matches)
    assert len({bot for lineup, _ in placed for bot in lineup.hosted}) == UPLOADS_A_WORKER
    assert len(matches) == picking.NEW_MATCHES_A_WORKER


def test_a_tournament_claims_bots_that_another_keeps_at_different_arbiters(desk, office):
    names = connected(office, 4)
    desk.announce("worker")
    desk.announce("scheduler", "scheduler")
    desk.announce("a", "arbiter", streams=office.versions(*names))
    desk.announce("b", "arbiter")
    office.start(office.create(names, name="long"))
    first = [match for _, bundle in bundles(desk, office, "long") for match in bundle]
    office.start(office.create(names, name="all", seats=4))
    desk.stall()
    assert bundles(desk, office, "all") == []
    assert "in other tournaments" in office.show("all").waiting_for
    with desk.database.write() as session:
        held = leases.take(session, first)
    office.commit(held)
    assert bundles(desk, office, "long") == []
    assert len(bundles(desk, office, "all")) == 1
    assert bundles(desk, office, "long")


def test_a_tournament_without_results_says_what_it_waits_for(desk, office):
    def waits_for():
        desk.stall()
        return office.show("cup").waiting_for

    desk.announce("scheduler", "scheduler")
    desk.announce("arbiter", "arbiter", streams=office.versions(*PAIR))
    desk.announce("first", queues=[Queue.RATINGS])
    office.start(office.create(PAIR))
    assert waits_for() == "the operator: no worker is taking tasks from the upkeep queue"
    desk.announce("second", queues=[Queue.UPKEEP])
    assert waits_for() == "the operator: no worker is taking tasks from the play queue"
    desk.announce("third", queues=[Queue.PLAY])
    assert waits_for() == "a worker with room for it on the play queue"
    held = office.lease("cup")
    assert waits_for() == "the long games of greedy@1, random@1"
    office.commit(held)
    assert waits_for() == "a worker with room for it on the upkeep queue"
    desk.run("unoarena.advance_tournament", office.id("cup"))
    assert waits_for() == "its ratings to be fitted"


def test_a_hold_up_names_the_bot_that_the_remaining_matches_share(desk, office):
    for role in ("scheduler", "arbiter", "worker"):
        desk.announce(role, role)
    office.start(office.create([*PAIR, "tactician"]))
    first, second = office.lease("cup", most=2)
    (shared,) = set(first.players) & set(second.players)
    desk.stall()
    assert office.show("cup").waiting_for == f"the long games of {shared.name}"


def test_a_hold_up_names_a_bot_that_has_dropped_out_of_its_match(desk, office):
    for role in ("scheduler", "arbiter", "worker"):
        desk.announce(role, role)
    office.add("ada/a")
    office.start(office.create(["ada/a", "random"]))
    office.lease("cup")
    desk.stall()
    assert office.show("cup").waiting_for == "ada/a@1 to connect"


def test_a_ladder_sends_nothing_while_a_tournament_plays(desk, office):
    desk.announce("worker")
    desk.announce("arbiter", "arbiter", streams=office.versions(*PAIR))
    office.start(office.create(PAIR, name="ladder", format="ladder"))
    office.start(office.create(PAIR))
    assert bundles(desk, office, "ladder") == []
    office.finish("cup")
    assert bundles(desk, office, "ladder")
