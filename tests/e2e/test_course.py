"""The story of the organiser's guide: from a Canvas export to a file that Canvas imports."""

import csv
import io
import json
import re
from datetime import UTC, datetime

import pytest

from tests.support.waiting import wait_for
from unoarena._core.login import read_invitation

CANVAS_EXPORT = """\
Student,ID,SIS User ID,SIS Login ID,Section,Team,Quiz 1 (71),Current Score
    Points Possible,,,,,,10.00,(read only)
"Arno, Mia",501,00111,marno,UNO 101,,9,90
"Brandt, Ivo",502,00112,ibrandt,UNO 101,Violet,8,80
"Chen, Jo",503,00113,jchen,UNO 101,Violet,7,70
"Dorn, Kim",504,00114,kdorn,UNO 101,,6,60
"Ek, Lou",505,00115,lek,UNO 101,,5,50
"Falk, Max",506,00116,mfalk,UNO 101,,4,40
"Gill, Ned",507,00117,ngill,UNO 101,,,
"Student, Test",599,,9f2c1e,UNO 101,,,
"""
OWN_WORK = """
def play(self, view):
    danger = min(view.hand_sizes[seat] for seat in view.opponents)
    best, highest = None, -1000
    for card in view.playable:
        mates = [other for other in view.hand if other.color == card.color]
        twins = [other for other in view.hand if other.number == card.number]
        score = 3 * len(mates) - 2 * len(twins)
        if card.is_wild:
            score -= 50 if danger > 1 else 5
        elif card.number is None:
            score += 9 if danger < 4 or len(mates) > 2 else -4
        if score > highest:
            best, highest = card, score
    return best
"""
KEEPS_WILDS = """
def play(self, view):
    return min(view.playable, key=lambda card: card.is_wild, default=None)
"""
DRAWS_OFTEN = """
def play(self, view):
    return None if len(view.hand) < 4 and self.rng.random() < 0.7 else super().play(view)
"""


def read_csv(file):
    return list(csv.DictReader(io.StringIO(file.read_text("utf-8-sig"))))


def import_class(arena):
    (arena.folder / "canvas.csv").write_text(CANVAS_EXPORT)
    done = arena.json("user", "import", "canvas.csv")
    assert (done["created"], len(done["skipped"])) == (7, 2)
    mails = read_csv(arena.folder / "canvas-invitations.csv")
    return {row["account"][:3]: read_invitation(row["invitation"]).token for row in mails}


@pytest.mark.slow
@pytest.mark.timeout(600)
# The course in a browser is on SQLite.
@pytest.mark.parametrize("backend", ["postgresql"], indirect=True)
def test_a_course_from_canvas_and_back(arena):
    if "Uploads cannot run" in arena.log.read_text():
        pytest.skip("no sandbox works here (Debian: bubblewrap)")
    tokens = import_class(arena)

    def submit(who, body):
        return arena.run("submit", arena.write_bot(body), "--name", "bot", token=tokens[who]).stdout

    who = {"entrants": "group:uno 101", "one_per_author": True, "hosted_only": True}
    ladder = arena.create(**who, format="ladder", precision=50, games=1000)
    assert f"{ladder}: settled at place 1 of 1" in submit("mia", DRAWS_OFTEN)
    submit("max", KEEPS_WILDS)
    submit("ivo", KEEPS_WILDS + "team = 1")
    before = len(arena.admin.list_matches(ladder))
    assert "It beats mia-arno/bot@1" in submit("mia", OWN_WORK)
    assert all("mia-arno/bot@2" in m.bots for m in arena.admin.list_matches(ladder)[before:])
    submit("kim", re.sub(r"\b(best|danger|mates|score|twins)\b", r"my_\1", OWN_WORK))

    challenge = ("challenge", "bot", "mia-arno/bot@1", "--games", 100, "--save", "games.jsonl")
    said = arena.run(*challenge, token=tokens["jo-"]).stdout
    assert "violet/bot@1 is stronger than mia-arno/bot@1" in said
    assert len((arena.folder / "games.jsonl").read_text().splitlines()) == 100

    now = datetime.now(UTC).isoformat()
    how = {"games": 200, "yardsticks": ["random"], "seeding": f"tournament:{ladder}"}
    final = arena.create(**who, **how, entry_deadline=now, forbid_house_imports=True)
    arena.finish(final)
    submit("lou", DRAWS_OFTEN + "late = 1")
    (entry,) = arena.json("tournament", "entries", final, token=tokens["lou"])
    assert entry["reason"] == "late"
    arena.run("tournament", "admit", final, "lou-ek/bot")
    assert arena.finish(final).games == 15 * 200

    report = arena.json("similarity", "--tournament", final)
    pairs = [{each["first"], each["second"]} for each in report["pairs"]]
    assert pairs == [{"kim-dorn/bot@1", "mia-arno/bot@2"}]
    arena.run("tournament", "disqualify", final, "kim-dorn/bot", "--reason", "Copied")

    others = [row for row in arena.finish(final).standings if row.bot != "max-falk/bot"]
    arena.run("user", "remove", "max-falk")
    assert [r for r in arena.finish(final).standings if "removed-" not in r.bot] == others
    wait_for(lambda: len(arena.admin.get_tournament(ladder).standings) == 5, "Max to leave")
    for name in (ladder, final):
        assert arena.json("verify", "--tournament", name)["games"]
    exported = arena.run("export", "games", "--tournament", final).stdout
    assert "falk" not in exported + json.dumps(arena.json("audit"))

    scale = ("--tournament", final, "--band", "30=10", "--below", 4, "--no-entry", 0)
    arena.run("export", "marks", *scale, "--for", "canvas", "--assignment", "Bot", "-o", "m.csv")
    assert [tuple(row.values()) for row in read_csv(arena.folder / "m.csv")] == [
        ("Points Possible", "", "", "", "", "10"),
        ("Ivo Brandt", "502", "00112", "ibrandt", "", "10"),
        ("Jo Chen", "503", "00113", "jchen", "", "10"),
        ("Kim Dorn", "504", "00114", "kdorn", "", "0"),
        ("Lou Ek", "505", "00115", "lek", "", "4"),
        ("Mia Arno", "501", "00111", "marno", "", "10"),
        ("Ned Gill", "507", "00117", "ngill", "", "0"),
    ]
    reasons = {row["author"]: row["reason"] for row in arena.json("export", "marks", *scale)}
    assert (reasons["kim-dorn"], reasons["ned-gill"]) == ("disqualified", "nothing-submitted")
