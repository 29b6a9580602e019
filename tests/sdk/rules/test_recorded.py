"""Any change to how an edition plays shows here as a diff."""

import hashlib
from pathlib import Path
from random import Random

import pytest

from tests.support.project import PROJECT
from unoarena.rules import VARIANTS, Game, Scoring, get_variant

RECORDED = Path(__file__).parent / "recorded"
EXAMPLES = sorted((PROJECT / "examples/variants").glob("*.toml"))


def choose(game, rng):
    legal = game.legal_actions()
    eager = legal[0].card and rng.random() < 0.95
    return legal[int(rng.random() * (len(legal) - bool(eager)))]


def transcript(name):
    game, rng, lines, told = Game(name, 3, seed=11), Random(11), [], 0
    while True:
        lines += [f"  {event}" for event in game.events[told:]]
        told = len(game.events)
        if game.over:
            return "\n".join(lines) + "\n"
        lines.append(f"seat {game.seat} may: " + ", ".join(map(str, game.legal_actions())))
        game.apply(choose(game, rng))


def digests():
    lines = []
    for variant in map(get_variant, [*VARIANTS, *EXAMPLES]):
        digest, rng = hashlib.sha256(), Random(0)
        for seed in range(54):
            scoring = list(Scoring)[seed // 9 % 3]
            game = Game(variant, 2 + seed % 9, seed=seed, scoring=scoring, target=150)
            while not game.over:
                game.apply(choose(game, rng))
            digest.update(repr(game._table.events).encode())
        lines.append(f"{variant.key} {digest.hexdigest()}\n")
    return "".join(lines)


@pytest.mark.parametrize("name", VARIANTS)
def test_an_edition_plays_its_recorded_game(name):
    assert transcript(name) == (RECORDED / f"{name}.txt").read_text()


def test_many_games_are_the_same_seed_for_seed():
    assert digests() == (RECORDED / "digests.txt").read_text()


if __name__ == "__main__":
    for edition in VARIANTS:
        (RECORDED / f"{edition}.txt").write_text(transcript(edition))
    (RECORDED / "digests.txt").write_text(digests())
