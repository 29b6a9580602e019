import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from tests.support.authoring import forgetting_bots
from tests.support.project import PROJECT
from unoarena import IllegalActionError, rl
from unoarena.bots import Greedy

SLY = f"{PROJECT}/sdk/unoarena/bots/samples/sly.py(bonus=1)"


@pytest.mark.filterwarnings("error", "ignore:.*not having a spec")
@pytest.mark.parametrize(
    "settings", [{}, {"variant": "zelda", "seats": 4, "opponents": [Greedy], "render_mode": "ansi"}]
)
def test_it_passes_gymnasiums_own_checks(settings):
    check_env(rl.single_env(**settings))


def finish(env):
    """The game's events, when the agent takes its last legal action each time."""
    over = False
    while not over:
        _, reward, over, _, _ = env.step(np.flatnonzero(env.action_masks())[-1])
    assert reward == (1 if env.game.winner == 0 else -1 / (env.game.seats - 1))
    return list(map(str, env.game.events))


def test_an_action_outside_the_mask_is_replaced_by_the_passive_one_and_flagged():
    env = rl.single_env()
    env.reset(seed=0)
    heard = len(env.game.events)
    with pytest.raises(IllegalActionError):
        env.step(77)
    assert env.step(20)[4] == {"illegal_action": True}
    assert str(env.game.events[heard]).startswith("0: draw")
    finish(env)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_the_state_shows_every_hand_by_place():
    env = rl.env(seats=3)
    env.reset(seed=1)
    state, view = env.state(), env.game.view(env.game.seat)
    assert state in env.state_space
    assert np.array_equal(state[:288], env.observe(env.agent_selection)["observation"])
    shown = [set(np.flatnonzero(hand)) for hand in state[288:].reshape(9, 56)]
    assert shown == [{card.id for card in env.game.hand(x)} for x in view.opponents] + [set()] * 7


@pytest.fixture
def mid_game(tmp_path):
    (tmp_path / "bot.toml").write_text(f"run = ['{sys.executable}', '-u', 'first.py']")
    (tmp_path / "first.py").write_text("import sys\nfor line in sys.stdin: print(0)")
    with forgetting_bots():
        opponents = ["random", "tactician", "champion", SLY, Greedy, str(tmp_path)]
        env = rl.single_env(seats=7, opponents=opponents)
        env.reset(seed=3)
        for _ in range(3):
            env.step(np.flatnonzero(env.action_masks())[-1])
        yield env
        env.close()


def test_a_copy_with_opponents_of_every_kind_goes_on_as_the_original_does(mid_game):
    twin, pickled = copy.deepcopy(mid_game), pickle.dumps(mid_game)
    script = (
        "import pickle, sys; from tests.sdk.rl.test_single_env import finish; "
        "env = pickle.load(sys.stdin.buffer); print(finish(env)); env.close()"
    )
    command = [sys.executable, "-c", script]
    elsewhere = subprocess.run(command, input=pickled, cwd=PROJECT, capture_output=True)
    events = finish(twin)
    assert events == finish(mid_game)
    assert elsewhere.stdout.decode().strip() == str(events), elsewhere.stderr


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_the_pettingzoo_environment_can_be_copied_too(clone):
    env = rl.env(seats=3, opponents=["tactician"])
    env.reset(seed=0)
    twin = clone(env)
    for each in (env, twin):
        while not each.game.over:
            each.step(np.flatnonzero(each.last()[0]["action_mask"])[-1])
    assert twin.game is not env.game
    assert twin.game.events == env.game.events
