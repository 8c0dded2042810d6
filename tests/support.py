import json
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from teachenv import Scenario, StudentModel, read_log
from teachenv.evaluation.results import TABLES

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
ACTIONS = ("skill", "subset", "priority", "item")
KNOWLEDGE = ("full", "history")
SMALL_DECK = Scenario(cards=3, steps=7)
SMALL = Scenario(skills=4, items_per_skill=5, reviews_per_week=2)
COURSE_KEYS = ("item_skills", "difficulty", "easiness", "win_weights", "attempt_weights")


class Levels(StudentModel):
    """Logits that add, and a parameter of each scope."""

    name = "test-levels"
    combines = "logits"
    item_difficulty = "normal(0.5, 1)"
    skill_parameters = {"decay": "uniform(0.1, 0.3)"}
    student_parameters = {"ability": "normal(0, 1)", "rate": "uniform(1, 2)"}
    student_skill_parameters = {"level": "normal(-1, 0.6)"}

    def logit(self, state, elapsed, parameters):
        return parameters["level"] + state[:, 0] * (1 + elapsed) ** -parameters["decay"]

    def practise(self, state, elapsed, correct, parameters):
        return state + parameters["rate"][:, None] / (1 + state)


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"needs ../shared/{path}, which is not part of the repository")
    return SHARED / path


def recorded_curricula():
    return map(json.loads, shared("reference/trajectories.jsonl").read_text().splitlines())


def random_course(rng, skills=4, items=12, windows=5):
    sizes = rng.integers(1, min(skills, 3) + 1, items)
    item_skills = [[k] for k in range(skills)]
    item_skills += [rng.choice(skills, size, replace=False).tolist() for size in sizes]
    return {
        "item_skills": item_skills,
        "difficulty": rng.normal(1, 2, len(item_skills)).tolist(),
        "easiness": rng.normal(-1, 1, skills).tolist(),
        "win_weights": rng.uniform(-1, 1, (skills, windows)).tolist(),
        "attempt_weights": rng.uniform(0, 1, (skills, windows)).tolist(),
    }


def random_calendar(rng, skills):
    """Uneven, unsorted and fractional, with tests that may come before the last review."""

    def days(count, last):
        return (rng.integers(0, 10 * last, count) // rng.choice([1, 10]) / 10).tolist()

    return {
        "introduction_days": days(skills, 20),
        "sittings": [[day + 1, int(rng.integers(1, 4))] for day in days(6, 50)],
        "learning_days": days(4, 50),
        "test_days": [day + 30 for day in days(3, 50)],
    }


def any_action(env, info, rng):
    """Mostly feasible."""
    if info["action_mask"] is None:
        return rng.uniform(-1, 1, env.action_space.shape).astype(np.float32)
    feasible = np.flatnonzero(info["action_mask"])
    if len(feasible) and rng.random() < 0.9:
        return rng.choice(feasible)
    return rng.integers(env.action_space.n)


def play(env, choose, seed=0):
    """Observations (from the reset on), rewards and infos of one episode."""
    observation, info = env.reset(seed=seed)
    observations = [observation]
    rewards = []
    infos = []
    ended = False
    while not ended:
        observation, reward, ended, truncated, info = env.step(choose(observation, info))
        assert not truncated
        observations.append(observation)
        rewards.append(reward)
        infos.append(info)
    return np.array(observations), rewards, infos


def play_randomly(env, seed=0):
    rng = np.random.default_rng(seed)
    return play(env, lambda _, info: any_action(env, info, rng), seed)


def assert_same(first, second):
    """Two Results, to the last digit."""
    assert (first.scenario, first.record) == (second.scenario, second.record)
    for name in TABLES:
        ours = getattr(first, name)
        theirs = getattr(second, name)
        if len(ours) or len(theirs):
            pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


def files_in(folder, pattern="*"):
    paths = (path for path in folder.rglob(pattern) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def irregular_log(seed, learners=6, answers=60):
    rng = np.random.default_rng(seed)
    rows = []
    item_skills = random_course(np.random.default_rng(0))["item_skills"]
    for learner in range(learners):
        seconds = np.cumsum(rng.choice([0, 1800, 3600, 86400, 7 * 86400], answers))
        for second, item in zip(seconds, rng.integers(16, size=answers), strict=True):
            skills = "~~".join(map(str, item_skills[item]))
            rows.append((learner, item, second, int(rng.random() < 0.6), skills))
    table = pd.DataFrame(rows, columns=["learner", "item", "time", "correct", "skills"])
    return read_log(table, time_unit="seconds")
