import json
import math

import gymnasium as gym
import numpy as np
import pytest
from reference import Student
from sklearn.metrics import log_loss, roc_auc_score
from support import Levels, irregular_log, play_randomly, random_course, shared

from teachenv import (
    Fit,
    InputError,
    Scenario,
    StudentModel,
    evaluate,
    evaluate_refits,
    fit,
    read_log,
    simulate_log,
    train,
)
from teachenv.cli import main
from teachenv.fitting import solver, validation
from teachenv.reproduction import recovery

COURSE = random_course(np.random.default_rng(0))
NAMES = ["=sum", "[b]b", "007", "$x^^$"]
TRUTH = Scenario.from_das3h(**COURSE, answers="drawn", reviews_per_week=6, skill_names=NAMES)


@pytest.fixture(scope="module")
def fitted():
    return fit(simulate_log(TRUTH, students=200), refits=2)


def test_the_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    chance = rng.uniform(0.1, 0.9, 300).round(1)
    correct = rng.random(300) < chance
    assert validation.auc(correct, chance) == pytest.approx(roc_auc_score(correct, chance))
    assert validation.log_losses(correct, chance).mean() == pytest.approx(log_loss(correct, chance))


@pytest.mark.parametrize(
    ("memory", "tutor", "kind"),
    [
        ("power law", "three in a row", "spaced"),
        ("recency", "after failures", "spaced"),
        ("counts", "three in a row", "das3h"),
    ],
)
def test_the_effect_of_practice_is_found_under_an_adaptive_tutor(memory, tutor, kind):
    assert np.abs(recovery.errors(memory, tutor, kind, seed=0, learners=300)).max() < 0.035


@pytest.mark.parametrize("kind", ["das3h", "spaced", "hlr", "act-r", "fsrs"])
def test_a_fit_never_lets_practice_harm_or_else_says_so(kind):
    """In this log the answers get worse with practice, and better with rest."""
    table = irregular_log(3, answers=40).answers
    tired = table.groupby("learner").cumcount() / 40 + (table["time"].diff() < 4000) / 2
    table["correct"] = np.random.default_rng(0).random(len(table)) > tired / 1.6
    log = read_log(table.assign(skills=table["skills"].map("~~".join)), time_unit="seconds")
    found = fit(log, kind)
    assert ("can lower later recall" in str(found.record["warnings"])) == (kind == "fsrs")
    if kind != "fsrs":
        runs = evaluate(["no-review", "random"], found.scenario, runs=20, students=1).runs
        unreviewed, reviewed = runs["acp_r"].to_numpy().reshape(2, -1)
        assert (reviewed >= unreviewed).all()
    if kind in ("das3h", "spaced"):
        assert "can lower later recall" in str(fit(log, kind, constrained=False).record["warnings"])


def test_a_users_model_is_recovered_whether_chances_multiply_or_logits_add():
    class PowerLaw(StudentModel):
        name = "test-fitted-power-law"
        skill_parameters = {"decay": "uniform(0.3, 0.9)"}
        fit_bounds = {"boost": (1, 10)}

        def __init__(self, boost=2.0):
            self.boost = boost

        def recall(self, state, elapsed, parameters):
            return (1 + elapsed / self.boost ** state[:, 0]) ** -parameters["decay"]

        def practise(self, state, elapsed, correct, parameters):
            return state + 1

    course = {"item_skills": [[0], [1], [2], [0, 1]], "answers": "drawn", "introduction_days": 0}
    course["sittings"] = [[day, 1] for day in (1, 3, 4, 9, 11, 20, 22, 30, 45, 46, 60, 61)]
    truth = Scenario(student=PowerLaw, decay=[0.2, 0.5, 1.1], boost=1.5, **course)
    found = fit(simulate_log(truth, students=500), PowerLaw).scenario.settings
    assert [*found["decay"], found["boost"]] == pytest.approx([0.2, 0.5, 1.1, 1.5], rel=0.15)
    truth = Scenario(
        student=Levels, decay=0.3, ability="normal(0, 0.5)", level="normal(-1, 1)", **course
    )
    found = fit(simulate_log(truth, students=700), Levels).scenario.population.parameters
    assert found["decay"].mean == pytest.approx(0.3, abs=0.15)
    assert (found["ability"].second, found["level"].second) == pytest.approx((0.5, 1), abs=0.2)


