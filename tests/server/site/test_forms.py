"""What the forms make of what people send. The arena has no processes."""

import csv
import html
import io
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from tests.support.office import Office
from tests.support.project import PROJECT
from unoarena._core.uploads import archive
from unoarena.errors import ConflictError
from unoarena_server.accounts import teams, users
from unoarena_server.people import renaming
from unoarena_server.site.errors import in_words
from unoarena_server.store.models import Account, AuditEntry, SentForm, Upload
from unoarena_server.tournaments.lifecycle.lookup import spec_of

CODE = b"from unoarena import Bot\nclass Mine(Bot): pass\n"
NEW = "/console/new-tournament"
FORM = {
    "name": "cup",
    "entrants": "listed",
    "bots": "random, greedy; tactician searcher",
    "variants": ["zelda"],
    "format": "round-robin",
    "games": 5,
    "scoring": "round",
    "target": 500,
    "groups": 2,
    "advance": 2,
    "legs": 2,
    "timezone": "Asia/Tokyo",
}


@pytest.fixture
def teacher(open_site, database):
    with database.write() as session:
        token = users.renew(session, users.add(session, "teacher", "organiser"))
    browser = open_site().visitor(token)
    browser.token = token
    return browser


def value_of(answer, name):
    return next(given["value"] for _, given in answer.tags if given.get("name") == name)


def mistakes(answer):
    """By the field that each stands beside."""
    found = re.findall(r'id="(\w+)-notes">\s*<p class="mistake">(.*?)</p>', answer.source, re.S)
    return {field: html.unescape(text) for field, text in found}


def uploaded(database):
    with database.read() as session:
        return [archive.read(each) for each in session.scalars(select(Upload.archive))]


@pytest.mark.both_databases
def test_a_form_sent_many_times_at_once_acts_once_and_all_get_its_outcome(teacher, database):
    guard = teacher.guard()
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(
            lambda _: teacher.post("/console/new-person", guard=guard, name="Cy"), range(6)
        )
        (page,) = {each.headers["Location"] for each in answers}
    token = re.search("uno_[0-9a-f]+", teacher.get(page).source)[0]
    assert "My bots" in teacher.visitor(token).get("/me").text
    teacher.visitor(teacher.token).get(page, 404)
    with database.read() as session:
        assert session.scalar(select(func.count()).select_from(AuditEntry)) == 1
        assert token.encode() not in session.scalars(select(SentForm.outcome)).one()


def test_a_form_that_was_refused_or_changed_can_be_sent_again(teacher):
    guard = teacher.guard()
    teacher.post("/console/new-person", guard=guard, name="Cy")
    teacher.post("/console/new-person", guard=guard, name="Di")
    rename = "/console/people/cy/rename"
    assert "di is taken" in teacher.post(rename, 400, guard=guard, new_name="di").text
    teacher.post("/console/people/di/rename", new_name="dina")
    teacher.post(rename, guard=guard, new_name="di")


def test_an_organiser_cannot_make_or_touch_an_admin(teacher, database):
    teacher.post("/console/new-person", name="Cy", role="admin")
    with database.write() as session:
        assert users.find(session, "cy").role == "author"
        users.add(session, "root", "admin")
    for action in ("renew", "revoke", "remove"):
        teacher.post(f"/console/people/root/{action}", 403)


@pytest.mark.parametrize(
    "files",
    [
        [("files", "bot.py", CODE), ("files", "données.txt", b"1")],
        [
            ("folder", f"My bot/{name}", data)
            for name, data in [
                ("bot.py", CODE),
                ("données.txt", b"1"),
                (".env", b"KEY"),
                ("v/pyvenv.cfg", b""),
                ("v/a.py", b""),
            ]
        ],
        [("files", "BOT.ZIP", archive.zipped({"a/bot.py": CODE, "a/données.txt": b"1"}))],
    ],
    ids=["files", "a folder", "a zip"],
)
def test_files_a_folder_and_a_zip_come_to_the_same_upload(teacher, database, files):
    assert "teacher/sly@1 on trial" in teacher.send("/me/upload", name="Sly", files=files).text
    assert uploaded(database) == [{"bot.py": CODE, "données.txt": b"1"}]


