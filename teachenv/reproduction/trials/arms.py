"""An *arm* of a trial is one of its schedulers. This module fits a student to one, and runs one.

People and simulated students are both summed up as *totals*: a table with a row for each, and the
columns trials, items_met, items_recalled, practice_accuracy and share_recalled.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from teachenv.evaluation.runs import run_course
from teachenv.evaluation.session_counts import counts_of, means_of
from teachenv.fitting.estimate import Estimate
from teachenv.fitting.fitted_student import distribution, parameter_settings
from teachenv.fitting.kinds import design_of
from teachenv.fitting.numbered_log import number
from teachenv.fitting.response_times import time_settings
from teachenv.fitting.solver import solve
from teachenv.fitting.unknowns import Held
from teachenv.logs.reading import read_log
from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.cohort import Cohort
from teachenv.simulation.simulation import Simulation
from teachenv.students.spaced import TRACE_WEIGHTS
from teachenv.support.arrays import Floats
from teachenv.support.randomness import first_evaluation_run
from teachenv.support.units import SECONDS_IN_DAY
from teachenv.teachers.specs import ready_teacher

#: DAS3H's own windows are an hour or more, so it would forget nothing within a session.
_OPTIONS = {"windows": (np.array([15, 60, 240, np.inf]) / SECONDS_IN_DAY).tolist()}
#: A quarter of an hour cannot show the traces that last two hours or more, so they keep the weights
#: that were fitted to gaps of days. A learnability for each card predicted held-out people worse.
_HELD: Held = {("trace_weights", trace): TRACE_WEIGHTS[trace] for trace in range(3, 10)}
_HELD["learnability", None] = 1.0
_PHASES = ["practice", "test"]
#: The likelihood has a long flat valley, and where the solver's usual rule stops in it depends on
#: a machine's rounding. This roughness follows it to near its end, for figures that are kept.
THOROUGH = 0.02


def fit_arm(rows: pd.DataFrame, kind: str, roughness: float = 1.0) -> Estimate:
    """Fit a kind of student to the rows of one arm, those of its test included.

    The fit takes each card for a skill, and each phase for an item. A kind whose logits add thus
    gets one difficulty for practice, and another for the test.
    """
    log = number(read_log(rows, time_unit="seconds"))
    is_test = (rows["phase"] == "test").to_numpy()[log.source_row]
    phase = np.where(log.is_study, -1, is_test)
    log = replace(log, item=phase, item_names=_PHASES, items_are_skills=False)
    design = design_of(kind, log, constrained=True, options=_OPTIONS, held=_HELD)
    return solve(Estimate.start(design), np.ones(len(phase)), roughness)


def fitted_keys(estimate: Estimate, weights: Floats) -> dict[str, Any]:
    """Return the scenario keys of an arm's cards and students, given how often each row counted."""
    design = estimate.design
    log = design.log
    keys = parameter_settings(estimate)
    keys |= {"cards": len(log.skill_names), "card_names": log.skill_names, "student": design.kind}
    if design.adds_logits:
        keys["difficulty"], keys["test_difficulty"] = keys["difficulty"]
    return keys | time_settings(estimate, weights * (log.item != _PHASES.index("test")))


def keys_for_any_cards(estimate: Estimate) -> dict[str, Any]:
    """Return the keys of an arm's students, with cards that are drawn as widely as its own vary.

    A parameter that is a list is the same for all cards. Practice has a difficulty of 0.
    """
    design = estimate.design
    keys = fitted_keys(estimate, np.ones(len(design.log.day)))
    for key in ("cards", "card_names", "known"):
        keys.pop(key, None)
    difficulty = keys.get("difficulty", 0.0)
    if design.adds_logits:
        keys["difficulty"] = 0.0
        keys["test_difficulty"] = round(keys["test_difficulty"] - difficulty, 5)
    for unknown, mean, spread in zip(
        design.unknowns, estimate.means, estimate.spreads, strict=True
    ):
        if unknown.scope == "skill" and unknown.place is None:
            keys[unknown.name] = distribution(
                unknown, mean - difficulty * unknown.is_offset, spread
            )
        elif unknown.scope == "skill" and unknown.place == 0:
            keys[unknown.name] = np.mean(keys[unknown.name], axis=0).round(5).tolist()
    return keys | {"student": design.kind.name}


def draw_students(scenario: Scenario, students: int, seed: int) -> Cohort:
    """Return the students who take each arm of a replica."""
    return Cohort(scenario, first_evaluation_run(seed), range(students))


def run_arm(teacher: Any, cohort: Cohort) -> Simulation:
    """Let a teacher, or the spec of one, teach some students to the end."""
    chooser, actions = ready_teacher(teacher, cohort.scenario)
    return run_course(chooser, cohort, actions)[0]


def simulated_totals(simulation: Simulation) -> pd.DataFrame:
    """Return the totals of a simulation's students."""
    return with_share(pd.DataFrame(means_of(counts_of(simulation), students=1)))


def logged_totals(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the totals of the people in one arm, by learner."""

    def outcomes(*phases: str) -> Any:
        return rows[rows["phase"].isin(phases)].groupby("learner")["correct"]

    totals = {
        "trials": outcomes("study", "practice").size(),
        "items_met": outcomes("study").size(),
        "items_recalled": outcomes("test").sum(),
        "practice_accuracy": outcomes("practice").mean(),
    }
    return with_share(pd.DataFrame(totals))


def with_share(totals: pd.DataFrame) -> pd.DataFrame:
    """Add the share that was recalled of the items met."""
    return totals.assign(share_recalled=totals["items_recalled"] / totals["items_met"])
