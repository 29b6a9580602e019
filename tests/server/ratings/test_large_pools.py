"""A pool too large for a dense matrix gets nearly the numbers that the exact inverse gives."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse import random_array

from unoarena_benchmarks import pools
from unoarena_server.ratings.elimination import Factors
from unoarena_server.ratings.fit import MOST_DENSE, fit

LARGE = MOST_DENSE + 300


def errors(tables, wins):
    ratings = fit(zip(map(tuple, tables.tolist()), map(tuple, wins.tolist()), strict=True), 0)
    fitted = {version: (each.elo, each.high - each.elo) for version, each in ratings.items()}
    return pools.errors(tables, wins, fitted)


@pytest.mark.parametrize("shape", pools.SHAPES)
def test_intervals_are_within_2_percent_of_the_exact_ones(shape):
    points, share = errors(*pools.play(shape, 2 * LARGE if shape == "stars" else LARGE))
    assert points < 0.01
    assert share < 0.02


@pytest.mark.parametrize("shape", pools.SHAPES)
def test_a_small_pool_is_exact(shape):
    points, share = errors(*pools.play(shape, 150))
    assert points < 0.001
    assert share < 1e-4


@pytest.mark.parametrize("shape", ["chain", "ladder", "cliques", "uneven"])
def test_billions_of_games_do_not_wear_out_single_precision(shape):
    tables, wins = pools.play(shape, LARGE)
    points, share = errors(tables, (wins + 1) * (10**3 if shape == "uneven" else 10**6))
    assert points < 0.01
    assert share < 0.02


def test_unbeaten_bots_and_fields_that_are_all_leaves_are_rated():
    tables, wins = pools.play("ladder", LARGE)
    assert max(errors(tables, np.full_like(wins, [0, 50]))) < 0.01
    hubs = 3 * np.arange(MOST_DENSE + 1)[:, None]
    tables = np.concatenate([hubs + np.array([0, 1]), hubs + np.array([0, 2])])
    assert max(errors(tables, np.full_like(tables, [3, 1]))) < 1e-3


def test_the_factors_solve_the_matrix():
    rng = np.random.default_rng(0)
    ties = random_array((LARGE, LARGE), density=0.003, format="csr", rng=rng)
    ties = 1000 * (ties + ties.T)
    ties.setdiag(0)
    excess, answer = rng.uniform(0.1, 1, LARGE), rng.normal(size=LARGE)
    product = (ties.sum(axis=1) + excess) * answer - ties @ answer
    assert Factors(ties, excess).solve(product) == pytest.approx(answer, abs=1e-3)


def test_a_small_pool_does_not_load_scipy():
    program = """
import sys
from unoarena_server.ratings import fit, refit, tallies
fit.fit([((1, 2), (3, 4))], 1)
sys.exit("scipy" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
