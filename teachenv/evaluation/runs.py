"""Paired runs: several teachers on the same students, in batches that change no number."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.actions import Actions, make_actions
from teachenv.simulation.cohort import Cohort, bytes_per_run, bytes_per_student
from teachenv.simulation.simulation import Simulation
from teachenv.support.arrays import Floats, Ints
from teachenv.support.compiled import kernel
from teachenv.support.randomness import Stream, run_keys, seed_keys
from teachenv.teachers.protocol import Lesson, Teacher

BATCH_SIZE = 2048
_BATCH_BYTES = 2**27
_STUDENTS_IN_BLOCK = 512


class Sample(NamedTuple):
    """Which students are simulated."""

    scenario: Scenario
    runs: int
    students: int
    seed: int
    stream: Stream


class Scores(NamedTuple):
    """Means over the students of each run, for each teacher (N) and reading day (T)."""

    acp: Floats  # (N, R, T)
    relative_acp: Floats  # (N, R, T) equation 16, against the first teacher
    infeasible: Ints  # (N, R) a total, not a mean

    def metric(self, scenario: Scenario, name: str, relative: bool = False) -> Floats:
        """(N, R)"""
        series = self.relative_acp if relative else self.acp
        means: Floats = series[..., scenario.calendar.reading_columns[name]].mean(axis=-1)
        return means


def score(
    teachers: Sequence[Teacher],
    sample: Sample,
    jobs: int = 1,
    batch_size: int = BATCH_SIZE,
    advance: Callable[[int], None] = lambda students: None,
) -> Scores:
    shape = (len(teachers), sample.runs, len(sample.scenario.calendar.reading_days))
    totals = Scores(np.zeros(shape), np.zeros(shape), np.zeros(shape[:2], np.int64))
    results = Parallel(n_jobs=jobs, return_as="generator", max_nbytes=None)(
        delayed(_score_batch)(teachers, sample, runs, students)
        for runs, students in batches(sample, batch_size)
    )
    for (runs, students), sums in zip(batches(sample, batch_size), results, strict=True):
        for total, part in zip(totals, sums, strict=True):
            total[:, runs.start : runs.stop] += part
        advance(len(runs) * len(students))
    totals.acp[:] /= sample.students
    totals.relative_acp[:] /= sample.students
    return totals


def teach(teacher: Teacher, cohort: Cohort, actions: Actions) -> tuple[Simulation, Ints]:
    """Take a cohort through the course. Also counts each student's infeasible actions."""
    simulation = Simulation(cohort)
    lesson = Lesson(teacher, simulation, actions)
    infeasible = np.zeros(cohort.size, np.int64)
    while not simulation.done:
        choice = lesson.choose()
        items = actions.items(simulation, choice)
        if choice.ndim == 1 and items.min() < 0:
            had_a_choice = simulation.feasible_skills.any(axis=1)
            infeasible += (items < 0) & (choice >= 0) & had_a_choice
        simulation.review(items)
    return simulation, infeasible


def batches(sample: Sample, batch_size: int = BATCH_SIZE) -> Iterator[tuple[range, range]]:
    """A run's students are summed in blocks set by the scenario alone, so sums round alike."""
    student_bytes = bytes_per_student(sample.scenario)
    block = max(1, min(sample.students, _STUDENTS_IN_BLOCK, _BATCH_BYTES // student_bytes))
    run_bytes = block * student_bytes + bytes_per_run(sample.scenario)
    runs = max(1, min(batch_size // block, _BATCH_BYTES // run_bytes))
    for run in range(0, sample.runs, runs):
        for student in range(0, sample.students, block):
            yield (
                range(run, min(run + runs, sample.runs)),
                range(student, min(student + block, sample.students)),
            )


def _score_batch(
    teachers: Sequence[Teacher], sample: Sample, runs: range, students: range
) -> Scores:
    scenario = sample.scenario
    cohort = Cohort(scenario, run_keys(seed_keys([sample.seed]), sample.stream, runs), students)
    actions = {kind: make_actions(kind, scenario) for kind in {t.actions for t in teachers}}
    reference, sums = None, []
    for teacher in teachers:
        simulation, infeasible = teach(teacher, cohort, actions[teacher.actions])
        reference = simulation.acp if reference is None else reference
        acp, relative_acp = _sums_by_run(simulation.acp, reference, cohort.run)
        sums.append((acp, relative_acp, infeasible.reshape(len(runs), -1).sum(axis=1)))
    return Scores(*map(np.stack, zip(*sums, strict=True)))


@kernel
def _sums_by_run(acp: Floats, reference: Floats, run: Ints) -> tuple[Floats, Floats]:
    sums = np.zeros((run[-1] + 1, acp.shape[1]))
    relative_sums = np.zeros_like(sums)
    for b in range(len(run)):
        for t in range(acp.shape[1]):
            sums[run[b], t] += acp[b, t]
            if acp[b, t] != reference[b, t]:
                relative_sums[run[b], t] += (acp[b, t] - reference[b, t]) / reference[b, t]
    return sums, relative_sums
