"""Reading variant files."""

from pathlib import Path

from unoarena._core.text import decode, parse_toml, read_bytes
from unoarena.errors import InvalidInputError
from unoarena.rules import Variant, get_variant
from unoarena.rules._definition import define, refuse_taken_name

MAX_VARIANT_BYTES = 128 << 10


def parse_variant(text: str) -> Variant:
    """The variant that the text of a variant file describes."""
    variant = define(parse_toml(text))
    refuse_taken_name(variant.name)
    # By way of its definition, so that every reader shares one object and its caches.
    return get_variant(variant.definition)


def read_variant(path: str | Path) -> Variant:
    if "\0" in str(path):
        raise InvalidInputError("A variant file's name cannot hold a NUL character.")
    data = read_bytes(Path(path), "variant file", MAX_VARIANT_BYTES)
    try:
        return parse_variant(decode(data).text)
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}: {error}") from None


def variant_files_in(text: str) -> list[str]:
    """The variant files that the text of a tournament file names."""
    try:
        keys = parse_toml(text) if ".toml" in text.lower() else {}
    except InvalidInputError:
        # The arena refuses the file, and says why.
        return []
    listed = {key.strip().lower(): value for key, value in keys.items()}.get("variants", [])
    names = (str(name).strip() for name in (listed if isinstance(listed, list) else [listed]))
    return [name for name in names if name.lower().endswith(".toml")]
