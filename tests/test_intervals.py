"""A trained teacher's interval covers both its seeds and its students, 95 times in 100."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import ROOT, SMALL

from teachenv import TASKS, Benchmark, Experiment, evaluate, robustness
from teachenv.report import summaries
from teachenv.report.benchmark import score_table

RUNS = 40
#: Of 400 true 95% intervals, fewer than this share cover once in a thousand times.
LEAST_COVERAGE = 0.915


def benchmark_of(teachers, task_count, rng):
    """Random scores 0.2 and the heuristic 0.6. `teachers` has true leads by task and seed."""
    parts = []
    for place, task in enumerate(TASKS[:task_count]):
        curricula = rng.normal(0, 0.1, RUNS)
        heuristic = 0.6 + curricula
        rows = {
            ("random", 0): 0.2 + curricula + rng.normal(0, 0.01, RUNS),
            ("best heuristic", 0): heuristic,
        }
        for name, leads in teachers.items():
            suited = rng.normal(0, 0.02, RUNS)
            for seed, lead in enumerate(leads[place]):
                rows[name, seed] = heuristic + lead + suited + rng.normal(0, 0.01, RUNS)
        parts += [
            {"teacher": name, "task": task, "knowledge": "history", "seed": seed}
            | {"run": run, "objective": value}
            for (name, seed), values in rows.items()
            for run, value in enumerate(values)
        ]
    return Benchmark(pd.DataFrame(parts), pd.DataFrame(), [])


@pytest.mark.parametrize("seeds", [2, 3])
@pytest.mark.parametrize("seed_spread", [0.0, 0.003, 0.02])
def test_a_leads_interval_covers_the_true_lead(seeds, seed_spread):
    rng = np.random.default_rng(0)
    teachers = {str(n): [rng.normal(0.02, seed_spread, seeds)] for n in range(400)}
    scores = benchmark_of(teachers, 1, rng).scores().iloc[2:]
    assert ((scores["lead"] - 0.02).abs() <= scores["lead_ci"]).mean() > LEAST_COVERAGE


@pytest.mark.parametrize("seeds", [2, 3])
@pytest.mark.parametrize(("task_count", "is_shared"), [(1, False), (4, False), (4, True)])
def test_the_iqms_interval_covers_the_true_iqm(monkeypatch, seeds, task_count, is_shared):
    monkeypatch.setattr("teachenv.evaluation.iqm.DRAWS", 1000)
    rng = np.random.default_rng(1)
    means = np.array([[0.02], [-0.04], [0.0], [0.06]])[:task_count]
    spreads = np.array([[0.02], [0.04], [0.005], [0.02]])[:task_count]

    def leads(count):
        return means + spreads * rng.normal(size=(1 if is_shared else task_count, count))

    truth = 1 + stats.trim_mean(leads(100_000).ravel(), 0.25) / 0.4
    teachers = {str(n): leads(seeds) for n in range(200)}
    summary = benchmark_of(teachers, task_count, rng).summary()
    assert ((summary["low"] <= truth) & (truth <= summary["high"])).mean() > 0.9
    # It is not made safe by being far wider than a t interval for one task would be.
    one_task = stats.t.ppf(0.975, seeds - 1) * spreads.max() / np.sqrt(seeds) / 0.4
    assert (summary["high"] - summary["low"]).median() < 3 * one_task


def test_every_task_weighs_the_same_in_the_iqm():
    rng = np.random.default_rng(0)
    teachers = {"mine": [[0.2] * 12, [-0.2]]}
    row = benchmark_of(teachers, 2, rng).summary().loc["mine"]
    assert row["iqm"] == pytest.approx(1, abs=0.03)


def test_the_benchmark_says_that_one_seed_cannot_cover_the_training():
    rng = np.random.default_rng(0)
    for leads, is_said in (([0.1], True), ([0.1, 0.2], False)):
        results = benchmark_of({"mine": [leads]}, 1, rng)
        assert ("one seed cannot" in str(results)) == is_said
        assert ("one seed cannot" in score_table(results).markdown()) == is_said


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three seeds of a shipped teacher, as `train` would leave them."""
    folder = tmp_path_factory.mktemp("trained") / "ppo"
    shutil.copytree(ROOT / "agents" / "other_seeds" / "ppo", folder)
    shutil.copytree(ROOT / "agents" / "weights" / "ppo", folder / "seed-0")
    return folder


