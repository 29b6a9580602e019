"""Which versions a tournament enters, and in what order."""

import pytest

from tests.support.office import DAY, HOUR, MINUTE, Office
from unoarena.errors import ConflictError, InvalidInputError, LimitError, NotFoundError
from unoarena.v1.play_pb2 import Hello
from unoarena_server.accounts import users
from unoarena_server.accounts.tokens import Caller
from unoarena_server.bots.identity import identify
from unoarena_server.tournaments.lifecycle import control, corrections

pytestmark = pytest.mark.both_databases


@pytest.fixture
def office(database):
    return Office(database)


def with_deadline(office, entrants="all", **fields):
    """Entries close in an hour, and it starts in a day."""
    deadline, start = office.now + HOUR, office.now + DAY
    times = {"entry_deadline": deadline.isoformat(), "starts_at": start.isoformat()}
    office.create(entrants, seeding="listed", **times, **fields)
    return deadline, start


def test_all_is_every_authors_bot_and_a_group_only_its_own(office):
    office.add("ada/a", "ada/b", "bo/a", group="red")
    office.add("cy/a", group="blue")
    office.start(office.create("all"))
    assert office.entered("cup") == ["ada/a@1", "ada/b@1", "bo/a@1", "cy/a@1"]
    office.start(office.create("group:Red", name="reds"))
    assert office.entered("reds") == ["ada/a@1", "ada/b@1", "bo/a@1"]


def test_a_version_that_comes_after_the_clock_steps_back_is_still_the_later(office):
    office.add("ada/a", at=office.now + DAY)
    office.add("ada/a", "bo/a")
    office.start(office.create("all"))
    assert office.entered("cup") == ["ada/a@2", "bo/a@1"]


def test_versions_are_fixed_at_the_start_while_new_ones_arrive(office):
    office.add("ada/a", "bo/a", "cy/a")
    office.start(office.create("all", format="knockout"))
    office.add("ada/a", at=office.now + MINUTE)
    office.finish("cup")
    assert {bot for match in office.matches("cup") for bot in match.bots} == {
        *("ada/a@1", "bo/a@1", "cy/a@1")
    }


def test_what_comes_after_the_deadline_is_left_out(office):
    office.add("ada/a", "bo/a")
    deadline, start = with_deadline(office)
    office.add("ada/a", at=deadline)
    office.add("ada/a", "bo/a", "cy/late", at=deadline + MINUTE)
    assert "cy/late" in office.start("cup", start).note
    assert office.entered("cup") == ["ada/a@2", "bo/a@1"]


@pytest.mark.parametrize(("passes", "entered"), [(True, "ada/a@2"), (False, "ada/a@1")])
def test_pairing_waits_for_the_trial_of_an_upload_received_in_time(office, passes, entered):
    office.add("ada/a", "bo/a")
    deadline, start = with_deadline(office)
    office.add("ada/a", hosted=True, at=deadline - MINUTE)
    office.add("bo/a", hosted=True, at=deadline + MINUTE)
    assert office.start("cup", start).state == "scheduled"
    assert office.waits_for("cup") == "the trials of ada/a@2"
    office.end_trial("ada/a", passes=passes)
    office.start("cup", start + HOUR)
    assert office.entered("cup") == [entered, "bo/a@1"]


def test_why_a_trial_failed_is_not_in_its_public_note(office):
    office.upload("ada/a", passes=False)
    assert "SecretError" not in repr(office.show("trial/ada/a@1"))


def test_one_per_author_takes_the_bot_chosen_last_by_the_deadline(office):
    office.add("ada/z", "bo/a")
    office.add("ada/m", at=office.now + MINUTE)
    deadline, start = with_deadline(office, one_per_author=True, yardsticks=["random", "greedy"])
    office.add("ada/a", at=deadline + MINUTE)
    office.start("cup", start)
    assert office.entered("cup") == ["ada/m@1", "bo/a@1", "random@1", "greedy@1"]


def test_connecting_a_bot_makes_it_the_authors_entry_and_reconnecting_does_not(office):
    office.add("ada/old", "bo/a", at=office.now - DAY)
    with office.database.read() as session:
        ada = Caller(0, users.find(session, "ada").id, "ada", "author")
    for name, reconnecting in (("a", False), ("b", False), ("a", False), ("b", True)):
        hello = Hello(bot=name, fingerprint="same", reconnecting=reconnecting)
        identify(office.database, ada, hello)
    office.now += MINUTE
    office.start(office.create("all", one_per_author=True))
    assert office.entered("cup") == ["ada/a@1", "bo/a@1"]


