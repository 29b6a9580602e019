import re

import pytest
from sqlalchemy import select

from tests.support.office import TEACHER
from unoarena.errors import InvalidInputError
from unoarena_server.accounts import teams, users
from unoarena_server.accounts.rosters.columns import Choices
from unoarena_server.accounts.rosters.enrolment import enrol
from unoarena_server.accounts.rosters.reading import read_roster
from unoarena_server.store.models import Account

CANVAS = "Student,ID,SIS User ID,SIS Login ID,Section\n"
MOODLE = "First name,Last name,ID number,Email address\n"


class Register:
    def __init__(self, session):
        self.session = session

    def load(self, text, anonymous=False, **choices):
        """Import a roster, and return the new accounts' names."""
        roster = read_roster(text.encode(), Choices(**choices))
        self.done = enrol(self.session, TEACHER, roster, "", anonymous=anonymous)
        return [each.name for each in self.done.created]

    def add(self, name, role="author", **fields):
        """An account with no identifiers, as `user add` and release 0.1.0 make them."""
        account = users.add(self.session, name, role)
        for field, value in fields.items():
            setattr(account, field, value)
        return account

    def __getitem__(self, name):
        return users.find(self.session, name)

    def teams(self):
        people = self.session.scalars(select(Account).filter_by(role="author"))
        return {each.name: users.to_record(each).team for each in people}


@pytest.fixture
def register(database):
    with database.write() as session:
        yield Register(session)


def test_namesakes_are_two_accounts_in_whatever_order_they_come_again(register):
    assert register.load("name,student id\nJo Park,501\n") == ["jo-park"]
    assert register.load("name,student id\nJo Park,502\nJo Park,503\n") == [
        "jo-park-2",
        "jo-park-3",
    ]
    assert register.load("name,student id\nJo Park,503\nJo Park,0501\nJo Park,502\n") == []
    assert dict(register["jo-park-3"].details) == {"student id": "503"}
    with pytest.raises(InvalidInputError, match="could be any of jo-park, jo-park-2, jo-park-3"):
        register.load("name,group\nJo Park,a\n")
    assert register.load("name,group\njo-park-2,a\n") == []
    assert (register["jo-park-2"].full_name, register["jo-park-2"].groups) == ("Jo Park", ["a"])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("name,student id\nJon Smyth,501", "name,student id\nJohn Smith,501"),
        ("name,email\nJon Smyth,j@x.org", "name,email\nJohn Smith,J@x.org"),
        ("name,sid,email\nJon Smyth,501,j@x.org", "name,sid,email\nJohn Smith,501,js@x.org"),
        (CANVAS + '"Smyth, Jon",71,0501,js,A', MOODLE + "John,Smith,501,j@x.org"),
        (CANVAS + '"Smyth, Jon",71,,j@x.org,A', MOODLE + "John,Smith,,j@x.org"),
    ],
)
def test_a_corrected_name_stays_one_account(register, first, second):
    register.load(first)
    assert register.load(second) == []
    assert [(a.name, a.full_name) for a in register.done.updated] == [("jon-smyth", "John Smith")]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (CANVAS + '"King, Ada",501,77,ak,A', "name,id\nBo King,501"),
        (CANVAS + '"King, Ada",71,501,ak,A', MOODLE + "Bo,Li,501,b@x.org"),
        ("name,id\nAda King,1", "name,id\nBo King,1"),
        ("name,sid,email\nAda King,501,home@x.org", "name,sid,email\nBo King,502,home@x.org"),
    ],
)
def test_an_id_that_only_looks_the_same_is_somebody_else(register, first, second):
    register.load(first)
    assert len(register.load(second)) == 1
    assert register["ada-king"].full_name == "Ada King"


def test_a_known_number_under_quite_another_name_needs_a_word_from_the_organiser(register):
    register.load("name,student id\nAda King,501\nBo Li,502\n")
    with pytest.raises(InvalidInputError, match=r"has the id of ada-king.*--id-column"):
        register.load("name,student id\nZed Moss,501\n")
    assert register.load("name,student id\nZed Moss,501\n", id="student id") == []
    assert register.load("name,student id\nCy Fox,502\n", id="name") == ["cy-fox"]


