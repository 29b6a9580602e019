"""Every route, as a stranger, an author, another author and an organiser.

The arena has no processes. In it ada owns the upload `ada/sly`, and bo owns `bo/bully`.
"""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import update

from tests.server.site import play_routes
from tests.support.office import Office
from tests.support.visits import (
    ACCOUNTS,
    ANYBODY,
    AUTHOR,
    ORGANISER,
    OTHER,
    READERS,
    STRANGER,
    Visit,
)
from unoarena import Game, GameLog
from unoarena._core.uploads.archive import zipped
from unoarena_server.accounts import users
from unoarena_server.analysis import reports
from unoarena_server.bots import registry
from unoarena_server.site import sdk_wheel
from unoarena_server.store import models
from unoarena_server.tournaments.lifecycle import challenges, control

CUP = "/tournaments/{name:tournament}"
READ = {
    **{path: path for path in ("/", "/tournaments", "/leaderboards", "/bots", "/variants")},
    **{path: path for path in ("/join", "/join/unoarena-proto.zip", "/prometheus/targets")},
    **{
        CUP + end: f"/tournaments/cup{end}"
        for end in (
            *("", "/head-to-head", "/head-to-head.png", "/bracket", "/matches"),
            *("/standings.csv", "/standings.json", "/games.jsonl"),
        )
    },
    **{
        "/games/{game}" + end: f"/games/1-1{end}"
        for end in ("", "/steps.json", "/story.json", "/mistakes.json", "/game.json", "/game.txt")
    },
    "/matches": "/matches?bot=ada/sly",
    "/matches/{match}": "/matches/1",
    "/games": "/games?game=1-1",
    "/leaderboards/{variant}": "/leaderboards/wilderness",
    "/bots/{bot:path}": "/bots/ada/sly",
    "/variants/{variant}": "/variants/zelda",
    "/join/sdk/{file}": f"/join/sdk/{sdk_wheel.NAME}",
    "/join/unoarena/v1/{file}": "/join/unoarena/v1/play.proto",
}
SLY, OWNERS = "/me/bots/ada/sly", (AUTHOR, ORGANISER)
BOT, PERSON, MANAGED = "/me/bots/{owner}/{bot}", "/console/people/{name}", f"/console{CUP}"
CODE = b"from unoarena import Bot\nclass Mine(Bot): pass\n"
FILE = 'name = "{}"\nvariants = "zelda"\nentrants = "all"\ngames = 5'
RULES = {"scoring": "round", "target": 500, "games": 5}


def page_and_form(path, address, allowed=(ORGANISER,), files=(), /, **fields):
    return {
        ("GET", path): Visit(address, allowed, statuses=(200,)),
        ("POST", path): Visit(address, allowed, fields, files, statuses=(303,)),
    }


