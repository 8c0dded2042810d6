"""Relative scores mean something even where random's students recall nearly nothing."""

from dataclasses import replace

import numpy as np
import pytest

from teachenv import Scenario, evaluate, run_experiment
from teachenv.report.summaries import results_tables

#: As fitted to a log with no memory: a card is lost within hours unless it was met several times.
FLEETING = {"cards": 30, "steps": 30, "bias": "normal(-10, 2)", "right_weight": 12}
FLEETING |= {"wrong_weight": 11, "days_per_step": 1.4}
TEACHERS = ["random", "greedy", "least-recall"]


@pytest.fixture(scope="module")
def results():
    return evaluate(TEACHERS, Scenario(**FLEETING), runs=20, students=2)


def test_the_gain_is_a_share_of_randoms_mean_where_its_recall_is_near_zero(results):
    summary = results.summary()
    for metric in ("mean_recall", "final_recall"):
        expected = summary[metric] / summary.at["random", metric] - 1
        assert summary[f"relative_{metric}"].tolist() == pytest.approx(expected.tolist())
    (table,) = results_tables(results)
    assert any("random's mean score" in note for note in table.notes)


def test_so_is_each_days_gain_unless_random_has_under_one_percent(results):
    acp = results.curves["acp"].to_numpy().reshape(3, -1)
    expected = np.where(acp[0] >= 0.01, acp / acp[0].clip(0.01) - 1, np.nan)
    np.testing.assert_allclose(results.curves["relative_acp"], expected.ravel(), atol=1e-9)


def test_an_experiment_gives_the_same(results, tmp_path):
    Scenario(**FLEETING).save(tmp_path / "deck.toml")
    text = f'scenario = "deck.toml"\nteachers = {TEACHERS}\nruns = 20\nstudents = 2'
    (tmp_path / "grid.toml").write_text(text)
    (cell,) = run_experiment(tmp_path / "grid.toml", tmp_path / "out").results.values()
    assert cell.record == results.record
    assert cell.runs["relative_mean_recall"].max() < 10


def test_a_table_has_none_where_random_recalls_nothing_or_an_older_result_overflowed(results):
    hopeless = Scenario(**FLEETING | {"right_weight": 0, "wrong_weight": 0})
    older = replace(results, runs=results.runs.assign(relative_mean_recall=2e20))
    for each in (evaluate(TEACHERS, hopeless, runs=2, students=1), older):
        (table,) = results_tables(each)
        assert "relative" not in table.lines[0]
        assert any("too near 0" in note for note in table.notes)


@pytest.mark.parametrize("name", ["standard", "atypical", "flashcards"])
def test_the_papers_scenarios_keep_the_papers_equation(name):
    (table,) = results_tables(evaluate("greedy", name, runs=20, students=10))
    assert any(note.endswith("(the paper's equation 16).") for note in table.notes)
