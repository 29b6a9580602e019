"""Which queued matches can start now, and on which arbiter. No I/O."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

MATCHES_A_VERSION = 24
"""How many matches of one tournament a version plays at once."""
MATCHES_A_SLOW_UPLOAD = 4
"""More would go no faster, and would keep their other uploads' sandboxes from the rest."""
UPLOADS_A_WORKER = 24
"""How many uploads of one tournament run at once, for each worker that hosts."""


@dataclass(frozen=True)
class Lineup:
    """A match's versions, by how they come to an arbiter."""

    match: int
    remote: tuple[int, ...] = ()
    """They dial in, and can be redirected while idle."""
    house: tuple[int, ...] = ()
    """They are connected to every arbiter."""
    hosted: tuple[int, ...] = ()
    """A worker starts them."""
    programs: tuple[int, ...] = ()
    """Those of the hosted ones that are not Python classes."""
    needs: frozenset[str] = frozenset()
    """What that worker must have."""
    person: tuple[int, ...] = ()
    """The site brings them to whichever arbiter has the match."""

    @property
    def versions(self) -> tuple[int, ...]:
        return (*self.remote, *self.house, *self.hosted)


@dataclass
class Floor:
    """Where every bot is and what it is busy with, as one tournament sees it."""

    arbiters: Sequence[str]
    streams: Mapping[int, Mapping[str, int]]
    """For each connected version, its streams at each arbiter."""
    most_uploads: int = UPLOADS_A_WORKER
    slow: Collection[int] = ()
    load: Counter[str] = field(default_factory=Counter)
    playing_at: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    matches: Counter[int] = field(default_factory=Counter)
    """The tournament's own, by version."""
    hosting: dict[int, str] = field(default_factory=dict)
    """The tournament's uploads that are playing, and the arbiter that each is led to."""

    def add(self, lineup: Lineup, arbiter: str, *, own: bool) -> None:
        self.load[arbiter] += 1
        for version in lineup.remote:
            self.playing_at[version].add(arbiter)
        if own:
            self.matches.update(lineup.versions)
            self.hosting.update(dict.fromkeys(lineup.hosted, arbiter))

    def is_full(self, version: int) -> bool:
        most = MATCHES_A_SLOW_UPLOAD if version in self.slow else MATCHES_A_VERSION
        return self.matches[version] >= most

    def can_meet(self, lineup: Lineup, arbiter: str) -> bool:
        for version in lineup.remote:
            busy_at = self.playing_at[version]
            if arbiter not in busy_at and len(busy_at) >= sum(
                self.streams.get(version, {}).values()
            ):
                return False
        if any(arbiter not in self.streams.get(version, {}) for version in lineup.house):
            return False
        if any(self.hosting.get(version, arbiter) != arbiter for version in lineup.hosted):
            return False
        more = sum(version not in self.hosting for version in lineup.hosted)
        return not more or len(self.hosting) + more <= self.most_uploads

    def moves(self, lineup: Lineup, arbiter: str) -> int:
        return sum(arbiter not in self.streams.get(version, {}) for version in lineup.remote)


def place(floor: Floor, waiting: Sequence[Lineup], most: int) -> dict[int, str]:
    """An arbiter for up to `most` matches, the earliest first. `floor` is brought up to date.

    The least busy arbiter picks each time, so a tournament spreads wherever its bots allow.
    """
    placed: dict[int, str] = {}
    # Placing a match only ever rules others out, so each arbiter goes down the list once.
    queues = {arbiter: iter(waiting) for arbiter in floor.arbiters}
    while queues and waiting and len(placed) < most:
        arbiter = min(queues, key=lambda each: (floor.load[each], floor.moves(waiting[0], each)))
        for lineup in queues[arbiter]:
            if lineup.match in placed or any(map(floor.is_full, lineup.versions)):
                continue
            if floor.can_meet(lineup, arbiter):
                placed[lineup.match] = arbiter
                floor.add(lineup, arbiter, own=True)
                break
        else:
            del queues[arbiter]
    return placed
