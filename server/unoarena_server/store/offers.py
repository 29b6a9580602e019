"""What a worker can host, as its heartbeat tells the others."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from unoarena.records import Environment, Package, Toolchain


@dataclass(frozen=True)
class Offer:
    environment: Environment
    building: tuple[int, ...] = ()
    """The versions that it is building."""
    unbuildable: tuple[int, ...] = ()
    """Those that have passed their trials, and yet fail to build here."""
    broken: tuple[str, ...] = ()
    """Its languages that fail for now. Uploads in them are taken, and wait."""

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        listed = fields["environment"]
        environment = Environment(
            python=listed["python"],
            packages=tuple(
                Package(**x | {"modules": (*x["modules"],)}) for x in listed["packages"]
            ),
            languages=tuple(Toolchain(**each) for each in listed["languages"]),
        )
        lists = (tuple(fields[key]) for key in ("building", "unbuildable", "broken"))
        return cls(environment, *lists)

    @cached_property
    def provides(self) -> frozenset[str]:
        """Its working languages and its packages, by name."""
        named: list[Package | Toolchain] = [*self.environment.packages, *self.environment.languages]
        return frozenset(each.name for each in named).difference(self.broken)

    @property
    def queue(self) -> str:
        """Shared by the workers that provide the same, for the matches that others cannot run."""
        digest = hashlib.sha256(",".join(sorted(self.provides)).encode()).hexdigest()
        return f"hosted.{digest[:8]}"

    def can_run(self, needs: Collection[str], versions: Collection[int]) -> bool:
        return self.provides.issuperset(needs) and set(self.unbuildable).isdisjoint(versions)
