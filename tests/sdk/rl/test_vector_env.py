import copy
import pickle

import gymnasium
import numpy as np
import pytest

from tests.support.project import PROJECT
from unoarena import Game, IllegalActionError, UnoArenaError, rl
from unoarena.rl._tables import Tables
from unoarena.rules._actions import STAY_SILENT
from unoarena.sim._positions import load_game
from unoarena.sim._rules import flatten


def eager(observations, masks):
    """Scores that put the last legal action first, such as a card, but that call UNO."""
    scores = np.tile(np.arange(masks.shape[1]), (len(masks), 1))
    return np.where(scores == STAY_SILENT, 0, scores)


def actions_for(seen):
    return (eager(None, seen["action_mask"]) * seen["action_mask"]).argmax(axis=1)


def run(env, steps, seed=0):
    seen, _ = env.reset(seed=seed)
    history = []
    for _ in range(steps):
        history.append(env.step(actions_for(seen)))
        seen = history[-1][0]
    return history


def digest(history):
    return b"".join(
        seen["observation"].tobytes() + rewards.tobytes() for seen, rewards, *_ in history
    )


def test_it_keeps_gymnasiums_rules_for_the_step_after_a_game():
    env = rl.vector_env("zelda", 3, opponents=["greedy", "heuristic"], num_envs=64)
    assert isinstance(env, gymnasium.vector.VectorEnv)
    history = run(gymnasium.wrappers.vector.RecordEpisodeStatistics(env), 80)
    before = np.zeros(64, bool)
    for seen, rewards, terminated, truncated, infos in history:
        assert seen in env.observation_space
        assert np.array_equal(seen["action_mask"].sum(axis=1) < 2, terminated)
        assert np.array_equal(rewards != 0, terminated)
        assert not (truncated | (before & terminated)).any()
        assert terminated.any() == ("episode" in infos)
        before = terminated
    assert set(np.concatenate([rewards for _, rewards, *_ in history])) == {1, 0, -0.5}


def test_in_same_step_mode_a_new_game_comes_at_once_with_the_last_of_the_old():
    usual, prompt = (
        rl.vector_env(num_envs=1, autoreset_mode=x) for x in ("next-step", "same-step")
    )
    old, new = run(usual, 200), run(prompt, 200)
    end = next(step for step, result in enumerate(old) if result[2][0])
    assert (new[end][1], new[end][2]) == (old[end][1], True)
    assert np.array_equal(new[end][0]["observation"], old[end + 1][0]["observation"])
    assert np.array_equal(new[end][4]["final_obs"][0]["observation"], old[end][0]["observation"][0])


def test_a_seed_fixes_the_games_on_any_number_of_threads():
    one, two = (rl.vector_env(num_envs=4100, threads=threads) for threads in (1, 2))
    assert (
        digest(run(one, 3)) == digest(run(two, 3)) == digest(run(one, 3)) != digest(run(two, 3, 1))
    )
    assert len(np.unique(one.reset()[0]["observation"], axis=0)) == 4100


class Eager(rl.PolicyBot):
    @classmethod
    def setup(cls):
        cls.policy = staticmethod(eager)


@pytest.mark.parametrize("opponents", [[eager], [Eager, eager, eager]])
def test_a_policy_against_itself_wins_its_share(opponents):
    env = rl.vector_env(
        PROJECT / "examples/variants/crossfire.toml", 4, opponents=opponents, num_envs=512
    )
    results = np.concatenate([rewards[over] for _, rewards, over, *_ in run(env, 80)])
    assert len(results) > 1000
    assert np.mean(results == 1) == pytest.approx(0.25, abs=0.04)


def test_an_opponents_policy_sees_its_own_seat_and_only_when_it_has_a_choice():
    hands = []

    def watching(observations, masks):
        assert (masks.sum(axis=1) > 1).all()
        hands.append(observations[0, env.encoding.parts["hand"]].nonzero()[0].tolist())
        assert hands[-1] == env._tables.rows["hands"][0, 2].nonzero()[0].tolist()
        return masks.argmax(axis=1)

    env = rl.vector_env(seats=3, opponents=["random", watching], num_envs=1)
    run(env, 20)
    assert hands


def test_the_state_is_the_encodings():
    game = Game("mario-kart", 5, seed=2)
    encoding = rl.Encoding(game.variant)
    for _ in range(30):
        tables = Tables(encoding, 1, 5, "round", 500, threads=1)
        load_game(flatten(game.variant), game, tables.rows[0])
        assert np.array_equal(tables.state(0)[0], encoding.state(game, 0))
        game.apply(game.legal_actions()[0])
    assert any(event.kind == "reverse" for event in game.events)
    env = rl.vector_env(num_envs=3)
    env.reset()
    assert env.state()[0] in env.single_state_space


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_as_the_original_does(clone):
    env = rl.vector_env(seats=3, opponents=["random", eager], num_envs=8)
    actions = actions_for(run(env, 5)[-1][0])
    twin = clone(env)
    assert digest([twin.step(actions)]) == digest([env.step(actions)])


@pytest.mark.parametrize("action", [1, -1, 77, 2**40])
def test_an_illegal_action_is_refused_and_changes_nothing(action):
    env = rl.vector_env(num_envs=4)
    actions = actions_for(env.reset(seed=0)[0])
    before = env.state()
    with pytest.raises(IllegalActionError, match=f"action {action} in row 2.*The mask allows: 0"):
        env.step(np.where(np.arange(4) == 2, action, actions))
    assert np.array_equal(env.state(), before)
    env.step(actions.tolist())


def test_actions_of_the_wrong_kind_and_steps_before_a_reset_are_explained():
    env = rl.vector_env(num_envs=4)
    for early in (lambda: env.step([0] * 4), env.state, env.action_masks):
        with pytest.raises(gymnasium.error.ResetNeeded):
            early()
    env.reset()
    for actions in ([0], [0.0] * 4, None):
        with pytest.raises(UnoArenaError, match=r"whole numbers with shape \(4,\)"):
            env.step(actions)
    with pytest.raises(IllegalActionError, match="The policy in seat 1 gave action 20"):
        rl.vector_env(opponents=[lambda seen, masks: [20] * len(seen)]).reset()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seats": 11}, "2 to 10 seats"),
        ({"scoring": "point"}, "points"),
        ({"num_envs": 10**6}, "from 1 to 131,072"),
        ({"opponents": "random"}, "a list"),
        ({"opponents": []}, "not 0"),
        ({"opponents": ["random"] * 2, "seats": 4}, "give 3 opponents"),
        ({"opponents": ["tactician"]}, "rl.single_env"),
        ({"autoreset_mode": "never"}, "'next-step' or 'same-step'"),
    ],
)
def test_bad_settings_are_refused_at_once(settings, message):
    with pytest.raises(UnoArenaError, match=message):
        rl.vector_env(**settings)
