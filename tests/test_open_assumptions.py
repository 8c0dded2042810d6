"""Time budgets, spillover and missed sittings."""

from statistics import fmean

import gymnasium as gym
import numpy as np
import pytest
from reference import feasible_items, introduced_student
from support import play, play_randomly, random_course

from teachenv import InputError, Policy, Scenario, evaluate

ID = "MultiSkillReview-v0"
INTRODUCTIONS = [0, 7, 14, 21]
TESTS = range(28, 64, 7)


def fixed(seed, **settings):
    course = random_course(np.random.default_rng(seed))
    scenario = Scenario.from_das3h(**course, ability=0.5, **settings)
    return course, gym.make(ID, scenario=scenario, actions="item")


@pytest.mark.parametrize("seed", range(5))
def test_a_sitting_ends_when_its_time_is_spent_and_overtime_is_repaid(seed):
    course, env = fixed(seed, reviews_per_week=5, extra_skill_cost=0.75, wrong_answer_cost=0.5)
    policy = Policy("random", env)
    time_left = 0
    infos = play(env, lambda *_: policy(), seed)[2]
    for step, info in enumerate(infos):
        time_left = min(time_left, 0) + 5 if step % 5 == 0 else time_left
        assert info["feasible"] == (time_left > 0)
        if info["feasible"]:
            extra_skills = len(course["item_skills"][info["item"]]) - 1
            time_left -= 1 + 0.75 * extra_skills + 0.5 * (not info["correct"])
    assert not all(info["feasible"] for info in infos)


@pytest.mark.parametrize("seed", range(4))
def test_greedy_per_cost_takes_the_best_ratio(seed):
    course, env = fixed(seed, extra_skill_cost=0.4, wrong_answer_cost=1)
    student = introduced_student(course, 0.5, INTRODUCTIONS)
    policy = Policy("greedy-per-cost", env)
    difficulty = fmean(course["difficulty"])

    def ratio(item, day):
        skills = course["item_skills"][item]

        def retention(also):
            return sum(student.chance(t, [k], difficulty, also) for k in skills for t in TESTS)

        p = student.chance(day, skills, difficulty)
        won, lost = (retention([(day, k, outcome) for k in skills]) for outcome in (True, False))
        return (p * won + (1 - p) * lost - retention([])) / (1 + 0.4 * (len(skills) - 1) + 1 - p)

    env.reset(seed=0)
    for day in env.unwrapped.scenario.calendar.review_days:
        info = env.step(policy())[-1]
        if info["feasible"]:
            options = feasible_items(course["item_skills"], INTRODUCTIONS, day)
            assert ratio(info["item"], day) == pytest.approx(max(ratio(j, day) for j in options))
            student.practise(day, course["item_skills"][info["item"]], info["correct"])


@pytest.mark.parametrize("pairs", [None, [[0, 3], [0, 2]]])
def test_certain_spillover_practises_each_introduced_relative_once(pairs):
    course, env = fixed(0, spillover=1, related_skills=pairs)
    related = {frozenset(pair) for pair in pairs or [[0, 1], [1, 2], [2, 3]]}
    student = introduced_student(course, 0.5, INTRODUCTIONS)
    infos = play_randomly(env)[2]
    attempts = np.ones(4)
    for day, info in zip(env.unwrapped.scenario.calendar.review_days, infos, strict=True):
        own = course["item_skills"][info["item"]] if info["feasible"] else []
        near = {k for k in range(4) for skill in own if {k, skill} in related and 7 * k <= day}
        student.practise(day, near | set(own), info["correct"])
        attempts[own] += 1
    assert infos[-1]["acp_r"] == pytest.approx(fmean(map(student.acp, TESTS)), abs=1e-12)
    assert (
        env.unwrapped.episodes.simulation.history.tally().counts[0, :, 0].tolist()
        == attempts.tolist()
    )


def test_spillover_happens_at_its_rate():
    envs = gym.make_vec(ID, 4000, scenario=Scenario(skills=2, spillover=0.3))
    envs.reset(seed=0)
    envs.step(np.zeros(4000, int))
    practised = envs.episodes.simulation.true_events[-1].skills
    assert (practised == 1).any(axis=1).mean() == pytest.approx(0.3, abs=0.03)


def test_students_miss_whole_sittings_at_the_rate_whatever_the_teacher():
    attended = []
    for teacher in ("random", "greedy-multi"):
        envs = gym.make_vec(ID, 300, scenario=Scenario(miss_rate=0.25))
        policy = Policy(teacher, envs)
        envs.reset(seed=0)
        attended.append(
            np.reshape([envs.step(policy())[-1]["feasible"] for _ in range(27)], (9, 3, -1))
        )
    assert (attended[0] == attended[1][:, :1]).all()
    assert attended[0].mean() == pytest.approx(0.75, abs=0.03)


def test_a_student_who_never_comes_learns_nothing():
    runs = evaluate(["no-review", "greedy-multi"], Scenario(miss_rate=1), runs=1, students=3).runs
    assert runs["acp_r"].nunique() == 1
    assert runs["infeasible"].sum() == 0


def test_related_skills_must_exist():
    with pytest.raises(InputError, match="from 0 to 9"):
        Scenario(related_skills=[[0, 10]])