def model_with_names(of_skill, of_student, fading):
    class Named(StudentModel):
        name = "test-named"
        combines = "logits"
        skill_parameters = {of_skill: "normal(-1, 2)", fading: "uniform(0.1, 0.3)"}
        student_skill_parameters = {of_student: "normal(0.5, 0.6)"}

        def logit(self, state, elapsed, parameters):
            memory = state[:, 0] * (1 + elapsed) ** -parameters[fading]
            return parameters[of_skill] + parameters[of_student] + memory

        def practise(self, state, elapsed, correct, parameters):
            return np.log1p(np.exp(state))

    return Named


def test_renaming_a_models_parameters_changes_no_fit():
    def fitted_with(*names):
        found = fit(irregular_log(0, learners=3, answers=20), model_with_names(*names))
        settings = found.scenario.settings
        return found.record, [settings[name] for name in (*names, "ability", "difficulty")]

    usual = fitted_with("easiness", "level", "decay")
    assert fitted_with("ease", "knack", "fading") == usual
    assert fitted_with("level", "decay", "easiness") == usual


@pytest.mark.parametrize("kind", ["spaced", "hlr"])
def test_auto_keeps_the_kind_that_made_the_log(kind, tmp_path, capsys):
    settings = {"trace_weights": [0, 0, 0, 1, 1, 1, 1, 0.3, 0, 0], "easiness": -1, "spacing": 1}
    days = np.cumsum(np.random.default_rng(0).choice([0.01, 0.3, 2, 9], 16)).round(2)
    truth = Scenario(
        student=kind,
        item_skills=[[0], [1]],
        answers="drawn",
        introduction_days=0,
        sittings=[[day, 1] for day in days],
        **(settings if kind == "spaced" else {"bias": -2}),
    )
    simulate_log(truth, students=320).to_csv(tmp_path / "log.csv", index=False)
    out = str(tmp_path / "fit")
    assert main(["fit", str(tmp_path / "log.csv"), "--model", "auto", "--quiet", "--out", out]) == 0
    found = Fit.load(out)
    printed = capsys.readouterr().out
    assert found.scenario.student == found.record["model"] == kind
    for score in found.record["kinds"]["scores"]:
        assert any(
            line.startswith(score["model"]) and f"{score['log_loss']:.4f}" in line
            for line in printed.splitlines()
        )
    assert len(found.record["kinds"]["scores"]) == 6
    assert found.record["curve_error"] < 0.05
    assert (tmp_path / "fit" / "learning_curve.png").exists()


def test_the_learning_curve_is_the_logs_own_beside_a_free_running_one(fitted):
    table = read_log(simulate_log(TRUTH, students=200)).answers.explode("skills")
    table["earlier"] = table.groupby(["learner", "skills"]).cumcount()
    observed = table[table["item"] != "introduction"].groupby("earlier")["correct"].mean()
    curve = fitted.learning_curve.set_index("practices")
    assert curve.loc[1:7, "observed"].tolist() == pytest.approx(observed.loc[1:7].tolist())
    assert 0 < fitted.record["curve_error"] < 0.03


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "atypical"}, "auto, spaced"),
        ({"model": "spcaed"}, "Did you mean 'spaced'"),
        ({"model": "spaced", "windows": [1]}, "Only DAS3H"),
    ],
)
def test_bad_requests_name_the_fix(settings, message):
    with pytest.raises(InputError, match=message):
        fit(irregular_log(0), **settings)


def test_constrained_recall_never_rises_with_idle_time():
    def largest_rise(constrained):
        course = fit(irregular_log(3), constrained=constrained).scenario.settings
        rng = np.random.default_rng(0)
        rises = []
        for skill in list(range(4)) * 10:
            student = Student(course, 0)
            for day in -rng.exponential(10, 6):
                student.practise(day, [skill], rng.random() < 0.5)
            rises += list(
                np.diff([student.chance(day, [skill], 0) for day in np.arange(0, 35, 0.5)])
            )
        return max(rises)

    assert largest_rise(True) <= 0 < largest_rise(False)


