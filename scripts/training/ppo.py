"""Proximal policy optimisation (Schulman and others, 2017) over rows of legal actions."""

from dataclasses import dataclass

import numpy as np
from perceptron import Network
from selfplay import Decisions

from unoarena.bots._champion.network import activations
from unoarena.sim._records import Array

_CLIP = 0.2


@dataclass
class Turn:
    """One decision at every table, and what came of it."""

    asked: Decisions
    chosen: Array
    """A row for each table."""
    log_chances: Array
    values: Array
    ended: Array
    rewards: Array
    advantages: Array | None = None
    known: Array | None = None
    """Whether the seat had another decision, or a result, by which to judge this one."""


def log_softmax(scores: Array, starts: Array) -> Array:
    counts = np.diff(starts)
    scores = scores - np.repeat(np.maximum.reduceat(scores, starts[:-1]), counts)
    return scores - np.repeat(np.log(np.add.reduceat(np.exp(scores), starts[:-1])), counts)


def sample(log_chances: Array, starts: Array, rng: np.random.Generator) -> Array:
    """A row for each decision."""
    noisy = log_chances + rng.gumbel(size=len(log_chances))
    return np.flatnonzero(
        noisy == np.repeat(np.maximum.reduceat(noisy, starts[:-1]), np.diff(starts))
    )


def estimate_advantages(turns: list[Turn], trace: float) -> None:
    """Generalised advantage estimation along each seat's own decisions, with no discount."""
    values, advantages = np.zeros((2, *turns[0].rewards.shape), np.float32)
    known = np.zeros(values.shape, np.bool_)
    for turn in reversed(turns):
        values[turn.ended] = turn.rewards[turn.ended]
        advantages[turn.ended], known[turn.ended] = 0, True
        own = np.arange(len(values)), turn.asked.seats
        turn.known = known[own]
        turn.advantages = (values[own] - turn.values + trace * advantages[own]) * turn.known
        values[own], advantages[own], known[own] = turn.values, turn.advantages, True


def improve_policy(policy: Network, turn: Turn, entropy_bonus: float, rate: float) -> float:
    """Returns the policy's mean entropy."""
    starts, counts = turn.asked.starts, np.diff(turn.asked.starts)
    outputs = activations(policy.layers, turn.asked.rows)
    log_chances = log_softmax(outputs[-1][:, 0], starts)
    chances, ratios = np.exp(log_chances), np.exp(log_chances[turn.chosen] - turn.log_chances)
    within = np.where(turn.advantages > 0, ratios < 1 + _CLIP, ratios > 1 - _CLIP)
    pull = np.minimum(ratios, 3) * turn.advantages * within
    entropies = -np.add.reduceat(chances * log_chances, starts[:-1])
    slope = chances * np.repeat(pull, counts)
    slope[turn.chosen] -= pull
    slope += entropy_bonus * chances * (log_chances + np.repeat(entropies, counts))
    slope[np.abs(slope) < 1e-12] = 0
    policy.descend(outputs, slope / len(counts), rate)
    return float(entropies.mean())


def improve_critic(critic: Network, turn: Turn, rate: float) -> None:
    outputs = activations(critic.layers, turn.asked.secrets)
    errors = (outputs[-1][:, 0] - turn.values - turn.advantages) * turn.known
    critic.descend(outputs, errors / len(errors), rate)
