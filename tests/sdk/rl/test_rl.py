import re
import shutil
import subprocess
import sys
from pathlib import Path
from random import Random

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

from tests.support.project import PROJECT
from unoarena import Game, IllegalActionError, UnoArenaError, rl
from unoarena.bots import Greedy
from unoarena.rl import Encoding, PolicyBot
from unoarena.rules import VARIANTS

FILES = sorted((PROJECT / "examples" / "variants").glob("*.toml"))
SETTINGS = [
    *[{"variant": variant, "seats": seats} for variant in VARIANTS for seats in (2, 10)],
    *[{"variant": path, "seats": 4} for path in FILES],
    {"seats": 3, "scoring": "low-score", "target": 50, "opponents": ["tactician", Greedy]},
    {"seats": 3, "scoring": "points", "opponents": ["random"], "render_mode": "ansi"},
]


def views(variant, seats, seed=0):
    game, rng = Game(variant, seats, seed=seed), Random(seed)
    while not game.over:
        yield game.view(game.seat)
        legal = game.legal_actions()
        game.apply(rng.choice(legal[:-1]))


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


# PettingZoo gives this advice to every masked environment that is not one of its own.
@pytest.mark.filterwarnings("ignore:Observation (is not a NumPy|space for each agent probably)")
@pytest.mark.filterwarnings("ignore:Action mask numpy array is all zeros")
@pytest.mark.parametrize("settings", SETTINGS)
def test_it_passes_pettingzoos_own_tests(settings):
    api_test(rl.env(**settings), num_cycles=100)
    seed_test(lambda: rl.env(**settings), num_cycles=30)


def test_the_winner_gets_what_the_others_lose():
    env, rewards = rl.env("mario-kart", 5), {}
    env.reset(seed=3)
    for agent in env.agent_iter():
        seen, rewards[agent], over, _, _ = env.last()
        env.step(None if over else np.flatnonzero(seen["action_mask"])[-1])
    assert rewards.pop(f"player_{env.game.winner}") == 1
    assert list(rewards.values()) == [-0.25] * 4


def test_each_reset_deals_a_new_game():
    env = rl.env()
    env.reset(seed=np.int64(1))
    first = env.game.seed
    env.reset()
    assert env.game.seed != first


@pytest.mark.parametrize("action", [1, -1, 999, None, "draw", [0, 0]])
def test_an_illegal_action_is_refused_and_changes_nothing(action):
    env = rl.env()
    env.reset(seed=0)
    before = env.game.events
    with pytest.raises(IllegalActionError, match=r"The mask allows: .*0 \(draw\)"):
        env.step(action)
    assert env.game.events == before


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"variant": "zeldo"}, "zelda"),
        ({"seats": 11}, "2 to 10 seats"),
        ({"scoring": "point"}, "points"),
        ({"render_mode": "ansy"}, "ansi"),
        ({"opponents": "random"}, "a list"),
        ({"opponents": [Greedy()]}, "Bot classes"),
        ({"opponents": ["randon"]}, "random"),
        ({"opponents": ["random", "random"]}, "Add a seat"),
    ],
)
def test_bad_settings_are_refused_at_once(settings, message):
    with pytest.raises(UnoArenaError, match=message):
        rl.env(**settings)


@pytest.mark.parametrize("variant", [*VARIANTS, *FILES], ids=lambda v: Path(v).stem)
def test_the_mask_stands_for_exactly_the_legal_actions(variant):
    encoding = Encoding(variant)
    for view in views(encoding.variant, 5):
        indexes = np.flatnonzero(encoding.mask(view))
        assert {encoding.action(view, index) for index in indexes} == set(view.legal_actions)
        for index in indexes:
            action = encoding.action(view, index)
            if action.target is None:
                assert encoding.actions[index] == action.name
            else:
                assert view.opponents[index - 12] == action.target


def test_an_observation_does_not_depend_on_hidden_cards():
    encoding = Encoding("zelda")
    for view in views("zelda", 3):
        other = Game.from_view(view, Random(0), record=True).view(view.seat)
        assert np.array_equal(encoding.observation(other), encoding.observation(view))