def test_the_scenario_has_the_courses_names_order_and_spread(fitted):
    scenario = fitted.scenario
    assert scenario.skill_names == NAMES
    assert scenario.calendar.introduction_days.tolist() == [0, 7, 14, 21]
    for name, skills in zip(scenario.item_names, scenario.settings["item_skills"], strict=True):
        assert sorted(skills) == sorted(COURSE["item_skills"][int(name)])
    assert scenario.population.parameters["ability"].second == pytest.approx(1, abs=0.2)
    assert (fitted.record["answers"], fitted.record["learners"]) == (200 * 18, 200)
    assert fitted.record["auc"] > fitted.record["baselines"]["no_memory"]["auc"]
    assert (fitted.calibration["predicted"] - fitted.calibration["observed"]).abs().max() < 0.08


def test_a_larger_log_gives_better_predictions():
    def error(students):
        found = fit(simulate_log(TRUTH, students=students), constrained=False).scenario
        course = found.settings
        errors = []
        for _, rows in simulate_log(TRUTH, students=10, seed=1).groupby("learner"):
            true = Student(COURSE, 0)
            believed = Student(course, 0)
            for row in rows.itertuples():
                day = row.time / 86400
                skills = list(map(NAMES.index, row.skills.split("~~")))
                if row.item != "introduction":
                    guess = course["difficulty"][found.item_names.index(row.item)]
                    chance = true.chance(day, skills, COURSE["difficulty"][int(row.item)])
                    errors.append(abs(believed.chance(day, skills, guess) - chance))
                for student in (true, believed):
                    student.practise(day, skills, row.correct)
        return np.mean(errors)

    assert error(500) < min(0.04, 0.6 * error(30))


def test_a_fitted_model_is_matched_to_a_course_by_name(tmp_path):
    order = [2, 0, 3, 1]
    shuffled = {
        key: [COURSE[key][k] for k in order]
        for key in COURSE
        if key not in ("item_skills", "difficulty")
    }
    Scenario.from_das3h(
        [[0]],
        [np.mean(COURSE["difficulty"])],
        **shuffled,
        ability=0.4,
        skill_names=[NAMES[k] for k in order],
        item_names=["other"],
    ).save(tmp_path / "model.toml")
    teachers = ["greedy-multi", f"greedy-multi:model={tmp_path / 'model.toml'}"]
    summary = evaluate(teachers, TRUTH.replace(ability=0.4), runs=5, students=5).summary()
    assert summary["acp_r_diff"].tolist() == [0, 0]
    assert summary["knowledge"].tolist() == ["full", "history"]
    with pytest.raises(InputError, match="has no skill '0'"):
        evaluate(teachers, "standard")


@pytest.mark.parametrize(
    "settings",
    [
        {"cards": 5, "steps": 40},
        {
            "item_skills": COURSE["item_skills"],
            "answers": "drawn",
            "sittings": [[22 + 2 * i, 1] for i in range(40)],
        },
    ],
)
def test_hlr_is_recovered(settings):
    truth = Scenario(
        student="hlr", right_weight=0.8, wrong_weight=0.3, bias=1, ceiling=0.9, **settings
    )
    found = fit(simulate_log(truth, students=400), "hlr")
    values = found.scenario.settings
    assert values["right_weight"] == pytest.approx([0.8] * truth.skills, abs=0.2)
    assert values["wrong_weight"] == pytest.approx([0.3] * truth.skills, abs=0.1)
    assert values["ceiling"] == pytest.approx(0.9, abs=0.03)
    assert found.record["warnings"] == []
    id = "FlashcardReview-v0" if truth.is_deck else "MultiSkillReview-v0"
    assert len(play_randomly(gym.make(id, scenario=found.scenario))[1]) == found.scenario.steps > 0


@pytest.mark.parametrize("days_per_step", [1e-4, 100])
def test_hlr_is_recovered_on_any_scale_of_time(days_per_step):
    bias = np.log2(days_per_step) + 1
    weights = {"right_weight": 0.8, "wrong_weight": 0.3, "bias": bias}
    truth = Scenario(cards=5, steps=30, days_per_step=days_per_step, **weights)
    found = fit(simulate_log(truth, students=100), "hlr").scenario.population.parameters
    assert [found[name].mean for name in weights] == pytest.approx([*weights.values()], abs=0.3)


