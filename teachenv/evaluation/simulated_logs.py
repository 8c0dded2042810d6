"""`simulate_log` writes down simulated students' answers, as `fit` and `recommend` read them."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from teachenv.evaluation.runs import Sample, batches, run_course
from teachenv.scenarios.scenario import Scenario, ScenarioLike
from teachenv.simulation.cohort import Cohort
from teachenv.simulation.history import INTRODUCTION, Event
from teachenv.simulation.simulation import Simulation
from teachenv.support.arrays import Array
from teachenv.support.errors import whole_number
from teachenv.support.randomness import MAX_SEED, Stream, first_evaluation_run
from teachenv.support.units import SECONDS_IN_DAY
from teachenv.teachers.specs import ready_teacher

MAX_ROWS = 20_000_000
SKILL_SEPARATOR = "~~"


def simulate_log(
    scenario: ScenarioLike, teacher: Any = "random", *, students: int = 100, seed: int = 0
) -> pd.DataFrame:
    """Return the answers of the students of `evaluate`'s first run, with their introductions.

    Args:
        scenario: the log has dates if this has a start date, and otherwise seconds from day 0.
        teacher, students, seed: as for `evaluate`, with one teacher, which is not tuned.
    """
    scenario = Scenario.load(scenario)
    most = MAX_ROWS // (scenario.steps + scenario.skills)
    students = whole_number("students", students, 1, most)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    chooser, actions = ready_teacher(teacher, scenario)
    run = first_evaluation_run(seed)
    parts = []
    for _runs, block in batches(Sample(scenario, 1, students, seed, Stream.EVALUATION)):
        simulation, _ = run_course(chooser, Cohort(scenario, run, block), actions)
        parts.append(_rows(simulation, block))
    log = pd.concat(parts).sort_values("learner", kind="stable", ignore_index=True)
    log["time"] = scenario.start_time + SECONDS_IN_DAY * log["time"]
    if scenario.has_dates:
        log["time"] = pd.to_datetime(log["time"], unit="s")
    return log.drop(columns="skills") if scenario.protocol.items_are_skills else log


def _rows(simulation: Simulation, students: range) -> pd.DataFrame:
    """Return a row for each introduction and answer of these students, with times in days."""
    scenario = simulation.scenario
    rows = []
    item_names = scenario.item_names
    skill_names = scenario.skill_names
    skills_of_item = [
        SKILL_SEPARATOR.join(skill_names[skill] for skill in skills if skill >= 0)
        for skills in simulation.cohort.item_skills[0].tolist()
    ]
    for event in simulation.history.events:
        if event.items is None:  # An introduction is the same for every student.
            introduced = [skill_names[skill] for skill in event.skills[0]]
            for student, skill in product(students, introduced):
                rows.append((student, INTRODUCTION, event.day_of(0), 0, skill))
            continue
        for row in np.flatnonzero(event.items >= 0).tolist():
            item = event.items[row]
            correct = int(event.correct[row])
            day = event.day_of(row)
            rows.append((students[row], item_names[item], day, correct, skills_of_item[item]))
    log = pd.DataFrame(rows, columns=["learner", "item", "time", "correct", "skills"])
    return log.assign(**_timed_columns(simulation.history.events)) if scenario.sessions else log


def _timed_columns(trials: list[Event]) -> dict[str, Array]:
    """Return the columns that only timed sessions have, in the order of `_rows`."""
    was_shown = np.array([trial.items for trial in trials]) >= 0
    is_study = np.array([trial.is_study for trial in trials])[was_shown]
    return {
        "phase": np.where(is_study, "study", "practice"),
        "response_seconds": np.array([trial.seconds for trial in trials])[was_shown],
    }
