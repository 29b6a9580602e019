"""Whether an upload imports a part of the SDK. It is searched as text, and never parsed or run."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from unoarena._core.uploads.layout import as_ascii, imported_by

_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_IMPORT = r"""
      \bfrom\s+unoarena\s*\.\s*PART\b[\w.]{0,200}[\s\\]+import\b
    | (?:^|[;:])[ \t]*import\s[\w \t,.]{0,200}?\bunoarena\s*\.\s*PART\b
    | \bfrom\s+unoarena\s+import\b(?:\s*\([^)]{0,2000}?|(?:\\\n|[^\n#;]){0,2000}?)\bPART\b
    | ["']unoarena\.PART\b
    | \bunoarena\.PART\.[A-Z_]
"""
_TEST = re.compile(r"test_.*|.*_test|tests?|conftest")


def imports_from_the_sdk(contents: Mapping[str, bytes], part: str) -> bool:
    """Whether it imports `unoarena.<part>`. Its tests do not count, unless the bot imports them."""
    sources = {PurePosixPath(n): text for n, text in contents.items() if n.lower().endswith(".py")}
    tests = {path: set(filter(_TEST.fullmatch, path.with_suffix("").parts)) for path in sources}
    own = [path for path in sources if not tests[path]] or list(sources)
    used = set().union(*(imported_by(sources[path]) for path in own))
    searched = [path for path in sources if path in own or tests[path] & used]
    return any(_imports(sources[path], part) for path in searched)


def _imports(source: bytes, part: str) -> bool:
    text = as_ascii(source).decode("ascii", errors="ignore")
    pattern = re.compile(_IMPORT.replace("PART", part), re.VERBOSE | re.MULTILINE)
    return part in text and bool(pattern.search(_COMMENT.sub("", text)))