def test_an_observation_tells_what_happened():
    encoding = Encoding()
    mine = "red-5 wild-draw-four red-1 red-1 green-1 green-2 green-3"
    theirs = "blue-1 blue-2 blue-3 blue-4 blue-6 blue-7 blue-8"
    named = [name for pair in zip(mine.split(), theirs.split(), strict=True) for name in pair]
    deck = list(map(str, encoding.variant.deck))
    for name in reversed([*named, "red-9", "green-8"]):
        deck.insert(0, deck.pop(len(deck) - 1 - deck[::-1].index(name)))
    game = Game(dealer=1, deck=deck)
    for action in ("play red-5", "play wild-draw-four", "color green"):
        game.apply(action)

    def lit(seat, part):
        values = encoding.observation(game.view(seat))[encoding.parts[part]]
        return {int(i): round(float(values[i]), 2) for i in np.flatnonzero(values)}

    assert lit(0, "hand") == {1: 1.0, 27: 0.5, 28: 0.5, 29: 0.5}
    assert (lit(1, "color"), lit(1, "color_before")) == ({2: 1}, {0: 1})
    assert lit(1, "hand_sizes") == {0: 0.4, 1: 0.25}
    assert (lit(0, "drew_on"), lit(1, "drew_on"), lit(1, "named")) == ({4: 1}, {0: 1}, {6: 1})
    assert (lit(1, "penalty"), lit(1, "decision"), lit(0, "decision")) == ({0: 0.2}, {2: 1}, {})


def test_an_encoding_refuses_a_view_with_other_cards():
    with pytest.raises(UnoArenaError, match=r"view\.variant"):
        Encoding().observation(next(views(Encoding(FILES[0]).variant, 2)))


def test_a_policy_is_asked_once_for_each_variant_in_a_batch():
    batches = []

    class Last(PolicyBot):
        @classmethod
        def policy(cls, observations, masks):
            batches.append(len(observations))
            return np.tile(np.arange(masks.shape[1]), (len(masks), 1))

    variants = ["zelda", Encoding(FILES[0]).variant] * 2
    asked = [next(views(variant, 2, seed)) for seed, variant in enumerate(variants)]
    actions = Last.decide_batch([Last() for _ in asked], asked)
    assert batches == [2, 2]
    assert actions == [max(view.legal_actions, key=lambda action: action.id) for view in asked]


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ([0], "draw"),
        (np.full((1, 77), -np.inf), "draw"),
        (np.full((1, 77), np.nan), "draw"),
        ([1], "not legal"),
        (np.zeros((1, 5)), r"shape \(1, 5\)"),
        (None, r"shape \(\)"),
    ],
)
def test_a_policys_answer_is_legal_or_explained(answer, outcome):
    class Fixed(PolicyBot):
        @classmethod
        def policy(cls, observations, masks):
            return answer

    view = next(views("wilderness", 2))
    if outcome == "draw":
        assert str(Fixed().decide(view)) == "draw"
    else:
        with pytest.raises(UnoArenaError, match=outcome):
            Fixed().decide(view)


def test_a_policy_bot_needs_no_pettingzoo_and_the_environment_says_what_to_install():
    script = """
import sys
sys.modules["pettingzoo"] = sys.modules["gymnasium"] = None
from unoarena.rl import PolicyBot, env
try:
    env()
except ImportError as error:
    print(error)
"""
    assert "pip install '.[rl]'" in python("-c", script)


@pytest.mark.slow
def test_the_example_learns_to_beat_random(tmp_path):
    folder = shutil.copytree(PROJECT / "examples" / "bots" / "learner", tmp_path / "learner")
    python(folder / "train.py", "2")
    report = python(PROJECT / "benchmarks" / "house_bots.py", folder, "random", "--games", "600")
    rate, margin = map(float, re.search(r"([\d.]+)% \S+ ([\d.]+)%", report).groups())
    assert rate - margin > 50
