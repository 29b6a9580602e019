"""The project is in no package index, so to install it by name would fetch a stranger's code."""

import re

from tests.support.project import PROJECT

BY_NAME = re.compile(
    r"""\b(pip3?|pipx|uv|uv\s+tool|poetry|conda)\s+(install|add)\s+(-\S+\s+)*['"`]?unoarena(?![\w/-])"""
    r"|\bunoarena\[\w"
)
# The tests quote what must not be said, and an extra in pyproject.toml names its own project.
FOLDERS = (
    "benchmarks",
    "deploy",
    "docs",
    "examples",
    "proto",
    "scripts",
    "sdk",
    "server",
    "workers",
)


def test_no_message_and_no_page_advises_it():
    files = [*PROJECT.glob("*.md"), PROJECT / "Makefile", PROJECT / "hatch_build.py"]
    files += [file for folder in FOLDERS for file in (PROJECT / folder).rglob("*")]
    advising = [
        file
        for file in files
        if file.is_file()
        and not {"__pycache__", "node_modules"} & set(file.parts)
        and BY_NAME.search(file.read_text("utf-8", "replace"))
    ]
    assert advising == []
