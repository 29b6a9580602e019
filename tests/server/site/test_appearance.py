"""How the pages of results look in Chromium, with long names, groups, walkovers and four seats."""

import pytest

from tests.support.looks import serious_faults
from tests.support.season import play_season

pytestmark = pytest.mark.slow

# The heat map and the bracket scroll, and say so. Anything else that is cut off is lost.
_CUT_OFF = """() => [...document.querySelectorAll("main *:not(svg, svg *, .unseen, [role=region])")]
    .filter(box => box.scrollWidth > box.clientWidth + 1 && !box.closest(".card"))
    .filter(box => getComputedStyle(box).overflowX != "visible")
    .map(box => box.textContent.slice(0, 80))"""
_NAMES_OVER_WINS = """names => names.filter(name => {
    const [own, wins] = [name.getBBox(), name.nextElementSibling];
    return own.x + own.width > (wins.textContent ? wins.getBBox().x : wins.getAttribute("x"));
}).map(name => name.textContent)"""


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_nothing_is_cut_off_or_hidden_and_axe_finds_no_serious_fault(
    database, open_site, page, width, scheme
):
    site, faults = open_site(), {}
    page.set_viewport_size({"width": width, "height": 740})
    page.emulate_media(color_scheme=scheme)
    page.goto(site.url)
    assert serious_faults(page) == [], "the front page of an empty arena"
    for path in play_season(database):
        assert page.goto(site.url + path).ok, path
        found = serious_faults(page)
        found += page.evaluate(_CUT_OFF)
        found += page.locator(".bracket .name").evaluate_all(_NAMES_OVER_WINS)
        hidden = page.locator("main :is(.state, time, .walkover)").filter(visible=False)
        found += hidden.all_text_contents()
        if page.evaluate("document.documentElement.scrollWidth") > width:
            found.append("wider than the window")
        faults |= {path: found} if found else {}
    assert faults == {}
