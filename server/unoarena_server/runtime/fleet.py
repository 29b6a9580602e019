"""The workers that host uploads: what they have between them, and which of them can run what."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Self

from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena.records import Environment
from unoarena_server.runtime import processes
from unoarena_server.runtime.settings import Queue
from unoarena_server.store.models import Process
from unoarena_server.store.offers import Offer

_OFFERS = select(Process.queues, Process.offer).where(Process.role == "worker")


class Fleet:
    def __init__(self, offers: Iterable[Offer | None]) -> None:
        """None stands for a worker that has not said what it has."""
        self._offers = list(offers)

    @classmethod
    def live(cls, session: Session) -> Self:
        rows = session.connection().execute(_OFFERS.where(processes.is_alive()))
        return cls(offer for taken, offer in rows if Queue.HOSTED in (taken or "").split(","))

    @classmethod
    def recent(cls, session: Session) -> Self:
        """With the workers that have lately gone."""
        return cls(offer for _, offer in session.connection().execute(_OFFERS))

    @property
    def own_queues(self) -> set[str]:
        return {offer.queue for offer in self._offers if offer}

    @property
    def building(self) -> set[int]:
        return {version for offer in self._offers if offer for version in offer.building}

    def routes(self, needs: Collection[str], versions: Collection[int]) -> Counter[str]:
        """The queues that lead to workers which can run these uploads together, and to how many."""
        able = [x for x in self._offers if (x.can_run(needs, versions) if x else not needs)]
        if able and (len(able) == len(self._offers) or None in able):
            return Counter({Queue.HOSTED.value: len(able)})
        return Counter(offer.queue for offer in able if offer)

    def environment(self) -> Environment:
        found = [offer.environment for offer in self._offers if offer]
        pythons = sorted((x.python for x in found), key=lambda x: [*map(int, x.split("."))])
        packages = {package for each in found for package in each.packages}
        languages = {language for each in found for language in each.languages}
        return Environment(
            python=pythons[0] if pythons else "",
            packages=tuple(sorted(packages, key=lambda each: (each.name, each.version))),
            languages=tuple(sorted(languages, key=lambda each: (each.name, each.version))),
        )
