"""Programs written for a test: small scripts that speak the protocol, and the starters."""

import json
import shutil
import sys
import textwrap

import pytest

from unoarena._core import starters
from unoarena._core.programs.languages import LANGUAGES

_SCRIPT = """\
import json, os, sys, time
{before}
for count, line in enumerate(sys.stdin):
    view = json.loads(line)
{body}
"""


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def write_program(folder, body="print(0, flush=True)", before="", config="", python=sys.executable):
    """`body` runs for each line, with `view` and `count`. The line off the clock is number 0."""
    body = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    script = _SCRIPT.format(before=textwrap.dedent(before), body=body)
    run = json.dumps([python, "-S", "-E", "script.py"])
    return write_files(folder, {"script.py": script, "bot.toml": f"run = {run}\n{config}"})


def write_starter(folder, language):
    if language in LANGUAGES and not all(map(shutil.which, LANGUAGES[language].tools)):
        pytest.skip(f"{LANGUAGES[language].title} is not installed")
    return write_files(folder, starters.files(language, "Mine"))


def write_c(folder, main):
    write_starter(folder, "c")
    source = f"#include <stdio.h>\nchar line[1 << 20];\nint main(void) {{\n{main}\n}}\n"
    return write_files(folder, {"bot.c": source})
