"""What is examined, and in which positions. Uploads are measured against the arena's own bots."""

import hashlib
import json
from dataclasses import asdict, dataclass
from importlib import metadata
from typing import Self

from sqlalchemy.orm import Session

from unoarena._core.uploads import archive
from unoarena.bots import HOUSE_BOTS
from unoarena.rules import Variant
from unoarena_server.store.variants import find_variant
from unoarena_server.tournaments.spec import TournamentSpec

MOST_VARIANTS = 6

STARTERS = "starters"
"""The subject that stands for the code of every starter and sample."""
HOUSE = {name: f"from unoarena.bots import {bot.__name__}" for name, bot in HOUSE_BOTS.items()}
SAMPLES = {
    name: f"from unoarena.bots.samples.{name} import {name.title()}" for name in ("bully", "sly")
}
REFERENCES = (*HOUSE, *SAMPLES, STARTERS)

_RELEASE = metadata.version("unoarena")


def of_upload(version: int) -> str:
    return f"upload {version}"


def of_handout(zipped: bytes) -> str:
    return f"handout {hashlib.sha256(zipped).hexdigest()}"


def reference_archive(subject: str) -> bytes:
    """An upload that plays as a house bot or a sample does."""
    line = (HOUSE | SAMPLES)[subject]
    source = f"{line} as Original\n\nclass Reference(Original): pass\n"
    return archive.zipped({"bot.py": source.encode()})


@dataclass(frozen=True)
class Setting:
    """All that the positions depend on. Tournaments that agree in it share their examinations."""

    variant_keys: tuple[str, ...]
    seats: int
    scoring: str
    target: int
    release: str = _RELEASE
    """Another may have other starters, house bots or fingerprints."""

    @classmethod
    def of(cls, spec: TournamentSpec) -> Self:
        return cls(spec.variants[:MOST_VARIANTS], spec.seats, spec.scoring, spec.target)

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        return cls(**fields | {"variant_keys": tuple(fields["variant_keys"])})

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    def variants(self, session: Session) -> list[Variant]:
        return [find_variant(session, key) for key in self.variant_keys]
