"""Minari datasets of a teacher's episodes, and the single-file PPO."""

import runpy
import subprocess
import sys

import gymnasium as gym
import minari
import numpy as np
import pytest
from support import ROOT, SMALL, SMALL_DECK

import teachenv
from teachenv import InputError, Policy, offline, record_dataset

ID = "MultiSkillReview-v0"
DECK = "FlashcardReview-v0"


@pytest.fixture(autouse=True)
def datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    return tmp_path


def columns(dataset):
    """The actions, their probabilities and their masks, by episode and step."""
    rows = [
        (each.actions, each.infos["action_probability"][:-1], each.infos["action_mask"][:-1])
        for each in dataset.iterate_episodes()
    ]
    return map(np.array, zip(*rows, strict=True))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("id", "arguments", "epsilon"),
    [
        (ID, {"scenario": SMALL.replace(start_date="2026-01-05", miss_rate=0.5)}, 0.4),
        (ID, {"scenario": SMALL, "observations": "dict", "reward": "sparse"}, 0.4),
        (ID, {"scenario": SMALL, "actions": "item", "knowledge": "history"}, 0.4),
        (ID, {"scenario": SMALL, "actions": "priority"}, 0),
        (DECK, {"scenario": SMALL_DECK, "observations": "events"}, 0.4),
        ("teachenv/Timing-v0", {}, 0.4),
    ],
)
def test_the_recovered_environment_replays_each_episode(id, arguments, epsilon):
    teacher = "least-practised" + "-multi" * (id == ID)
    made = gym.make(id, **arguments)
    record_dataset("test/replay-v0", teacher, made, episodes=3, epsilon=epsilon, seed=5)
    dataset = minari.load_dataset("test/replay-v0")
    env = dataset.recover_environment()
    assert env.scenario == made.scenario
    assert dataset.total_steps == 3 * env.scenario.steps
    policy = Policy(teacher, env)
    for seed, episode in enumerate(dataset.iterate_episodes(), 5):
        observation, _ = env.reset(seed=seed)
        for t, action in enumerate(episode.actions):
            np.testing.assert_equal(observation, offline._row(episode.observations, t))
            mask = env.action_masks()
            assert np.array_equal(mask, episode.infos["action_mask"][t])
            if epsilon:
                chance = (1 - epsilon) * (action == policy()) + epsilon / max(mask.sum(), 1)
                assert episode.infos["action_probability"][t] == pytest.approx(chance)
            else:
                assert np.array_equal(action, policy())
            observation, reward, ended, _, _ = env.step(action)
            assert (reward, ended) == (episode.rewards[t], episode.terminations[t])


def test_a_registered_task_is_recovered_in_a_process_that_does_not_know_it(monkeypatch):
    points = {name: getattr(gym.spec(ID), name) for name in ("entry_point", "vector_entry_point")}
    kwargs = {"scenario": {"skills": 3}, "actions": "skill"}
    task = gym.envs.registration.EnvSpec("test/Task-v0", kwargs=kwargs, **points)
    monkeypatch.setitem(gym.registry, task.id, task)
    record_dataset("task-v0", "random", task.id, episodes=1)
    code = "import minari; print(minari.load_dataset('task-v0').recover_environment().action_space)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "Discrete(3)\n"


@pytest.mark.parametrize(("teacher", "draws"), [("greedy", 1), ("random", 1), ("mu-back", 3)])
def test_inverse_probabilities_count_each_feasible_action_once(teacher, draws):
    """Importance sampling is unbiased exactly when this holds."""
    env = gym.make(ID, scenario={"skills": 4, "reviews_per_week": 5}, actions="skill")
    dataset = record_dataset("a-v0", teacher, env, episodes=100, epsilon=0.6, draws=draws)
    actions, probabilities, masks = columns(dataset)
    counts = ((actions[..., None] == np.arange(4)) / probabilities[..., None]).sum(axis=(0, 1))
    assert counts == pytest.approx(masks.sum(axis=(0, 1)), rel=0.2)


def test_many_draws_give_a_random_teachers_own_probability():
    env = gym.make(DECK, scenario=SMALL_DECK)
    _, probabilities, _ = columns(record_dataset("a-v0", "random", env, episodes=5, draws=500))
    assert probabilities == pytest.approx(1 / 3, abs=0.08)


def test_an_episode_depends_only_on_its_seed(monkeypatch):
    env = gym.make(ID, scenario=SMALL)
    options = {"epsilon": 0.5, "draws": 2}
    whole = columns(record_dataset("a-v0", "random", env, episodes=4, **options))
    monkeypatch.setattr(offline, "_NUMBERS_IN_BATCH", 1)
    later = columns(record_dataset("b-v0", "random", env, episodes=3, seed=1, **options))
    for first, second in zip(whole, later, strict=True):
        assert np.array_equal(first[1:], second)


class Remembers(teachenv.Teacher):
    has_state = True


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dataset_id": "no-version"}, "not a dataset id"),
        ({"dataset_id": "../outside-v0"}, "not a dataset id"),
        ({"epsilon": float("nan")}, "epsilon must be"),
        ({"episodes": 0}, "episodes must be"),
        ({"env": "Nothing-v0"}, "doesn't exist"),
        ({"env": "CartPole-v1"}, "review environment"),
        ({"env": gym.make_vec(ID, 2)}, "a single one"),
        ({"env": gym.wrappers.NormalizeObservation(gym.make(ID))}, "Wrappers"),
        ({"env": gym.make(ID, actions="priority"), "epsilon": 0.1}, "Priorities"),
        ({"teacher": Remembers, "draws": 2}, "has state"),
        ({"teacher": "greedy-per-cost"}, "cannot be expressed"),
        ({"teacher": lambda view: [0]}, "must return numbers"),
    ],
)
def test_bad_input_is_explained_and_leaves_nothing(changes, message, datasets):
    with pytest.raises(InputError, match=message):
        record_dataset(**{"dataset_id": "a-v0", "teacher": "random", "episodes": 2} | changes)
    assert not list(datasets.iterdir())


def test_a_dataset_is_never_overwritten():
    record_dataset("a-v0", "random", episodes=2)
    with pytest.raises(InputError, match="nothing is overwritten"):
        record_dataset("a-v0", "random", episodes=1)
    assert len(list(minari.load_dataset("a-v0").iterate_episodes())) == 2


def test_a_relative_folder_of_datasets_is_explained(monkeypatch, datasets):
    monkeypatch.chdir(datasets)
    monkeypatch.setenv("MINARI_DATASETS_PATH", "relative")
    with pytest.raises(InputError, match="absolute path"):
        record_dataset("a-v0", "random", episodes=1)


def test_without_minari_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "minari", None)
    with pytest.raises(InputError, match=r"\[offline\]"):
        record_dataset("a-v0", "random")


def test_the_single_file_ppo_learns():
    train = runpy.run_path(str(ROOT / "benchmarks" / "single_file_ppo.py"))["train"]
    envs = gym.make_vec(ID, 128, scenario=SMALL)
    teachers = {
        name: teachenv.as_teacher(train(envs, rounds), knowledge="full", sample=True)
        for name, rounds in (("untrained", 0), ("trained", 12))
    }
    results = teachenv.evaluate(teachers, SMALL, runs=300, students=1, baseline="untrained")
    trained = results.summary().loc["trained"]
    assert trained["acp_r_diff"] > 2 * trained["acp_r_diff_ci"]
