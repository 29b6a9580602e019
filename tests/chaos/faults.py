"""Each fault takes a stage, a random generator and the bots whose network may be harmed."""

import time
from functools import partial

from tests.support.proxy import black_hole
from tests.support.waiting import wait_for
from unoarena_server.runtime.launch import ROLES


def kill(role, stage, rng, victims):
    process = stage.choose(role, rng)
    process.kill()
    stage.replace(process, after=rng.uniform(0, 3))


def stop_in_order(stage, rng, victims):
    process = stage.choose(rng.choice(["arbiter", "worker", "house-bots"]), rng)
    process.terminate()
    stage.replace(process, after=0)


def freeze(role, shortest, longest, stage, rng, victims):
    process = stage.choose(role, rng)
    process.suspend()
    try:
        time.sleep(rng.uniform(shortest, longest))
    finally:
        process.resume()


def freeze_a_worker(stage, rng, victims):
    lease = stage.arena.times.lease
    freeze("worker", lease + 2, lease + 5, stage, rng, victims)


def restart(service, stage, rng, victims):
    getattr(stage, service).stop()
    try:
        time.sleep(rng.uniform(0, 4))
    finally:
        getattr(stage, service).start()


def _connections(stage, bot):
    return wait_for(
        lambda: [each for proxy in stage.proxies for each in proxy.connections(bot.pid)],
        f"{bot.bot} to connect",
    )


def cut(stage, rng, victims):
    for connection in _connections(stage, rng.choice(victims)):
        connection.cut()


def swallow(stage, rng, victims):
    with black_hole(_connections(stage, rng.choice(victims))):
        time.sleep(rng.uniform(2, 5))


def cut_off_the_arbiters(stage, rng, victims):
    with black_hole(stage.proxies):
        time.sleep(rng.uniform(2, 5))


FAULTS = {
    **{f"kill -9 {role}": partial(kill, role) for role in ROLES},
    "SIGTERM": stop_in_order,
    "freeze a worker past its lease": freeze_a_worker,
    "freeze an arbiter": partial(freeze, "arbiter", 2, 15),
    "black-hole the arbiters' network": cut_off_the_arbiters,
    "cut a bot's connection": cut,
    "black-hole a bot's connection": swallow,
}
SERVICE_FAULTS = {
    "restart Redis empty": partial(restart, "redis"),
    "crash and restart PostgreSQL": partial(restart, "postgres"),
}


def series(stage, rng, count):
    """`count` names and faults, or else one of each. No kind comes again before all have come."""
    kinds = list((FAULTS | (SERVICE_FAULTS if stage.has_services else {})).items())
    count = count or len(kinds)
    drawn = []
    while len(drawn) < count:
        drawn += rng.sample(kinds, len(kinds))
    return drawn[:count]
