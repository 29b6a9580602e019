"""From a course system's export to the file that it imports, through the command."""

import csv

import pytest

from tests.support.arena import unique
from tests.support.waiting import wait_for
from unoarena._core.login import read_invitation


@pytest.mark.both_databases
def test_a_class_is_imported_and_its_marks_go_back(arena):
    ada, bo, cy, section, team = (unique(each) for each in ("ada", "bo", "cy", "lab", "red"))
    roster = arena.folder / f"{section}.csv"
    roster.write_text(
        "Student,ID,SIS User ID,SIS Login ID,Section,Team\n    Points Possible,,,,,\n"
        f"{ada},8101,,{ada},{section},{team}\n{bo},8102,,{bo},{section},{team}\n"
        f"{cy},8103,,{cy},{section},\n"
    )
    before = arena.admin.list_users(), arena.admin.audit_trail()
    said = arena.run("user", "import", roster, "--dry-run").stdout
    assert all(words in said for words in ("from Canvas", "Skipped line 2", team, "3 created"))
    assert (arena.admin.list_users(), arena.admin.audit_trail()) == before
    with open(arena.json("user", "import", roster)["invitations"]) as file:
        token = read_invitation(next(csv.DictReader(file))["invitation"]).token

    arena.spawn("connect", "greedy", "--name", "bot", token=token)
    wait_for(lambda: arena.is_online(f"{team}/bot"))
    name = arena.play(f"group:{section}", yardsticks=["random"]).name
    export = ["export", "marks", "--tournament", name]
    done = arena.run(*export, "--for", "canvas", "--band", "0=7,5", "--points", "10")
    assert done.stdout.splitlines() == [
        f"Student,ID,SIS User ID,SIS Login ID,Section,{name}",
        "Points Possible,,,,,10",
        f"{ada},8101,,{ada},,7.5",
        f"{bo},8102,,{bo},,7.5",
        f"{cy},8103,,{cy},,",
    ]
    assert f"Marks: 2 got 7.5, 1 got none.\nNothing submitted: {cy}." in done.stderr
    rows = arena.json(*export, "--beats", "random=6", "--no-entry", "0")
    assert "shown to beat random (" in rows[1]["explanation"]
    assert (rows[2]["mark"], rows[2]["reason"]) == (0, "nothing-submitted")
    assert "Give one scale" in arena.run(*export, ok=False).stderr
    assert "organiser" in arena.run(*export, "--band", "0=1", token=token, ok=False).stderr

    standings = ["export", "standings", "--tournament", name, "--by", "author"]
    assert [(r["author"], r["bot"], r["team"], r["reason"]) for r in arena.json(*standings)] == [
        (ada, f"{team}/bot", team, ""),
        (bo, f"{team}/bot", team, ""),
        (cy, None, "", "nothing-submitted"),
    ]
    assert [row["author"] for row in arena.json(*standings, token=token)] == [team]
