"""What is kept of an evaluation: metrics for each run, and running moments by day and by skill.

A run's readings are ACP on each of T days, relative ACP (equation 16) on the same days, and
each of K skills' recall over the objective's days. Log recall, if it is the objective, counts as
one more day.
"""

from typing import NamedTuple

import numpy as np

from teachenv.evaluation.statistics import half_width_from
from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.history import Review
from teachenv.support.arrays import Floats, Ints
from teachenv.support.compiled import leaf


class BatchSums(NamedTuple):
    """Sums over the batch's students of each run, for each teacher (N)."""

    readings: Floats  # (N, runs, 2T + K)
    infeasible: Ints  # (N, runs)
    schedules: list[list[Review]]  # of the very first student, if the batch has that one


class Estimate(NamedTuple):
    mean: Floats
    half_width: Floats


def readings_per_run(scenario: Scenario) -> int:
    return 2 * scenario.calendar.reading_count + scenario.skills


class Scores:
    def __init__(self, scenario: Scenario, teachers: int, runs: int, students: int) -> None:
        self._runs = runs
        self._students = students
        calendar = scenario.calendar
        days = calendar.reading_count
        columns = calendar.reading_columns
        self._columns = columns | {f"relative_{name}": days + at for name, at in columns.items()}
        self._days = days
        self._objective_days = len(calendar.readings[scenario.objective])
        self._dates = len(calendar.reading_days)
        #: (N, R) for each metric and its relative form, the mean over a run's students.
        self.metrics = {name: np.empty((teachers, runs)) for name in self._columns}
        #: (N, R) a total, not a mean.
        self.infeasible = np.zeros((teachers, runs), np.int64)
        self.schedules: list[list[Review]] = []
        self._means, self._squares = np.zeros((2, teachers, readings_per_run(scenario)))

    def add(self, runs: range, students: range, sums: BatchSums) -> None:
        """Batches come in order of runs, and the blocks of the same runs one after another."""
        self.schedules += sums.schedules
        self.infeasible[:, runs.start : runs.stop] += sums.infeasible
        self._open: Floats = self._open + sums.readings if students.start else sums.readings
        if students.stop == self._students:
            readings = self._open / self._students
            for name, columns in self._columns.items():
                # Unlike `sum`, it adds in one order, whatever the shape of the batch.
                totals = readings[..., columns].cumsum(axis=2)[..., -1]
                self.metrics[name][:, runs.start : runs.stop] = totals / len(columns)
            _update_moments(readings, runs.start, self._means, self._squares)

    @property
    def acp(self) -> Estimate:
        """(N, T)"""
        return self._estimate(slice(self._dates))

    @property
    def relative_acp(self) -> Estimate:
        """(N, T)"""
        return self._estimate(slice(self._days, self._days + self._dates))

    @property
    def by_skill(self) -> Estimate:
        """(N, K) the objective, as if it counted one skill only."""
        return self._estimate(slice(2 * self._days, None), self._objective_days)

    def _estimate(self, columns: slice, divisor: int = 1) -> Estimate:
        spread = half_width_from(self._squares[:, columns], self._runs)
        return Estimate(self._means[:, columns] / divisor, spread / divisor)


@leaf
def sums_by_run(acp: Floats, reference: Floats, by_skill: Floats, run: Ints, sums: Floats) -> None:
    days = acp.shape[1]
    for b in range(len(run)):
        for t in range(days):
            sums[run[b], t] += acp[b, t]
            if acp[b, t] != reference[b, t]:
                sums[run[b], days + t] += (acp[b, t] - reference[b, t]) / reference[b, t]
        for k in range(by_skill.shape[1]):
            sums[run[b], 2 * days + k] += by_skill[b, k]


@leaf
def _update_moments(readings: Floats, first_run: int, means: Floats, squares: Floats) -> None:
    """Welford's method, a run at a time, so that the batches change no digit."""
    for n in range(readings.shape[0]):
        for r in range(readings.shape[1]):
            for c in range(readings.shape[2]):
                step = readings[n, r, c] - means[n, c]
                means[n, c] += step / (first_run + r + 1)
                squares[n, c] += step * (readings[n, r, c] - means[n, c])
