"""`predict`, and the beliefs that learn from answers."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from reference import Student
from scipy.special import expit, logit
from support import SMALL, Levels, irregular_log, random_course

from teachenv import (
    InputError,
    Policy,
    Scenario,
    evaluate,
    fit,
    predict,
    read_log,
    recommend,
    simulate_log,
)
from teachenv.fitting import prediction, validation
from teachenv.fitting.course import course_settings
from teachenv.fitting.design import Design
from teachenv.fitting.fitted_student import student_settings
from teachenv.fitting.held_out import held_out
from teachenv.fitting.numbered_log import number
from teachenv.scenarios.student_kinds import model_class

COURSE = random_course(np.random.default_rng(0))
KINDS = ["das3h", "spaced", "hlr", "fsrs", "act-r"]


def table(*rows):
    return pd.DataFrame(rows, columns=["learner", "item", "skills", "time", "correct"])


def read(*rows):
    return read_log(table(*rows), time_unit="days")


@pytest.mark.parametrize("answers", ["logged", "simulated"])
def test_a_known_students_chances_are_the_references(answers):
    scenario = Scenario.from_das3h(**COURSE, ability=0.3, introductions_are_attempts=False)
    found = predict(irregular_log(0), scenario, answers)
    expected = []
    for _, rows in found.groupby("learner"):
        student = Student(COURSE, 0.3)
        for row in rows.itertuples():
            day = row.time / 86400
            skills = list(map(int, row.skills))
            expected.append(student.chance(day, skills, COURSE["difficulty"][int(row.item)]))
            student.practise(day, skills, row.correct)
    assert found["p_correct"].tolist() == pytest.approx(expected, abs=1e-12)
    assert found["correct"].equals(irregular_log(0).answers["correct"]) == (answers == "logged")


@pytest.mark.parametrize("kind", [*KINDS, Levels])
def test_no_prediction_uses_its_own_answer_or_a_later_one(kind):
    scenario = Scenario(student=kind, item_skills=COURSE["item_skills"])
    log = irregular_log(1)
    before = predict(log, scenario)["p_correct"]
    log.answers.loc[30:, "correct"] ^= True
    after = predict(log, scenario)["p_correct"]
    assert after[:31].equals(before[:31])
    assert after[31:60].equals(before[31:60]) == (kind == "act-r")


@pytest.mark.parametrize("kind", ["das3h", "spaced", "hlr"])
@pytest.mark.parametrize("learners", [1, 3])
def test_no_held_out_chance_does_either_and_each_is_what_predict_gives(kind, learners):
    log = irregular_log(2, learners)

    def chances():
        design = Design(model_class(kind), number(log))
        fold, _ = validation.split(design.log, design.scored, seed=0)
        return fold, *held_out(design, fold, lambda _: None)

    fold, before, estimates = chances()
    settings = course_settings(log, number(log)) | student_settings(estimates[fold[-1]])
    ours = predict(log, Scenario(student=kind, **settings))["p_correct"]
    assert before[-10:] == pytest.approx(ours[-10:].to_numpy(), abs=0.01)
    log.answers.loc[len(fold) - 5 :, "correct"] ^= True
    after = chances()[1]
    assert after[-10:-4].tolist() == before[-10:-4].tolist()


def test_logged_chances_are_near_those_of_the_exact_posterior():
    scenario = Scenario(
        student="spaced",
        trace_weights=[0] * 10,
        easiness=0.5,
        difficulty=0,
        learnability=1,
        ability="normal(0, 0.8)",
        level="normal(0, 1)",
    )
    rng = np.random.default_rng(0)
    skills = rng.integers(3, size=30)
    right = rng.random(30) < 0.6
    right[skills == 0] = False
    log = read(*(("ann", "x", f"s{k}", n, int(right[n])) for n, k in enumerate(skills)))
    own = 0.5 + rng.normal(0, 0.8, (400_000, 1)) + rng.normal(0, 1, (400_000, 3))
    weights = np.ones(len(own))
    exact = []
    for k, is_right in zip(skills, right, strict=True):
        exact.append(np.average(expit(own[:, k]), weights=weights))
        weights *= expit(own[:, k] if is_right else -own[:, k])
    assert predict(log, scenario)["p_correct"].tolist() == pytest.approx(exact, abs=0.02)


@pytest.mark.parametrize("kind", [*KINDS, "atypical", Levels])
def test_simulated_answers_are_right_as_often_as_the_simulators(kind):
    scenario = Scenario(
        student=kind,
        item_skills=[[0, 1]],
        answers="drawn",
        introduction_days=0,
        sittings=[[3, 1], [4, 2], [30, 1]],
    )
    envs = gym.make_vec("MultiSkillReview-v0", 4000, scenario=scenario, actions="item")
    envs.reset(seed=0)
    theirs = [envs.step(np.zeros(4000, int))[-1]["p_correct"].mean() for _ in range(4)]
    ours = predict(read_log(simulate_log(scenario, students=4000)), scenario, "simulated", seed=1)
    ours = ours[ours["item"] != "introduction"]
    for column in ("p_correct", "correct"):
        means = ours.groupby(ours.groupby("learner").cumcount())[column].mean()
        assert means.tolist() == pytest.approx(theirs, abs=0.03)


def test_the_seed_fixes_the_draws_and_the_logs_answers_play_no_part():
    log = irregular_log(0)
    other = irregular_log(0)
    other.answers["correct"] ^= True
    first = predict(log, "spaced", "simulated")
    assert first.equals(predict(other, "spaced", "simulated"))
    assert not first.equals(predict(log, "spaced", "simulated", seed=1))


def test_a_table_keeps_its_order_and_study_is_practice_without_a_row():
    rows = table(
        ("b", "x", "s", "2027-01-09", "1"),
        ("a", "x", "s", "2027-01-09", "1"),
        ("b", "x", "s", "2027-01-08", "Study"),
        ("a", "y", "t", "2027-01-01", "0"),
    )
    found = predict(rows, "spaced")
    assert found[["learner", "item"]].to_numpy().tolist() == [["b", "x"], ["a", "x"], ["a", "y"]]
    assert found["p_correct"][0] > 0.8 > 0.1 > found["p_correct"][1]
    assert predict(read_log(rows), "spaced")["learner"].tolist() == ["a", "a", "b"]


def test_the_column_goes_back_onto_the_rows_that_it_is_about():
    rows = table(
        ("b", "x", "s", "2027-01-09", "1"),
        ("a", "x", "s", "2027-01-09", ""),
        ("b", "x", "s", "2027-01-08", "0"),
        ("a", "y", "t", "2027-01-01", "0"),
    ).set_axis([3, 0, 2, 1])
    with pytest.warns(UserWarning, match="Rows without a chance, .*: 1"):
        found = predict(rows, "spaced")
    assert len(found.attrs["notes"]) == 1
    rows["p_correct"] = found["p_correct"]
    assert rows["p_correct"].isna().tolist() == [False, True, False, False]
    assert rows["p_correct"][3] > 0.8 > 0.1 > rows["p_correct"][[2, 1]].max()


@pytest.mark.parametrize("answers", ["logged", "simulated"])
@pytest.mark.parametrize("kind", ["das3h", "hlr"])
def test_a_learners_chances_do_not_depend_on_who_else_is_in_the_log(kind, answers, monkeypatch):
    scenario = Scenario(student=kind, item_skills=COURSE["item_skills"])
    rows = irregular_log(0).answers
    together = predict(rows, scenario, answers)
    alone = rows[rows["learner"] == rows["learner"].iloc[-1]]
    pd.testing.assert_frame_equal(predict(alone, scenario, answers), together.loc[alone.index])
    monkeypatch.setattr(prediction, "_ROWS_IN_BLOCK", 100)
    pd.testing.assert_frame_equal(predict(rows, scenario, answers), together)


def test_names_are_matched_and_new_ones_are_typical():
    scenario = Scenario.from_das3h(
        [[0], [1]], [1, 3], [0, -2], 0, 0, ability=0, skill_names=["s", "t"], item_names=["x", "y"]
    )
    log = read(("a", "y", "t", 0, 1), ("a", "x", "s", 1, 1), ("a", "new", "other", 2, 1))
    assert logit(predict(log, scenario, "simulated")["p_correct"]).tolist() == pytest.approx(
        [-5, -1, -3]
    )
    without_skills = log.answers.drop(columns="skills")[:2]
    assert logit(predict(without_skills, scenario)["p_correct"]).tolist() == pytest.approx([-5, -1])
    with pytest.raises(InputError, match="None of the log's items or skills"):
        predict(read(("a", "new", "other", 2, 1)), scenario)
    with pytest.raises(InputError, match="logged, simulated"):
        predict(log, scenario, "real")


def test_an_empty_log_has_no_predictions():
    found = predict(read_log(table(), allow_empty=True), "spaced")
    assert found.empty
    assert "p_correct" in found


@pytest.mark.parametrize(
    "student", [{"student": "spaced"}, {"level": "normal(0, 1)"}, {"student": Levels}]
)
def test_a_history_belief_closes_in_on_the_truth_and_knows_how_near(student):
    fixed = {"learnability": 1, "trace_weights": [0.02] * 10, "easiness": "normal(0, 0.5)"}
    fixed = {"spaced": fixed, Levels: {"decay": "normal(0.2, 0)", "rate": "normal(0.1, 0)"}}.get(
        student.get("student"),
        {"win_weights": 0, "attempt_weights": 0.02, "known": ["win_weights", "attempt_weights"]},
    )
    scenario = Scenario(skills=3, answers="drawn", reviews_per_week=15, **student, **fixed)
    envs = gym.make_vec("MultiSkillReview-v0", 1500, scenario=scenario, actions="skill")
    seen = {}

    def spy(knowledge):
        def teacher(view):
            own = view.model.strength() + 4 * view.observation["ability"]
            seen.setdefault(knowledge, []).append((own[:, :2], view.model.uncertainty()[:, :2]))
            return view.best_skill(view.random())

        vars(teacher).update(actions="skill", knowledge=knowledge, observations="dict")
        return Policy(teacher, envs)

    policies = [spy("full"), spy("history")]
    envs.reset(seed=0)
    for _ in range(scenario.steps):
        actions, _ = (policy() for policy in policies)
        envs.step(actions)
    (truth, none), (belief, claimed) = (
        np.array(seen[k]).swapaxes(0, 1) for k in ("full", "history")
    )
    errors, claimed = (np.sqrt((each**2).mean(axis=(1, 2))) for each in (belief - truth, claimed))
    assert errors[-1] < 0.7 * errors[0]
    assert errors == pytest.approx(claimed, rel=0.15)
    assert not none.any()


def test_the_papers_belief_stays_as_it_starts():
    def teacher(view):
        assert not view.model.uncertainty().any()
        assert not view.observation[:, 7].any()
        return view.random()

    assert len(evaluate(teacher, SMALL, runs=2, students=2).runs) == 2


def test_advice_uses_the_level_of_each_skill():
    scenario = Scenario(
        student="spaced",
        item_skills=[[0], [1]],
        trace_weights=[0.05] * 10,
        easiness=0,
        introduction_days=0,
        sittings=[[9, 2]],
        level="normal(0, 1)",
    )
    rows = [("ann", str(k), str(k), n / 100, 1 - k) for n in range(4) for k in range(2)]
    advice = recommend(read(*rows), scenario, "least-practised", at=9).set_index("item")["recall"]
    assert advice["0"] > 0.7 > 0.4 > advice["1"]


def test_a_fit_predicts_new_learners_and_the_papers_teachers_still_teach_it():
    truth = Scenario.from_das3h(**COURSE, answers="drawn", level="normal(0, 1)", reviews_per_week=8)
    found = fit(simulate_log(truth, students=150)).scenario
    new = predict(simulate_log(truth, students=150, seed=1), found)
    new = new[new["item"] != "introduction"]
    assert validation.auc(new["correct"].to_numpy(), new["p_correct"].to_numpy()) > 0.85
    assert new["p_correct"].mean() == pytest.approx(new["correct"].mean(), abs=0.02)
    assert (
        len(evaluate(["ppo", "ppo-history", "planner:budget=50"], found, runs=2, students=1).runs)
        == 8
    )
