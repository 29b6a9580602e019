"""Where the project's own files are."""

from pathlib import Path

PROJECT = Path(__file__).parents[2]


def doc(name):
    """The text of a page of the manual, such as "reference/rules"."""
    return (PROJECT / "docs" / f"{name}.md").read_text(encoding="utf-8")
