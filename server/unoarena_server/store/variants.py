"""The variants that tournaments have used."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena._core.engine import ALIASES
from unoarena._core.text import unknown
from unoarena.errors import ConflictError, InvalidInputError
from unoarena.rules import VARIANTS, Variant, get_variant
from unoarena_server.store.models import StoredVariant


def find_variant(session: Session, text: str) -> Variant:
    """An edition, or a stored variant by its key or, the newest, by its name. Never a path."""
    name = "-".join(text.lower().replace("_", " ").split())
    if ALIASES.get(name, name) in VARIANTS:
        return get_variant(name)
    stored = list(session.scalars(select(StoredVariant).order_by(StoredVariant.created_at.desc())))
    for row in stored:
        if text.strip().lower() in (row.key.lower(), row.name.lower()):
            return get_variant(row.definition)
    names = dict.fromkeys([*VARIANTS, *ALIASES, *(row.name for row in stored)])
    raise InvalidInputError(unknown("variant", text, names))


def store_variant(session: Session, variant: Variant) -> None:
    stored = session.get(StoredVariant, variant.key)
    if stored is None:
        session.add(
            StoredVariant(key=variant.key, name=variant.name, definition=variant.definition)
        )
        session.flush()
    elif stored.definition != variant.definition:
        raise ConflictError(f"Another variant has the key {variant.key}. Give this one a new name.")
