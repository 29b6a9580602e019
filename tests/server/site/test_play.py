"""A person's table, driven as its script drives it."""

import signal
from dataclasses import replace

import psutil
import pytest

from tests.support.arena import BRISK
from tests.support.office import Office
from tests.support.site import Site, ThreadedSite
from tests.support.waiting import wait_for
from unoarena import Game
from unoarena._core.narration import events_seen_by
from unoarena_server.accounts import users
from unoarena_server.site import steps
from unoarena_server.site.play import questions
from unoarena_server.site.play.seat import Question, Seat
from unoarena_server.store.database import Database
from unoarena_server.tournaments.lifecycle import sittings


class Table:
    def __init__(self, browser, rival="greedy", **fields):
        self.browser, self.guard = browser, browser.guard()
        opened = browser.post("/play", rival=rival, **{"variant": "zelda"} | fields)
        self.address = opened.headers["Location"]
        self.game = f"{self.address.rpartition('/')[2]}-1"

    def state(self):
        return self.browser.get(f"{self.address}/state.json").json()

    def until(self, wanted):
        found = []
        wait_for(lambda: found.append(self.state()) or wanted(found[-1]), "the table")
        return found[-1]

    def next_turn(self):
        return self.until(lambda now: now.get("question") or now["state"] in ("over", "closed"))

    def move(self, state, status=204, **changes):
        question = state["question"]
        fields = {"move": question["move"], "action": question["options"][0]["action"]} | changes
        address = f"{self.address}/move"
        self.browser.post(address, status, guard=self.guard, deal=state["deal"], **fields)

    def finish(self):
        """Return every state that asked something, and the last."""
        states = [self.next_turn()]
        while states[-1].get("question"):
            self.move(states[-1])
            states.append(self.next_turn())
        assert states[-1]["state"] == "over"
        return states


def test_a_game_shows_only_what_the_seat_may_know_and_ends_in_a_replay_that_verifies(arena, site):
    author = arena.author()
    table = Table(site.visitor(author.token), seats=4, **{"others-0": "random"})
    first = table.next_turn()
    table.move(first, 400, action="play nothing")
    table.move(first, 400, move="many")
    table.move(first)
    # As from a second tab, which has not seen the first one's move.
    table.move(first, action=first["question"]["options"][-1]["action"])
    states = table.finish()

    log, seat = arena.admin.get_game(table.game), first["seat"]
    assert sorted(log.bots) == ["a person@1", "greedy@1", "greedy@1", "random@1"]
    made = [action.name for game, action in log.replay() if game.seat == seat]
    assert made == [each["question"]["options"][0]["action"] for each in [first, *states[:-1]]]
    seen, names = events_seen_by(log, seat), steps.names(log.bots)
    for state in states:
        told = steps.steps_after(0, seen[: state["steps"][-1]["move"]], log.variant, names, seat)
        assert [(s["text"], [*s["hands"].values()]) for s in state["steps"]] == [
            (s["text"], [*s["hands"].values()]) for s in told
        ]
        assert log.seed not in str(state)
    replay = site.get(f"/games/{table.game}")
    assert "✓ Verified" in replay.text
    assert author.account.name not in replay.source
    assert f"/games/{table.game}" in table.browser.get("/play").links
    assert "a person" not in site.get("/bots").text
    assert "a person" in site.get(f"/matches/{table.game.partition('-')[0]}").text
    assert "a person" not in site.get("/bots/greedy").text.replace("against a person", "")


def test_a_table_is_closed_to_all_but_whoever_opened_it(open_site, database):
    with database.write() as session:
        tokens = [users.renew(session, users.add(session, name, "admin")) for name in "ab"]
    site = open_site(guest_tables=True)
    browsers = [*map(site.visitor, tokens), site.visitor(), site.visitor()]
    for table in Table(browsers[0]), Table(browsers[2]):
        for other in set(browsers) - {table.browser}:
            for end in ("", "/state.json"):
                other.get(table.address + end, 404)
            for end in ("/move", "/leave"):
                other.post(table.address + end, 404)
            assert table.address not in other.get("/play").links
        assert table.state()["note"] == "Waiting for the operator: no arbiter is running."
        table.browser.post(f"{table.address}/leave")
        assert table.state()["state"] == "closed"


