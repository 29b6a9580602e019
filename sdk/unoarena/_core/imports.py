"""What source files import, found without running them."""

import ast
from collections.abc import Iterator
from pathlib import Path

from unoarena._core.text import read_source


def imports(path: Path, *, relative: bool = False) -> Iterator[str]:
    """The top-level names of the modules that a file imports."""
    try:
        tree = ast.parse(read_source(path))
    except (SyntaxError, ValueError, OSError, RecursionError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.level and not relative:
            continue
        if isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]
        elif isinstance(node, ast.Import | ast.ImportFrom):
            yield from (alias.name.partition(".")[0] for alias in node.names)


def neighbours(path: Path) -> set[Path]:
    """The Python files beside `path` that it imports, directly or through each other."""
    found, waiting = {path}, [path]
    while waiting:
        for name in set(imports(waiting.pop(), relative=True)):
            files = {path.with_name(f"{name}.py")}
            package = path.with_name(name)
            # A clone of the SDK, or a virtual environment, may stand beside the bot.
            if not (package / "pyvenv.cfg").exists() and name != "unoarena":
                files.update(package.rglob("*.py"))
            new = {file for file in files - found if file.is_file()}
            found |= new
            waiting += new
    return found - {path}
