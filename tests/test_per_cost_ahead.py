"""These tests cover `greedy-per-cost` when it allows for the reviews that are still to come."""

import numpy as np
import pytest

from teachenv import InputError, Scenario, evaluate
from teachenv.scenarios.tasks import BY_ID, task_id
from teachenv_baselines.per_cost import GreedyPerCost
from teachenv_baselines.per_cost_ahead import gains_ahead


@pytest.mark.parametrize("changes", [{}, {"test_days": [30, 63, 80]}, {"test_days": [30]}])
def test_with_no_later_reviews_the_gains_are_the_models_own(changes):
    class Checking(GreedyPerCost):
        def act(self, view):
            for gain, correct in zip(gains_ahead(view, 0, 1, 0, 0), (True, False), strict=True):
                own = view.model.gain(correct)
                np.testing.assert_allclose(gain[view.feasible], own[view.feasible], atol=1e-6)
            return super().act(view)

    # The model's gains are for the run's mean difficulty, which must then be the test's.
    scenario = Scenario.load("atypical", difficulty=1, **changes)
    evaluate([Checking()], scenario, runs=2, students=2)


@pytest.mark.parametrize("name", ["Standard", "Atypical"])
def test_allowing_for_later_reviews_beats_exact_greedy(name):
    task = BY_ID[task_id(name)]
    teachers = {"plain": "greedy-per-cost:exact=true", "ahead": task.heuristics["full"]}
    results = evaluate(teachers, task.scenario, runs=300, students=1, seed=7, baseline="plain")
    ahead = results.summary().loc["ahead"]
    assert ahead["acp_r_diff"] > ahead["acp_r_diff_ci"]


@pytest.mark.parametrize(
    ("settings", "scenario", "message"),
    [("ahead=1", "spaced", "needs a DAS3H student"), ("ahead=-1", "standard", "from 0 to 32")],
)
def test_bad_uses_of_ahead_are_refused(settings, scenario, message):
    with pytest.raises(InputError, match=message):
        evaluate([f"greedy-per-cost:{settings}"], scenario, runs=2, students=1)
