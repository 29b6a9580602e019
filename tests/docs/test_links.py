import re

import pytest

from tests.support.project import PROJECT

MANUAL = sorted(PROJECT.glob("docs/**/*.md"))
PAGES = [*sorted(PROJECT.glob("*.md")), *MANUAL, *sorted(PROJECT.glob("examples/*/README.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def links(page):
    """The file and the anchor of each link that stays inside the project."""
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path if path else page).resolve(), anchor


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(PROJECT)))
def test_every_link_and_anchor_leads_somewhere(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_index_lists_every_page():
    index = PROJECT / "docs" / "README.md"
    listed = {file for file, _ in links(index)}
    assert [page for page in MANUAL if page != index and page.resolve() not in listed] == []