def test_it_says_when_the_data_is_thin_or_shows_no_forgetting():
    def warnings(students, win_weights, attempt_weights=(0, 0, 0, 0, 0.3)):
        sittings = [[22 + 3 * i, 2] for i in range(15)]
        truth = TRUTH.replace(
            attempt_weights=attempt_weights, win_weights=win_weights, sittings=sittings
        )
        return " ".join(fit(simulate_log(truth, students=students)).record["warnings"])

    assert "too thin" in warnings(5, [0, 1, 1, 0, 0])
    assert "no forgetting" in warnings(200, [0, 0, 0, 0, 0.5])
    assert warnings(200, [0, 1, 1, 0, 0]) == ""


def test_a_fit_says_whether_it_converged(fitted, monkeypatch, tmp_path):
    assert fitted.record["converged"] is True
    assert "converge" not in str(fitted.record["warnings"])
    monkeypatch.setattr(solver, "_MOST_ROUNDS", 1)
    fit(irregular_log(0), "hlr").save(tmp_path)
    stopped = Fit.load(tmp_path)
    assert stopped.record["converged"] is False
    assert "did not converge" in str(stopped.record["warnings"])
    assert stopped.scenario.fit_warnings == stopped.record["warnings"]


def test_a_fit_that_is_stuck_at_the_edge_of_its_model_has_not_converged():
    class Capped(StudentModel):
        name = "test-capped"
        fit_bounds = {"chance": (0, 1)}

        def __init__(self, chance=0.2):
            self.chance = chance

        def recall(self, state, elapsed, parameters):
            return np.full(len(state), self.chance if self.chance < 0.201 else np.nan)

        def practise(self, state, elapsed, correct, parameters):
            return state

    record = fit(irregular_log(0), Capped).record  # 60% of its answers are right.
    assert record["converged"] is False
    assert "did not converge" in str(record["warnings"])


def test_one_outcome_gives_no_auc_and_a_tiny_log_is_refused():
    table = irregular_log(0).answers.assign(correct=1, skills="a")
    assert fit(read_log(table, time_unit="seconds")).record["auc"] is None
    with pytest.raises(InputError, match="too thin to fit"):
        fit(read_log(table[:5], time_unit="seconds"))


def test_a_fit_survives_its_folder_and_runs_everywhere(fitted, tmp_path):
    fitted.save(tmp_path / "fit")
    loaded = Fit.load(tmp_path / "fit")
    assert (loaded.scenario, loaded.record, loaded.refits) == (
        fitted.scenario,
        fitted.record,
        fitted.refits,
    )
    teacher = train(
        tmp_path / "ppo", tmp_path / "fit", steps=100, validation_runs=4, hyper={"round_steps": 50}
    )
    table = evaluate_refits(
        ["greedy-multi", teacher, "planner:budget=50"],
        tmp_path / "fit",
        loaded.refits,
        runs=3,
        students=1,
    )
    assert table["refit"].tolist() == [0, 0, 0, 1, 1, 1]
    assert table["score"][0] != table["score"][3]


def test_the_same_seed_gives_the_same_fit(fitted):
    again = fit(simulate_log(TRUTH, students=200), refits=2)
    assert (again.record, again.refits) == (fitted.record, fitted.refits)


def test_real_logs_reach_their_marks(tmp_path):
    flags = "--item-column qid --skills-column sequence_id --time-column log_id"
    log = str(shared("logs/forget_se.csv"))
    assert main(["fit", log, *flags.split(), "--quiet", "--out", str(tmp_path)]) == 0
    record = json.loads((tmp_path / "fit.json").read_text())
    assert (record["answers"], record["learners"]) == (10_873, 186)
    assert record["auc"] >= 0.74
    assert (tmp_path / "calibration.png").exists()
    record = fit(shared("logs/fsrs_review_logs.csv"), "spaced").record
    assert record["log_loss"] < record["baselines"]["constant"]["log_loss"] < math.log(2)
