"""Which queued matches can start now, and on which arbiter. No I/O."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

MATCHES_A_VERSION = 24
"""How many matches of one tournament a version plays at once."""


@dataclass(frozen=True)
class Table:
    """A match's versions, by how they come to an arbiter."""

    match: int
    remote: tuple[int, ...] = ()
    """They dial in, and can be redirected while idle."""
    house: tuple[int, ...] = ()
    """They are connected to every arbiter."""
    hosted: tuple[int, ...] = ()
    """This worker starts them."""

    @property
    def versions(self) -> tuple[int, ...]:
        return (*self.remote, *self.house, *self.hosted)


@dataclass
class Floor:
    """Where every bot is, and what it is busy with."""

    arbiters: Sequence[str]
    streams: Mapping[int, Mapping[str, int]]
    """For each connected version, its streams at each arbiter."""
    fits: Callable[[Collection[int], Collection[int]], bool]
    """Whether this worker can host the second versions besides the first."""
    load: Counter[str] = field(default_factory=Counter)
    playing_at: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    matches: Counter[tuple[int, int]] = field(default_factory=Counter)
    """By tournament and version."""
    hosting: dict[int, str] = field(default_factory=dict)
    """The versions in this worker's busy sandboxes, and the arbiter that each is led to."""

    def add(self, tournament: int, table: Table, arbiter: str, *, here: bool) -> None:
        self.load[arbiter] += 1
        for version in table.versions:
            self.matches[tournament, version] += 1
        for version in table.remote:
            self.playing_at[version].add(arbiter)
        if here:
            self.hosting.update(dict.fromkeys(table.hosted, arbiter))

    def is_full(self, tournament: int, version: int) -> bool:
        return self.matches[tournament, version] >= MATCHES_A_VERSION

    def can_meet(self, table: Table, arbiter: str) -> bool:
        for version in table.remote:
            busy_at = self.playing_at[version]
            if arbiter not in busy_at and len(busy_at) >= sum(
                self.streams.get(version, {}).values()
            ):
                return False
        if any(arbiter not in self.streams.get(version, {}) for version in table.house):
            return False
        if any(self.hosting.get(version, arbiter) != arbiter for version in table.hosted):
            return False
        return not table.hosted or self.fits(self.hosting, table.hosted)

    def moves(self, table: Table, arbiter: str) -> int:
        return sum(arbiter not in self.streams.get(version, {}) for version in table.remote)


def in_the_way(table: Table, claimed: Table) -> bool:
    """Whether a match holds a bot or a core that the claimed one needs."""
    return bool(set(table.remote) & set(claimed.remote) or (table.hosted and claimed.hosted))


def place(floor: Floor, tournament: int, waiting: Sequence[Table], most: int) -> dict[int, str]:
    """An arbiter for up to `most` matches, the earliest first. `floor` is brought up to date.

    The least busy arbiter picks each time, so a tournament spreads wherever its bots allow.
    """
    placed: dict[int, str] = {}
    # Placing a match only ever rules others out, so each arbiter goes down the list once.
    queues = {arbiter: iter(waiting) for arbiter in floor.arbiters}
    while queues and waiting and len(placed) < most:
        arbiter = min(queues, key=lambda each: (floor.load[each], floor.moves(waiting[0], each)))
        for table in queues[arbiter]:
            if table.match in placed or any(floor.is_full(tournament, v) for v in table.versions):
                continue
            if floor.can_meet(table, arbiter):
                placed[table.match] = arbiter
                floor.add(tournament, table, arbiter, here=True)
                break
        else:
            del queues[arbiter]
    return placed
