"""Making groups of the sections and groups that a cell names."""

import re
import zlib
from collections.abc import Container, Iterator

from unoarena_server.validation.names import MAX_NAME_LENGTH, check_name, fold, in_word

# With a spreadsheet's errors, such as #REF!.
_NOTHING = re.compile(r"#?n/a|#[a-z/0]+[!?]", re.IGNORECASE)


def group_name(text: str) -> str:
    """Such as "cs 101 fall" for "CS 101 (Fall)". Empty if it names nothing."""
    if _NOTHING.fullmatch(text.strip()):
        return ""
    folded = re.sub("['’]", "", fold(text))
    spaced = "".join(each if in_word(each) or each in "-_." else " " for each in folded)
    name = re.sub(r"^[\W_]+", "", " ".join(spaced.split()))
    if len(name) > MAX_NAME_LENGTH:
        # Long names of sections differ only at their ends.
        name = f"{name[:40].strip()}-{zlib.crc32(name.encode()):08x}-{name[-14:].strip()}"
    return name and check_name(name, "group")


def split_list(cell: str) -> list[str]:
    return re.split(r"[,;|\n]", cell)


def split_sentence(cell: str, whole_cells: Container[str]) -> Iterator[str]:
    """Canvas writes "A and B" or "A, B, and C", but one section may be "Logic and Proof, Fall".

    So a cell is cut only where a part is somebody else's whole cell, or both parts start alike.
    """
    start = 0
    for joint in re.finditer(", and |, | and ", cell):
        before, after = cell[start : joint.start()], cell[joint.end() :]
        if (
            before in whole_cells
            or after in whole_cells
            or before.split()[:1] == after.split()[:1]
            or (", and " in cell and joint[0] != " and ")
        ):
            yield before
            start = joint.end()
    yield cell[start:]
