"""Class lists in the layouts that course systems export. The people are made up."""

import pytest

from unoarena_server.accounts.rosters.columns import Choices
from unoarena_server.accounts.rosters.reading import read_roster

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (880),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,20.00,(read only)
"King, Ada",7101,0042,aking,AI-200 (Fall),18.00,90
"Li, Bo",7102,0043,bli,AI-200 (Fall) and Lab 2,,
"Student, Test",7999,,5be1,AI-200 (Fall),,
"""
CANVAS_SPLIT_NAMES = f"""\
LastName,FirstName,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (880)
    Points Possible,,,,,,20.00
King,Ada,7101,0042,aking,Logic and Proof,
Li,Bo,7102,0043,bli,"Lab 1, Lab 2, and Logic and Proof",
Testteilnehmer,,7999,,{"5be1" * 10},Lab 1,
"""
CANVAS_GROUPS = """\
name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id
Ada King,7101,0042,aking,Lab 1,"Red, Hot",31,
Bo Li,7102,0043,bli,Lab 1 and Lab 2,,,
"""
MOODLE = """\
"First name","Last name","Email address",Groups
Ada,King,ada@example.org,Lab 1
Bo,Li,bo@example.org,"Lab 1, Lab 2"
"""
MOODLE_GRADES = """\
"First name",Surname,"ID number",Institution,Department,"Email address","Course total (Real)",\
"Last downloaded from this course"
Ada,King,0042,,,ada@example.org,-,1790000000
Bo,Li,,,,bo@example.org,12.00,1790000000
"""
MOODLE_GERMAN = """\
Vorname;Nachname;E-Mail-Adresse;Gruppen;Rollen
Ada;King;ada@example.org;Übung 1;Teilnehmer/in
Bo;Li;bo@example.org;;Teilnehmer/in, Trainer/in
Eva;Roth;eva@example.org;;Trainer/in
"""
CLASSROOM = """\
Last Name,First Name,Email Address,Essay
Date,,,3 Sep 2026
Points,,,100
Class average,,,71
King,Ada,ada@example.org,80
Li,Bo,bo@example.org,62
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Sections,Quiz Points Grade <Numeric MaxPoints:20>,\
End-of-Line Indicator
#0042,#aking,King,Ada,Section 1,18,#
#0043,#bli,Li,Bo,Section 2,,#
"""
BLACKBOARD = """\
"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Last Access"\t"Availability"\t"Quiz |512"
"King"\t"Ada"\t"aking"\t"0042"\t"2026-09-01 10:00:00"\t"Yes"\t"18.00"
"Li"\t"Bo"\t"bli"\t""\t""\t"Yes"\t""
"Roth_PreviewUser"\t"Eva"\t"eroth_previewuser"\t""\t""\t"Yes"\t""
"""
GRADESCOPE = """\
First Name,Last Name,SID,Email,Role,Section
Ada,King,0042,ada@example.org,Student,101
Eva,Roth,,eva@example.org,Instructor,
Bo,Li,0043,bo@example.org,Student,102
Max,Fry,0007,max@example.org,TA,101
"""
GITHUB = """\
"identifier","github_username","github_id","name"
"ada@example.org","adak","9001","Ada King"
"bo.li@example.org","","",""
"""


@pytest.mark.parametrize(
    ("text", "system", "groups", "ids", "skipped"),
    [
        (CANVAS, "Canvas", ["ai-200 fall", "ai-200 fall/lab 2"], "7101 42 aking", [2, 3, 6]),
        (CANVAS_SPLIT_NAMES, "Canvas", ["logic and proof", "lab 1/lab 2/logic and proof"],
         "7101 42 aking", [2, 5]),
        (CANVAS_GROUPS, "Canvas", ["lab 1/red hot", "lab 1/lab 2"], "7101 42 aking", []),
        (MOODLE, "Moodle", ["lab 1", "lab 1/lab 2"], "ada@example.org", []),
        (MOODLE_GRADES, "Moodle", ["", ""], "42 ada@example.org", []),
        (MOODLE_GERMAN, "Moodle", ["übung 1", ""], "ada@example.org", [4]),
        (CLASSROOM, "Google Classroom", ["", ""], "ada@example.org", [2, 3, 4]),
        (BRIGHTSPACE, "Brightspace", ["section 1", "section 2"], "42 aking", []),
        (BLACKBOARD, "Blackboard", ["", ""], "aking 42", [4]),
        (GRADESCOPE, "Gradescope", ["101", "102"], "42 ada@example.org", [3, 5]),
    ],
)  # fmt: skip
def test_an_export_gives_its_students_and_lists_the_rest(text, system, groups, ids, skipped):
    roster = read_roster(text.encode("utf-16" if text is BLACKBOARD else "utf-8-sig"))
    assert f"an export from {system}." in roster.layout
    named = [(row.name, row.account) for row in roster.rows]
    assert named == [("Ada King", "ada-king"), ("Bo Li", "bo-li")]
    assert ["/".join(row.groups) for row in roster.rows] == groups
    assert [each.value for each in roster.rows[0].ids] == ids.split()
    assert [row.line for row in roster.skipped] == skipped


def test_github_classrooms_identifier_stands_in_for_a_missing_name():
    named = [(row.name, row.account) for row in read_roster(GITHUB.encode()).rows]
    assert named == [("Ada King", "ada-king"), ("bo.li@example.org", "bo.li")]


def test_a_gradebooks_ids_are_kept_and_its_grades_are_not():
    wide = CANVAS.replace("Score", "Score" + "".join(f",Quiz ({n})" for n in range(300)))
    assert read_roster(wide.encode()).rows[0].details == {
        "Canvas ID": "7101",
        "SIS User ID": "0042",
        "SIS Login ID": "aking",
        "Section": "AI-200 (Fall)",
    }


def test_canvas_groups_can_be_teams_instead():
    ada, bo = read_roster(CANVAS_GROUPS.encode(), Choices(team="group_name")).rows
    assert (ada.groups, ada.team, bo.team) == (("lab 1",), "Red, Hot", "")
