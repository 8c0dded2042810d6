import copy
import pickle
import warnings
from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from support import (
    ACTIONS,
    KNOWLEDGE,
    SMALL,
    any_action,
    play,
    play_randomly,
    random_calendar,
    random_course,
)

import teachenv
from teachenv import InputError, Policy, Scenario
from teachenv.evaluation.comparison import HEURISTICS
from teachenv.evaluation.robustness import KINDS

ID = "MultiSkillReview-v0"
every_variant = pytest.mark.parametrize(("actions", "knowledge"), list(product(ACTIONS, KNOWLEDGE)))


@every_variant
@pytest.mark.parametrize("id", [ID, "FlashcardReview-v0"])
def test_both_checkers_pass_without_warnings(id, actions, knowledge):
    from stable_baselines3.common.env_checker import check_env as check_for_sb3

    env = gym.make(id, actions=actions, knowledge=knowledge).unwrapped
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env)
        check_for_sb3(env, skip_render_check=False)


def test_the_default_has_129_subsets_and_27_steps():
    env = gym.make(ID)
    assert env.action_space.n == len(env.unwrapped.subsets) == 129
    assert len(play_randomly(env)[1]) == 27


@every_variant
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_vector_rows_equal_single_environments_across_resets(actions, knowledge, mode):
    settings = {
        "scenario": SMALL.replace(answers="drawn"),
        "actions": actions,
        "knowledge": knowledge,
    }
    native = gym.make_vec(ID, 3, autoreset_mode=mode, **settings)
    singles = gym.make_vec(ID, 3, "sync", {"autoreset_mode": mode}, **settings)
    assert type(native) is not type(singles)
    assert np.array_equal(native.reset(seed=5)[0], singles.reset(seed=5)[0])
    native.action_space.seed(0)
    ends = 0
    for _ in range(22):
        action = native.action_space.sample()
        *ours, our_info = native.step(action)
        *theirs, their_info = singles.step(action)
        assert all(map(np.array_equal, ours, theirs))
        assert_same_info(our_info, their_info)
        ends += ours[2].all()
    assert ends == 3


def assert_same_info(ours, theirs):
    assert set(theirs) - {"action_mask", "_action_mask"} <= set(ours)
    for key, value in ours.items():
        if key == "final_info":
            assert_same_info(value, theirs[key])
        elif key == "final_obs":
            assert value.dtype == theirs[key].dtype
            assert np.array_equal(np.stack(value), np.stack(theirs[key]))
        else:
            assert np.array_equal(value, np.stack(theirs[key]))


@every_variant
@pytest.mark.parametrize(
    "changes",
    [{}, {"ability": "normal(0, 500)", "attempt_weights": "uniform(-900, 900)", "difficulty": 1e3}],
)
def test_observations_stay_in_bounds_for_whole_episodes(actions, knowledge, changes):
    env = gym.make(ID, scenario=Scenario(**changes), actions=actions, knowledge=knowledge)
    for seed in range(3):
        assert all(map(env.observation_space.contains, play_randomly(env, seed)[0]))


