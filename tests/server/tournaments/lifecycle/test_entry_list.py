"""Who is in a tournament, and why the others are not."""

import pytest

from tests.support.office import DAY, HOUR, Office
from unoarena.errors import ConflictError, InvalidInputError, LimitError
from unoarena_server.accounts import teams, users
from unoarena_server.bots import registry
from unoarena_server.store.models import Account
from unoarena_server.tournaments.lifecycle import corrections

pytestmark = pytest.mark.both_databases


@pytest.fixture
def office(database):
    made = Office(database)
    with database.write() as session:
        for name in ("ada", "bo", "cy", "dee", "eve", "fay", "gus", "hal", "ivo"):
            users.add(session, name, "author", "class")
        users.add(session, "zed", "author", "other")
    return made


def graded(office, **fields):
    deadline = (office.now - HOUR).isoformat()
    return office.create("group:class", hosted_only=True, entry_deadline=deadline, **fields)


def test_each_author_has_their_version_or_their_reason_before_and_after_the_start(office):
    early = office.now - DAY
    for name in ("ada/a", "bo/a", "fay/a", "gus/a", "ivo/a"):
        office.upload(name, at=early)
    office.upload("bo/a")
    office.upload("cy/a", passes=False, at=early)
    office.upload("cy/a")
    office.upload("dee/a", passes=False, at=early)
    office.add("eve/a", at=early)
    office.retire("fay/a")
    office.revoke("gus")
    office.mark_hosted("ivo/a", imports_house_bots=True)
    graded(office, forbid_house_imports=True)
    before = office.entries()
    assert {name: each.reason or each.versions for name, each in before.items()} == {
        "ada": ("ada/a@1",),
        "bo": ("bo/a@1",),
        "cy": "late",
        "dee": "failed-trial",
        "eve": "connected-only",
        "fay": "retired",
        "gus": "revoked",
        "hal": "nothing-submitted",
        "ivo": "house-imports",
    }
    assert before["bo"].note.startswith("Entered: bo/a@1. bo/a@2 came too late, at 20")
    assert before["bo"].deadline == office.now - HOUR
    office.finish("cup")
    assert office.entries() == before
    assert sorted(office.entered("cup")) == ["ada/a@1", "bo/a@1"]
    with pytest.raises(ConflictError, match="imports the house bots"):
        office.do(corrections.grant, "cup", "ivo/a")


def test_an_author_sees_only_their_own_entry_and_only_tournaments_that_concern_them(office):
    office.add("ada/a", "bo/a", "zed/a")
    office.create("group:class", starts_at=(office.now + DAY).isoformat())
    assert list(office.entries("cup", office.caller("ada"))) == ["ada"]
    assert office.entries("", office.caller("hal"))["hal"].reason == "nothing-submitted"
    assert office.entries("", office.caller("zed")) == {}
    assert office.entries("cup", office.caller("zed"))["zed"].reason == "not-invited"


def test_a_person_is_entered_through_any_of_their_groups(office):
    office.add("ada/a", "bo/a", "zed/a")
    office.manage(users.set_groups, "bo", ["class", "Other"])
    office.start(office.create("group:other"))
    assert sorted(office.entered("cup")) == ["bo/a@1", "zed/a@1"]
    with pytest.raises(InvalidInputError, match="Did you mean 'other'"):
        office.create("group:others", name="next")


def test_a_team_is_one_author_and_its_entry_is_each_members(office):
    for name in ("ada", "bo"):
        office.manage(teams.join, name, "Red")
    office.add("red/a", at=office.now - HOUR)
    office.add("ada/own", "cy/a")
    office.create("group:class", one_per_author=True)
    assert "ada/own@1 is left out, since the team has a bot." in office.entries()["ada"].note
    office.start("cup")
    assert sorted(office.entered("cup")) == ["cy/a@1", "red/a@1"]
    for name in ("ada", "bo"):
        assert (office.entries()[name].team, office.entries()[name].versions) == (
            "red",
            ("red/a@1",),
        )
    assert "red" not in office.entries()


def test_a_later_change_of_team_takes_nobodys_entry_away(office):
    for name in ("ada", "bo"):
        office.manage(teams.join, name, "red")
    office.add("red/a", "cy/a")
    office.run("group:class")
    for name, team in (("ada", ""), ("cy", "red"), ("dee", "red")):
        office.manage(teams.join, name, team)
    found = {name: (each.team, *each.versions) for name, each in office.entries().items()}
    assert [found[name] for name in ("ada", "bo", "dee")] == [("red", "red/a@1")] * 3
    assert found["cy"] == ("", "cy/a@1")


def test_a_team_plays_until_all_its_members_are_revoked(office):
    for name in ("ada", "bo"):
        office.manage(teams.join, name, "red")
    office.add("red/a", "cy/a", "dee/a")
    office.revoke("ada")
    assert len(office.plan("all").entries.entered) == 3
    office.revoke("bo")
    assert len(office.plan("all").entries.entered) == 2


def test_members_share_the_teams_bots_and_its_quota_which_failed_and_retired_bots_do_not_use(
    office,
):
    def own(member, name):
        caller = office.caller(member)
        with office.database.write() as session:
            return registry.own_bot(session, caller, name).name

    for name in ("ada", "bo"):
        office.manage(teams.join, name, "red")
    with pytest.raises(ConflictError, match="Give the team another name"):
        office.manage(teams.join, "cy", "ada")
    with office.database.write() as session:
        session.get_one(Account, users.find(session, "red").id).max_bots = 1
    office.upload("red/broken", passes=False)
    office.add("red/a")
    assert (own("bo", "a"), own("bo", "bo/a")) == ("red/a", "bo/a")
    for name in ("b", "broken"):
        with pytest.raises(LimitError, match="bot retire"):
            own("ada", name)
    office.retire("red/a")
    assert own("ada", "b") == "red/b"
