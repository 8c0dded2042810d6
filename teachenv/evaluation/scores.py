"""An evaluation keeps each metric for each run, and running moments by day and by skill.

A run's readings lie side by side in one array: ACP on each day, the paper's relative ACP on each
day, the gain over random on each day, and each skill's recall over the objective's days. Log
recall, if it is the objective, counts as one more day.
"""

from typing import NamedTuple

import numpy as np

from teachenv.evaluation.session_counts import COUNTS, means_of
from teachenv.evaluation.statistics import half_width_from
from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.history import Review
from teachenv.support.arrays import Floats, Ints, ordered_mean
from teachenv.support.compiled import leaf

#: Random's mean recall over its harmonic mean. Above this, the paper's mean of ratios is made by
#: the few students and days on which random recalls nearly nothing.
_MOST_UNEVENNESS = 2.0
#: No gain is given as a share of a smaller score.
_LEAST_RANDOM = 0.01
#: Stands in for a recall of 0, so that no ratio or its square overflows.
_TINY = 1e-100


class BatchSums(NamedTuple):
    """These are sums over a batch's students."""

    #: An array of (teachers, runs, readings).
    readings: Floats
    #: An array of (teachers, runs).
    infeasible: Ints
    #: For each day, the sum of 1 / ACP under random.
    inverse_random: Floats
    #: Each teacher's reviews for the very first student, if the batch has that one.
    schedules: list[list[Review]]
    #: In timed sessions, the sums of `counts_of` as an array of (teachers, runs, counts).
    counts: Floats | None = None


class Estimate(NamedTuple):
    mean: Floats
    half_width: Floats


def readings_per_run(scenario: Scenario) -> int:
    return 3 * scenario.calendar.reading_count + scenario.skills


class Scores:
    """This gathers the batches of one evaluation. Its first teacher is random."""

    def __init__(self, scenario: Scenario, teachers: int, runs: int, students: int) -> None:
        self._runs = runs
        self._students = students
        calendar = scenario.calendar
        self._days = calendar.reading_count
        self._dates = len(calendar.reading_days)
        self._objective_days = len(calendar.readings[scenario.objective])
        #: The days that each metric averages, as places among the readings.
        self._columns = calendar.reading_columns
        self._scores = {name: np.empty((teachers, runs)) for name in self._columns}
        self._mean_ratios = {name: np.empty((teachers, runs)) for name in self._columns}
        self._inverse_random = np.zeros(self._days)
        self._means = np.zeros((teachers, readings_per_run(scenario)))
        self._squares = np.zeros_like(self._means)
        self._unfinished = np.zeros(0)
        #: The total for each teacher and run.
        self.infeasible = np.zeros((teachers, runs), np.int64)
        self.schedules: list[list[Review]] = []
        self._counts = np.zeros((teachers, runs, COUNTS)) if scenario.sessions else None

    def add(self, runs: range, students: range, sums: BatchSums) -> None:
        """Take one batch. They come in order of runs, with a run's students one after another."""
        own_runs = slice(runs.start, runs.stop)
        self.schedules += sums.schedules
        self.infeasible[:, own_runs] += sums.infeasible
        self._inverse_random += sums.inverse_random
        if self._counts is not None and sums.counts is not None:
            self._counts[:, own_runs] += sums.counts
        if students.start == 0:
            self._unfinished = sums.readings
        else:
            self._unfinished = self._unfinished + sums.readings
        if students.stop < self._students:
            return
        readings = self._unfinished / self._students
        for name, columns in self._columns.items():
            self._scores[name][:, own_runs] = ordered_mean(readings[..., columns])
            ratios = readings[..., self._days + columns]
            self._mean_ratios[name][:, own_runs] = ordered_mean(ratios)
        _update_moments(readings, runs.start, self._means, self._squares)

    @property
    def metrics(self) -> dict[str, Floats]:
        """Return each metric, its relative form and any counts, as arrays of (teachers, runs)."""
        relative = self._mean_ratios
        if self.is_ratio_of_means:
            relative = {
                name: (scores - scores[0]) / _as_divisor(scores[0].mean())
                for name, scores in self._scores.items()
            }
        metrics = self._scores | {f"relative_{name}": relative[name] for name in relative}
        return metrics if self._counts is None else metrics | means_of(self._counts, self._students)

    @property
    def is_ratio_of_means(self) -> bool:
        """Say whether relative scores divide by random's mean, and not student by student.

        The paper's equation 16 divides by random's recall for each student and day. That is
        meaningless where random's recall is ever near 0.
        """
        mean_inverse = self._inverse_random / (self._runs * self._students)
        for columns in self._columns.values():
            mean = self._means[0, columns].mean()
            if mean < _LEAST_RANDOM or mean * mean_inverse[columns].mean() > _MOST_UNEVENNESS:
                return True
        return False

    @property
    def acp(self) -> Estimate:
        """Return ACP for each teacher and reading day."""
        return self._estimate(0, self._dates)

    @property
    def relative_acp(self) -> Estimate:
        """Return the gain over random as a share of random's ACP, for each teacher and day."""
        if self.is_ratio_of_means:
            return self._estimate(2 * self._days, self._dates, _as_divisor(self.acp.mean[0]))
        return self._estimate(self._days, self._dates)

    @property
    def by_skill(self) -> Estimate:
        """Return the objective as if it counted one skill only, for each teacher and skill."""
        first = 3 * self._days
        return self._estimate(first, self._means.shape[1] - first, self._objective_days)

    def _estimate(self, first: int, count: int, divisor: float | Floats = 1) -> Estimate:
        columns = slice(first, first + count)
        spread = half_width_from(self._squares[:, columns], self._runs)
        return Estimate(self._means[:, columns] / divisor, spread / divisor)


def _as_divisor(random: Floats) -> Floats:
    return np.where(random >= _LEAST_RANDOM, random, np.nan)


def inverse_sums(random: Floats) -> Floats:
    """Return for each day the sum of 1 / ACP over the students, who are the rows of `random`."""
    return np.asarray((1 / np.maximum(random, _TINY)).sum(axis=0))


@leaf
def sums_by_run(acp: Floats, random: Floats, by_skill: Floats, run: Ints, sums: Floats) -> None:
    """Add each student's readings to the row of `sums` that belongs to their run."""
    days = acp.shape[1]
    for student in range(len(run)):
        own = sums[run[student]]
        for day in range(days):
            gain = acp[student, day] - random[student, day]
            own[day] += acp[student, day]
            own[days + day] += gain / max(random[student, day], _TINY)
            own[2 * days + day] += gain
        for skill in range(by_skill.shape[1]):
            own[3 * days + skill] += by_skill[student, skill]


@leaf
def _update_moments(readings: Floats, first_run: int, means: Floats, squares: Floats) -> None:
    """Apply Welford's method a run at a time, so that the batches change no digit."""
    teachers, runs, columns = readings.shape
    for teacher in range(teachers):
        for run in range(runs):
            for column in range(columns):
                reading = readings[teacher, run, column]
                step = reading - means[teacher, column]
                means[teacher, column] += step / (first_run + run + 1)
                squares[teacher, column] += step * (reading - means[teacher, column])
