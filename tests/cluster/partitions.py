"""A seeded series of partitions, as faults for `tests.chaos.ordeal`."""

from functools import partial

from tests.support.waiting import wait_for

BOTS = "bots"
# In the first round, every other one is cut off for longer than a lease. The next round swaps them.
HOSTS = (
    *("postgres", "redis", "arbiter-1", "arbiter-2", "worker-1", "worker-2", "worker-3"),
    *("scheduler-1", "house-bots-1", BOTS),
)


def partition(name, seconds, stage, rng, victims):
    host = stage.hosts[name]
    with host.cut_off():
        assert not host.answers(seconds), f"{name} answered while it was cut off."
    wait_for(lambda: host.answers(1), f"{name} to be back")


def series(rng, count, times, longest):
    """`count` names and faults. No host comes again before all have come."""
    drawn = []
    while len(drawn) < count:
        for at, name in rng.sample(list(enumerate(HOSTS)), len(HOSTS)):
            if (at + len(drawn) // len(HOSTS)) % 2:
                seconds = rng.uniform(0.2, 0.7) * times.lease
            else:
                # A bot needs the rest of its grace to notice, and to come back.
                most = min(longest, times.grace / 2) if name == BOTS else longest
                seconds = rng.uniform(1.25 * times.lease, most)
            drawn.append((f"cut off {name} for {seconds:.1f} s", partial(partition, name, seconds)))
    return drawn[:count]
