"""What every page must pass, as it stands in a browser."""

from axe_playwright_python.sync_playwright import Axe

_WIDE, _PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
_CUT = "boxes => boxes.filter(box => box.scrollWidth > box.clientWidth).length"


def look_at(page):
    """axe finds no serious fault, on a dark phone or a light screen, and nothing is cut off."""
    for size, scheme in ((_PHONE, "dark"), (_WIDE, "light")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], page.url
        # A table that scrolls unnoticed shows 396 games as 39. The heat map and bracket must.
        assert not page.locator(".scroll:not([role=region])").evaluate_all(_CUT), page.url
        faults = [
            (fault["id"], node["html"][:200], node["failureSummary"])
            for fault in Axe().run(page).response["violations"]
            if fault["impact"] in ("serious", "critical")
            for node in fault["nodes"]
        ]
        assert faults == [], f"{page.url}, {scheme}"