def test_the_lobby_takes_a_rival_from_a_link_and_says_what_it_refuses(open_site, database):
    Office(database).add("ada/sly")
    guest = open_site(guest_tables=True).visitor()
    page = guest.get("/play?rival=<b>@2")
    assert ("option", {"selected": None, "value": "<b>@2"}) in page.tags
    for fields, status, why in [
        ({"rival": "ada/sly"}, 409, "author's machine"),
        ({"rival": "gredy"}, 404, "Did you mean"),
        ({"rival": "greedy\0"}, 400, "cannot contain"),
        ({"rival": ""}, 400, "required"),
        ({"seats": 11}, 400, "Not a valid choice"),
        ({"target": "1e9"}, 400, "Not a valid integer"),
        ({"variant": "/etc/passwd"}, 400, "Unknown variant"),
    ]:
        fields = {"rival": "greedy", "variant": "zelda"} | fields
        assert why in guest.post("/play", status, **fields).text
    Table(guest), Table(guest)
    assert "Finish or leave one" in guest.post("/play", 429, rival="greedy").text


def test_every_kind_of_decision_has_its_own_words():
    asked = {}
    for seed in range(6):
        game = Game("mario-kart", 3, seed=seed)
        while not game.over:
            view = game.view(game.seat)
            seat = Seat("", game.variant, ("a", "b", "c"), game.seat, view.events)
            shown = questions.ask(seat, Question(1, view.legal_actions, view.penalty, 0), "abc", 0)
            asked[view.legal_actions[-1].kind] = shown
            game.apply(view.legal_actions[-1 if len(view.events) % 3 == 0 else 0])
    labels = {kind: [each["label"] for each in asked[kind]["options"]] for kind in asked}
    assert len({shown["text"] for shown in asked.values()}) == len(asked) == 7
    assert labels["accept"] == ["Challenge", "Take 4"]
    assert labels["color"] == ["Red", "Yellow", "Green", "Blue"]
    assert set(labels["target"]) < {"a", "b", "c"}
    assert asked["let-go"]["text"][1:] == " has not called UNO."


def sandboxes(arena):
    found = arena.child("worker").children(recursive=True)
    return [each for each in found if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.slow
def test_a_table_of_uploads_outlasts_slices_and_the_site_and_is_freed_when_abandoned(
    start_arena, monkeypatch
):
    arena = start_arena("--guest-tables", times=replace(BRISK, slice=0.1, hosted_slice=0.1))
    bot, guest = arena.upload(), Site(arena.endpoints["http"])
    arena.create(["random", "greedy", "tactician"], games=1_000_000)
    table = Table(guest, bot, seats=4)
    before = table.next_turn()

    web = arena.child("web")
    web.send_signal(signal.SIGKILL)
    wait_for(lambda: arena.child("web") not in (None, web), "the site to be started again")
    wait_for(lambda: answers(guest), "the site")
    after = table.next_turn()
    assert (after["deal"], after["steps"]) == (before["deal"], before["steps"])
    assert table.finish()[-1]["deal"] == before["deal"]
    assert "Strike" not in guest.get(f"/games/{table.game}").text

    # A second site, in this process, where the wait for a move can be shortened.
    monkeypatch.setattr(sittings, "PATIENCE", 3.0)
    database = Database(arena.database_url)
    site = ThreadedSite(database, guest_tables=True)
    try:
        table = Table(site, bot, seats=3)
        closed = table.until(lambda now: now["state"] == "closed")
    finally:
        site.stop()
        database.engine.dispose()
    assert closed["note"] == "This table waited 3 s for you, and closed."
    wait_for(lambda: not sandboxes(arena), "the upload's sandbox to be stopped")
    assert "Traceback" not in arena.log.read_text()


def answers(site):
    try:
        return site.get("/healthz")
    except OSError:
        return None
