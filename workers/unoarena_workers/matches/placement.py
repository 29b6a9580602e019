"""Which queued matches can start now, and on which arbiter. No I/O."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

MATCHES_A_VERSION = 24
"""How many matches of one tournament a version plays at once."""


@dataclass(frozen=True)
class Lineup:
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

    def add(self, tournament: int, lineup: Lineup, arbiter: str, *, here: bool) -> None:
        self.load[arbiter] += 1
        for version in lineup.versions:
            self.matches[tournament, version] += 1
        for version in lineup.remote:
            self.playing_at[version].add(arbiter)
        if here:
            self.hosting.update(dict.fromkeys(lineup.hosted, arbiter))

    def is_full(self, tournament: int, version: int) -> bool:
        return self.matches[tournament, version] >= MATCHES_A_VERSION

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
        return not lineup.hosted or self.fits(self.hosting, lineup.hosted)

    def moves(self, lineup: Lineup, arbiter: str) -> int:
        return sum(arbiter not in self.streams.get(version, {}) for version in lineup.remote)


def in_the_way(lineup: Lineup, claimed: Lineup) -> bool:
    """Whether a match holds a bot or a core that the claimed one needs."""
    return bool(set(lineup.remote) & set(claimed.remote) or (lineup.hosted and claimed.hosted))


def place(floor: Floor, tournament: int, waiting: Sequence[Lineup], most: int) -> dict[int, str]:
    """An arbiter for up to `most` matches, the earliest first. `floor` is brought up to date.

    The least busy arbiter picks each time, so a tournament spreads wherever its bots allow.
    """
    placed: dict[int, str] = {}
    # Placing a match only ever rules others out, so each arbiter goes down the list once.
    queues = {arbiter: iter(waiting) for arbiter in floor.arbiters}
    while queues and waiting and len(placed) < most:
        arbiter = min(queues, key=lambda each: (floor.load[each], floor.moves(waiting[0], each)))
        for lineup in queues[arbiter]:
            if lineup.match in placed or any(floor.is_full(tournament, v) for v in lineup.versions):
                continue
            if floor.can_meet(lineup, arbiter):
                placed[lineup.match] = arbiter
                floor.add(tournament, lineup, arbiter, here=True)
                break
        else:
            del queues[arbiter]
    return placed
