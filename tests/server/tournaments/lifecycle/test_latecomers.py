"""Later deadlines, and bots that join after the start."""

from collections import Counter

import pytest

from tests.support.office import DAY, HOUR, MINUTE
from unoarena.errors import ConflictError, InvalidInputError
from unoarena_server.accounts import teams
from unoarena_server.tournaments.lifecycle import corrections, latecomers

pytestmark = pytest.mark.both_databases


def extend(office, name, time):
    office.do(latecomers.extend, "cup", name, time.isoformat())


@pytest.mark.parametrize("key", ["entry_deadline", "starts_at"])
def test_an_extension_moves_one_authors_deadline_and_the_start_waits_for_it(office, key):
    deadline = office.now + HOUR
    office.create("all", **{key: deadline.isoformat()})
    office.manage(teams.join, "cy", "red")
    for name in ("ada", "cy"):
        extend(office, name, deadline + DAY)
    office.edit("all", games=4, **{key: deadline.isoformat()})
    assert "For ada it is" in office.show("cup", office.caller("ada")).note
    assert "ada" not in office.show("cup", office.caller("bo")).note
    assert office.start("cup", deadline + HOUR).state == "scheduled"
    office.add("ada/a", "bo/a", "red/a", at=deadline + HOUR)
    office.start("cup", deadline + DAY)
    assert {"ada/a@2", "bo/a@1", "red/a@1"} < set(office.entered("cup"))
    entries = office.entries()
    assert (entries["ada"].deadline, entries["bo"].deadline) == (deadline + DAY, deadline)
    with pytest.raises(ConflictError, match="tournament admit"):
        extend(office, "bo", deadline + 2 * DAY)


def test_a_grant_holds_until_another_grant_or_an_extension_and_the_author_is_told(office):
    deadline = office.now + HOUR
    office.create("all", entry_deadline=deadline.isoformat(), one_per_author=True)
    office.add("ada/b", "ada/c")
    for name in ("bo/a", "ada/c", "ada/b"):
        office.do(corrections.grant, "cup", name)
    assert "Granted: ada/b@1, bo/a@1." in office.show("cup").note
    office.add("ada/a", at=office.now + MINUTE)
    assert office.entries()["ada"].note == (
        "Entered: ada/b@1. ada/a@2 is left out, since an organiser has granted that version."
    )
    extend(office, "ada", deadline + DAY)
    assert office.entries()["ada"].note == "Entered: ada/a@2."
    assert "Granted: bo/a@1." in office.show("cup").note


def test_an_extension_needs_a_deadline_and_a_later_time(office):
    office.create("all", schedule="@daily")
    with pytest.raises(ConflictError, match="no entry_deadline"):
        extend(office, "ada", office.now + DAY)
    office.edit("all", entry_deadline=(office.now + DAY).isoformat())
    with pytest.raises(InvalidInputError, match="before the deadline"):
        extend(office, "ada", office.now + HOUR)


@pytest.mark.parametrize("when", ["paired", "finished"])
@pytest.mark.parametrize(
    "shape",
    [{}, {"seats": 3}, {"groups": 2, "yardsticks": ["greedy"]}, {"format": "gauntlet"}],
    ids=str,
)
def test_an_admitted_bot_gets_the_matches_that_it_would_have_had(office, shape, when):
    early = ["ada/a", "bo/a", "cy/a", "dee/a"]
    shape = shape | {"seeding": "listed", "variants": ["wilderness", "zelda"]}
    office.start(office.create(early, **shape))
    if when == "finished":
        office.finish("cup")
    office.add("eve/a")
    for _ in range(2):
        office.do(latecomers.admit, "cup", "eve/a")
    planned = office.show("cup").planned_games
    done, whole = office.finish("cup"), office.run([*early, "eve/a"], name="whole", **shape)

    def lineups(name):
        return Counter((frozenset(match.bots), match.variant) for match in office.matches(name))

    assert lineups("cup") == lineups("whole")
    assert (done.standings, done.games, planned) == (whole.standings, whole.games, whole.games)
    assert office.entries()["eve"].versions == ("eve/a@1",)


@pytest.mark.parametrize(
    ("shape", "bot", "refusal"),
    [
        ({"format": "swiss"}, "eve/a", "only a round-robin or a gauntlet"),
        ({}, "ada/a@2", "tournament grant"),
        ({"one_per_author": True}, "ada/b", "one bot from each author, and has ada/a"),
    ],
)
def test_what_cannot_join_is_refused(office, shape, bot, refusal):
    office.start(office.create("all", **shape))
    office.add("ada/a", "ada/b", "eve/a")
    with pytest.raises(ConflictError, match=refusal):
        office.do(latecomers.admit, "cup", bot)
