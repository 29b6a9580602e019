"""A balanced choice of tables, for when all of them would be too many."""

from collections.abc import Sequence

from unoarena_server.tournaments.spec import Stage

DEFAULT_TABLES = 60

_MEETING = 2  # The cost of an earlier meeting, where a table still to play is worth 1.
_FIRST = 1e9  # Outweighs every preference, for bots that cannot wait for a later table.


def sample(
    owners: Sequence[str | None], seats: int, count: int, seed: int
) -> list[tuple[int, ...]]:
    """Choose `count` tables, as sorted indices into `owners`, which has one item for each bot.

    No bot plays two tables more than another, and each seat goes to a bot that has met those
    already seated least. An owner's bots share a table only if they have more seats to fill
    than there are tables.
    """
    # Only a process that pairs needs NumPy.
    import numpy as np

    rng = np.random.default_rng(seed % 2**64)
    bots = len(owners)
    labels: dict[str | int, int] = {}
    owner_of = np.array(
        [labels.setdefault(owner or at, len(labels)) for at, owner in enumerate(owners)]
    )
    bots_of = [np.flatnonzero(owner_of == owner) for owner in range(len(labels))]
    each, extra = divmod(count * seats, bots)
    due = np.full(bots, each)
    # Odd seats go to the owners with fewest bots, where they cannot force two together.
    due[np.lexsort((rng.random(bots), np.bincount(owner_of)[owner_of]))[:extra]] += 1
    owner_due = np.bincount(owner_of, due).astype(np.int64)
    met = np.zeros((bots, bots))

    tables = []
    for left in range(count, 0, -1):
        # Giving every owner its share of this table, rounded down or up, keeps the rest possible.
        owed = owner_due // left
        room = -(-owner_due // left)
        cost = rng.random(bots) - due - _FIRST * (owed[owner_of] > 0) - _FIRST * (due == left)
        cost[due == 0] = np.inf
        table = []
        for _ in range(seats):
            bot = int(cost.argmin())
            table.append(bot)
            owner = owner_of[bot]
            cost += met[bot]
            cost[bot] = np.inf
            due[bot] -= 1
            owner_due[owner] -= 1
            owed[owner] -= 1
            room[owner] -= 1
            if len(bots_of[owner]) > 1:
                if room[owner] == 0:
                    cost[bots_of[owner]] = np.inf
                elif owed[owner] == 0:
                    cost[bots_of[owner]] += _FIRST
        seated = np.array(table)
        met[seated[:, None], seated] += _MEETING
        tables.append(tuple(sorted(table)))
    return tables


def sampled_tables(stage: Stage, seats: int, possible: int) -> int | None:
    """How many of its `possible` tables a bot plays, or None when it plays them all."""
    most = stage.tables or (DEFAULT_TABLES if seats > 2 else possible)
    return most if possible > most else None