AUTHORS_VISITS = {
    **{("GET", path): Visit(path, ACCOUNTS) for path in ("/me", "/me/account")},
    ("GET", "/me/starters/{language}.zip"): Visit("/me/starters/go.zip", ACCOUNTS),
    ("GET", BOT): Visit(SLY, OWNERS),
    ("GET", f"{BOT}/source.zip"): Visit(f"{SLY}/source.zip", OWNERS),
    ("GET", f"{BOT}/analysis"): Visit(f"{SLY}@1/analysis", OWNERS),
    ("POST", f"{BOT}/analysis"): Visit(f"{SLY}@1/analysis", OWNERS, statuses=(303,)),
    ("GET", f"{BOT}/test_mistakes.py"): Visit(f"{SLY}@1/test_mistakes.py", OWNERS),
    ("POST", f"{BOT}/use"): Visit(f"{SLY}@1/use", (AUTHOR,)),
    ("POST", f"{BOT}/retry"): Visit(f"{SLY}@2/retry", OWNERS),
    ("GET", "/me/challenges/{challenge}"): Visit("/me/challenges/c7", ACCOUNTS),
    ("POST", "/me/challenges/{challenge}/stop"): Visit("/me/challenges/c7/stop", OWNERS),
    **page_and_form(f"{BOT}/retire", f"{SLY}/retire", OWNERS),
    **page_and_form("/me/account/renew", "/me/account/renew", ACCOUNTS),
    **page_and_form("/me/write", "/me/write", ACCOUNTS, name="new"),
    ("GET", "/me/write"): Visit("/me/write?from=ada/sly@1", OWNERS),
    ("GET", "/me/upload"): Visit("/me/upload", ACCOUNTS),
    ("POST", "/me/upload"): Visit(
        "/me/upload", (AUTHOR,), {"name": "ada/sly"}, [("files", "bot.py", CODE)], hidden=400
    ),
    ("GET", "/me/challenge"): Visit("/me/challenge", ACCOUNTS),
    ("POST", "/me/challenge"): Visit(
        "/me/challenge",
        (AUTHOR,),
        {"bot": "ada/sly", "rivals": "greedy", "variant": "zelda", **RULES},
    ),
}
ORGANISERS_VISITS = {
    **{
        ("GET", path): Visit(path.replace(CUP, "/tournaments/cup"), (ORGANISER,))
        for path in (
            *("/console", "/console/audit", "/console/people"),
            *(MANAGED + end for end in ("", "/marks", "/students.csv", "/submissions.zip")),
        )
    },
    **{
        ("GET", f"/console/invitations/{{key}}{end}"): Visit(
            f"/console/invitations/x{end}", (ORGANISER,), statuses=(404,)
        )
        for end in ("", "/invitations.csv")
    },
    ("POST", f"{MANAGED}/pause"): Visit("/console/tournaments/next/pause", (ORGANISER,)),
    ("POST", f"{MANAGED}/resume"): Visit("/console/tournaments/held/resume", (ORGANISER,)),
    **page_and_form("/console/new-person", "/console/new-person", name="Cy"),
    **page_and_form(
        PERSON,
        "/console/people/bo",
        groups="a, b",
        max_bots=1,
        max_uploads=1,
        max_challenge_games=1,
    ),
    **page_and_form(f"{PERSON}/rename", "/console/people/bo/rename", new_name="bob"),
    **page_and_form(f"{PERSON}/renew", "/console/people/bo/renew"),
    **page_and_form(f"{PERSON}/revoke", "/console/people/bo/revoke"),
    **page_and_form(f"{PERSON}/remove", "/console/people/bo/remove"),
    ("GET", "/console/roster"): Visit("/console/roster", (ORGANISER,)),
    ("POST", "/console/roster"): Visit(
        "/console/roster", (ORGANISER,), {}, [("roster", "a.csv", b"name\nCy\n")]
    ),
    **page_and_form(
        "/console/new-tournament",
        "/console/new-tournament",
        name="new",
        entrants="all",
        variants="zelda",
        format="swiss",
        do="create",
        **RULES,
    ),
    **page_and_form(
        "/console/new-tournament/file",
        "/console/new-tournament/file",
        text=FILE.format("new"),
        do="create",
    ),
    **{
        key: visit
        for name, page, fields in [
            ("next", "edit", {"text": FILE.format("next"), "do": "create"}),
            ("next", "cancel", {}),
            ("next", "extend", {"author": "bo", "until": "2199-01-01T12:00"}),
            ("next", "grant", {"bot": "ada/sly@1"}),
            ("next", "admit", {"bot": "bo/bully"}),
            ("cup", "disqualify", {"bot": "bo/bully"}),
            ("cup", "repeat", {"bot": "bo/bully"}),
            ("cup", "similarity", {}),
        ]
        for key, visit in page_and_form(
            f"{MANAGED}/{page}", f"/console/tournaments/{name}/{page}", **fields
        ).items()
    },
}
VISITS = {
    **{("GET", path): Visit(address, READERS) for path, address in READ.items()},
    ("GET", "/sign-in"): Visit("/sign-in", ANYBODY),
    ("POST", "/sign-in"): Visit("/sign-in", ANYBODY, {"invitation": "none"}, statuses=(400,)),
    ("POST", "/sign-out"): Visit("/sign-out", ACCOUNTS),
    **AUTHORS_VISITS,
    **ORGANISERS_VISITS,
    **play_routes.VISITS,
}