@pytest.mark.parametrize(
    ("name", "files", "words"),
    [
        ("sly", [], "Choose a file"),
        ("my bot", [("files", "bot.py", CODE)], "cannot contain ' '"),
        ("sly", [("files", "bot.ipynb", b"{}")], "A notebook cannot be a bot"),
        ("sly", [("files", "bot.zip", b"PK")], "not a zip archive"),
        ("sly", [("folder", "a/../../bot.py", CODE)], "leaves the bot's folder"),
    ],
)
def test_a_wrong_upload_is_explained_on_its_form(teacher, database, name, files, words):
    answer = teacher.post("/me/upload", 400, name=name, files=files)
    assert words in answer.text
    assert value_of(answer, "name") == name
    assert uploaded(database) == []


def test_a_form_past_its_limit_is_refused_unread(teacher):
    for path, size in (("/me/upload", 30 << 20), ("/sign-in", 1 << 20)):
        answer = teacher.get(path, 413, "POST", {"Content-Length": str(size)})
        assert "at most" in answer.text


def test_the_editor_changes_only_what_was_edited_and_loses_nothing_to_a_mistake(teacher, database):
    files = {"bot.py": CODE, "helper.py": b"# caf\xc3\xa9\r\n", "weights.bin": b"\0\xff"}
    teacher.post("/me/upload", name="sly", files=[("files", *each) for each in files.items()])
    address = "/me/write?from=teacher/sly@1"
    typed = {"file:bot.py": f"{CODE.decode()}# </textarea>\r\n", "file:helper.py": "# café\r\n"}
    assert "# </textarea>" in teacher.post(address, 400, name="", **typed).text
    teacher.post(address, name="sly", **typed)
    assert uploaded(database)[1] == files | {"bot.py": CODE + b"# </textarea>\n"}


def test_the_editor_keeps_the_code_when_its_name_or_its_start_is_no_longer_ones_own(
    teacher, database
):
    teacher.post("/me/upload", name="sly", files=[("files", "bot.py", CODE)])
    address, typed = "/me/write?from=teacher/sly@1", {"file:bot.py": f"{CODE.decode()}# new\n"}
    assert "cannot enter" in mistakes(teacher.post(address, 400, name="bo/sly", **typed))["name"]
    Office(database).manage(renaming.rename, "teacher", "tess")
    refused = teacher.post(address, 400, name="sly", **typed)
    assert "# new" in refused.text
    teacher.post(address, name="sly", alone=value_of(refused, "alone"), **typed)
    assert uploaded(database)[1] == {"bot.py": CODE + b"# new\n"}


def test_an_authors_pages_lead_to_what_plays(teacher, database):
    office = Office(database)
    for _ in range(2):
        office.upload("teacher/sly")
    office.ratings()
    assert "version 1" in teacher.get("/me").text
    office.start(office.create(["greedy", "tactician"], format="ladder"))
    office.edit(["greedy", "teacher/sly"], format="ladder")
    for page in ("/me", "/me/bots/teacher/sly"):
        assert "version 1" not in teacher.get(page).text, "no verdict before the ladder's"
    teacher.post("/me/bots/teacher/sly@1/use")
    assert "/me/write?from=teacher/sly@1" in teacher.get("/me").links
    assert "not connected" not in teacher.get("/me").text
    office.add("teacher/sly")
    assert "It is not connected." in teacher.get("/me").text
    office.manage(teams.join, "teacher", "red")
    office.add("red/fox", "teacher/newest")
    assert value_of(teacher.get("/me/upload"), "name") == "fox"


