"""Teaching by demonstration, against soft value iteration and drives written out in full."""

import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy.special import logsumexp
from support import play

from teachenv import InputError
from teachenv.demonstration import roads as task
from teachenv.demonstration.simulation import STUDENTS, RoadSimulation
from teachenv.demonstration.teachers import FIXED
from teachenv.support.randomness import Stream, run_keys, seed_keys

ID = "DemonstrationTeaching-v0"
TRUE = np.array([-1, -0.5, -5, -10, 1, -2, -5, 0, -6])
#: By lane and action (straight, left, right), the chance of each next lane.
MOVES = np.array([[[1, 0], [0.5, 0.5], [0, 1]], [[0, 1], [1, 0], [0.5, 0.5]]])
DISCOUNTS = 0.99 ** np.arange(10)
each_student = pytest.mark.parametrize("student", STUDENTS)


def runs(count):
    return run_keys(seed_keys([1]), Stream.TUNING, range(count))


def partly_taught(student, count=1):
    """With any weights. Copies of one student on one set of roads, each with its own luck."""
    simulation = RoadSimulation(student, runs(count))
    simulation.taught.__init__(simulation.taught.roads[:1].repeat(count, axis=0))
    simulation.weights[:] = np.random.default_rng(0).normal(0, 1.5, 9)
    simulation.taught.follow(simulation.weights)
    return simulation, simulation.taught.roads[0], simulation.weights[0].copy()


def soft_value_iteration(road, weights):
    """The chances of each action by row and lane, and the start's value."""
    values = np.zeros(2)
    policy = []
    for cells in road[::-1]:
        q = (cells @ weights)[:, None] + 0.99 * MOVES @ values
        values = logsumexp(q, axis=1)
        policy.insert(0, np.exp(q - values[:, None]))
    return np.array(policy), values[0]


def visits(road, weights):
    lanes = [np.array([1.0, 0.0])]
    for chances in soft_value_iteration(road, weights)[0][:-1]:
        lanes.append(np.einsum("l,la,lan->n", lanes[-1], chances, MOVES))
    return np.array(lanes)


def counts(road, weights):
    return np.einsum("r,rl,rlf->f", DISCOUNTS, visits(road, weights), road)


def test_roads_are_of_their_kinds():
    roads = task.draw_roads(runs(200)).reshape(200, 8, 5, 10, 2, 9)
    stone, grass, car, pedestrian, hov, car_ahead, pedestrian_ahead, police, both = range(9)
    expected = np.zeros((8, 2, 9))
    expected[1, :, car] = 0.25
    expected[[3, 5], :, car] = 0.2
    expected[2, 1, stone] = expected[[4, 6], 1, grass] = expected[7, 1, hov] = 1
    expected[3, :, stone] = expected[5, :, grass] = expected[7, :, police] = 0.2
    expected[6, :, pedestrian] = 0.05
    expected[7, 1, both] = 0.2
    expected[..., [car_ahead, pedestrian_ahead]] = 0.9 * expected[..., [car, pedestrian]]
    assert roads.mean(axis=(0, 2, 3)) == pytest.approx(expected, abs=0.015)
    assert (roads[:, 7, ..., police].sum(axis=2) == 2).all()
    for near, thing in ((car_ahead, car), (pedestrian_ahead, pedestrian)):
        assert np.array_equal(roads[..., :-1, :, near], roads[..., 1:, :, thing])


def test_the_gaps_are_those_of_soft_value_iteration_and_progress_is_on_other_roads():
    simulation = RoadSimulation("demonstrations", runs(1))
    simulation.step(np.array([7]))
    taught = simulation.taught.roads[0]
    unseen = simulation.unseen.roads[0]
    weights = -0.17 * (counts(taught[7], np.zeros(9)) - counts(taught[7], TRUE))
    assert simulation.weights[0] == pytest.approx(weights)

    def true_rewards(roads, weights):
        return np.array([counts(road, weights) @ TRUE for road in roads])

    gaps = true_rewards(taught, TRUE) - true_rewards(taught, weights)
    assert simulation.observe()["reward_gap"][0] == pytest.approx(gaps, abs=1e-5)
    expert, new, now = (true_rewards(unseen, w).sum() for w in (TRUE, np.zeros(9), weights))
    assert simulation.progress()[0] == pytest.approx((now - new) / (expert - new))
    assert not np.array_equal(taught, unseen)


def test_feature_counts_agree_with_sampled_drives():
    simulation, roads, weights = partly_taught("rewards")
    rng = np.random.default_rng(1)
    drives = 4000
    exact = task.feature_counts(simulation.taught.roads, simulation.taught.visits)[0]
    for number in range(0, 40, 5):
        policy, _ = soft_value_iteration(roads[number], weights)
        lanes = np.zeros(drives, int)
        sampled = np.zeros((drives, 9))
        for row in range(10):
            sampled += DISCOUNTS[row] * roads[number, row, lanes]
            actions = (rng.random((drives, 1)) > policy[row, lanes].cumsum(axis=1)).sum(axis=1)
            lanes = lanes + np.array([0, -1, 1])[actions]
            lanes = np.where((lanes < 0) | (lanes > 1), rng.integers(2, size=drives), lanes)
        error = abs(sampled.mean(axis=0) - exact[number])
        assert (error <= 4 * sampled.std(axis=0) / drives**0.5 + 5e-3).all()


