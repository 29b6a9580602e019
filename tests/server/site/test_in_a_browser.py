"""Chromium against a real arena."""

import hashlib
import re
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.arena import unique
from tests.support.project import PROJECT
from unoarena import GameLog, analysis

pytestmark = pytest.mark.slow

EXAMPLES = PROJECT / "examples" / "variants"
HIDDEN = "a hidden card"


def hands(page, seats):
    names = "cards => cards.map(card => card.getAttribute('aria-label'))"
    return [
        sorted(page.locator(f'.seat[data-seat="{seat}"] .card').evaluate_all(names))
        for seat in range(seats)
    ]


def last_hands(log):
    """By the engine, which the viewer does not use."""
    *_, (game, _) = log.replay()
    return [sorted(map(str, game.hand(seat))) for seat in range(len(log.bots))]


def open_game(page, site, address):
    page.goto(f"{site.url}/games/{address}")
    expect(page.locator("#move")).to_contain_text(" of ")


def first_game(arena, **fields):
    name = arena.play(["random", "greedy", "tactician"], games=3, **fields).name
    return arena.admin.get_game(f"{arena.admin.list_matches(name)[0].id}-1")


def test_standings_change_live_and_lead_to_a_replay_that_ends_as_the_log_does(arena, site, page):
    name = arena.create(["random", "greedy", "tactician"], games=1_000_000)
    page.goto(site.url)
    page.get_by_role("link", name=name, exact=True).click()
    games = page.locator("#standings td.games").first
    expect(games).to_have_text(re.compile("^[1-9]"))
    page.evaluate("window.neverReloaded = true")
    expect(games).not_to_have_text(games.inner_text())
    arena.admin.cancel_tournament(name)
    expect(page.locator("h1 .state")).to_have_text("cancelled")
    assert page.evaluate("window.neverReloaded")

    games.get_by_role("link").click()
    page.get_by_role("link", name=re.compile(r"^[1-9][0-9,]* games?$")).first.click()
    page.get_by_role("link", name=re.compile("^Game 1,")).click()
    expect(page.locator("#move")).to_contain_text(" of ")
    log = arena.admin.get_game(page.locator("h1").inner_text().split()[1])
    end = f"Move {len(log.events)} of {len(log.events)}"
    while page.locator("#move").inner_text() != end:
        page.keyboard.press("ArrowRight")
    assert hands(page, 2) == last_hands(log)
    expect(page.locator("#sentence")).to_have_text(
        f"{log.bots[log.winner].partition('@')[0]} wins the game."
    )
    expect(page.locator("#verdict")).to_have_text("✓ Verified")
    assert log.seed in page.content()
    assert hashlib.sha256(bytes.fromhex(log.seed)).hexdigest() in page.content()


def test_the_viewer_plays_scrubs_hides_other_hands_and_links_to_a_move(arena, site, page):
    log = first_game(arena)
    open_game(page, site, log.id)
    assert [len(hand) for hand in hands(page, 2)] == [7, 7]
    page.locator("#scrub").fill("8")
    move, seen = page.locator("#move").inner_text(), hands(page, 2)
    page.get_by_label("Whose view").select_option("1")
    expect(page.locator('.seat[data-seat="0"] .back')).to_have_count(len(seen[0]))
    assert hands(page, 2) == [[HIDDEN] * len(seen[0]), seen[1]]

    open_game(page, site, log.id + page.locator("#move").get_attribute("href"))
    expect(page.locator("#move")).to_have_text(move)
    assert hands(page, 2) == [[HIDDEN] * len(seen[0]), seen[1]]

    page.get_by_label("Speed").select_option("16")
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page.locator("#sentence")).to_contain_text("wins the game")
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    page.get_by_role("button", name="To the start").click()
    assert hands(page, 2) == [[], []]