def test_a_stale_form_changes_only_what_was_changed_on_it(teacher, database):
    teacher.post("/console/new-person", name="Cy", group="a")
    address = "/console/people/cy"
    inputs = (given for tag, given in teacher.get(address).tags if tag == "input")
    shown = {e["name"]: e["value"] for e in inputs if e["name"] not in ("csrf_token", "once")}
    teacher.post(address, **shown | {"groups": "a, late", "max_bots": 30, "team": "red"})
    teacher.post(address, **shown | {"groups": "b", "max_uploads": 7})
    with database.read() as session:
        cy = users.to_record(users.find(session, "cy"))
    assert (cy.groups, cy.team, cy.max_bots, cy.max_uploads) == (("b", "late"), "red", 30, 7)


def test_the_console_offers_only_what_can_be_done(teacher, database):
    office, bots = Office(database), ["greedy", "random", "tactician", "searcher"]
    office.run(bots, name="league")
    office.run(bots, name="cup", format="knockout", seeding="listed")
    office.start(office.create(bots[2:], name="ladder", format="ladder"))
    office.create(bots, name="later", entry_deadline="2190-01-01 00:00Z")

    def offered(name):
        links = teacher.get(f"/console/tournaments/{name}").links
        return {link.removeprefix(f"/console/tournaments/{name}/") for link in links}

    assert {"admit", "repeat?bot=searcher", "disqualify?bot=random"} < offered("league")
    assert sum(link.startswith("repeat?") for link in offered("cup")) == 2
    teacher.post("/console/tournaments/league/repeat", bot="searcher")
    assert sum(each.state == "void" for each in office.matches("league")) == 3
    assert "admit" not in offered("cup") | offered("later")
    assert not {"extend", "disqualify?bot=random"} & offered("ladder")
    assert {"extend", "grant"} < offered("later")


def test_a_rosters_preview_says_how_each_person_would_change(teacher, database):
    Office(database).add("ada/a", group="a")
    roster = [("roster", "class.csv", b"name,group,team\nada,b,red\n")]
    text = teacher.post("/console/roster", 200, files=roster).text
    assert "Groups: from a to b" in text
    assert "Team: from none to red" in text


def test_a_roster_is_imported_only_as_it_was_previewed(teacher, database):
    roster = [("roster", "class.csv", "Name;Group\r\nŁucja Żak;a\r\n".encode("cp1250"))]
    refused = teacher.post("/console/roster", 400, files=roster)
    assert "name its encoding with “Encoding”" in refused.text
    carried = {"file": value_of(refused, "file"), "encoding": "cp1250"}
    carried["import"] = value_of(teacher.post("/console/roster", 200, **carried), "import")
    assert (
        "Nothing has changed yet"
        in teacher.post("/console/roster", 200, anonymous="y", **carried).text
    )
    with database.read() as session:
        assert session.scalars(select(Account.name)).all() == ["teacher"]
    page = teacher.send("/console/roster", **carried)
    file = teacher.get(next(link for link in page.links if link.endswith(".csv"))).body
    (row,) = csv.DictReader(io.StringIO(file.decode("utf-8-sig")))
    assert row["name"] == "Łucja Żak"
    assert "łucja-żak" in teacher.visitor(row["link"]).get("/me/account").text
    assert "łucja-żak" in teacher.get("/console/people?search=zak").text


@pytest.mark.parametrize(
    ("kind", "fields", "formats"),
    [
        ("", {"format": "swiss", "starts_at": "2190-01-01T09:00"}, ["swiss"]),
        ("", {"format": "groups"}, ["round-robin", "knockout"]),
        ("series", {"schedule": "0 18 * * friday"}, ["round-robin"]),
        ("ladder", {"precision": 20}, ["ladder"]),
    ],
)
def test_the_form_creates_what_its_file_would(teacher, database, kind, fields, formats):
    address, office = f"{NEW}?kind={kind}", Office(database)
    assert "Nothing has been saved" in teacher.post(address, 200, **FORM | fields).text
    handed_over = teacher.post(address, 200, do="file", **FORM | fields).source
    text = html.unescape(re.search(r"<textarea.*?>(.*)</textarea>", handed_over, re.S)[1])
    assert office.names() == []
    teacher.post(address, do="create", **FORM | fields)
    made = office.row("cup")
    assert (made.kind, [each.format for each in spec_of(made).stages]) == (
        kind or "tournament",
        formats,
    )
    teacher.post("/console/tournaments/cup/edit", do="create", text=text)
    assert office.row("cup").spec == made.spec


