"""What somebody types into a form outlasts whatever happens before it is taken."""

import pytest
from playwright.sync_api import expect

from tests.support.looks import look_at
from unoarena_server.accounts import users

pytestmark = pytest.mark.slow

CODE = "from unoarena import Bot\n\n\nclass AnHoursWork(Bot):\n    pass\n"


def test_a_draft_outlasts_a_reload_and_a_sign_in_but_not_its_hand_in(open_site, database, page):
    def sign_in_anew():
        with database.write() as session:
            ada = users.lookup(session, "ada") or users.add(session, "ada", "author")
            token = users.renew(session, ada)
        page.get_by_label("Invitation").fill(token)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_text("You are signed in as ada")).to_be_visible()

    site, code = open_site(), page.get_by_label("bot.py", exact=True)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{site.url}/me/write")
    sign_in_anew()
    starter = code.input_value()
    code.fill("rubbish")
    page.reload()
    expect(code).to_have_value("rubbish")
    look_at(page)
    page.get_by_role("button", name="Throw it away").click()
    expect(code).to_have_value(starter)

    code.fill(CODE)
    page.get_by_label("Bot’s name").fill("sly")
    with database.write() as session:
        users.renew(session, users.find(session, "ada"))
    page.get_by_role("button", name="Hand it in").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was handed in")
    look_at(page)
    sign_in_anew()
    expect(code).to_have_value(CODE)
    page.get_by_role("button", name="Hand it in").click()
    expect(page.get_by_text("Received ada/sly@1")).to_be_visible()
    page.wait_for_load_state()
    page.goto(f"{site.url}/me/write")
    expect(code).to_have_value(starter)

    code.fill("private")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_text("You are signed out.")).to_be_visible()
    assert page.evaluate("sessionStorage.length") == 0
