"""The benchmark's tasks, their mechanics, and how teachers are scored on them."""

import itertools
import json
import pickle
import warnings
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import stable_baselines3.common.env_checker as sb3
from gymnasium.utils.env_checker import check_env
from scipy.stats import trim_mean
from support import ACTIONS, SMALL, SMALL_DECK, play, play_randomly

from teachenv import TASKS, Benchmark, InputError, Policy, Scenario, Teacher, benchmark, evaluate
from teachenv.cli import main
from teachenv.evaluation.arms import make_arms
from teachenv.evaluation.benchmark import score_entrants
from teachenv.evaluation.benchmark_runs import MEASURES
from teachenv.evaluation.benchmark_runs import tested_scenario as scenario_of
from teachenv.evaluation.published import published_on
from teachenv.scenarios.tasks import BY_ID
from teachenv.scenarios.tuned import PACED
from teachenv.support.workers import Processes

ID = "MultiSkillReview-v0"
TINY = Scenario(
    item_skills=[[0], [1], [2]],
    student="spaced",
    introduction_days=0,
    exam_day=30,
    sittings=[[day, 1] for day in (2, 9, 17, 24, 29)],
    easiness=[-9, -7, -4],
    level=0,
    ability=0,
    learnability=[1.3, 0.6, 0.8],
    difficulty=0,
)


def unreviewed_objective(id):
    """What the student of seed 7 scores with no review."""
    env = gym.make(id).unwrapped
    env.reset(seed=7)
    simulation = env.episodes.simulation
    while not simulation.history.done:
        simulation.step(np.array([-1]))
    return simulation.metrics()[env.scenario.objective].item()


