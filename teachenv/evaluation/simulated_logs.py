"""Logs of simulated students, in the form that `fit` and `recommend` read."""

from typing import Any

import numpy as np
import pandas as pd

from teachenv.evaluation.runs import Sample, batches, run_course
from teachenv.scenarios.scenario import Scenario, ScenarioLike
from teachenv.simulation.cohort import Cohort
from teachenv.simulation.history import INTRODUCTION
from teachenv.simulation.simulation import Simulation
from teachenv.support.errors import whole_number
from teachenv.support.randomness import MAX_SEED, Stream, first_evaluation_run
from teachenv.support.units import SECONDS_IN_DAY
from teachenv.teachers.specs import ready_teacher

MAX_ROWS = 20_000_000
SKILL_SEPARATOR = "~~"


def simulate_log(
    scenario: ScenarioLike, teacher: Any = "random", *, students: int = 100, seed: int = 0
) -> pd.DataFrame:
    """The answers of the students of `evaluate`'s first run, with their introductions.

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
    parts = [
        _rows(run_course(chooser, Cohort(scenario, run, block), actions)[0], block)
        for _, block in batches(Sample(scenario, 1, students, seed, Stream.EVALUATION))
    ]
    log = pd.concat(parts).sort_values("learner", kind="stable", ignore_index=True)
    log["time"] = scenario.start_time + SECONDS_IN_DAY * log["time"]
    if scenario.has_dates:
        log["time"] = pd.to_datetime(log["time"], unit="s")
    return log.drop(columns="skills") if scenario.protocol.items_are_skills else log


def _rows(simulation: Simulation, students: range) -> pd.DataFrame:
    scenario = simulation.scenario
    rows = []
    item_names = scenario.item_names
    skill_names = scenario.skill_names
    labels = [
        SKILL_SEPARATOR.join(skill_names[k] for k in skills if k >= 0)
        for skills in simulation.cohort.item_skills[0].tolist()
    ]
    for event in simulation.history.events:
        day = event.day
        skills = event.skills
        correct = event.correct
        items = event.items
        if items is None:
            rows += [(s, INTRODUCTION, day, 0, skill_names[k]) for s in students for k in skills[0]]
            continue
        rows += [
            (students[b], item_names[items[b]], day, int(correct[b]), labels[items[b]])
            for b in np.flatnonzero(items >= 0)
        ]
    return pd.DataFrame(rows, columns=["learner", "item", "time", "correct", "skills"])
