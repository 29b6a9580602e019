"""What live.js does to an open page, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow


class Draft:
    """A page that the test writes, at the real site and with its real script."""

    def __init__(self, page, site, main):
        self.main, self.refusal, self.loads = main, None, 0
        self._page = page
        page.route("**/draft", self._answer)
        page.goto(f"{site.url}/draft")

    def _answer(self, route):
        refreshing = "x-refresh" in route.request.headers
        self.loads += not refreshing
        if refreshing and self.refusal:
            route.fulfill(status=self.refusal, headers={"Location": "/join"})
            return
        body = '<script src="/static/live.js" type="module"></script><p id="offline" hidden></p>'
        route.fulfill(
            content_type="text/html", body=f'{body}<main data-live="slow">{self.main}</main>'
        )

    def refresh(self, main):
        self.main = main
        self._page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def row(number, said):
    return f"""
    <li>{number} is {said}<form action="/retire">
      <span data-keep><input type="hidden" name="once" value="{said}"></span>
      <input type="hidden" name="version" value="{number}"><input name="why" value="{said}">
      <input type="checkbox" name="sure" {"checked" * (said == "new")}>
      <textarea name="code">{said}</textarea>
      <select name="bot"><option>{said}</option><option>other</option></select>
    </form></li>"""


def test_a_refresh_leaves_alone_what_the_reader_is_doing(crowded, page):
    def main(said, numbers):
        rows = "".join(row(number, said) for number in numbers)
        return f"""<div><ul>{rows}</ul></div><p data-keep>{said}</p>
        <details><summary>More</summary><b>{said}</b></details>"""

    draft = Draft(page, crowded, main("old", [1, 2]))
    page.get_by_text("More").click()
    form = page.locator('form:has([value="2"])')
    form.locator("[name=why]").fill("typed")
    draft.refresh(f"<div>A notice</div>{main('new', [3, 2, 1])}")

    expect(page.locator("li")).to_contain_text(["3 is new", "2 is new", "1 is new"])
    sent = "forms => forms.map(form => [...new FormData(form).values()].join(' '))"
    assert page.locator("form").evaluate_all(sent) == [
        "new 3 new on new new",
        "old 2 typed old old",
        "old 1 old old old",
    ]
    expect(form.locator("[name=why]")).to_be_focused()
    expect(page.locator("details b")).to_be_visible()
    assert page.locator("details b, p[data-keep]").all_inner_texts() == ["old", "new"]
    assert draft.loads == 1


@pytest.mark.parametrize("status", [303, 401, 403])
def test_a_refresh_that_is_turned_away_reloads_the_page(crowded, page, status):
    draft = Draft(page, crowded, "Signed in")
    draft.refusal = status
    draft.refresh("Signed out")
    expect(page.locator("main")).to_have_text("Signed out")
    assert draft.loads == 2
    page.errors[:] = [error for error in page.errors if "Failed to load resource" not in error]


def test_a_time_is_the_readers_own_and_names_its_zone(crowded, browser):
    with browser.new_context(timezone_id="Europe/Berlin") as context:
        page = context.new_page()
        Draft(page, crowded, '<time datetime="2031-02-06T17:00:00+00:00">17:00 UTC</time>')
        expect(page.locator("time")).to_have_text("6 Feb 2031, 18:00 CET")


def test_a_refresh_waits_for_a_slow_page_but_not_for_ever(crowded, page):
    page.clock.install()
    draft, held = Draft(page, crowded, "Comparing"), []
    page.route("**/draft", lambda route: held.append(route))

    def refresh_and_wait(time):
        page.clock.fast_forward("15")
        # Playwright runs a route's handler only during a call to the page.
        wait_for(lambda: page.evaluate("true") and held, "the refresh")
        page.clock.fast_forward(time)

    refresh_and_wait("45")
    draft.main = "The report"
    held.pop().fallback()
    expect(page.locator("main")).to_have_text("The report")
    expect(page.locator("#offline")).to_have_attribute("hidden", "")

    refresh_and_wait("01:01")
    expect(page.locator("#offline")).not_to_have_attribute("hidden", "")
