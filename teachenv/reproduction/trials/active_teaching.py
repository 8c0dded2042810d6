"""This is the replica of active teaching, a trial of which only each person's totals are known.

With no answers to fit, students are *matched* instead. A pool of widely different students of one
kind takes all three arms. Each person then stands for the few whose totals in one arm are nearest
to their own, and the prediction is what those did in both. This is approximate Bayesian computation
with a flat prior.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from teachenv.reproduction.trials import arms
from teachenv.reproduction.trials.rules import BoxLeitner, Conservative
from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.simulation import Simulation
from teachenv.students.fsrs import DEFAULT_WEIGHTS
from teachenv.students.spaced import TRACE_WEIGHTS
from teachenv.students.students import with_guessing
from teachenv.support.units import SECONDS_IN_DAY

TOTALS = "active_teaching_totals.csv"
CONTROL = "leitner"
#: Each person had the control and one of these.
MODEL_BASED = "myopic", "conservative"
_TEACHERS = {CONTROL: BoxLeitner, "myopic": "myopic", "conservative": Conservative}
#: Six daily sessions of 100 trials, of 4 seconds each, and a test on the seventh day.
DESIGN = {
    "cards": 200,
    "choices": 6,
    "sessions": 6,
    "session_seconds": 398.0,
    "test_delay_seconds": SECONDS_IN_DAY - 398.0,
    "study_seconds": 4.0,
    "quickest_seconds": 3.0,
    "wrong_seconds": 3.0,
    "right_feedback_seconds": 1.0,
    "wrong_feedback_seconds": 1.0,
    "slowness_spread": 0.0,
    "seconds_spread": 0.0,
    "rollover_hour": 12.0,
}
_MATCHED_ON = ["items_met", "share_recalled"]
_MATCHES = 3
#: A pool has an equal group for each of these steps, from quick forgetting to slow.
_LASTINGNESS = np.linspace(0, 1, 4)


def people(folder: Path, teacher: str) -> dict[str, pd.DataFrame]:
    """Return the totals, in both their arms, of those who had this model-based teacher."""
    table = pd.read_csv(folder / TOTALS).query("arm == @teacher")

    def totals(prefix: str) -> pd.DataFrame:
        columns = {f"{prefix}_seen": "items_met", f"{prefix}_learned": "items_recalled"}
        return arms.with_share(table[list(columns)].rename(columns=columns))

    return {CONTROL: totals("leitner"), teacher: totals("model")}


def pool(kind: str, group_size: int, teachers: tuple[str, ...]) -> dict[str, pd.DataFrame]:
    """Return the totals of a kind's pool of students under each of some teachers."""
    groups: dict[str, list[pd.DataFrame]] = {name: [] for name in teachers}
    for seed, lastingness in enumerate(_LASTINGNESS):
        scenario = Scenario(**DESIGN, student=kind, **_varied_keys(kind, lastingness))
        cohort = arms.draw_students(scenario, group_size, seed)
        for name in teachers:
            groups[name].append(_totals(arms.run_arm(_TEACHERS[name], cohort)))
    return {name: pd.concat(groups[name], ignore_index=True) for name in teachers}


def refits(
    of_people: dict[str, pd.DataFrame],
    of_pool: dict[str, pd.DataFrame],
    fitted_arm: str,
    count: int,
) -> Iterator[dict[str, pd.DataFrame]]:
    """Match bootstrap samples of the people and of the pool, and yield the matches' totals."""
    theirs = of_people[fitted_arm][_MATCHED_ON]
    ours = of_pool[fitted_arm][_MATCHED_ON]
    distances = cdist(theirs, ours, "seuclidean", V=theirs.var())
    rng = np.random.default_rng(0)
    for _ in range(count):
        persons = rng.integers(len(theirs), size=len(theirs))
        students = rng.integers(len(ours), size=len(ours))
        nearest = distances[np.ix_(persons, students)].argsort(axis=1)[:, :_MATCHES]
        matches = students[nearest].ravel()
        yield {arm: of_pool[arm].iloc[matches] for arm in of_people}


def _varied_keys(kind: str, lastingness: float) -> dict[str, Any]:
    """Return the keys of a group in which students differ widely, given how well memories last.

    The ranges are those with which the pools cover people's totals under Leitner.
    """
    tilt = (0.6 + 0.4 * lastingness) ** np.arange(len(TRACE_WEIGHTS))
    traces = {"trace_weights": tilt * TRACE_WEIGHTS / np.average(tilt, weights=TRACE_WEIGHTS)}
    by_window = [1 - lastingness] * 2 + [lastingness] * 3
    first_stability = 0.002 * 5000**lastingness
    keys: dict[str, dict[str, Any]] = {
        "spaced": traces | {"ability": "uniform(-11, -1)"},
        "retrieval": traces | {"ability": "uniform(-5, 0)"},
        "das3h": {"ability": "uniform(-1, 4)", "attempt_weights": by_window, "win_weights": 0.0},
        "hlr": {
            "bias": "uniform(-19, -7)",
            "right_weight": 1.5 + 2 * lastingness,
            "wrong_weight": 0.5,
        },
        "act-r": {
            "threshold": "uniform(-1.5, 1.5)",
            "noise": 0.4,
            "time_scale": 0.4,
            "decay_base": 0.18 - 0.16 * lastingness,
            "decay_scale": 0.02,
        },
        "fsrs": {"weights": [first_stability, *DEFAULT_WEIGHTS[1:]]},
    }
    return keys[kind]


def _totals(simulation: Simulation) -> pd.DataFrame:
    """Return totals in which an item is recalled if it is right both times that it is asked."""
    assert simulation.scenario.sessions
    guess = simulation.scenario.sessions.guess
    (recall,) = simulation.recall(simulation.history.objective_days)
    is_met = ~simulation.history.is_unknown
    learned = is_met * with_guessing(recall, guess) ** 2
    totals = {"items_met": is_met.sum(axis=1), "items_recalled": learned.sum(axis=1)}
    return arms.with_share(pd.DataFrame(totals))
