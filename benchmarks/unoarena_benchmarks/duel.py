"""Two-seat rounds between random players, through each library's interface for bots."""

import secrets
import time
from contextlib import closing

from unoarena._authoring.duel.plan import Plan
from unoarena._authoring.duel.processes import in_this_process
from unoarena._authoring.duel.referee import Referee
from unoarena._authoring.duel.tally import Tally
from unoarena.bots import Random
from unoarena.rules import get_variant


def duel_rounds_per_second(seconds: float) -> float:
    """What `unoarena duel random random --jobs 1` does once it has started."""
    bots = [Random, Random]
    seed = secrets.randbits(32)
    plan = Plan(("random", "random#2"), get_variant("wilderness"), seed=seed, games=10**9)
    tally, start = Tally(bots), time.perf_counter()
    with closing(in_this_process(Referee(plan, bots), range(1, plan.games + 1))) as outcomes:
        for outcome in outcomes:
            tally.add(outcome)
            if time.perf_counter() - start >= seconds:
                break
    return tally.games / (time.perf_counter() - start)


def rlcard_env_rounds_per_second(seconds: float) -> float:
    """RLCard's `env.run` with its random agents. RLCard comes with the dev extra."""
    import rlcard
    from rlcard.agents.random_agent import RandomAgent

    env = rlcard.make("uno")
    env.set_agents([RandomAgent(env.num_actions) for _ in range(env.num_players)])
    rounds, start = 0, time.perf_counter()
    while not rounds or time.perf_counter() - start < seconds:
        env.run()
        rounds += 1
    return rounds / (time.perf_counter() - start)
