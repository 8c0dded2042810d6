from collections import Counter
from statistics import fmean

import gymnasium as gym
import numpy as np
import pytest
from reference import WINDOWS, algorithm_3, feasible_items, introduced_student
from scipy import stats
from support import any_action, random_calendar, random_course

from teachenv import Policy, Scenario
from teachenv.simulation.cohort import Cohort
from teachenv.support.randomness import Purpose, Stream, run_keys, seed_keys, uniforms


def cohort(scenario, runs=1, students=1, stream=Stream.EVALUATION):
    return Cohort(scenario, run_keys(seed_keys([0]), stream, range(runs)), range(students))


@pytest.mark.parametrize("seed", range(24))
def test_simulator_equals_the_slow_reference(seed):
    rng = np.random.default_rng(seed)
    windows = WINDOWS if seed % 2 else (0.5, 3, 12.3)
    course = random_course(rng, windows=len(windows))
    calendar = random_calendar(rng, 4)
    kind = ("skill", "subset", "priority", "item")[seed // 2 % 4]
    answers = "drawn" if seed >= 16 else "deterministic"
    scenario = Scenario.from_das3h(
        **course, **calendar, ability=0.3, windows=windows, answers=answers
    )
    env = gym.make("MultiSkillReview-v0", scenario=scenario, actions=kind)
    item_skills = course["item_skills"]
    introductions = calendar["introduction_days"]
    student = introduced_student(course, 0.3, introductions, windows)
    _, info = env.reset(seed=seed)
    for day in sorted(day for day, reviews in calendar["sittings"] for _ in range(reviews)):

        def items_for(action, day=day):
            if kind == "item":
                return {action} & set(feasible_items(item_skills, introductions, day))
            if kind == "priority":
                skills = algorithm_3(item_skills, introductions, day, action)
            else:
                skills = [action] if kind == "skill" else env.unwrapped.subsets[action]
            return feasible_items(item_skills, introductions, day, skills)

        if kind != "priority":
            assert list(info["action_mask"]) == [
                bool(items_for(a)) for a in range(env.action_space.n)
            ]
        action = any_action(env, info, rng)
        *_, ended, _, info = env.step(action)
        assert info["feasible"] == bool(items_for(action))
        if info["feasible"]:
            item = info["item"]
            assert item in items_for(action)
            chance = student.chance(day, item_skills[item], course["difficulty"][item])
            assert info["p_correct"] == pytest.approx(chance, abs=1e-12)
            assert answers == "drawn" or info["correct"] == (chance > 0.5)
            student.practise(day, item_skills[item], info["correct"])
        else:
            assert not info["correct"]
    assert ended
    for metric, key in (("acp_l", "learning_days"), ("acp_r", "test_days")):
        assert info[metric] == pytest.approx(fmean(map(student.acp, set(calendar[key]))), abs=1e-12)


@pytest.mark.parametrize("knowledge", ["full", "history"])
@pytest.mark.parametrize("seed", range(4))
def test_view_and_its_model_equal_the_slow_reference(seed, knowledge):
    rng = np.random.default_rng(seed)
    course = random_course(rng)
    scenario = Scenario.from_das3h(**course, ability=0.7, reviews_per_week=4)
    believed = course
    if knowledge == "history":
        ones = np.ones((4, 5))
        believed = {
            "difficulty": [1],
            "easiness": [-1] * 4,
            "win_weights": ones,
            "attempt_weights": ones,
        }
    student = introduced_student(believed, 0.7 if knowledge == "full" else 0, [0, 7, 14, 21])
    past = []

    def spy(view):
        difficulty = fmean(believed["difficulty"])
        tests = range(28, 64, 7)
        events = [event for event in student.events if event[0] <= view.day]
        for k in np.flatnonzero(view.feasible[0]):
            assert view.model.recall()[0, k] == pytest.approx(
                student.chance(view.day, [k], difficulty)
            )
            gain = student.expected_gain(view.day, k, tests)
            assert view.model.expected_gain()[0, k] == pytest.approx(gain, abs=1e-12)
            own = [event for event in events if event[1] == k]
            assert view.attempts[0, k] == len(own)
            assert view.wins[0, k] == sum(event[2] for event in own)
            assert view.last_practised[0, k] == max(event[0] for event in own)
        assert list(zip(view.past_items[0], view.past_correct[0], strict=True)) == past
        return view.random()

    spy.knowledge = knowledge
    env = gym.make("MultiSkillReview-v0", scenario=scenario, actions="item")
    policy = Policy(spy, env)
    env.reset(seed=seed)
    for day in scenario.calendar.review_days:
        info = env.step(policy())[-1]
        student.practise(day, course["item_skills"][info["item"]], info["correct"])
        past.append((info["item"], info["correct"]))
    assert len(past) == 12


def test_the_item_is_uniform_among_those_that_fit():
    item_skills = [[0], [1], [0, 1]] * 50 + [[0, 2]]
    scenario = Scenario(item_skills=item_skills, introduction_days=[0, 0, 7], sittings=[[7, 1]])
    envs = gym.make_vec("MultiSkillReview-v0", 5000, scenario=scenario, actions="skill")
    envs.reset(seed=0)
    counts = Counter(envs.step(np.zeros(5000, int))[-1]["item"].tolist())
    assert sorted(counts) == [item for item in range(150) if item % 3 != 1]
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_drawn_answers_are_correct_as_often_as_predicted():
    envs = gym.make_vec("MultiSkillReview-v0", 4000, scenario=Scenario(answers="drawn"))
    envs.reset(seed=0)
    info = envs.step(np.zeros(4000, int))[-1]
    for part in (info["p_correct"] < 0.5, info["p_correct"] >= 0.5):
        p = info["p_correct"][part]
        assert abs(info["correct"][part].sum() - p.sum()) < 4 * np.sqrt((p * (1 - p)).sum())


def test_parameters_follow_table_1_and_equation_18():
    truth = cohort(Scenario.load("atypical"), runs=3000, students=3).truth
    wins = truth.parameters["win_weights"]
    attempts = truth.parameters["attempt_weights"]
    for sample, distribution in (
        (truth.ability, stats.norm(0, 1)),
        (truth.item_difficulty, stats.norm(1, 1)),
        (truth.parameters["easiness"], stats.norm(-1, 1)),
        (attempts, stats.uniform(0, 2)),
        (wins / attempts, stats.uniform(-1, 1)),
    ):
        assert stats.kstest(sample.ravel(), distribution.cdf).pvalue > 0.001


def test_q_matrices_follow_section_4_2_1():
    q_matrices = cohort(Scenario(), runs=300).item_skills
    assert (q_matrices.max(axis=2) == np.arange(200) // 20).all()
    items = [
        tuple(k for k in item if k >= 0) for item in q_matrices[:, 100:120].reshape(-1, 3).tolist()
    ]
    counts = Counter(items)
    assert len(counts) == 1 + 5 + 10
    expected = [len(items) / 3 / {1: 1, 2: 5, 3: 10}[len(item)] for item in counts]
    assert stats.chisquare(list(counts.values()), expected).pvalue > 0.001


def test_streams_seeds_and_purposes_share_no_number():
    keys = np.concatenate([run_keys(seed_keys([0, 1]), stream, range(200)) for stream in Stream])
    draws = np.concatenate(
        [uniforms(keys, purpose, 5, step) for purpose in Purpose for step in (0, 1)]
    )
    assert len(np.unique(draws)) == draws.size
    assert abs(np.corrcoef(draws[:-1, 0], draws[1:, 0])[0, 1]) < 0.02
