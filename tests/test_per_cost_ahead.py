"""These tests cover `greedy-per-cost` when it allows for the reviews that are still to come."""

import numpy as np
import pytest

from teachenv import InputError, Scenario, evaluate
from teachenv.scenarios.tasks import BY_ID, task_id
from teachenv_baselines.per_cost import GreedyPerCost


@pytest.mark.parametrize("changes", [{}, {"test_days": [30, 63, 80]}, {"test_days": [30]}])
@pytest.mark.parametrize("shares", ["skill", "item"])
def test_with_next_to_no_later_reviews_the_gains_are_the_models_own(shares, changes):
    class Checking(GreedyPerCost):
        def act(self, view):
            for gain, correct in zip(self._gains(view), (True, False), strict=True):
                own = view.model.gain(correct)
                np.testing.assert_allclose(gain[view.feasible], own[view.feasible], atol=1e-6)
            return super().act(view)

    # The model's gains are for the run's mean difficulty, which must then be the test's.
    scenario = Scenario.load("atypical", difficulty=1, **changes)
    evaluate([Checking(ahead=1e-9, shares=shares)], scenario, runs=2, students=2)


@pytest.mark.parametrize("name", ["Standard", "Atypical"])
def test_allowing_for_later_reviews_beats_exact_greedy(name):
    task = BY_ID[task_id(name)]
    teachers = {"plain": "greedy-per-cost:exact=true", "ahead": task.heuristics["full"]}
    results = evaluate(teachers, task.scenario, runs=300, students=1, seed=7, baseline="plain")
    ahead = results.summary().loc["ahead"]
    assert ahead["acp_r_diff"] > ahead["acp_r_diff_ci"]


def test_where_failures_teach_more_shares_by_item_beat_the_best_shares_by_skill():
    teachers = {
        "skill": "greedy-per-cost:exact=true,ahead=0.7,focus=1.1,optimism=-1.4,sway=3.2",
        "item": BY_ID[task_id("Atypical")].heuristics["full"],
    }
    results = evaluate(teachers, "atypical", runs=200, students=1, seed=7, baseline="skill")
    by_item = results.summary().loc["item"]
    assert by_item["acp_r_diff"] > by_item["acp_r_diff_ci"]


@pytest.mark.parametrize(
    ("settings", "scenario", "message"),
    [
        ("ahead=1", "spaced", "needs a DAS3H student"),
        ("ahead=-1", "standard", "from 0 to 32"),
        ("shares=card", "standard", "skill or item"),
    ],
)
def test_bad_uses_of_ahead_are_refused(settings, scenario, message):
    with pytest.raises(InputError, match=message):
        evaluate([f"greedy-per-cost:{settings}"], scenario, runs=2, students=1)
