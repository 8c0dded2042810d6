"""The auction that `quota` holds where skills must be opened."""

import numpy as np
import pytest

from teachenv import Scenario, evaluate
from teachenv.scenarios.tasks import BY_ID, task_id
from teachenv.students.spaced import TIME_SCALES, Spaced
from teachenv_baselines.quota import Quota
from teachenv_baselines.quota_auction import can_auction
from teachenv_baselines.quota_ladder import RUNGS, ladder_for

PACING = Scenario(**BY_ID[task_id("Pacing")].scenario)


class BySigns(Quota):
    def reset(self, view):
        super().reset(view)
        self._auction = None


def scores(teacher, scenario, runs, **options):
    results = evaluate(teacher, scenario, runs=runs, students=1, seed=1, **options)
    assert results.summary()["infeasible"].sum() == 0
    return results.runs["acp_r"].to_numpy()


@pytest.mark.parametrize("occasions", [[0], [0, 1, 20], [4, 12, 20, 28], [10, 12, 14, 29]])
def test_the_ladder_follows_the_students_equations(occasions):
    model = Spaced()
    days = PACING.calendar.review_days
    ladder = ladder_for(model, days, 50.0)
    traces = np.zeros((1, len(TIME_SCALES)))
    last = -np.inf
    rung = 0.0
    for occasion in occasions:
        elapsed = np.array([days[occasion] - last])
        traces = model.practise(traces, elapsed, np.ones(1, bool), {})
        rest = int(min(elapsed[0] / 3, 2))
        rung = np.interp(rung, range(RUNGS), ladder.reached[occasion, rest])
        last = days[occasion]
    unit = {"easiness": 0, "level": 0, "learnability": 1}
    (strength,) = model.logit(traces, np.array([50 - last]), unit)
    assert rung * ladder.exam_strengths[1] == pytest.approx(strength, rel=0.04)


def test_the_auction_is_ahead_of_the_signs():
    assert (scores(Quota, PACING, 200) - scores(BySigns, PACING, 200)).mean() > 0.003


@pytest.mark.parametrize(("behind", "first"), [(-7, 0), (-60, 1)])
def test_a_known_skill_is_reviewed_only_for_what_it_opens(behind, first):
    scenario = PACING.replace(
        skills=4,
        prerequisites=[[0, 2], [0, 3]],
        sittings=[[43, 1], [44, 1], [45, 1]],
        easiness=[9, -9, behind, behind],
        learnability=[1, 1, 2, 2],
    )
    schedule = evaluate("quota", scenario, runs=1, students=1).schedule
    assert schedule["item"].iloc[0] == first


@pytest.mark.parametrize(
    ("keys", "is_held"),
    [
        ({}, True),
        ({"prerequisites": [[0, 1], [0, 2], [2, 3]]}, True),
        ({"sittings": [[5, 1]]}, True),
        ({"sittings": [[5, 9]], "exam_day": 5}, True),
        ({"prerequisites": [[0, 2], [1, 2]]}, False),
        ({"student": "retrieval"}, False),
        ({"review_budget": 10}, False),
        ({"test_days": [20, 50]}, False),
    ],
    ids=repr,
)
def test_it_keeps_the_rules_and_the_batch_changes_nothing(keys, is_held):
    class Checked(Quota):
        def reset(self, view):
            assert can_auction(view) == is_held
            super().reset(view)

    scenario = PACING.replace(**keys)
    together, apart = (scores(Checked, scenario, 10, batch_size=size) for size in (10, 3))
    np.testing.assert_array_equal(together, apart)