def test_a_seats_view_gives_away_nothing_that_the_seat_did_not_know(arena, site, page):
    log = first_game(arena)
    open_game(page, site, f"{log.id}?move=20")
    whole_round = page.locator("#story li").count()
    view = page.get_by_label("Whose view")
    view.focus()
    view.select_option("1")
    expect(page.locator('.seat[data-seat="0"] .back').first).to_be_visible()
    expect(page.locator("#story li").last.locator("a")).to_have_attribute("aria-current", "step")
    so_far = page.locator("#story li").count()
    assert so_far < whole_round
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#story li")).to_have_count(so_far - 1)
    expect(view).to_have_value("1")
    assert page.get_by_role("link", name="As text").get_attribute("href").endswith("?seat=1")

    page.get_by_role("link", name="Next game").click()
    expect(page.locator("h1")).not_to_have_text(f"Game {log.id}")
    expect(view.locator(":checked")).to_have_text(f"As {log.bots[1].partition('@')[0]} saw it")

    open_game(page, site, log.id)
    page.route("**/steps.json*", lambda route: route.fulfill(body="cut short"))
    view.select_option("0")
    expect(page.locator("#sentence")).to_contain_text("could not be loaded")
    expect(page.locator(".seat .card, #story li")).to_have_count(0)
    expect(page.locator("#record")).to_be_hidden()


def test_the_address_keeps_up_with_fast_play(arena, site, page):
    open_game(page, site, first_game(arena, scoring="points", target=300).id)
    page.get_by_label("Speed").select_option("16")
    page.get_by_role("button", name="Play", exact=True).click()
    moved_on = "Number(new URLSearchParams(location.search).get('move')) > 25"
    playing = page.wait_for_function(
        f"() => {moved_on} && document.querySelector('#play').ariaLabel"
    )
    assert playing.json_value() == "Pause"


def test_on_a_phone_many_seats_stay_in_a_circle_above_the_controls(arena, site, page):
    bots = [arena.connect().bot for _ in range(2)] + ["random", "greedy", "tactician"]
    name = arena.play(bots, games=5, seats=5).name
    page.set_viewport_size({"width": 360, "height": 560})
    open_game(page, site, f"{arena.admin.list_matches(name)[0].id}-1")
    expect(page.locator(".controls")).to_be_in_viewport(ratio=0.99)
    boxes = [page.locator(f'.seat[data-seat="{seat}"]').bounding_box() for seat in range(5)]
    left, right = boxes[:2], boxes[2:]
    assert max(box["x"] for box in left) < min(box["x"] for box in right)
    assert left[0]["y"] > left[1]["y"]
    assert right[0]["y"] < right[1]["y"] < right[2]["y"]
    assert Axe().run(page).response["violations"] == []


def test_the_viewer_draws_cards_that_it_has_never_met(arena, site, page):
    variant = arena.folder / f"{unique('lanterns')}.toml"
    variant.write_text(
        f'name = "{variant.stem}"\nbase = "wilderness"\n'
        '[cards.paper-lantern]\ncount = 20\npoints = 20\neffects = ["draw others 1"]\n'
    )
    log = first_game(arena, variants=[variant.name], seats=3)
    drawn = next(
        move
        for move, event in enumerate(log.events, 1)
        if event.kind in ("deal", "draw", "take") and event.card.symbol == "paper-lantern"
    )
    open_game(page, site, f"{log.id}?move={drawn}")
    card = page.locator(f'.seat [aria-label="{log.events[drawn - 1].card}"]').first
    expect(card).to_be_visible()
    assert card.locator(".mark, .caption").all_text_contents() == ["PL", "paper", "lantern"]
    page.keyboard.press("End")
    assert hands(page, 3) == last_hands(log)


