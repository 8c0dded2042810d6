"""There is one belief about a learner, whoever asks: `predict`, the Tutor or a history teacher."""

from functools import cache

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support import Levels, random_course

from teachenv import (
    InputError,
    Policy,
    Scenario,
    StudentModel,
    Teacher,
    Tutor,
    evaluate,
    fit,
    predict,
    simulate_log,
)
from teachenv.beliefs.belief import Belief
from teachenv.beliefs.mean_student import MeanStudent
from teachenv.beliefs.prior import course_prior
from teachenv.fitting.validation import log_losses
from teachenv.students.practices import Practices

DAY = 86_400
ITEMS = random_course(np.random.default_rng(2))["item_skills"]
STUDENTS = 3


def speedy(name, speed, level):
    """A user's model with a hidden speed of learning, whose parameters have these names."""

    def logit(self, state, elapsed, parameters):
        return parameters[level] + state[:, 0] * (1 + elapsed) ** -0.1

    def practise(self, state, elapsed, correct, parameters):
        return state + parameters[speed][:, None] / (1 + state)

    members = {
        "name": name,
        "combines": "logits",
        "student_parameters": {speed: "lognormal(0, 0.6)"},
        "student_skill_parameters": {level: "normal(-2, 0.5)"},
        "logit": logit,
        "practise": practise,
    }
    return type(name, (StudentModel,), members)


Speedy = speedy("test-speedy", "speed", "level")
Renamed = speedy("test-renamed", "level", "mastery")
SHIPPED = ["das3h", "spaced", "hlr", "fsrs", "act-r", "retrieval"]
DEFAULTS = [
    *(
        Scenario(student=kind, item_skills=ITEMS)
        for kind in [*SHIPPED, "atypical", "dash", "mixed"]
    ),
    *(Scenario(student=kind, item_skills=ITEMS) for kind in (Speedy, Levels)),
    *(Scenario(student=kind, cards=4, steps=12) for kind in SHIPPED),
    Scenario(student="spaced", item_skills=ITEMS, known=["easiness", "difficulty"]),
    Scenario(student="fsrs", cards=3, steps=20, days_per_step=0.3, start_date="2027-01-04"),
]


@cache
def fitted(kind):
    truth = Scenario(student=kind, item_skills=ITEMS, answers="drawn", reviews_per_week=4)
    return fit(simulate_log(truth, students=30), kind).scenario


class Asking(Teacher):
    """Takes random items, and notes the chance that its belief gives to each."""

    actions = "item"

    def __init__(self):
        self.chances = []

    def act(self, view):
        mask = view.action_mask
        items = (view.random(mask.shape[1]) * mask).argmax(axis=1)
        self.chances.append(view.belief.chance(items, view.day))
        return items


def three_opinions(scenario):
    """The chance of each answer of a simulated log, as a history teacher, `predict` and a Tutor."""
    teacher = Asking()
    log = simulate_log(scenario.replace(answers="drawn"), teacher, students=STUDENTS)
    log = log[log["item"] != "introduction"].sort_values(["learner", "time"], kind="stable")
    # Answers of one sitting share a time, and a log would take a repeat of an item for a copy.
    log["attempt"] = np.arange(len(log))
    tutor = Tutor(scenario)
    live = []
    for row in log.itertuples():
        live.append(tutor.predict(row.learner, row.item, row.time).item())
        assert tutor.observe(row.learner, row.item, bool(row.correct), row.time, row.attempt)
    return np.array(teacher.chances).T.ravel(), predict(log, scenario)["p_correct"].to_numpy(), live


def assert_agreed(scenario):
    teachers, predicted, live = three_opinions(scenario)
    assert len(teachers) == STUDENTS * scenario.steps
    assert predicted == pytest.approx(teachers, abs=1e-6)
    assert live == pytest.approx(teachers, abs=1e-6)


@pytest.mark.parametrize("scenario", DEFAULTS, ids=lambda each: f"{each.student}-{each.skills}")
def test_a_teacher_predict_and_a_tutor_agree_on_default_students(scenario):
    assert_agreed(scenario)


@pytest.mark.parametrize("kind", [*SHIPPED, Speedy])
def test_they_agree_on_fitted_students(kind):
    assert_agreed(fitted(kind).replace(shows_memory=True))


def test_renaming_a_parameter_changes_nothing():
    scenarios = [Scenario(student=kind, item_skills=ITEMS) for kind in (Speedy, Renamed)]
    np.testing.assert_allclose(*map(three_opinions, scenarios), rtol=0, atol=1e-12)
    log = simulate_log(scenarios[0], students=1)
    advice = []
    for scenario in scenarios:
        tutor = Tutor(scenario)
        tutor.observe_log(log)
        advice.append(tutor.next(0, 30 * DAY))
    pd.testing.assert_frame_equal(*advice)
    scores = [evaluate("greedy:model=prior", each, runs=5, students=5).runs for each in scenarios]
    pd.testing.assert_frame_equal(*scores)