def fill(database):
    """Return each account's token."""
    office = Office(database)
    office.upload("ada/sly")
    office.upload("bo/bully")
    office.run(["ada/sly", "bo/bully"], format="knockout")
    office.upload("ada/sly", passes=False)
    for name in ("next", "held"):
        office.create(["ada/sly", "bo/bully"], name=name, starts_at="2198-01-01 12:00Z")
    office.do(control.pause, "held")
    terms, ada = (
        challenges.Terms("sly", ["greedy"], 5, "zelda", "round", 500),
        office.caller(AUTHOR),
    )
    game = Game(seed=1)
    while not game.over:
        game.apply(game.legal_actions()[0])
    log = GameLog.from_game(game, ["ada/sly@1", "random@1"], "1-1").to_bytes()
    with database.write() as session:
        session.execute(update(models.Game).values(log=log))
        reports.ask(session, sly := registry.resolve(session, "ada/sly")[1])
        session.flush()
        example = {"game": "1-1", "move": 1, "seat": 0, "cost": 0.5, "test": ""}
        example |= dict.fromkeys(("position", "played", "better"), "")
        report = {"games": 1, "wins": 1, "costs": [], "habits": [], "examples": [example]}
        reports.finish(session, sly.id, report | {"caution": "", "tests": ""})
        for version in office.versions("ada/sly", "bo/bully"):
            session.add(models.Upload(version_id=version, archive=zipped({"bot.py": b"secret"})))
        challenges.create(session, ada, terms, "")
        users.add(session, ORGANISER, "organiser")
        return {name: users.renew(session, users.find(session, name)) for name in ACCOUNTS}


def contents(connection):
    tables = sorted(set(models.Base.metadata.tables) - {"sent_forms"})
    return [connection.execute(f"SELECT * FROM {name}").fetchall() for name in tables]


@pytest.mark.parametrize("mode", ["public", "private"])
def test_every_route_lets_in_only_those_whom_it_is_for(open_site, database, mode):
    tokens, site = fill(database), open_site(site=mode)
    assert {(route.method, route.path) for route in site.routes} == VISITS.keys()
    browsers = {name: site.visitor(tokens.get(name)) for name in ANYBODY}
    guards = {name: browser.guard() for name, browser in browsers.items()}
    cookies = {name: dict(browser.cookies) for name, browser in browsers.items()}
    with (
        closing(sqlite3.connect(database.url.database)) as live,
        closing(sqlite3.connect(":memory:")) as saved,
    ):
        live.backup(saved)
        at_first = contents(live)
        for (method, path), visit in VISITS.items():
            for name, browser in browsers.items():
                about = f"{name}: {method} {visit.address}"
                browser.cookies = dict(cookies[name])

                def ask(guard=guards[name], headers=None, b=browser, v=visit, method=method):
                    if method == "GET":
                        return b.get(v.address, None, headers=headers)
                    return b.post(
                        v.address, None, guard=guard, files=v.files, headers=headers, **v.fields
                    )

                if not {name, f"{name} on a {mode} site"} & set(visit.allowed):
                    for headers in (None, {"X-Refresh": "1"}):
                        answer = ask(headers=headers)
                        assert answer.status in (
                            (401,) if name == STRANGER else (403, visit.hidden)
                        ), about
                        assert "secret" not in answer.source, about
                    assert contents(live) == at_first, about
                    continue
                if method == "POST":
                    anothers = guards[OTHER if name == AUTHOR else AUTHOR]
                    forged = ask({}), ask(anothers), ask(headers={"Sec-Fetch-Site": "same-site"})
                    assert [each.status for each in forged] == [403] * 3, about
                    assert contents(live) == at_first, about
                answer, afterwards = ask(), contents(live)
                assert answer.status in visit.statuses, f"{about}: {answer.text[-600:]}"
                if method == "GET" or answer.status != 303:
                    assert afterwards == at_first, about
                elif afterwards != at_first:
                    again = ask()
                    assert contents(live) == afterwards, f"{about} acted twice"
                    if path != "/sign-out":
                        assert again.headers["Location"] == answer.headers["Location"], about
                    saved.backup(live)


def test_a_private_site_leads_a_browser_to_sign_in_and_lets_a_script_send_a_token(
    open_site, database
):
    tokens, site = fill(database), open_site(site="private")
    for address in ("/tournaments/cup/games.jsonl", "/tournaments/cu", "/nowhere"):
        answer = site.get(address, 303, headers={"Accept": "text/html"})
        assert answer.headers["Location"] == f"/sign-in?next={address}"
    assert [link for link in site.get("/sign-in").links if not link.startswith("/static/")] == ["/"]
    bearer = {"Authorization": f"Bearer {tokens[AUTHOR]}"}
    assert site.get("/tournaments/cup/standings.json", headers=bearer).json()
    site.get("/healthz")


def test_a_shared_refresh_holds_nothing_of_whoever_asked_first(open_site, database):
    tokens, site = fill(database), open_site()
    for browser in (site.visitor(tokens[ORGANISER]), site):
        assert ORGANISER not in browser.get("/", headers={"X-Refresh": "1"}).source