@each_student
def test_the_gradient_agrees_with_finite_differences(student):
    simulation, roads, weights = partly_taught(student)
    gradients = simulation.gradient(simulation.taught.visits)[0]
    for road, gradient in zip(roads[::5], gradients[::5], strict=True):
        shown = counts(road, TRUE)
        driven = visits(road, weights)

        def loss(w, road=road, shown=shown, driven=driven):
            if student == "demonstrations":
                return soft_value_iteration(road, w)[1] - w @ shown
            return (driven * (road @ w - road @ TRUE) ** 2).sum() / 10 / 2

        slopes = [(loss(weights + h) - loss(weights - h)) / 2e-5 for h in 1e-5 * np.eye(9)]
        assert gradient == pytest.approx(slopes, abs=1e-6)


def test_practice_is_one_drive_whose_mean_step_is_the_observed_gradient():
    simulation, _, weights = partly_taught("rewards", 300)
    expected = simulation.observe()["gradient"][0].reshape(40, 9)[17]
    simulation.step(np.full(300, 17))
    steps = (weights - simulation.weights) / 0.17
    assert steps.std(axis=0).max() > 0.05
    assert (abs(steps.mean(axis=0) - expected) <= 4 * steps.std(axis=0) / 300**0.5 + 1e-6).all()


def test_each_fixed_teacher_follows_its_rule_from_only_what_it_knows():
    simulation, roads, weights = partly_taught("demonstrations")
    g = np.array([counts(road, weights) - counts(road, TRUE) for road in roads])
    for name, known, merit in [
        ("omniscient", ["weight_error", "gradient"], -((weights - 0.17 * g - TRUE) ** 2).sum(1)),
        ("black-box", ["reward_gap"], -g @ TRUE),
        ("steepest", ["gradient"], g @ g.sum(axis=0)),
    ]:
        observation = {key: simulation.observe()[key] for key in known}
        assert merit[FIXED[name].choose(observation, np.ones(1))] == pytest.approx(merit.max())
    luck = RoadSimulation("rewards", runs(400)).teachers_luck()
    assert set(FIXED["agnostic"].choose({}, luck)) == set(range(40))


@each_student
@pytest.mark.parametrize("observations", ["flat", "dict"])
def test_both_checkers_pass_without_warnings(student, observations):
    from stable_baselines3.common.env_checker import check_env as check_for_sb3

    env = gym.make(ID, student=student, observations=observations).unwrapped
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env, skip_render_check=(student, observations) != ("rewards", "flat"))
        check_for_sb3(env, skip_render_check=False)


@each_student
def test_v0_keeps_its_recorded_behaviour(student, recorded):
    """A change that fails this test needs a new environment id, not a new recording."""
    env = gym.make(ID, student=student)
    observations, rewards, infos = play(env, lambda *_: env.unwrapped.action_of("agnostic"), seed=7)
    digests = observations @ np.cos(np.arange(observations.shape[1]))
    recorded(f"{ID} {student}", [*digests, *rewards, infos[-1]["final_progress"]])
    mean = np.mean([info["progress"] for info in infos])
    assert (sum(rewards), infos[-1]["mean_progress"]) == pytest.approx((mean, mean))
    assert all(map(env.observation_space.contains, observations))


def test_named_arrays_flatten_to_the_flat_observation_and_survive_pickling():
    named = gym.make(ID, observations="dict")
    flat = gym.make(ID)
    for env in (named, flat):
        env.reset(seed=3)
    observation, *_ = pickle.loads(pickle.dumps(named)).step(8)
    assert np.array_equal(gym.spaces.flatten(named.observation_space, observation), flat.step(8)[0])


def test_the_rendering_shows_the_roads_and_the_last_choice():
    text, picture = (gym.make(ID, render_mode=mode) for mode in ("ansi", "rgb_array"))
    for env in (text, picture):
        env.reset(seed=0)
    before = picture.render()
    for env in (text, picture):
        env.step(0)  # An empty road teaches nothing, so only the title and the frame change.
    title, _, numbers, *rows = text.render().splitlines()
    assert title == "Step 1 of 50, progress 0.000, last road 0"
    cells = np.array([row.split() for row in rows[9::-1]]).T
    assert numbers.split()[10] == "10"
    assert set(cells[10]) == {".s"}
    cars = text.unwrapped._simulation.taught.roads[0, 5, :, :, 2]
    assert [[letter == "C" for letter in row] for row in cells[5]] == cars.tolist()
    changed = (picture.render() != before).any(axis=2)[90:].any(axis=0)
    assert 0 < np.flatnonzero(changed).max() < before.shape[1] / 10


def test_mistakes_with_the_environment_are_named():
    with pytest.raises(InputError, match="Did you mean 'rewards'"):
        gym.make(ID, student="reward")
    env = gym.make(ID).unwrapped
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)
    env.reset()
    for action in (-1, 40, 1.5, "3", [1, 2], None):
        with pytest.raises(InputError, match="from 0 to 39"):
            env.step(action)
    play(env, lambda *_: np.array(3))
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)


def test_stock_ppo_trains_on_it():
    from stable_baselines3 import PPO

    model = PPO("MlpPolicy", ID, n_steps=100, batch_size=100, n_epochs=2, seed=0)
    before = model.policy.parameters_to_vector()
    after = model.learn(100).policy.parameters_to_vector()
    assert [episode["l"] for episode in model.ep_info_buffer] == [50, 50]
    assert 0 < abs(after - before).max() < 1
