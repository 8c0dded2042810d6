"""The three forms of observation, in environments and in a teacher's view."""

import json
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from support import ACTIONS, KNOWLEDGE, SMALL, Levels, play_randomly, random_course

from teachenv import InputError, Policy, Scenario, evaluate

ID = "MultiSkillReview-v0"
FORMS = ("flat", "dict", "events")


@pytest.mark.parametrize("observations", FORMS[1:])
@pytest.mark.parametrize("actions", ACTIONS)
@pytest.mark.parametrize("id", [ID, "FlashcardReview-v0"])
def test_both_checkers_pass_without_warnings(id, actions, observations):
    from stable_baselines3.common.env_checker import check_env as check_for_sb3

    env = gym.make(id, actions=actions, observations=observations).unwrapped
    with warnings.catch_warnings(action="error"):
        check_env(env)
        check_for_sb3(env)
    assert all(map(env.observation_space.contains, play_randomly(env)[0]))


@pytest.mark.parametrize("knowledge", KNOWLEDGE)
@pytest.mark.parametrize("actions", ACTIONS)
def test_the_flat_vector_is_the_named_arrays_in_the_manuals_order(actions, knowledge):
    course = "progress reviews_left_per_skill reviews_left_today reviews_today time_to_next_sitting"
    course += " time_to_first_test time_to_last_test ability"
    skill = "feasible age idle attempts wins attempts_today strength recall retention win_gain"
    skill += " failure_gain " + ("decay rate level" if knowledge == "full" else "surprise")
    item = [f"item_skill_{m}" for m in range(3)] if actions == "item" else []
    settings = {"scenario": SMALL.replace(student=Levels), "actions": actions}
    flat, named = (
        play_randomly(gym.make(ID, knowledge=knowledge, observations=form, **settings))[0]
        for form in FORMS[:2]
    )
    parts = [course.split(), skill.split(), item, ["action_difficulty"], ["action_mask"]]
    for vector, arrays in zip(flat, named, strict=True):
        assert sorted(arrays) == sorted(name for part in parts for name in part)
        rebuilt = [np.column_stack([arrays[n] for n in part]).ravel() for part in parts if part]
        assert np.array_equal(np.concatenate(rebuilt), vector)


def test_the_mask_inside_serves_sampling_and_a_parameter_may_share_a_features_name():
    class Clash(Levels):
        name = "test-clash"
        student_skill_parameters = {"level": 0, "recall": 7}

    env = gym.make(ID, scenario=SMALL.replace(student=Clash), observations="dict")
    observation, info = env.reset(seed=0)
    assert np.array_equal(observation["action_mask"], info["action_mask"])
    assert env.step(env.action_space.sample(mask=observation["action_mask"]))[-1]["feasible"]
    assert observation["recall"].max() < 1 < observation["recall_parameter"].min() == 7


def test_events_tell_only_the_item_the_outcome_and_the_time():
    course = random_course(np.random.default_rng(0))
    scenario = Scenario.from_das3h(**course, answers="drawn", reviews_per_week=9)
    rows, _, infos = play_randomly(gym.make(ID, scenario=scenario, observations="events"), seed=1)
    days = [*scenario.calendar.review_days, 21]
    assert rows[0] == pytest.approx([0, 0, 0, 0, 7 / 63, 0, 0, 0, 0])
    assert len({(info["feasible"], info["correct"]) for info in infos}) == 3
    for step, (row, info) in enumerate(zip(rows[1:], infos, strict=True)):
        skills = course["item_skills"][info["item"]] if info["feasible"] else []
        wait = days[step + 1] - days[step]
        outcome = [info["correct"], info["feasible"] and not info["correct"]]
        expected = [(info["item"] + 1) / 16, *outcome, wait / (wait + 28), days[step + 1] / 63]
        assert row == pytest.approx(np.r_[expected, np.isin(range(4), skills)], abs=1e-6)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("observations", FORMS[1:])
def test_vector_rows_equal_single_environments(observations, mode):
    settings = {"scenario": SMALL, "observations": observations}
    native = gym.make_vec(ID, 2, autoreset_mode=mode, **settings)
    singles = gym.make_vec(ID, 2, "sync", {"autoreset_mode": mode}, **settings)
    np.testing.assert_equal(native.reset(seed=0)[0], singles.reset(seed=0)[0])
    for _ in range(8):
        ours = native.step(np.zeros(2, int))
        theirs = singles.step(np.zeros(2, int))
        assert native.observation_space.contains(ours[0])
        np.testing.assert_equal(ours[:4], theirs[:4])
        np.testing.assert_equal(*(list(each[4].get("final_obs", ())) for each in (ours, theirs)))


@pytest.mark.parametrize("knowledge", KNOWLEDGE)
@pytest.mark.parametrize("observations", FORMS)
@pytest.mark.parametrize("actions", ["subset", "item"])
def test_a_teachers_observation_is_the_environments(actions, knowledge, observations):
    settings = {"actions": actions, "knowledge": knowledge, "observations": observations}
    scenario = SMALL.replace(answers="drawn", spillover=0.5, miss_rate=0.2)
    envs = gym.make_vec(ID, 3, scenario=scenario, **settings)
    rng = np.random.default_rng(0)
    seen = []

    def spy(view):
        seen.append(view.observation)
        return np.zeros(3, int)

    vars(spy).update(settings)
    policy = Policy(spy, envs)
    observation, _ = envs.reset(seed=0)
    for step in range(scenario.steps):
        policy(observation)
        np.testing.assert_equal(seen[step], observation)
        observation = envs.step(rng.integers(envs.single_action_space.n, size=3))[0]


def test_a_teacher_may_keep_its_own_things_under_the_name_observations():
    class Keeper:
        observations = []

        def act(self, view):
            self.observations.append(view.observation.shape)
            return view.random()

    evaluate(Keeper, SMALL, runs=2, students=1)
    assert Keeper.observations == [(2, 8 + 4 * 12 + 2 * 4)] * SMALL.steps


@pytest.mark.parametrize(
    "scenario", [{"base": "atypical", "skills": 3}, Scenario.load("atypical", skills=3).settings]
)
def test_a_scenario_as_a_dictionary_keeps_the_spec_json(scenario):
    env = gym.make(ID, scenario=scenario, observations="dict")
    assert env.scenario == Scenario.load("atypical", skills=3)
    again = gym.make(EnvSpec.from_json(env.spec.to_json()))
    np.testing.assert_equal(again.reset(seed=0), env.reset(seed=0))
    assert json.loads(env.spec.to_json())["kwargs"]["scenario"] == scenario
    assert evaluate("random", scenario, runs=1, students=1).scenario == env.scenario


def test_bad_forms_and_keys_are_named():
    with pytest.raises(InputError, match="flat, dict, events"):
        gym.make(ID, observations="named")
    with pytest.raises(InputError, match="Did you mean 'skills'"):
        gym.make(ID, scenario={"skils": 3})
