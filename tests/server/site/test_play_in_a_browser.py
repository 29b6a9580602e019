"""Chromium takes a seat on a real arena."""

import pytest
from playwright.sync_api import expect

from tests.support.looks import look_at
from unoarena.rules import VARIANTS

pytestmark = pytest.mark.slow

PHONE = {"width": 360, "height": 740}


def open_lobby(page, arena, site):
    page.goto(f"{site.url}/play?rival=tactician")
    page.get_by_label("Invitation").fill(arena.author().token)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_label("Rival", exact=True)).to_have_value("tactician")


def deal(page, variant, seats):
    page.get_by_label("Variant").select_option(variant)
    page.get_by_label("Seats").select_option(str(seats))
    page.get_by_role("button", name="Deal").click()
    page.get_by_label("Pace").select_option("0")


def next_choice(page):
    """None once the game is over."""
    page.locator("[data-action], #ending:visible").first.wait_for()
    return None if page.locator("#ending").is_visible() else page.locator("[data-action]").first


def own_hand(page):
    return page.locator("#own .card").evaluate_all("all => all.map(card => card.ariaLabel)")


@pytest.mark.parametrize(("variant", "seats"), [*zip(VARIANTS, (2, 3, 10), strict=True)])
def test_a_whole_game_is_played_by_clicking(arena, site, page, variant, seats):
    open_lobby(page, arena, site)
    deal(page, variant, seats)
    next_choice(page)
    look_at(page)
    if seats > 2:
        page.set_viewport_size(PHONE)
    clicked = []
    while choice := next_choice(page):
        clicked.append(choice.get_attribute("data-action"))
        choice.click()
    hand = own_hand(page)

    page.get_by_role("link", name="Watch the replay").click()
    expect(page.locator("#verdict")).to_have_text("✓ Verified")
    log = arena.admin.get_game(page.locator("h1").inner_text().split()[1])
    seat = log.bots.index("a person@1")
    assert (log.variant.name, len(log.bots)) == (variant, seats)
    assert clicked == [action.name for game, action in log.replay() if game.seat == seat]
    *_, (game, _) = log.replay()
    assert sorted(hand) == sorted(map(str, game.hand(seat)))


def test_a_table_follows_the_keyboard_survives_a_reload_and_is_left(arena, site, page):
    open_lobby(page, arena, site)
    page.get_by_text("More rivals").click()
    look_at(page)
    deal(page, "wilderness", 2)
    next_choice(page)
    hand = own_hand(page)
    page.reload()
    expect(next_choice(page)).to_be_focused()
    assert own_hand(page) == hand

    page.keyboard.press("ArrowLeft")
    last = page.locator("[data-action]").last
    expect(last).to_be_focused()
    action = last.get_attribute("data-action")
    with page.expect_request("**/move") as sent:
        page.keyboard.press("Enter")
    assert sent.value.post_data_json["action"] == action

    page.route("**/state.json*", lambda route: route.fulfill(body="cut short"))
    expect(page.get_by_text("The arena is not answering. Your game is kept")).to_be_visible()
    page.unroute("**/state.json*")
    expect(page.locator("#trouble")).to_be_hidden()

    table = page.url
    page.get_by_text("Leave the table").click()
    page.get_by_role("button", name="Leave, and end this game").click()
    expect(page.locator("#message")).to_have_text("You have left the table.")
    page.goto(table)
    expect(page.locator("#prompt")).to_contain_text("closed before its game ended")
    look_at(page)
    page.get_by_role("button", name="Play again").click()
    expect(page.locator(".far .name")).to_have_text("tactician")