def test_hosted_only_takes_the_latest_upload_and_no_connected_version(office):
    office.upload("ada/a", at=office.now - HOUR)
    office.upload("bo/a")
    office.add("ada/a", "cy/a")
    started = office.start(office.create("all", hosted_only=True, seeding="listed"))
    assert office.entered("cup") == ["ada/a@1", "bo/a@1"]
    assert "cy/a" in started.note
    with pytest.raises(InvalidInputError, match="ada/a@2 is not an upload"):
        office.create(["ada/a@2", "bo/a"], name="other", hosted_only=True)
    with pytest.raises(ConflictError, match="ada/a@2 is not an upload"):
        office.do(corrections.grant, "cup", "ada/a@2")


def test_a_grant_before_the_start_lets_in_a_late_version_or_a_late_bot(office):
    office.add("ada/a", "bo/a", group="class")
    office.add("dee/a")
    deadline, start = with_deadline(office, "group:class")
    office.add("ada/a", "bo/a", "cy/a", group="class", at=deadline + MINUTE)
    office.do(corrections.grant, "cup", "ada/a@2")
    office.do(corrections.grant, "cup", "cy/a")
    with pytest.raises(NotFoundError, match="not among the entrants"):
        office.do(corrections.grant, "cup", "dee/a")
    assert office.start("cup", start).note == ""
    assert office.entered("cup") == ["ada/a@2", "bo/a@1", "cy/a@1"]


def test_yardsticks_play_everybody_and_take_no_place(office):
    office.add("ada/a", "zoe/a")
    done = office.run("all", yardsticks=["greedy", "random"])
    assert [(row.place, row.bot, row.games) for row in done.standings] == [
        (1, "ada/a", 24),
        (0, "greedy", 16),
        (0, "random", 16),
        (2, "zoe/a", 24),
    ]


def test_seeds_go_by_rating_unless_listed(office):
    trio = ["cy/a", "ada/a", "bo/a"]
    office.add(*trio)
    office.run(trio, name="league")
    office.start(office.create(trio, format="knockout"))
    assert [match.bots for match in office.matches("cup")] == [("bo/a@1", "cy/a@1")]
    office.start(office.create(trio, name="listed", format="knockout", seeding="listed"))
    assert [match.bots for match in office.matches("listed")] == [("ada/a@1", "bo/a@1")]


def upset(versions):
    return [versions.index(max(versions))]


def test_seeds_from_another_tournament_wait_for_it_and_beat_ratings(office):
    office.add("ada/a", "bo/a", "cy/a")
    office.run("all", name="league")
    office.start(office.create("all", name="heat", rated=False))
    office.create("all", seeding="tournament:heat")
    office.add("dee/new")
    assert office.start("cup").state == "scheduled"
    assert "the standings of heat" in office.waits_for("cup")
    office.finish("heat", winners=upset)
    office.start("cup")
    assert office.entered("cup") == ["cy/a@1", "bo/a@1", "ada/a@1", "dee/new@1"]


def test_a_series_is_seeded_by_its_own_last_run_and_a_final_by_a_run_to_come(office):
    office.add("ada/a", "bo/a", "cy/a")
    office.create("all", name="n", schedule="@daily", seeding="tournament:n", rated=False)
    office.create("all", seeding="tournament:n/2")
    office.create("all", name="never", seeding="tournament:n/9")
    office.start("n", office.now + DAY)
    office.finish("n/1", winners=upset)
    assert office.start("cup").state == "scheduled"
    office.start("n", office.now + 2 * DAY)
    office.advance("n/2")
    assert office.entered("n/2") == ["cy/a@1", "bo/a@1", "ada/a@1"]
    office.finish("n/2", winners=upset)
    office.start("cup")
    assert office.entered("cup") == ["cy/a@1", "bo/a@1", "ada/a@1"]
    office.do(control.cancel, "n")
    assert office.start("never").note == "Seeded by rating, since n/9 has no standings."


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"entrants": ["ada/slly", "random"]}, "Did you mean 'ada/sly'"),
        ({"entrants": ["ada/sly@7", "random"]}, "no version 7"),
        ({"entrants": "group:clas"}, "Did you mean 'class'"),
        ({"entrants": ["random"]}, "Too few entrants"),
        ({"variants": ["zelad"]}, "Did you mean 'zelda'"),
        ({"variants": ["/etc/hostname"]}, "Unknown variant"),
        ({"seeding": "tournament:legue"}, "seeding: Unknown tournament"),
        ({"entrants": "all", "format": "gauntlet", "challengers": ["ada/sli"]}, "'ada/sly'"),
    ],
)
def test_a_name_that_the_arena_lacks_is_refused_with_the_nearest(office, fields, message):
    office.add("ada/sly", "bo/a", group="class")
    with pytest.raises(InvalidInputError, match=message):
        office.create(**{"entrants": ["random", "greedy"], **fields})
    assert office.names() == []


def test_a_tournament_past_the_limit_is_refused_with_its_size(office):
    office.add(*(f"a{n}/bot" for n in range(50)))
    with pytest.raises(LimitError, match="50 bots would play 1,225 matches and 1,225,000,000"):
        office.create("all", games=1_000_000)
