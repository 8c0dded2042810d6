from itertools import product
from statistics import fmean

import gymnasium as gym
import numpy as np
import pytest
from reference import feasible_items, introduced_student
from support import SMALL, play, random_course

from teachenv import InputError, Policy, Scenario, evaluate
from teachenv.scenarios.tasks import BY_ID
from teachenv_baselines import das3h_planner

INTRODUCTIONS = [0, 0, 9]
REVIEWS = [3, 10, 10, 30]
TESTS = [20, 31, 45]
CALENDAR = {
    "introduction_days": INTRODUCTIONS,
    "sittings": [[3, 1], [10, 2], [30, 1]],
    "test_days": TESTS,
}


def tiny_course(seed):
    return random_course(np.random.default_rng(seed), skills=3, items=4)


def exhaustive_best(course, ability, first_items=()):
    options = [feasible_items(course["item_skills"], INTRODUCTIONS, day) for day in REVIEWS]
    options[: len(first_items)] = [[item] for item in first_items]

    def acp_r(plan):
        student = introduced_student(course, ability, INTRODUCTIONS)
        for day, item in zip(REVIEWS, plan, strict=True):
            skills = course["item_skills"][item]
            student.practise(
                day, skills, student.chance(day, skills, course["difficulty"][item]) > 0.5
            )
        return fmean(map(student.acp, TESTS))

    return max(map(acp_r, product(*options)))


@pytest.mark.parametrize(
    ("seed", "is_compiled"), [*product(range(8), [True]), *product(range(2, 5), [False])]
)
def test_the_planner_finds_the_optimum_of_tiny_courses(seed, is_compiled, monkeypatch):
    """The fast path and the search for any student must both agree with trying every plan."""
    planner = "planner"
    if not is_compiled:
        monkeypatch.setattr(das3h_planner, "suits", lambda _: False)
        planner = "planner:budget=1500"
    course = tiny_course(seed)
    scenario = Scenario.from_das3h(**course, **CALENDAR, ability=0.5)
    found = evaluate(planner, scenario, runs=1, students=1).summary().loc[planner, "acp_r"]
    assert found == pytest.approx(exhaustive_best(course, 0.5), abs=1e-12)


def test_it_plans_again_when_its_advice_is_not_followed():
    course = tiny_course(1)
    scenario = Scenario.from_das3h(**course, **CALENDAR, ability=0.5)
    env = gym.make("MultiSkillReview-v0", scenario=scenario, actions="item")
    policy = Policy("planner", env)
    env.reset(seed=0)
    other = 1 if policy() == 0 else 0
    env.step(other)
    infos = [env.step(policy())[-1] for _ in range(3)]
    assert infos[-1]["acp_r"] == pytest.approx(exhaustive_best(course, 0.5, [other]), abs=1e-12)


def test_with_drawn_answers_its_next_item_follows_the_answer():
    """Only wins teach here, and one is enough. Skill 0 has the larger expected gain."""
    scenario = Scenario.from_das3h(
        [[0], [1]],
        [1, 1],
        [1, -2],
        [[0, 0, 0, 0, 9]] * 2,
        0,
        ability=0,
        introduction_days=0,
        sittings=[[7, 2]],
        answers="drawn",
    )
    env = gym.make("MultiSkillReview-v0", scenario=scenario, actions="item")
    policy = Policy("planner", env)
    episodes = [play(env, lambda *_: policy(), seed)[2] for seed in range(12)]
    assert {first["correct"] for first, _ in episodes} == {True, False}
    assert all(first["item"] != second["item"] for first, second in episodes if first["correct"])
    assert all(second["item"] == 0 for first, second in episodes if not first["correct"])


@pytest.mark.parametrize("answers", ["deterministic", "drawn"])
def test_the_headroom_runs_from_greedy_multi_to_the_planner(answers):
    scenario = Scenario.load("atypical", skills=4, answers=answers)
    results = evaluate(
        ["random", "planner:budget=300"], scenario, runs=60, students=1, batch_size=7
    )
    summary = results.summary()
    gaps = summary["acp_r"] - summary.loc["greedy-multi", "acp_r"]
    assert gaps["planner:budget=300"] > summary.loc["planner:budget=300", "acp_r_diff_ci"]
    assert summary["share_of_room"].tolist() == pytest.approx([0, gaps.iloc[1] / gaps.iloc[2], 1])
    assert summary["infeasible"].sum() == 0
    again = evaluate("planner:budget=300", scenario, runs=60, students=1)
    assert again.runs["acp_r"].tolist()[60:] == results.runs["acp_r"].tolist()[120:]


def test_it_asks_for_no_closed_skill_when_a_wrong_answer_ruins_its_plan():
    scenario = Scenario(**BY_ID["teachenv/Pacing-v0"].scenario)
    results = evaluate("planner:budget=20", scenario, runs=20, students=1, seed=3)
    assert results.summary()["infeasible"].sum() == 0


def test_the_batch_changes_no_plan_where_answers_matter_to_only_some_students():
    scenario = SMALL.replace(student="mixed", kinds=["spaced", "hlr", "das3h"], answers="drawn")
    together, apart = (
        evaluate("planner:budget=20", scenario, runs=3, students=2, batch_size=size).runs
        for size in (6, 1)
    )
    assert together.equals(apart)


def test_a_sitting_with_nothing_feasible_is_skipped():
    scenario = SMALL.replace(sittings=[[0, 2], [8, 1]])
    assert evaluate("planner", scenario, runs=2, students=1).summary()["infeasible"].sum() == 0


def test_too_large_a_course_is_refused():
    with pytest.raises(InputError, match="planner takes up to"):
        evaluate("planner", Scenario(skills=2000), runs=1, students=1)
