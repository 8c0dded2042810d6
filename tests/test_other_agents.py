"""What other people's agents need: SB3's batch, time limits, attributes and uniform infos."""

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize
from support import SMALL

from teachenv import InputError, as_teacher, evaluate, sb3_vec_env

ID = "MultiSkillReview-v0"


@pytest.mark.parametrize(
    "arguments",
    [{}, {"observations": "dict"}, {"max_episode_steps": 4}, {"actions": "priority"}],
)
def test_the_native_batch_equals_sb3s_own(arguments):
    arguments = arguments | {"scenario": SMALL}
    ours = sb3_vec_env(ID, 3, seed=5, **arguments)
    theirs = make_vec_env(ID, 3, seed=5, env_kwargs=arguments)
    np.testing.assert_equal(ours.reset(), dict_or_array(theirs.reset()))
    ours.action_space.seed(0)
    for _ in range(2 * SMALL.steps + 1):
        np.testing.assert_equal(get_action_masks(ours), get_action_masks(theirs))
        actions = np.array([ours.action_space.sample() for _ in range(3)])
        *our_arrays, our_infos = ours.step(actions)
        *their_arrays, their_infos = theirs.step(actions)
        np.testing.assert_equal(our_arrays, list(map(dict_or_array, their_arrays)))
        for mine, other in zip(our_infos, their_infos, strict=True):
            assert mine.pop("TimeLimit.truncated", False) == other.pop("TimeLimit.truncated")
            if "episode" in other:
                monitored = other.pop("episode") | {"t": mine["episode"]["t"]}
                assert mine.pop("episode") == pytest.approx(monitored, abs=1e-6)
            np.testing.assert_equal(mine, {k: v for k, v in other.items() if v is not None})


def dict_or_array(value):
    return dict(value) if isinstance(value, dict) else value


def test_a_model_trained_on_the_native_batch_is_a_teacher():
    envs = sb3_vec_env(ID, 4, scenario=SMALL, knowledge="history", observations="outlook")
    model = MaskablePPO("MlpPolicy", VecNormalize(envs), n_steps=16, n_epochs=1, seed=0).learn(64)
    assert {episode["l"] for episode in model.ep_info_buffer} == {SMALL.steps}
    assert evaluate_policy(model, model.get_env(), 4, warn=False)[0] > 0
    row = evaluate([model], SMALL, runs=2, students=2).summary().iloc[0]
    assert (row["knowledge"], row["infeasible"]) == ("history", 0)


@pytest.mark.parametrize(
    ("id", "arguments", "message"),
    [
        ("teachenv/Timeing-v0", {}, "Did you mean"),
        ("DemonstrationTeaching-v0", {}, "no native batch"),
        (ID, {"autoreset_mode": "NextStep"}, "same step"),
        (ID, {"max_episode_steps": 0}, "max_episode_steps must be"),
    ],
)
def test_bad_requests_for_a_batch_are_refused(id, arguments, message):
    with pytest.raises(InputError, match=message):
        sb3_vec_env(id, 2, **arguments)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("limit", [2, SMALL.steps, -1])
def test_a_time_limit_and_final_observations_equal_gymnasiums_own(mode, limit):
    settings = {"scenario": SMALL, "max_episode_steps": limit}
    native = gym.make_vec(ID, 2, autoreset_mode=mode, **settings)
    singles = gym.make_vec(ID, 2, "sync", {"autoreset_mode": mode}, **settings)
    for envs in (native, singles):
        envs.reset(seed=0)
    for _ in range(SMALL.steps + 3):
        ours = native.step(np.zeros(2, int))
        theirs = singles.step(np.zeros(2, int))
        np.testing.assert_equal(ours[:4], theirs[:4])
        if "final_obs" in theirs[4]:
            mine = ours[4]["final_obs"]
            assert (mine.dtype, mine.shape) == (object, (2,))
            np.testing.assert_equal(list(mine), list(theirs[4]["final_obs"]))


def test_the_rows_share_what_set_attr_sets():
    envs = gym.make_vec(ID, 2, scenario=SMALL)
    envs.set_attr("render_mode", ["ansi", "ansi"])
    envs.reset(seed=0)
    assert envs.get_attr("render_mode") == ("ansi", "ansi")
    assert all(isinstance(text, str) for text in envs.render())
    for name, values in (("note", [1, 2]), ("note", [1]), ("scenario", "atypical")):
        with pytest.raises(InputError, match=name):
            envs.set_attr(name, values)


@pytest.mark.parametrize("actions", ["subset", "priority"])
def test_uniform_infos_have_the_same_keys_and_types_and_the_usual_values(actions):
    uniform, usual = (
        gym.make(ID, scenario=SMALL, actions=actions, uniform_info=flag) for flag in (True, False)
    )
    types = {key: type(value) for key, value in uniform.reset(seed=0)[1].items()}
    usual.reset(seed=0)
    for _ in range(SMALL.steps):
        action = usual.action_space.sample()
        info = uniform.step(action)[4]
        assert {key: type(value) for key, value in info.items()} == types
        for key, value in usual.step(action)[4].items():
            np.testing.assert_equal(info.get(key), value)
    assert info["acp_r"] > 0


def test_as_teacher_takes_a_shipped_teachers_name():
    runs = evaluate({"name": "ppo", "made": as_teacher("ppo")}, runs=2, students=1).runs
    by_name, made = (own["acp_r"].tolist() for _, own in runs.groupby("teacher"))
    assert by_name == made