@pytest.mark.parametrize("objective", ["acp_r", "acp_l"])
@pytest.mark.parametrize("seed", range(8))
def test_rewards_sum_as_stated(objective, seed):
    rng = np.random.default_rng(seed)
    calendar = random_calendar(rng, 4) if seed % 4 else {}
    scenario = Scenario.from_das3h(
        **random_course(rng), **calendar, ability=0.2, objective=objective
    )
    settings = {
        "scenario": scenario,
        "actions": ACTIONS[seed % 4],
        "knowledge": KNOWLEDGE[seed // 4],
    }
    _, dense, infos = play_randomly(gym.make(ID, **settings), seed)
    _, sparse, _ = play_randomly(gym.make(ID, reward="sparse", **settings), seed)
    unreviewed = teachenv.evaluate("no-review", scenario, runs=1, students=1).runs[objective].item()
    assert sum(dense) == pytest.approx(infos[-1][objective] - unreviewed, abs=1e-12)
    assert sparse == [0] * (len(sparse) - 1) + [infos[-1][objective]]


@pytest.mark.parametrize("actions", ACTIONS)
@pytest.mark.parametrize("ability", [-60, 60])
def test_history_observations_ignore_hidden_parameters(actions, ability):
    first, second = (random_course(np.random.default_rng(seed)) for seed in (0, 1))
    second["item_skills"] = first["item_skills"]

    def episodes(knowledge):
        for course, shift in ((first, 0), (second, 3)):
            scenario = Scenario.from_das3h(**course, ability=ability + shift)
            yield play_randomly(
                gym.make(ID, scenario=scenario, actions=actions, knowledge=knowledge)
            )

    (seen, _, infos), (other_seen, _, other_infos) = episodes("history")
    assert [info["correct"] for info in infos] == [info["correct"] for info in other_infos]
    assert np.array_equal(seen, other_seen)
    assert "p_correct" not in infos[0]
    assert not np.array_equal(*(episode[0] for episode in episodes("full")))


def test_known_parameters_reach_a_history_teacher():
    scenario = SMALL.replace(
        ability=0, known=["difficulty", "easiness", "win_weights", "attempt_weights"]
    )
    runs = teachenv.evaluate(["greedy", "greedy:model=prior"], scenario, runs=20, students=1).runs
    assert np.array_equal(*runs["acp_r"].to_numpy().reshape(2, -1))


@every_variant
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_mid_episode_carries_on_alike(actions, knowledge, clone):
    env = gym.make(
        ID, scenario=SMALL.replace(answers="drawn"), actions=actions, knowledge=knowledge
    )
    rng = np.random.default_rng(0)
    _, info = env.reset(seed=0)
    for _ in range(3):
        info = env.step(any_action(env, info, rng))[-1]
    twin = clone(env)
    for _ in range(3):
        action = any_action(env, info, rng)
        observation, reward, _, _, info = env.step(action)
        twin_observation, twin_reward, *_ = twin.step(action)
        assert np.array_equal(observation, twin_observation)
        assert reward == twin_reward
    assert np.array_equal(env.reset()[0], twin.reset()[0])


def test_masks_serve_sampling_and_maskable_ppo():
    env = gym.make(ID)

    def sample(_, info):
        assert np.array_equal(env.get_wrapper_attr("action_masks")(), info["action_mask"])
        return env.action_space.sample(mask=info["action_mask"])

    assert all(info["feasible"] for info in play(env, sample)[2])


@pytest.mark.parametrize(
    ("actions", "action"),
    [
        ("skill", 10),
        ("subset", -1),
        ("subset", 1.0),
        ("subset", None),
        ("item", [0, 1]),
        ("priority", np.full(10, 1.5)),
        ("priority", np.full(10, np.nan)),
        ("priority", np.zeros(9)),
    ],
)
def test_an_action_outside_the_space_raises_and_spends_nothing(actions, action):
    env = gym.make(ID, actions=actions).unwrapped
    env.reset(seed=0)
    with pytest.raises(InputError, match="outside the action space"):
        env.step(action)
    assert env.episodes.simulation.history.step == 0


def test_stepping_outside_an_episode_asks_for_a_reset():
    env = teachenv.MultiSkillReviewEnv()
    for call in (lambda: env.step(0), env.action_masks):
        with pytest.raises(ResetNeeded, match="not started"):
            call()
    play_randomly(env)
    with pytest.raises(ResetNeeded, match=r"has ended. Call reset"):
        env.step(0)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"actions": "subsets"}, "Did you mean 'subset'"),
        ({"knowledge": "some"}, "full, history"),
        ({"reward": "shaped"}, "dense, sparse"),
        ({"scenario": Scenario(skills=200)}, "too many to list.*priority"),
    ],
)
def test_bad_arguments_name_the_fix(settings, message):
    with pytest.raises(InputError, match=message):
        gym.make(ID, **settings)