@pytest.mark.parametrize("id", TASKS)
def test_a_task_keeps_the_contract_and_its_recorded_episode(id, recorded):
    env = gym.make(id)
    with warnings.catch_warnings(action="error"):
        check_env(env.unwrapped, skip_render_check=True)
        sb3.check_env(env)
    assert json.loads(env.spec.to_json())["kwargs"]["scenario"]
    observations, rewards, infos = play_randomly(env, seed=7)
    assert all(map(env.observation_space.contains, observations))
    every = max(len(rewards) // 40, 5)
    objective = env.unwrapped.scenario.objective
    digests = observations[::every] @ np.cos(np.arange(observations.shape[1]))
    recorded(id, [*digests, *rewards[::every], infos[-1][objective]])

    unreviewed = unreviewed_objective(id)
    assert sum(rewards) == pytest.approx(infos[-1][objective] - unreviewed, abs=1e-9)
    envs = gym.make_vec(id, 3)
    envs.action_space.seed(0)
    envs.reset(seed=0)
    env.reset(seed=2)
    for step in range(min(env.unwrapped.scenario.steps, 60)):
        env = pickle.loads(pickle.dumps(env)) if step == 9 else env
        actions = envs.action_space.sample()
        rows, row_rewards, *_, infos = envs.step(actions)
        one, reward, *_, info = env.step(actions[2])
        assert np.array_equal(rows[2], one)
        assert (row_rewards[2], infos["feasible"][2]) == (reward, info["feasible"])


@pytest.mark.parametrize("id", ["teachenv/Diagnosis-v0", "teachenv/UnknownStudent-v0"])
def test_a_history_task_shows_nothing_hidden_except_through_the_answers(id):
    """Different students, kinds included, are made to give the same answers."""
    scenario = BY_ID[id].scenario
    scenario = scenario | dict.fromkeys(scenario.get("known", ()), 1)  # These are not hidden.
    envs = gym.make_vec(id, 12, scenario=scenario)
    rng = np.random.default_rng(0)
    observations, _ = envs.reset(seed=0)
    simulation = envs.episodes.simulation
    assert len(np.unique(simulation.memory.strength, axis=0)) > 3
    while not simulation.history.done:
        assert (observations == observations[0]).all()
        answers = np.full(12, rng.random() < 0.5)
        simulation.step(np.full(12, rng.integers(8)), lambda items, given=answers: given)
        observations = envs.episodes.observer.observe()


@pytest.mark.parametrize("scenario", [SMALL, SMALL_DECK])
@pytest.mark.parametrize("actions", [kind for kind in ACTIONS if kind != "priority"])
def test_under_a_budget_the_last_action_waits(scenario, actions):
    id = scenario.protocol.environment
    env = gym.make(
        id, scenario=scenario.replace(review_budget=2), actions=actions, observations="dict"
    )
    wait = env.action_space.n - 1
    assert wait == gym.make(id, scenario=scenario, actions=actions).action_space.n
    _, info = env.reset(seed=0)
    seen = []
    for action in (wait, 0, wait, 0, 0):
        observation, _, _, _, info = env.step(action)
        left = np.expm1(observation["reviews_left_per_skill"].item()) * scenario.skills
        seen.append((info["feasible"], info["item"] >= 0, round(left)))
    assert seen == [(1, 0, 2), (1, 1, 1), (1, 0, 1), (1, 1, 0), (0, 0, 0)]
    assert np.flatnonzero(info["action_mask"]).tolist() == [wait]
    env.reset(seed=0)
    assert Policy("no-review", env)() == wait


@pytest.mark.parametrize("actions", ACTIONS)
def test_a_skill_opens_with_a_right_answer_on_each_prerequisite(actions):
    scenario = SMALL.replace(
        introduction_days=0,
        sittings=[[1, 25]],
        prerequisites=[[0, 2], [1, 2], [2, 3]],
        answers="drawn",
        easiness=-6,
    )
    envs = gym.make_vec(ID, 6, scenario=scenario, actions=actions, observations="dict")
    opened = set()
    envs.action_space.seed(0)
    observation, _ = envs.reset(seed=0)
    for _ in range(24):
        won = observation["wins"] > 0
        assert (observation["feasible"][:, 2] == won[:, 0] & won[:, 1]).all()
        assert (observation["feasible"][:, 3] == won[:, 2]).all()
        opened.add(tuple(observation["feasible"][:, 2]))
        before = observation
        mask = tuple(observation["action_mask"])
        action = envs.action_space.sample(None if actions == "priority" else mask)
        observation, *_, info = envs.step(action)
        assert info["feasible"].all()
        assert (observation["attempts"] == before["attempts"])[before["feasible"] == 0].all()
    assert len(opened) > 2
    assert np.expm1(observation["dependents"][0]).round().tolist() == [2, 2, 1, 0]
    with pytest.raises(InputError, match="circle"):
        scenario.replace(prerequisites=[[0, 1], [1, 0]])


@pytest.mark.parametrize("kind", ["das3h", "spaced", "hlr", "fsrs", "act-r"])
def test_a_mixed_student_of_one_kind_is_that_kind(kind):
    fixed = {
        "das3h": {"ability": 0.3, "easiness": -1, "win_weights": 0.4, "attempt_weights": 0.2},
        "spaced": {"ability": 0.3, "easiness": -4, "level": 0.1, "learnability": 0.5},
        "hlr": {"bias": 2, "right_weight": 1, "wrong_weight": 0.3},
    }.get(kind, {})
    course = {"item_skills": [[0], [1]], "introduction_days": 0, "answers": "drawn"}
    course["sittings"] = [[day, 3] for day in range(1, 30, 4)]
    items = {"das3h": {"difficulty": 1}, "spaced": {"difficulty": 0}}.get(kind, {})
    mixed = {f"{kind}_{name}": value for name, value in fixed.items()}
    one, other = (
        evaluate("round-robin", each, runs=3, students=2).runs["acp_r"].tolist()
        for each in (
            Scenario(**course, student=kind, **fixed, **items),
            Scenario(**course, student="mixed", kinds=["fsrs", kind], kind=0.7, **mixed),
        )
    )
    assert one == pytest.approx(other, abs=1e-6)


@pytest.mark.parametrize(
    "keys",
    [
        {"review_budget": 3},
        {"objective": "log_recall"},
        {"prerequisites": [[2, 0]], "introductions_are_attempts": False},
        {"student": "act-r", "review_budget": 3},
    ],
)
def test_the_planner_finds_the_best_plan_of_a_tiny_course_and_its_days(keys):
    scenario = TINY.replace(**keys)
    size = gym.make(ID, scenario=scenario, actions="item").action_space.n
    plans = np.array(list(itertools.product(range(size), repeat=scenario.steps)))
    envs = gym.make_vec(ID, len(plans), scenario=scenario, actions="item")
    envs.reset(seed=0)
    best = [envs.step(column)[-1] for column in plans.T][-1][scenario.objective].max()
    env = gym.make(ID, scenario=scenario, actions="item")
    policy = Policy("planner:budget=300", env)
    assert play(env, lambda *_: policy())[2][-1][scenario.objective] == pytest.approx(
        best, abs=1e-9
    )


@pytest.fixture(scope="module")
def results():
    seeds = {"Timing": ["greedy", "least-recall"], "teachenv/Pacing-v0": "greedy"}
    tuned = {id: task.heuristics["history"] for id, task in BY_ID.items()}
    teachers = {
        "random": "random",
        "mine": seeds,
        "tuned": tuned,
        "paced": {"timing": PACED["Timing"]["full"]},
    }
    return benchmark(teachers, ["Timing", "pacing"])


def test_scores_are_scaled_by_random_and_the_heuristic_of_equal_knowledge(results):
    scores = results.scores().set_index(["teacher", "task", "knowledge"]).sort_index()
    # The scale is from published runs, and another processor may break a few ties the other way.
    assert scores.loc["tuned", "score"].tolist() == pytest.approx([1, 1], abs=2e-3)
    assert scores.loc["random", "score"].tolist() == [0, 0]
    means = results.runs.groupby(["teacher", "task", "knowledge", "seed"])["objective"].mean()
    scaled = [
        (mean - (floor := means["random", task, "history", 0]))
        / (means["best heuristic", task, "full", 0] - floor)
        for (task, _, _), mean in means["mine"].items()
    ]
    row = results.summary().loc["mine"]
    assert len(scaled) == 3
    # Pacing's one seed weighs as much as Timing's two.
    assert row["low"] < row["iqm"] == pytest.approx(trim_mean([scaled[0], *scaled], 0.25))
    assert row["iqm"] < row["high"]
    assert scores.loc["paced", "lead"].item() < -0.04


def test_a_teacher_stands_among_the_published_ones_on_the_same_students(results):
    scores = results.with_published().scores().query("task == 'teachenv/Timing-v0'")
    scores = scores.set_index("teacher")[["objective", "lead", "lead_ci", "never_reviewed", "runs"]]
    assert scores.loc["paced"].tolist() == pytest.approx(scores.loc["paced (published)"], abs=1e-5)
    assert scores.loc["paced", "runs"] == 4000
    assert scores.loc["planner (published)", "runs"] < 4000
    assert "paced (published)" in str(results)
    assert "paced (published)" not in results.summary().index


@pytest.mark.parametrize("id", TASKS)
def test_the_published_runs_of_the_scale_are_what_its_teachers_get_today(id):
    published = published_on(id, ["random", "best heuristic"])[0].query("run < 2")
    arms = {"random": "random"} | BY_ID[id].heuristics
    for (teacher, knowledge), stored in published.groupby(["teacher", "knowledge"]):
        arm = make_arms(arms["random" if teacher == "random" else knowledge], scenario_of(id))
        runs, _ = score_entrants({id: {teacher: arm}}, Processes(), progress=False, most_runs=2)
        np.testing.assert_allclose(runs[MEASURES], stored[MEASURES], atol=1e-4)


def test_the_second_student_is_another_and_never_reviewed_counts_the_skills_left_out():
    def first_three(view):
        return np.full(view.students, view.step % 3)

    first_three.actions = "skill"
    id = "teachenv/Session-v0"
    arms = make_arms(first_three, scenario_of(id))
    runs, _ = score_entrants({id: {"three": arms}}, Processes(), progress=False, most_runs=4)
    assert runs[["never_reviewed", "second_never_reviewed"]].eq(0.9).all(axis=None)
    assert (runs["objective"] != runs["second_objective"]).all()
    assert runs[["objective", "second_objective"]].stack().between(0.05, 0.1).all()


def test_the_test_curricula_are_not_those_of_evaluate(results):
    tested = results.runs.query("teacher == 'random' and task == 'teachenv/Timing-v0'")["objective"]
    scenario = BY_ID["teachenv/Timing-v0"].scenario
    assert not set(tested) & set(evaluate("random", scenario, runs=400, students=1).runs["acp_r"])


def test_a_benchmark_survives_its_folder(results, tmp_path):
    results.save(tmp_path / "scores")
    pd.testing.assert_frame_equal(Benchmark.load(tmp_path / "scores").summary(), results.summary())
    stored = Benchmark.load(Path(__file__).parent / "samples" / "v1" / "benchmark")
    assert stored.summary().loc["round-robin", "tasks"] == 1
    assert 0 < stored.summary().loc["round-robin", "iqm"] < 1
    # It keeps the scale that it recorded, on which the published teachers have no place.
    assert stored.with_published().runs.equals(stored.runs)
    assert "published" not in str(stored)


def test_a_teacher_is_left_out_only_of_tasks_that_were_not_asked_for(monkeypatch):
    with pytest.raises(InputError, match="ppo is left out of Timing"):
        benchmark("ppo", ["Standard", "Timing"])
    with pytest.raises(InputError, match="Did you mean 'Timing'"):
        benchmark("ppo", "timming")
    monkeypatch.setattr("teachenv.evaluation.benchmark.TASKS", TASKS[3:5])
    with pytest.warns(UserWarning, match="left out of Diagnosis"):
        assert benchmark(Picky).summary()["tasks"].tolist() == [1]


class Picky(Teacher):
    def check(self, scenario):
        if scenario.steps < 40:
            raise InputError("It is too short.")

    def act(self, view):
        return view.random()


def test_a_folder_of_trainings_is_scored_with_its_curves(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(BY_ID, TASKS[3], BY_ID[TASKS[3]]._replace(runs=20))
    options = [
        "--steps",
        "900",
        "--hyper",
        "round_steps=480",
        "--validation-runs",
        "5",
        "--seed",
        "0",
        "1",
        "--quiet",
    ]
    assert main(["train", "--task", "timing", "--out", "mine/Timing", *options]) == 0
    assert "benchmark --tasks timing --teachers mine/Timing" in capsys.readouterr().out
    assert main(["benchmark", "--teachers", "mine", "--out", "out", "--quiet"]) == 0
    stored = Benchmark.load("out")
    assert stored.scores().query("teacher == 'mine'")["seeds"].tolist() == [2]
    assert stored.curves["steps"].tolist() == [480, 960] * 2
    assert (tmp_path / "out" / "report" / "figures" / "learning-curves.png").exists()
