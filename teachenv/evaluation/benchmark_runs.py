"""This runs teachers on the test students of the benchmark's tasks, each teacher by itself."""

import copy
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from teachenv.evaluation.runs import Sample, batches, believed_models, run_course
from teachenv.scenarios import student_kinds
from teachenv.scenarios.scenario import Scenario
from teachenv.scenarios.tasks import BY_ID
from teachenv.simulation.actions import make_actions
from teachenv.simulation.cohort import Cohort
from teachenv.students.model import StudentModel
from teachenv.support.arrays import Floats
from teachenv.support.randomness import Stream, run_keys, seed_keys
from teachenv.support.terminal import progress_bar
from teachenv.support.workers import Workers
from teachenv.teachers.protocol import Teacher

#: What is kept of each run. The last two are on the task's second student, and otherwise NaN.
MEASURES = ["objective", "never_reviewed", "second_objective", "second_never_reviewed"]
_LARGEST_BATCH = 512
_SMALLEST_BATCH = 32


class Sitter(NamedTuple):
    """This is a teacher that is ready for a task, and how many of its test runs it takes."""

    teacher: Teacher
    task: str
    runs: int


def tested_scenario(id: str) -> Scenario:
    """Return the scenario of a task's test, which may differ from that of its training."""
    return Scenario.load(BY_ID[id].scenario, **BY_ID[id].test)


def measure(sitters: Sequence[Sitter], workers: Workers, progress: bool) -> Iterator[pd.DataFrame]:
    """Give each one's table of `run` and the MEASURES. All their batches form one queue."""
    batches_of = [_batches(sitter, workers.width) for sitter in sitters]
    results = workers.run(
        partial(_measure_batch, believed_models([sitter.teacher]), sitter, runs)
        for sitter, own in zip(sitters, batches_of, strict=True)
        for runs in own
    )
    with progress_bar("Scoring", sum(each.runs for each in sitters), progress) as advance:
        found = []
        for part in results:
            advance(len(part))
            found.append(part)
    parts = iter(found)
    for own in batches_of:
        values = np.concatenate([next(parts) for _ in own])
        yield pd.DataFrame(values, columns=MEASURES).rename_axis("run").reset_index()


def _batches(sitter: Sitter, workers: int) -> list[range]:
    sample = Sample(tested_scenario(sitter.task), sitter.runs, 1, 0, Stream.BENCHMARK)
    size = min(max(-(-sitter.runs // workers), _SMALLEST_BATCH), _LARGEST_BATCH)
    return [runs for runs, _ in batches(sample, size)]


def _measure_batch(models: list[type[StudentModel]], sitter: Sitter, runs: range) -> Floats:
    """Return the measures of some runs, as (runs, MEASURES). This is the job that a worker gets."""
    for model in models:
        student_kinds.resolve(model)
    task = BY_ID[sitter.task]
    scenario = tested_scenario(sitter.task)
    values = np.full((len(runs), len(MEASURES)), np.nan)
    values[:, :2] = _measure_course(sitter.teacher, scenario, runs)
    if task.second_student and sitter.teacher.knowledge == "history":
        # The teacher is not told that its students have changed.
        teacher = copy.copy(sitter.teacher)
        teacher.belief = teacher.belief or scenario
        second = Scenario.load(task.scenario, **task.second_student)
        values[:, 2:] = _measure_course(teacher, second, runs)
    return values


def _measure_course(teacher: Teacher, scenario: Scenario, runs: range) -> Floats:
    """Return each run's objective, and the share of the skills that had no review."""
    cohort = Cohort(scenario, run_keys(seed_keys([0]), Stream.BENCHMARK, runs))
    simulation, _ = run_course(teacher, cohort, make_actions(teacher.actions, scenario))
    is_reviewed = np.zeros((cohort.size, scenario.skills + 1), np.bool_)  # -1 marks the last.
    for showing in simulation.history.showings():
        np.put_along_axis(is_reviewed, showing.skills, True, axis=1)
    never_reviewed = 1 - is_reviewed[:, :-1].mean(axis=1)
    return np.column_stack([simulation.metrics()[scenario.objective], never_reviewed])