@pytest.mark.parametrize(
    ("fields", "field", "words"),
    [
        ({"bots": "gredy, random"}, "bots", "Did you mean 'greedy'?"),
        ({"bots": ""}, "bots", "The list is empty"),
        ({"timezone": "Berlin/Europe"}, "timezone", "Unknown time zone"),
        ({"starts_at": "2001-01-01T09:00"}, "starts_at", "The start is in the past"),
        ({"format": "groups", "groups": 0}, "groups", "from 1 to 500"),
        ({"games": "many"}, "games", "integer"),
        ({"variants": []}, "variants", "at least one"),
        ({"yardsticks": "greedy"}, "yardsticks", "also an entrant"),
        ({"name": "taken"}, "name", "Choose another name."),
    ],
)
def test_a_mistake_stands_beside_its_field(teacher, database, fields, field, words):
    Office(database).create(["random", "greedy"], name="taken")
    for action in ("estimate", "create"):
        assert words in mistakes(teacher.post(NEW, 400, do=action, **FORM | fields))[field]


def test_a_file_brings_its_variant_files_through_an_estimate(teacher, database):
    lines = ["name = “cup”", 'variants = ["rules/Crossfire.toml"]', "games = 5"]
    text = "\r\n".join([*lines, 'entrants = ["random", "greedy"]'])
    file = ("file", "cup.toml", text.encode("utf-16"))
    variant = (
        "variant_files",
        "Crossfire.toml",
        (PROJECT / "examples/variants/crossfire.toml").read_bytes(),
    )
    assert "Choose that under" in mistakes(teacher.post(f"{NEW}/file", 400, files=[file]))["text"]
    estimated = teacher.post(f"{NEW}/file", 200, files=[file, variant])
    carried = {"variant:crossfire.toml": value_of(estimated, "variant:crossfire.toml")}
    teacher.post(f"{NEW}/file", do="create", text=text, **carried)
    assert spec_of(Office(database).row("cup")).variants[0].startswith("crossfire@")


def test_editing_one_tournament_cannot_change_another(teacher, database):
    for name in ("one", "two"):
        Office(database).create(["random", "greedy"], name=name)
    text = 'name = "two"\nvariants = "zelda"\nentrants = ["random", "greedy"]\ngames = 5'
    assert (
        "This page edits one"
        in teacher.post("/console/tournaments/one/edit", 400, do="create", text=text).text
    )


@pytest.mark.parametrize(
    ("scale", "status", "words"),
    [
        ("greedy=8", 200, "ada"),
        ("70+%25:+9,5;+10=1", 200, "9.5"),
        ("greedy=8%0A55=10", 400, "one kind"),
        ("greedy", 400, "should be like"),
        ("55=1%0A55.0=2", 400, "twice"),
        ("gredy=8", 400, "greedy"),
        ("55=1&below=nan", 400, "mark"),
    ],
)
def test_a_scale_is_read_as_people_type_it(teacher, database, scale, status, words):
    office = Office(database)
    office.add("ada/sly")
    office.run(["ada/sly"], yardsticks=["greedy", "random"])
    address = f"/console/tournaments/cup/marks?system=plain&scale={scale}"
    assert words in teacher.get(address, status).text


def test_a_refusal_names_no_command_to_somebody_without_a_terminal():
    for said, shown in [
        ("It exists. For a new token, run: unoarena user renew ada", "It exists."),
        ("So. Wait, or run: unoarena x", "So. Wait."),
        (
            "Choose another name, or change that one with: unoarena edit FILE",
            "Choose another name.",
        ),
        ("It is taken.", "It is taken."),
    ]:
        assert in_words(ConflictError(said)) == shown
