"""What forms offer to choose from."""

from collections.abc import Mapping

from sqlalchemy import select
from sqlalchemy.orm import Session
from wtforms import SelectChoice

from unoarena.rules import VARIANTS
from unoarena_server.store.models import StoredVariant

_MOST_STORED = 30


def labelled(labels: Mapping[str, str]) -> list[SelectChoice]:
    """From the label of each value."""
    return [SelectChoice(value, label) for value, label in labels.items()]


SCORINGS = labelled(
    {
        "round": "Single rounds",
        "points": "First to the target",
        "low-score": "Lowest score at the target",
    }
)


def variants(session: Session) -> list[SelectChoice]:
    """The editions, and the newest of each name that the arena has stored."""
    own = select(StoredVariant.name, StoredVariant.key).where(StoredVariant.key.not_in(VARIANTS))
    newest = dict(session.execute(own.order_by(StoredVariant.created_at)).all())
    stored = [SelectChoice(key, name) for name, key in newest.items()]
    return [*map(SelectChoice, VARIANTS), *stored[-_MOST_STORED:]]
