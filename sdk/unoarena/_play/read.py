"""What fingerprints source inside a sandbox: `python -P -m unoarena._play.read PIPE [FOLDER]`.

Without a FOLDER, it reads the code that every author is given. None of what it reads is run.
"""

import json
import sys
from pathlib import Path

from unoarena._core import starters
from unoarena._core.programs.languages import LANGUAGES, PYTHON
from unoarena._core.similarity.fingerprints import is_source, read_code


def main(pipe: str, folder: str = "") -> None:
    code = read_code(_sources(Path(folder)) if folder else given_code())
    with open(int(pipe), "w", encoding="utf-8") as result:
        json.dump(code, result)


def given_code() -> dict[str, bytes]:
    """Every language's starter, and the sample bots."""
    return _sources(Path(__file__).parents[1] / "bots" / "samples") | {
        f"{language}/{name}": text.encode()
        for language in (PYTHON, *LANGUAGES)
        for name, text in starters.files(language, "Mine").items()
    }


def _sources(top: Path) -> dict[str, bytes]:
    paths = (path for path in top.rglob("*") if is_source(path.name) and path.is_file())
    return {path.relative_to(top).as_posix(): path.read_bytes() for path in paths}


if __name__ == "__main__":
    main(*sys.argv[1:])