def test_a_hidden_speed_is_learnt_nearly_as_by_the_exact_posterior():
    scenario = Scenario(
        student=Speedy,
        item_skills=[[0], [1], [2]],
        level="normal(-2, 0)",
        answers="drawn",
        introduction_days=0,
        sittings=[[day, 1] for day in range(1, 31)],
    )
    log = simulate_log(scenario, students=100)
    log = log[log["item"] != "introduction"].sort_values(["learner", "time"])
    speeds = np.exp(0.6 * np.linspace(-3.5, 3.5, 71))
    exact = []
    for _, rows in log.groupby("learner"):
        weights = np.exp(-((np.log(speeds) / 0.6) ** 2) / 2)
        traces = np.tile(speeds, (3, 1))
        last = np.zeros(3)
        for row in rows.itertuples():
            skill = int(row.item)
            chance = expit(-2 + traces[skill] * (1 + row.time / DAY - last[skill]) ** -0.1)
            exact.append(np.average(chance, weights=weights))
            weights *= chance if row.correct else 1 - chance
            traces[skill] += speeds / (1 + traces[skill])
            last[skill] = row.time / DAY
    correct = log["correct"].to_numpy(bool)
    ours, unaware = (
        log_losses(correct, predict(log, each)["p_correct"].to_numpy()).mean()
        for each in (scenario, scenario.replace(speed=speeds.mean()))
    )
    assert ours < log_losses(correct, np.array(exact)).mean() + 0.005 < unaware - 0.03


@pytest.mark.parametrize("scenario", DEFAULTS[:11], ids=lambda each: each.student)
def test_the_mean_student_has_the_beliefs_mean_logits(scenario):
    """It is exact unless the mean is a value that is never drawn, or the equation is curved."""
    rng = np.random.default_rng(0)
    prior = course_prior(scenario.population, scenario.skills, scenario.items)
    belief = Belief(prior, scenario.curriculum.fixed_q_matrix)
    count = 24
    belief.observe(
        Practices.of(
            learner=np.zeros(count, int),
            item=np.arange(count) % 4,
            day=np.arange(count) * 1.5,
            correct=rng.random(count) < 0.5,
            is_study=np.arange(count) < 4,
            row=np.arange(count),
            skill=np.arange(count) % 4,
        )
    )
    memory = MeanStudent.of(belief, 40.0, (2, count), learns=False).memory
    difficulty = np.array([prior.test_difficulty])
    memory.practise(np.array([[1]], np.int32), np.array([False]))
    belief.suppose(np.array([1]), np.array([40.0]), np.array([False]))
    expected = expit(belief.logits(47.0).mean)
    exact_kinds = "spaced", "retrieval", "fsrs", "act-r", Speedy.name, Levels.name
    is_exact = scenario.student in exact_kinds
    found = memory.recall(np.array([47.0]), difficulty)[0]
    assert found == pytest.approx(expected, abs=2e-4 if is_exact else 0.05)


def test_the_simulators_fast_path_learns_what_a_belief_does():
    known = ["learnability"]
    scenario = Scenario(student="spaced", skills=4, answers="drawn", known=known)
    seen = []

    def teacher(view):
        model = view.model
        seen.append(view.belief.logits(view.day).mean - np.log(1 / (1 / model.recall() - 1)))
        assert view.belief.uncertainty(view.day) == pytest.approx(model.uncertainty(), abs=1e-9)
        return view.random()

    evaluate(teacher, scenario, runs=2, students=3)
    assert np.abs(seen).max() < 1e-7


def test_each_learner_has_a_clock_and_further_reviews_leave_the_belief_alone():
    scenario = Scenario(student="spaced", item_skills=ITEMS, answers="drawn")
    envs = gym.make_vec("MultiSkillReview-v0", 3, scenario=scenario, actions="item")
    beliefs = []

    def teacher(view):
        beliefs.append(view.belief)
        return view.action_mask.argmax(axis=1)

    teacher.actions = "item"
    policy = Policy(teacher, envs)
    envs.reset(seed=0)
    for _ in range(5):
        envs.step(policy())
    belief = beliefs[-1]
    before = belief.recall(60)
    days = np.array([20.0, 35.5, 50.0])
    later = belief.after([1, -1, 2], days)
    assert np.array_equal(belief.recall(60), before)
    assert np.array_equal(later.uncertainty(60)[1], belief.uncertainty(60)[1])
    for student, item in enumerate([1, -1, 2]):
        alike = belief.after(item, days[student])
        assert later.recall(days + 9)[student] == pytest.approx(
            alike.recall(days[student] + 9)[student]
        )
    assert (later.chance([1, 1, 2], 60) > belief.chance([1, 1, 2], 60)).tolist() == [1, 0, 1]
    for items, at, message in [
        ([1, 2], 60, "each of the 3"),
        (99, 60, "from -1"),
        (1, 0, "before"),
    ]:
        with pytest.raises(InputError, match=message):
            belief.chance(items, at)


def test_a_model_whose_defaults_are_only_placeholders_still_advises():
    class Scaled(Speedy):
        name = "test-scaled"
        skill_parameters = {"scale": 0}

        def logit(self, state, elapsed, parameters):
            return super().logit(state, elapsed, parameters) / parameters["scale"]

    log = simulate_log(Scenario(student=Speedy, item_skills=ITEMS), students=1)
    plain, scaled = (
        predict(log, Scenario(item_skills=ITEMS, **keys))["p_correct"].tolist()
        for keys in ({"student": Speedy}, {"student": Scaled, "scale": 1})
    )
    assert scaled == pytest.approx(plain, abs=1e-6)
