import tracemalloc

import numpy as np
import pytest
from scipy import stats
from support import SMALL, assert_same

import teachenv
from teachenv import InputError, Results, Scenario, Teacher, evaluate
from teachenv.evaluation.comparison import HEURISTICS
from teachenv.evaluation.runs import run_course
from teachenv.evaluation.statistics import holm
from teachenv.simulation.cohort import Cohort
from teachenv.support.randomness import Stream, run_keys, seed_keys
from teachenv.teachers.specs import ready_teacher

TEACHERS = ["random", "least-practised-multi", "threshold", "greedy-multi"]
DRAWN = SMALL.replace(answers="drawn")


@pytest.fixture(scope="module")
def results():
    return evaluate(TEACHERS, DRAWN, runs=12, students=5, tuning_runs=20)


def column(results, teacher, name="acp_r"):
    return results.runs.loc[results.runs["teacher"] == teacher, name].to_numpy()


@pytest.mark.parametrize("changes", [{"jobs": 2, "batch_size": 20}, {"batch_size": 1}])
def test_jobs_and_batch_size_change_no_number(results, changes):
    assert_same(results, evaluate(TEACHERS, DRAWN, runs=12, students=5, tuning_runs=20, **changes))


def test_nor_do_they_when_a_run_is_split():
    settings = {"teachers": "greedy", "scenario": DRAWN, "runs": 3, "students": 1100}
    assert_same(evaluate(**settings), evaluate(**settings, batch_size=7))


def test_other_teachers_and_later_runs_change_no_number(results):
    alone = evaluate("greedy-multi", DRAWN, runs=4, students=5)
    for name in ("acp_r", "relative_acp_r"):
        assert np.array_equal(alone.runs[name], column(results, "greedy-multi", name)[:4])
    other_seed = evaluate("greedy-multi", DRAWN, runs=4, students=5, seed=1)
    assert not set(other_seed.runs["acp_r"]) & set(column(results, "greedy-multi"))


def test_relative_scores_are_ratios_for_each_student_and_day():
    results = evaluate(["random", "greedy"], runs=1, students=1)
    random, greedy = results.curves["acp"].to_numpy().reshape(2, 16)
    ratios = (greedy - random) / random
    row = results.summary().loc["greedy"]
    assert row["relative_acp_l"] == pytest.approx(ratios[:10].mean())
    assert row["relative_acp_r"] == pytest.approx(ratios[10:].mean())


def test_curves_and_skills_agree_with_the_runs_simulated_one_by_one(results):
    by_run = []
    for run in range(12):
        keys = run_keys(seed_keys([0]), Stream.EVALUATION, range(run, run + 1))
        teacher, actions = ready_teacher("greedy-multi", DRAWN)
        simulation, _ = run_course(teacher, Cohort(DRAWN, keys, range(5)), actions)
        tests = simulation.memory.recall(DRAWN.calendar.readings["acp_r"], np.ones(5))
        by_run.append([*simulation.acp.mean(axis=0), *tests.mean(axis=(0, 1))])
    low, high = stats.ttest_1samp(by_run, 0).confidence_interval()
    curves, skills = (
        t.query("teacher == 'greedy-multi'") for t in (results.curves, results.skills)
    )
    assert [*curves["acp"], *skills["acp_r"]] == pytest.approx((low + high) / 2)
    assert [*curves["acp_ci"], *skills["acp_r_ci"]] == pytest.approx((high - low) / 2)
    tuned = results.tuning_skills.groupby("settings", sort=False)["acp_r"].mean()
    assert tuned.tolist() == pytest.approx(results.tuning["acp_r"].tolist())


def test_the_schedule_is_the_log_of_the_first_student(results):
    log = teachenv.simulate_log(DRAWN, "greedy-multi", students=1).query("item != 'introduction'")
    schedule = results.schedule.query("teacher == 'greedy-multi'")
    assert schedule["item"].astype(str).tolist() == log["item"].tolist()
    assert schedule["correct"].tolist() == log["correct"].tolist()
    assert (86400 * schedule["day"]).tolist() == log["time"].tolist()


def test_memory_follows_the_stored_rows_and_not_the_days_or_students():
    scenario = Scenario(skills=2, items_per_skill=2, retention_weeks=40)

    def peak(runs, students):
        tracemalloc.start()
        evaluate("greedy", scenario, runs=runs, students=students, batch_size=512)
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    peak(1, 1)
    assert peak(2, 10_240) < 1.1 * peak(2, 1024)
    assert peak(20_480, 1) - peak(2048, 1) < 150 * (20_480 - 2048)


def test_intervals_and_sign_tests_agree_with_scipy(results):
    ours = column(results, "threshold")
    best = column(results, "greedy-multi")
    row = results.summary().loc["threshold"]
    for name, test in (
        ("acp_r", stats.ttest_1samp(ours, 0)),
        ("acp_r_diff", stats.ttest_rel(ours, best)),
    ):
        interval = row[name] - row[f"{name}_ci"], row[name] + row[f"{name}_ci"]
        assert interval == pytest.approx(tuple(test.confidence_interval()))
    tests = results.sign_tests().query("metric == 'acp_r'").set_index(["teacher", "other"])
    test = tests.loc["threshold", "greedy-multi"]
    assert len(tests) == 6
    assert test["p"] == pytest.approx(
        stats.binomtest((ours > best).sum(), (ours != best).sum()).pvalue
    )
    assert row["acp_r_p_holm"] == test["p_holm"] >= test["p"]


