"""Whether an upload imports the house bots. It is searched as text, and never parsed or run."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from unoarena._core.uploads.layout import as_ascii, imported_by

_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_IMPORT = re.compile(
    r"""
      \bfrom\s+unoarena\s*\.\s*bots\b[\w.]{0,200}[\s\\]+import\b
    | (?:^|[;:])[ \t]*import\s[\w \t,.]{0,200}?\bunoarena\s*\.\s*bots\b
    | \bfrom\s+unoarena\s+import\b(?:\s*\([^)]{0,2000}?|(?:\\\n|[^\n#;]){0,2000}?)\bbots\b
    | ["']unoarena\.bots\b
    | \bunoarena\.bots\.[A-Z_]
    """,
    re.VERBOSE | re.MULTILINE,
)
_TEST = re.compile(r"test_.*|.*_test|tests?|conftest")


def imports_house_bots(contents: Mapping[str, bytes]) -> bool:
    """Tests may, as the starter's do, unless the bot imports them."""
    sources = {PurePosixPath(n): text for n, text in contents.items() if n.lower().endswith(".py")}
    tests = {path: set(filter(_TEST.fullmatch, path.with_suffix("").parts)) for path in sources}
    own = [path for path in sources if not tests[path]] or list(sources)
    used = set().union(*(imported_by(sources[path]) for path in own))
    return any(_imports(sources[path]) for path in sources if path in own or tests[path] & used)


def _imports(source: bytes) -> bool:
    text = as_ascii(source).decode("ascii", errors="ignore")
    return "bots" in text and bool(_IMPORT.search(_COMMENT.sub("", text)))
