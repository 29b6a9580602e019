import random
from itertools import combinations

from tests.server.tournaments.formats.stages import most_pairs
from unoarena_server.tournaments.formats.matching import complete_matching


def test_the_matching_is_a_largest_one_in_random_graphs():
    rng = random.Random(5)
    for _ in range(1500):
        count, density = rng.randint(2, 13), rng.uniform(0.1, 0.5)
        edges = {two for two in combinations(range(count), 2) if rng.random() < density}
        neighbours = [
            [b for b in rng.sample(range(count), count) if (min(a, b), max(a, b)) in edges]
            for a in range(count)
        ]
        mates = [None] * count
        complete_matching(neighbours, mates)
        matched = [(a, b) for a, b in enumerate(mates) if b is not None]
        assert all(mates[b] == a and b in neighbours[a] for a, b in matched)
        assert len(matched) == 2 * most_pairs(range(count), lambda a, b, e=edges: (a, b) in e)