def test_holm_on_a_worked_example():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005, 0.9])) == pytest.approx(
        [0.04, 0.09, 0.09, 0.025, 0.9]
    )


def test_identical_teachers_do_not_differ_significantly():
    results = evaluate({"a": "greedy", "b": "greedy"}, SMALL, runs=5, students=1)
    assert (results.sign_tests()["p_holm"] == 1).all()


def test_tuning_picks_the_best_of_the_grid_on_other_students():
    results = evaluate("mu-back", runs=50, students=4, tuning_runs=50)
    assert results.tuning["settings"].tolist() == ["mu=1", "mu=2", "mu=3"]
    assert results.tuning["chosen"].tolist() == [True, False, False]
    assert set(results.runs["settings"]) == {"mu=1"}
    assert abs(results.tuning["acp_r"][0] - results.runs["acp_r"].mean()) > 1e-6


def test_listed_values_make_a_grid():
    results = evaluate("threshold:theta=0.9,0.3,model=prior", runs=2, students=1, tuning_runs=50)
    assert results.tuning["settings"].tolist() == ["theta=0.9,model=prior", "theta=0.3,model=prior"]
    assert set(results.runs["knowledge"]) == {"history"}


def test_a_users_own_teacher_in_each_form(tmp_path, monkeypatch):
    source = """
import teachenv

def by_gain(view, sign=1):
    return sign * view.model.expected_gain()

class ByGain(teachenv.Teacher):
    def act(self, view):
        return by_gain(view)
"""
    (tmp_path / "mine.py").write_text(source)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(source, names)
    specs = [
        "mine.py:ByGain",
        "mine:by_gain:sign=2",
        names["by_gain"],
        names["ByGain"],
        names["ByGain"](),
    ]
    results = evaluate(["greedy-multi:model=prior", *specs], SMALL, runs=3, students=2, jobs=2)
    summary = results.summary()
    assert list(summary.index[3:]) == ["by_gain", "ByGain", "ByGain-2"]
    assert (summary["acp_r_diff"] == 0).all()


def test_infeasible_actions_are_counted():
    class Early(Teacher):
        actions = "skill"

        def act(self, view):
            return np.full(view.students, 2)

    summary = evaluate([Early, *HEURISTICS], SMALL, runs=2, students=3, tuning_runs=2).summary()
    assert summary["infeasible"].tolist() == [2 * 3 * 4] + [0] * len(HEURISTICS)


@pytest.mark.parametrize("changes", [{"skills": 1}, {"reviews_per_week": 0}])
def test_with_no_reviews_every_teacher_scores_the_same(changes):
    results = evaluate(
        [*HEURISTICS, "planner"], Scenario(**changes), runs=1, students=1, tuning_runs=1
    )
    assert results.runs["acp_r"].nunique() == 1
    assert results.summary()["acp_r_ci"].isna().all()


@pytest.mark.parametrize(
    ("teachers", "settings", "message"),
    [
        ("gredy", {}, "Did you mean 'greedy'"),
        ([], {}, "at least one"),
        (["greedy", "greedy"], {}, "listed twice"),
        ("threshold:theta=2", {}, "from 0 to 1"),
        ("threshold:0.4", {}, "threshold:KEY=VALUE"),
        ("threshold:thta=0.4", {}, "settings are: theta, model"),
        ("greedy:model=best", {}, "true, prior"),
        ("mu-back:mu=0", {}, "whole number from 1"),
        ("absent.py:Mine", {}, "no file absent.py"),
        (3, {}, "not a teacher"),
        (lambda view: view.random()[:, 0], {}, r"shape \(1, 4\)"),
        (lambda view: view.random() * np.nan, {}, "NaN"),
        ("greedy", {"runs": 0}, "runs must be"),
        ("greedy", {"seed": -1}, "seed must be"),
        ("greedy", {"baseline": "random"}, "Unknown baseline"),
    ],
)
def test_bad_requests_name_the_fix(teachers, settings, message):
    with pytest.raises(InputError, match=message):
        evaluate(teachers, SMALL, **{"runs": 1, "students": 1} | settings)


def test_results_survive_their_folder(results, tmp_path):
    results.save(tmp_path)
    loaded = Results.load(tmp_path)
    assert_same(results, loaded)
    assert (loaded.scenario, loaded.record) == (DRAWN, results.record)
    assert loaded.record["versions"]["teachenv"] == teachenv.__version__
    with pytest.raises(InputError, match="nothing is overwritten"):
        results.save(tmp_path)
    lines = (tmp_path / "runs.csv").read_text().splitlines()
    (tmp_path / "runs.csv").write_text("\n".join(lines[:-12]))
    with pytest.raises(InputError, match="was cut"):
        Results.load(tmp_path)


def test_labels_stay_text_in_csv_files(tmp_path):
    labels = ["=1+1", "'quoted", "007", "NA", 'a,"b"']
    evaluate(dict.fromkeys(labels, "greedy"), SMALL, runs=1, students=1).save(tmp_path)
    assert Results.load(tmp_path).runs["teacher"].tolist() == labels
    for path in tmp_path.glob("*.csv"):
        assert "=1+1" not in path.read_text().replace("'=1+1", "")