def test_another_lists_id_leaves_the_ids_that_marks_go_back_under(register):
    register.load(CANVAS + '"King, Ada",71,0042,ak,A')
    assert register.load("name,SIS User ID\nAda King,42") == []
    assert register.load('name,id\n"King, Ada",900') == []
    ada = register["ada-king"]
    details = dict(ada.details)
    assert (ada.full_name, details["Canvas ID"], details["SIS User ID"]) == (
        "Ada King",
        "71",
        "0042",
    )


def test_an_account_with_no_identifiers_goes_by_its_name_and_the_ids_in_its_details(register):
    register.add("ada-king")
    register.add("jo-park", full_name="Jo Park", details=[["Student ID", "501"]])
    register.add("bo-li", full_name="Bo Li", details=[["Student ID", "503"]])
    roster = "name,student id\nAda King,500\nJo Park,502\nBo Li-Fox,503\n"
    assert register.load(roster) == ["jo-park-2"]
    assert [each.name for each in register.done.updated] == ["ada-king", "bo-li"]


def test_two_namesakes_cannot_both_be_an_account_that_has_no_id(register):
    register.add("jo-park", full_name="Jo Park", groups=["b"])
    with pytest.raises(InvalidInputError, match="both fit the account jo-park"):
        register.load("name,sid\nJo Park,501\nJo Park,502\n")
    assert register.load("name,sid,group\nJo Park,501,a\nJo Park,502,b\n") == ["jo-park-2"]
    assert dict(register["jo-park"].details) == {"sid": "502"}


def test_a_renamed_account_is_still_found_and_its_new_name_is_not_taken_over(register):
    register.load("name,sid\nAda King,501\nRob Fox,\n")
    register["ada-king"].name, register["rob-fox"].name = "ace", "bo"
    assert register.load("name,sid\nAda King-Li,501\nRob Fox,\nBo,\n") == ["bo-2"]


def test_a_row_never_takes_over_a_team_the_staff_or_a_removed_account(register):
    others = [register.add("red", "team"), register.add("eva", "organiser")]
    others.append(register.add("removed-7", removed=True))
    roster = "name,sid\nRed,\nEva,502\nremoved-7,\n"
    assert register.load(roster) == ["red-2", "eva-2", "removed-7-2"]
    register["eva-2"].role = "organiser"
    assert register.load(roster) == []
    assert [row.reason for row in register.done.skipped] == ["eva-2 is an organiser"]
    assert not any(each.full_name or each.details for each in others)


def test_an_export_moves_people_between_its_sections_and_leaves_other_courses(register):
    register.load(CANVAS + "Ada,71,501,a,AI 1\nBo,72,502,b,AI 1\n")
    register.load(CANVAS + "Ada,71,501,a,Logic\n")
    register.load(CANVAS + "Ada,71,501,a,AI 2\nBo,72,502,b,AI 1\n")
    assert register["ada"].groups == ["ai 2", "logic"]
    register.load("name,group\nAda,x\nBo,\n")
    assert (register["ada"].groups, register["bo"].groups) == (["x"], ["ai 1"])


def test_teams_follow_the_roster_and_each_class_has_its_own(register):
    register.load("name,group,team\nAda,a,Team 1\nBo,a,team 1\nCy,a,Ada\nDi,a,\n")
    register.load("name,group,team\nEd,b,Team 1\n")
    assert register.teams()["cy"] == "ada-2"
    teams.join(register.session, TEACHER, register["di"], "by-hand")
    teams.join(register.session, TEACHER, register["cy"], "by-hand")
    register.load("name,group,team\nBo,a,\nCy,a,Ada\nDi,a,\nFay,a,Team 1\n")
    assert [each.name for each in register.done.updated] == ["bo"]
    assert register.teams() == {
        "ada": "team-1",
        "bo": "",
        "cy": "by-hand",
        "di": "by-hand",
        "ed": "team-1-2",
        "fay": "team-1",
    }


@pytest.mark.both_databases
def test_anonymous_names_reveal_nobody_and_nobody_is_made_twice(register):
    roster = "name,sid,team\nAda King,501,Ada and Bo\nBo Li,,Ada and Bo\n"
    assert len(register.load(roster, anonymous=True)) == 2
    before = register.teams()
    assert all(re.fullmatch(r"player-\d{6} team-\d{6}", " ".join(e)) for e in before.items())
    assert len({*before.values()}) == 1
    assert register.load(roster, anonymous=True) == []
    assert (register.done.unchanged, register.teams()) == (2, before)