@pytest.fixture(scope="module")
def unsteady(folder):
    """One seed is far ahead in every run, and another is behind."""
    results = evaluate(
        {"greedy-multi": "greedy-multi", "mine": folder}, SMALL, runs=RUNS, students=1
    )
    noise = np.random.default_rng(0).normal(0, 0.001, 4 * RUNS)
    scores = 0.5 + np.repeat([0, 0.04, 0.025, -0.005], RUNS) + noise
    return replace(results, runs=results.runs.assign(acp_r=scores))


def test_evaluates_interval_for_a_folder_covers_its_seeds(unsteady):
    row = unsteady.training_seeds().loc["mine"]
    low, high = stats.ttest_1samp([0.04, 0.025, -0.005], 0).confidence_interval()
    assert row["diff_ci"] == pytest.approx((high - low) / 2, rel=0.02)


def test_no_finding_rests_on_the_luckiest_seed(unsteady):
    table, seeds = summaries.results_tables(unsteady)
    assert table.findings[1].startswith("mine scores highest")
    assert table.findings[1].endswith("That lead could be chance.")
    assert "seed-0" not in " ".join(table.findings)
    assert "covers the seeds and the runs" in seeds.notes[0]


def test_an_experiment_and_robustness_have_a_row_for_the_folder(unsteady, folder):
    lead = "{diff:+.4f} ± {diff_ci:.4f}".format(**unsteady.training_seeds().loc["mine"])
    grid = pd.DataFrame({"scenario": ["standard"]}, index=["cell"])
    last = summaries.experiment_table(Experiment({"cell": unsteady}, grid)).rows[-1]
    assert (last["teacher"], last["minus greedy-multi"]) == ("mine", lead)

    tested = robustness({"random": "random", "mine": folder}, SMALL, kinds=["das3h"], runs=5)
    row = tested.results["das3h"].training_seeds("random").loc["mine"]
    last = summaries.robustness_table(tested).rows[-1]
    assert last == {"teacher": "mine", "das3h": f"{row['diff']:+.3f} ± {row['diff_ci']:.3f}"}


@pytest.mark.parametrize("teacher", ["ppo", "greedy"])
def test_evaluate_says_that_one_seed_cannot_cover_the_training(teacher):
    results = evaluate(["random", teacher], SMALL, runs=5, students=1)
    (table,) = summaries.results_tables(results)
    is_trained = teacher == "ppo"
    assert ("One seed cannot" in repr(results)) == is_trained
    assert ("One seed cannot" in table.notes[0]) == is_trained
    assert ("another seed may differ" in table.findings[1]) == is_trained


def test_the_driving_tasks_intervals_cover_seeds_or_say_that_they_do_not():
    from teachenv.demonstration.comparison import RoadResults
    from teachenv.report.demonstration import road_table

    stored = RoadResults.load(ROOT / "tests" / "samples" / "v1" / "demonstration")
    assert "one seed cannot" in road_table(stored).notes[-1]
    # Two very different teachers stand in for the seeds of one.
    table = road_table(stored, {"both": ["agnostic", "trained"]})
    means = stored.runs.groupby("teacher")["mean_progress"].mean()[["agnostic", "trained"]]
    (cell,) = (row["mean_progress"] for row in table.rows if row["teacher"] == "both")
    assert float(cell.split(" ± ")[1]) >= stats.t.ppf(0.975, 1) * stats.sem(means)
