"""This module runs several teachers on the same students, in batches that change no number."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from teachenv.evaluation.scores import (
    BatchSums,
    Scores,
    inverse_sums,
    readings_per_run,
    sums_by_run,
)
from teachenv.evaluation.session_counts import COUNTS, counts_of
from teachenv.scenarios import student_kinds
from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.actions import Actions, make_actions
from teachenv.simulation.cohort import Cohort, bytes_per_run, bytes_per_student
from teachenv.simulation.simulation import Simulation
from teachenv.students.model import StudentModel
from teachenv.support.arrays import Ints
from teachenv.support.randomness import Stream, run_keys, seed_keys
from teachenv.support.workers import Processes, Workers
from teachenv.teachers.loop import teach
from teachenv.teachers.protocol import Teacher

BATCH_SIZE = 2048
_BATCH_BYTES = 2**27
_STUDENTS_IN_BLOCK = 512
_BATCHES_PER_WORKER = 4
_SMALLEST_SHARE = 32


class Sample(NamedTuple):
    """This says which students are simulated."""

    scenario: Scenario
    runs: int
    students: int
    seed: int
    stream: Stream


class Evaluation(NamedTuple):
    """This is some teachers and their students. Relative scores are against the first teacher."""

    teachers: Sequence[Teacher]
    sample: Sample


def score(teachers: Sequence[Teacher], sample: Sample) -> Scores:
    """Score the teachers in this process."""
    return next(score_all([Evaluation(teachers, sample)], Processes()))


def score_all(
    evaluations: Sequence[Evaluation],
    workers: Workers,
    batch_size: int = BATCH_SIZE,
    advance: Callable[[int], None] = lambda students: None,
) -> Iterator[Scores]:
    """Give each evaluation's scores in turn, and call `advance` with each batch's students.

    The batches of all the evaluations form one queue, so that no worker waits between them.
    """
    if workers.width > 1:  # A slow teacher's few students must still be shared out.
        share = count_students(evaluations) // (_BATCHES_PER_WORKER * workers.width)
        batch_size = min(batch_size, max(share, _SMALLEST_SHARE))
    results = workers.run(
        partial(_score_batch, believed_models(teachers), teachers, sample, *batch)
        for teachers, sample in evaluations
        for batch in batches(sample, batch_size, len(teachers))
    )
    for number, (teachers, sample) in enumerate(evaluations, 1):
        scores = Scores(sample.scenario, len(teachers), sample.runs, sample.students)
        for runs, students in batches(sample, batch_size, len(teachers)):
            scores.add(runs, students, next(results))
            advance(len(runs) * len(students))
        if number == len(evaluations):
            next(results, None)  # Lets the workers finish in good order.
        yield scores


def count_students(evaluations: Sequence[Evaluation]) -> int:
    return sum(sample.runs * sample.students for _, sample in evaluations)


def run_course(teacher: Teacher, cohort: Cohort, actions: Actions) -> tuple[Simulation, Ints]:
    """Take a cohort through the course, and count each student's infeasible actions."""
    simulation = Simulation(cohort, actions)
    infeasible = np.zeros(cohort.size, np.int64)
    feasible = simulation.history.feasible_skills
    for choice, (answers, _, _) in teach(teacher, simulation):
        if choice.ndim == 1 and answers.items is not None and answers.items.min() < 0:
            is_review = (choice >= 0) & (choice != actions.wait)
            infeasible += (answers.items < 0) & is_review & feasible.any(axis=1)
        feasible = simulation.history.feasible_skills
    return simulation, infeasible


def batches(
    sample: Sample, batch_size: int = BATCH_SIZE, teachers: int = 1
) -> Iterator[tuple[range, range]]:
    """Split a sample into batches, each a range of runs and a range of their students.

    A run's students are summed in blocks that the scenario alone sets, so sums round alike.
    """
    scenario = sample.scenario
    student_bytes = bytes_per_student(scenario)
    block = max(1, min(sample.students, _STUDENTS_IN_BLOCK, _BATCH_BYTES // student_bytes))
    run_bytes = block * student_bytes + bytes_per_run(scenario)
    run_bytes += 8 * teachers * readings_per_run(scenario)
    runs_at_once = max(1, min(batch_size // block, _BATCH_BYTES // run_bytes))
    for run in range(0, sample.runs, runs_at_once):
        for student in range(0, sample.students, block):
            yield (
                range(run, min(run + runs_at_once, sample.runs)),
                range(student, min(student + block, sample.students)),
            )


def believed_models(teachers: Sequence[Teacher]) -> list[type[StudentModel]]:
    """Return the models that the teachers believe in, as a worker may not know them by name."""
    names = {teacher.belief for teacher in teachers if isinstance(teacher.belief, str)}
    kinds = [student_kinds.resolve(name)[0] for name in names]
    return [student_kinds.model_class(kind) for kind in kinds]


def _score_batch(
    models: list[type[StudentModel]],
    teachers: Sequence[Teacher],
    sample: Sample,
    runs: range,
    students: range,
) -> BatchSums:
    """Run every teacher on one batch. This is the job that a worker gets."""
    for model in models:
        student_kinds.resolve(model)
    scenario = sample.scenario
    keys = run_keys(seed_keys([sample.seed]), sample.stream, runs)
    cohort = Cohort(scenario, keys, students)
    kinds = {teacher.actions for teacher in teachers}
    actions = {kind: make_actions(kind, scenario) for kind in kinds}
    readings = np.zeros((len(teachers), len(runs), readings_per_run(scenario)))
    infeasible = np.zeros((len(teachers), len(runs)), np.int64)
    counts = np.zeros((len(teachers), len(runs), COUNTS)) if scenario.sessions else None
    schedules = []
    for row, teacher in enumerate(teachers):
        simulation, by_student = run_course(teacher, cohort, actions[teacher.actions])
        if row == 0:
            random = simulation.acp
        sums_by_run(simulation.acp, random, simulation.recall_by_skill, cohort.run, readings[row])
        infeasible[row] = by_student.reshape(len(runs), -1).sum(axis=1)
        if counts is not None:
            np.add.at(counts[row], cohort.run, counts_of(simulation))
        if runs.start == students.start == 0:
            schedules.append(simulation.history.reviews_of(0))
    return BatchSums(readings, infeasible, inverse_sums(random), schedules, counts)