def test_a_game_of_many_rounds_ends_with_the_logs_hands_and_scores(arena, site, page):
    shutil.copy(EXAMPLES / "crossfire.toml", arena.folder)
    log = first_game(arena, variants=["crossfire.toml"], seats=3, scoring="points", target=200)
    open_game(page, site, f"{log.id}?move={len(log.events)}")
    *_, (game, _) = log.replay()
    assert hands(page, 3) == last_hands(log)
    for seat, score in enumerate(game.scores):
        expect(page.locator(f'.seat[data-seat="{seat}"] .score')).to_contain_text(f"{score} point")


def test_no_page_of_a_large_field_is_wider_than_a_phone(crowded, page):
    league = "/tournaments/past-league"
    pages = [league, f"{league}/head-to-head", f"{league}/matches", "/tournaments/past-cup/bracket"]
    pages += ["/", "/leaderboards/zelda", "/bots/past-1/bot", "/matches/1", "/games/1-1", "/join"]
    page.set_viewport_size({"width": 360, "height": 740})
    for path in pages:
        assert page.goto(crowded.url + path).ok, path
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        # A table that scrolls unnoticed shows 396 games as 39. The heat map and bracket must.
        cut = "boxes => boxes.filter(box => box.scrollWidth > box.clientWidth).length"
        assert not page.locator(".scroll:not([role=region])").evaluate_all(cut), path


def test_the_chosen_theme_is_kept_from_page_to_page(crowded, page):
    def ground():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    page.goto(f"{crowded.url}/join")
    light = ground()
    page.get_by_role("button", name="Switch between light and dark").click()
    page.goto(f"{crowded.url}/bots")
    dark = ground()
    assert dark != light
    page.evaluate("localStorage.clear()")
    page.emulate_media(color_scheme="dark")
    page.reload()
    assert ground() == dark


def test_a_live_page_says_when_the_arena_has_gone(start_site, page):
    site = start_site()
    page.goto(site.url)
    expect(page.locator("#offline")).to_be_hidden()
    site.stop()
    expect(page.locator("#offline")).to_be_visible()
    page.goto("about:blank")
    page.errors[:] = [error for error in page.errors if "Failed to load resource" not in error]


def test_matches_that_do_not_count_fit_a_phone(arena, site, page):
    name = arena.play(["random", "greedy", "tactician"], games=10).name
    arena.admin.disqualify(name, "greedy")
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{site.url}/tournaments/{name}/matches")
    expect(page.get_by_text("not counted")).to_have_count(2)
    assert page.locator(".scroll").evaluate("box => box.scrollWidth <= box.clientWidth")


def test_a_replay_has_a_graph_whose_marks_are_links_and_a_seat_sees_only_its_past(
    arena, site, page
):
    name = arena.play(["random", "greedy"], games=12).name
    logs = [GameLog.from_bytes(game.log) for game in arena.admin.iter_games(name)]
    log = next(x for x in logs if analysis.story(x).swings and analysis.mistakes(x, 0))
    story, (mistake, *_) = analysis.story(log), analysis.mistakes(log, 0)
    open_game(page, site, log.id)
    expect(page.locator("#bands polygon")).to_have_count(2)
    expect(page.locator("#marks .luck")).to_have_count(len(story.swings))
    expect(page.locator("#moral")).to_contain_text("from the cards")
    page.locator("#marks .luck").last.click()
    expect(page.locator("#move")).to_contain_text(f"Move {story.swings[-1].last_move} of")
    page.keyboard.press("End")
    expect(page.locator("#chances b").nth(log.winner)).to_have_text("100%")
    assert Axe().run(page).violations_count == 0

    page.keyboard.press("Home")
    page.select_option("#seat", "0")
    mark = page.locator(f'#marks .cost[data-move="{mistake.move}"]')
    expect(mark).to_contain_text(mistake.better)
    expect(mark).to_be_hidden()
    expect(page.locator("#moral")).to_be_empty()
    assert float(page.locator("#so-far").get_attribute("width")) < 5
    page.keyboard.press("End")
    mark.click()
    expect(page.locator("#move")).to_contain_text(f"Move {mistake.move} of")
