"""What every page must pass, as it stands in a browser."""

from axe_playwright_python.sync_playwright import Axe

_WIDE, _PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
_CUT = "boxes => boxes.filter(box => box.scrollWidth > box.clientWidth).length"
_SERIOUS_FAULTS = """async options => (await axe.run(options)).violations
    .filter(fault => ["serious", "critical"].includes(fault.impact))
    .flatMap(fault => fault.nodes.map(node => `${fault.id}: ${node.html.slice(0, 120)}`))"""


def serious_faults(page):
    """Loading axe and fetching all that passed would take longer than the check."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    return page.evaluate(_SERIOUS_FAULTS, {"resultTypes": ["violations"]})


def look_at(page):
    """axe finds no serious fault, on a dark phone or a light screen, and nothing is cut off."""
    for size, scheme in ((_PHONE, "dark"), (_WIDE, "light")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], page.url
        # A table that scrolls unnoticed shows 396 games as 39. The heat map and bracket must.
        assert not page.locator(".scroll:not([role=region])").evaluate_all(_CUT), page.url
        assert serious_faults(page) == [], f"{page.url}, {scheme}"