@every_variant
@pytest.mark.parametrize("changes", [{"skills": 1}, {"reviews_per_week": 0}])
def test_a_course_with_no_reviews_has_one_idle_step(actions, knowledge, changes):
    env = gym.make(ID, scenario=Scenario(**changes), actions=actions, knowledge=knowledge)
    observations, rewards, (info,) = play_randomly(env)
    assert all(map(env.observation_space.contains, observations))
    assert rewards == [0]
    assert not info["feasible"]
    assert 0 < info["acp_r"] < 1


def test_renderings_show_the_episode():
    frames = {}
    for mode in ("ansi", "rgb_array"):
        env = gym.make(ID, render_mode=mode)
        env.reset(seed=0)
        before = env.render()
        env.step(0)
        frames[mode] = before, env.render()
    assert "Day 7, 1 of 27 reviews" in frames["ansi"][1]
    assert frames["rgb_array"][0].shape == (400, 640, 3)
    assert not np.array_equal(*frames["rgb_array"])


@pytest.mark.parametrize("teacher", HEURISTICS)
def test_each_heuristic_drives_the_environment_alike_with_any_fitting_actions(teacher):
    own = "priority" if "multi" in teacher else "skill"
    histories = []
    for actions in ("subset", "item", own):
        env = gym.make(ID, actions=actions)
        policy = Policy(teacher, env)
        infos = [
            info for seed in (0, 1) for info in play(env, lambda o, _, p=policy: p(o), seed)[2]
        ]
        histories.append([info["item"] for info in infos])
        assert all(info["feasible"] != (teacher == "no-review") for info in infos)
    assert histories[0] == histories[1] == histories[2]


def test_a_policy_drives_a_vector_environment_across_resets():
    envs = gym.make_vec(ID, 4, scenario=SMALL)
    env = gym.make(ID, scenario=SMALL)
    policy = Policy("greedy-multi", envs)
    single_policy = Policy("greedy-multi", env)
    envs.reset(seed=0)
    infos = [envs.step(policy())[-1] for _ in range(13)]
    for info, seed in ((infos[5], 2), (infos[12], None)):
        assert info["acp_r"][2] == play(env, lambda *_: single_policy(), seed)[2][-1]["acp_r"]


def test_a_policy_refuses_what_the_environment_cannot_offer():
    with pytest.raises(InputError, match="model=prior"):
        Policy("greedy", gym.make(ID, knowledge="history"))
    with pytest.raises(InputError, match='actions="priority"'):
        Policy("greedy-multi", gym.make(ID, actions="skill"))


OPTIONS = {"extra_skill_cost": 0.5, "wrong_answer_cost": 0.3, "spillover": 0.5, "miss_rate": 0.2}
RECORDINGS = [
    *((f"{ID} {a} {k}", {}) for a, k in product(ACTIONS, KNOWLEDGE)),
    *((f"FlashcardReview-v0 skill {k}", {"cards": 5, "steps": 15}) for k in KNOWLEDGE),
    *((f"{ID} subset full {s}", {"student": s, "skills": 5}) for s in KINDS[1:]),
    (f"{ID} subset history options", OPTIONS | {"skills": 5}),
]


@pytest.mark.parametrize(("name", "settings"), RECORDINGS)
def test_v0_keeps_its_recorded_behaviour(name, settings, recorded):
    """A change that fails this test needs a new environment id, not a new recording."""
    id, actions, knowledge, *_ = name.split()
    scenario = Scenario(answers="drawn", **settings)
    env = gym.make(id, scenario=scenario, actions=actions, knowledge=knowledge)
    observations, rewards, infos = play_randomly(env, seed=7)
    digests = observations @ np.cos(np.arange(observations.shape[1]))
    items = [info["item"] for info in infos]
    recorded(name, [*digests, *rewards, *items, infos[-1][scenario.objective]])
