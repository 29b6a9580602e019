"""A teacher and two students go through a course on a private site, with a browser alone."""

import csv
import io
import re
import zipfile
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.support import looks

pytestmark = pytest.mark.slow

ZONE = "Europe/Berlin"
CANVAS_EXPORT = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (71),Current Score
    Points Possible,,,,,10.00,(read only)
"Arno, Mia",501,00111,marno,UNO 101,9,90
"Brandt-Konstantinopoulos, Ivo",502,00112,ibrandt,UNO 101,8,80
"Gill, <b>Ned</b>",507,00117,ngill,UNO 101,,
"""
BOT = "from unoarena import Bot\n\n\nclass Mine(Bot):\n    def play(self, view):\n        {}\n"
CRASHES = BOT.format('print("<i>thinking</i>")\n        return view.hand[99]')
DAWDLES = BOT.format("return None if self.rng.random() < 0.4 else super().play(view)")
KEEPS_WILDS = BOT.format("return min(view.playable, key=lambda card: card.is_wild, default=None)")


class Person:
    """One browser, which fails the test on an error in its console or a token in an address."""

    def __init__(self, browser, link):
        self.page = page = browser.new_context(timezone_id=ZONE).new_page()
        page.set_default_timeout(90_000)
        self.errors, self.addresses = [], []
        page.on("console", lambda said: said.type == "error" and self.errors.append(said.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", lambda request: self.addresses.append(request.url.partition("#")[0]))
        self.token = link.partition("#")[2]
        page.goto(link)
        self.sees("Your invitation is ready.")
        assert self.token not in page.url
        self.press("Sign in")
        self.sees("You are signed in as")

    def press(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=name, exact=True).click()

    def follow(self, *names):
        for name in names:
            with self.page.expect_navigation():
                self.page.get_by_role("link", name=name, exact=True).first.click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def looks(self):
        looks.look_at(self.page)

    def download(self, name, role="link"):
        with self.page.expect_download() as download:
            self.page.get_by_role(role, name=name, exact=True).click()
        return download.value.path().read_bytes()

    def leave(self):
        # A form with a mistake answers 400.
        assert [each for each in self.errors if "status of 400" not in each] == []
        assert not [each for each in self.addresses if self.token in each]
        self.page.context.close()


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def invite_a_teacher(admin):
    admin.looks()
    admin.follow("add a person")
    admin.field("Name").fill("Tess Okafor")
    admin.field("Role").select_option("organiser")
    admin.looks()
    admin.press("Add")
    admin.page.reload()
    admin.looks()
    return admin.field("Link for a browser").input_value()


def import_the_class(teacher):
    teacher.follow("Import a roster")
    file = {"name": "canvas.csv", "mimeType": "text/csv", "buffer": CANVAS_EXPORT.encode("utf-16")}
    teacher.field("Class list").set_input_files(file)
    teacher.press("Preview")
    teacher.sees("3 to add")
    teacher.sees("<b>Ned</b>")
    teacher.looks()
    teacher.press("Import")
    teacher.looks()
    return rows_of(teacher.download("Download for a mail merge"))


def plan_the_term(teacher):
    teacher.follow("Console", "New tournament", "Ladder")
    teacher.field("Name").fill("practice")
    teacher.field("zelda").check()
    teacher.field("Precision").fill("30")
    teacher.press("Create it")
    teacher.sees("practice is created.")

    teacher.follow("Console", "New tournament")
    tomorrow = datetime.now(ZoneInfo(ZONE)) + timedelta(days=1)
    teacher.field("Name").fill("final exam")
    teacher.field("Who is entered").select_option("group:uno 101")
    teacher.field("random").check()
    teacher.field("greedy").check()
    teacher.field("Seats at a table").fill("11")
    teacher.field("Deadline").fill(f"{tomorrow:%Y-%m-%d}T18:00")
    teacher.press("Estimate")
    expect(teacher.field("Name")).to_have_accessible_description(re.compile("cannot contain ' '"))
    expect(teacher.field("Seats at a table")).to_have_accessible_description(re.compile("2 to 10"))
    teacher.looks()
    teacher.field("Name").fill("final")
    teacher.field("Seats at a table").fill("2")
    teacher.press("Estimate")
    teacher.sees(re.compile("Entries would close on .*18:00 CES?T"))
    teacher.looks()
    teacher.press("Create it")
    teacher.sees("0 of 3")


def write_a_bot(mia):
    mia.sees("You are not in. Nothing has been submitted.")
    mia.sees(re.compile("Deadline .*18:00 CES?T"))
    mia.looks()
    mia.follow("Write one here")
    mia.looks()
    mia.field("Bot’s name").fill("sly")
    mia.field("bot.py").fill(CRASHES)
    mia.press("Hand it in")
    mia.sees("sly@1 failed its trial.")
    expect(mia.page.locator("#strikes pre").first).to_contain_text("return view.hand[99]")
    expect(mia.page.locator("#output pre")).to_contain_text("<i>thinking</i>")
    mia.looks()
    before = CRASHES
    for number, code in enumerate((DAWDLES, KEEPS_WILDS), 2):
        mia.follow("Edit")
        expect(mia.field("bot.py")).to_have_value(before)
        mia.field("bot.py").fill(before := code)
        mia.press("Hand it in")
        mia.sees(f"sly@{number} passed its trial.")
    mia.sees("Better than version 2")
    expect(mia.page.locator("#trial tbody tr")).to_have_count(3)
    expect(mia.page.locator("#trial tbody")).to_contain_text(re.compile("[12] of 2"))
    mia.looks()


def upload_a_folder(ivo, folder):
    ivo.follow("Upload a bot")
    ivo.looks()
    zipfile.ZipFile(io.BytesIO(ivo.download("C"))).extractall(folder)
    bot = folder / "mybot"
    (bot / ".git").mkdir()
    (bot / ".git" / "pack").write_bytes(bytes(30 << 20))
    working = (bot / "bot.c").read_text()
    for code, verdict in ((f"{working}\nint broken = ;\n", "@1 failed"), (working, "@2 passed")):
        (bot / "bot.c").write_text(code)
        ivo.field("Bot’s name").fill("plain")
        ivo.field("Or a folder").set_input_files(bot)
        ivo.press("Hand it in")
        ivo.sees(f"plain{verdict} its trial.")
        if "failed" in verdict:
            expect(ivo.page.locator("#output pre")).to_contain_text(
                re.compile(r"bot.c:\d+:\d+: error")
            )
            ivo.follow("Upload a new version")
    kept = zipfile.ZipFile(io.BytesIO(ivo.download("Download"))).namelist()
    assert sorted(kept) == ["bot.c", "bot.toml", "uno.h"]


def challenge(mia, rival):
    mia.follow("My bots", "Challenge")
    mia.field("Against").fill(f"{rival}, greedy")
    mia.field("Games").fill("60")
    mia.looks()
    mia.press("Start the match")
    expect(mia.page.locator("h1 .state")).to_have_text("finished")
    expect(mia.page.locator("#standings tbody tr")).to_have_count(3)
    mia.looks()
    mia.follow("My bots")
    mia.sees("You are in. Entered: mia-arno/sly@3.")
    mia.looks()


def hold_the_final(teacher):
    teacher.page.reload()
    teacher.sees("2 of 3")
    teacher.press("Pause")
    teacher.follow("Edit")
    text = teacher.field("Tournament file").input_value()
    teacher.field("Tournament file").fill(re.sub('entry_deadline = ".*18:00"', "", text))
    teacher.press("Estimate")
    teacher.sees("4 bots would play")
    teacher.looks()
    teacher.press("Save it")
    teacher.press("Resume")
    expect(teacher.page.locator("h1 .state")).to_have_text("finished")
    teacher.follow("Repeat the matches of mia-arno/sly")
    teacher.looks()
    teacher.press("Play them again")
    teacher.sees("3 matches are played again.")
    expect(teacher.page.locator("h1 .state")).to_have_text("finished")
    teacher.looks()


def mark(teacher, cheat):
    code = zipfile.ZipFile(io.BytesIO(teacher.download("Submissions")))
    assert code.read("mia-arno/sly@3/bot.py").decode() == KEEPS_WILDS
    teacher.follow("Similarity")
    teacher.looks()
    teacher.press("Compare the uploads")
    teacher.sees("2 uploads compared.")
    teacher.sees("nothing but starter or hand-out code")
    teacher.looks()
    teacher.follow("final", f"Disqualify {cheat}")
    teacher.field("Reason").fill("It is the starter.")
    teacher.press("Disqualify it")
    teacher.follow("Marks")
    teacher.field("Scale").fill("25% = 7,5\n99% = 10")
    teacher.field("For").select_option("canvas")
    teacher.press("Preview")
    teacher.sees("Nothing has been submitted.")
    teacher.looks()
    marks = rows_of(teacher.download("Download", "button"))
    assert {row["ID"]: row["final"] for row in marks[1:]} == {"501": "7.5", "502": "", "507": ""}
    teacher.follow("Console")
    teacher.looks()
    teacher.follow("Audit trail")
    teacher.sees("It is the starter.")
    teacher.looks()


def test_a_course_from_the_roster_to_the_marks(start_arena, browser, tmp_path):
    arena = start_arena("--site", "private")
    admin = Person(browser, re.search(r"Admin link +(\S+)", arena.log.read_text())[1])
    teacher = Person(browser, invite_a_teacher(admin))
    mails = import_the_class(teacher)
    plan_the_term(teacher)
    mia, ivo = (Person(browser, mail["link"]) for mail in mails[:2])
    ivos_bot = f"{mails[1]['account']}/plain"
    upload_a_folder(ivo, tmp_path)
    write_a_bot(mia)
    challenge(mia, ivos_bot)
    hold_the_final(teacher)
    mark(teacher, ivos_bot)

    teacher.follow("People")
    teacher.looks()
    teacher.follow(mails[1]["account"])
    teacher.looks()
    teacher.follow("Revoke")
    teacher.press("Revoke it")
    ivo.page.bring_to_front()
    expect(ivo.page.get_by_role("heading", name="Sign in")).to_be_visible()
    ivo.errors = [each for each in ivo.errors if "status of 401" not in each]
    ivo.looks()

    mia.follow("mia-arno")
    mia.looks()
    mia.follow("Replace my invitation")
    mia.press("Replace it")
    mia.looks()
    mia.press("Sign in")
    mia.follow("Join")
    mia.looks()
    mia.press("Sign out")
    mia.page.go_back()
    expect(mia.page.get_by_role("heading", name="Sign in")).to_be_visible()

    log = arena.log.read_text()
    assert "Traceback" not in log
    assert "uno_" not in log
    for each in (admin, teacher, mia, ivo):
        each.leave()
