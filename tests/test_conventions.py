"""Gymnasium's conventions for seeds and vector environments, and a Policy's argument."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import FrameStackObservation, NormalizeObservation, RecordEpisodeStatistics
from support import SMALL, play, play_randomly

from teachenv import InputError, Policy

ID = "MultiSkillReview-v0"


@pytest.mark.parametrize("id", [ID, "FlashcardReview-v0"])
@pytest.mark.parametrize("make", [gym.make, lambda id: gym.make_vec(id, 3)])
def test_np_random_seed_replays_unseeded_episodes(id, make):
    env = make(id)
    unseeded = [env.reset()[0], env.reset()[0]]
    assert np.array_equal(unseeded, [env.reset(seed=env.np_random_seed)[0], env.reset()[0]])
    assert not np.array_equal(unseeded[0], make(id).reset()[0])


def test_a_generator_set_by_hand_decides_the_episode():
    observations = []
    for seed in (1, 1, 2):
        env = gym.make(ID)
        env.np_random = np.random.default_rng(seed)
        observations.append(env.reset()[0].tolist())
    assert observations[0] == observations[1] != observations[2]


def test_rows_without_a_seed_go_on_as_gymnasiums_own_do():
    native = gym.make_vec(ID, 2)
    singles = gym.make_vec(ID, 2, "sync")
    for seed in ([3, 4], [1, None], None, [None, 7], [None, None]):
        assert np.array_equal(native.reset(seed=seed)[0], singles.reset(seed=seed)[0])
        assert native.get_attr("np_random_seed") == singles.get_attr("np_random_seed")
    fresh = gym.make_vec(ID, 2)
    rows = fresh.reset(seed=[1, None])[0]
    for row, seed in zip(rows, fresh.get_attr("np_random_seed"), strict=True):
        assert np.array_equal(row, gym.make(ID).reset(seed=seed)[0])


@pytest.mark.parametrize(
    "name", ["action_masks", "render", "scenario", "subsets", "action_space", "render_mode"]
)
def test_call_and_get_attr_equal_gymnasiums_own(name):
    native, singles = (gym.make_vec(ID, 2, mode, render_mode="ansi") for mode in (None, "sync"))
    for envs in (native, singles):
        envs.reset(seed=0)
    np.testing.assert_equal(native.call(name), singles.call(name))
    np.testing.assert_equal(native.get_attr(name), singles.get_attr(name))


def test_episode_statistics_are_right_when_resetting_in_the_same_step():
    envs = gym.make_vec(ID, 2, scenario=SMALL, autoreset_mode="SameStep")
    envs = gym.wrappers.vector.RecordEpisodeStatistics(envs)
    envs.reset(seed=0)
    for _ in range(2 * SMALL.steps):
        envs.step(np.zeros(2, int))
    assert list(envs.length_queue) == [SMALL.steps] * 4


def test_a_policy_refuses_a_stored_observation():
    env = RecordEpisodeStatistics(gym.make(ID, scenario=SMALL))
    policy = Policy("greedy-multi", env)
    stored = play_randomly(env)[0]
    with pytest.raises(InputError, match="not the environment's present observation"):
        policy(stored[0])
    env.reset(seed=0)
    assert policy(stored[0]) == policy(stored[0].tolist()) == policy()
    with pytest.raises(InputError, match="not the environment's present observation"):
        policy(stored[1])


@pytest.mark.parametrize("wrap", [NormalizeObservation, lambda env: FrameStackObservation(env, 2)])
def test_a_policy_works_behind_a_wrapper_that_changes_observations(wrap):
    env = wrap(gym.make(ID, scenario=SMALL))
    policy = Policy("greedy-multi", env)
    stored = play(env, lambda observation, _: policy(observation))[0]
    env.reset(seed=0)
    with pytest.raises(InputError, match="not the environment's present observation"):
        list(map(policy, stored))
