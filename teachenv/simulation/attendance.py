"""Who can still take a review in this sitting: students may be absent, or out of time."""

import numpy as np

from teachenv.simulation.cohort import Cohort
from teachenv.support.arrays import Counts, Flags
from teachenv.support.randomness import Purpose, uniforms

_TIME_TOLERANCE = 1e-9


class Attendance:
    """A sitting of n reviews is a budget of n units of time, and a review costs 1 or more.

    A review may start while any time is left. Overtime comes out of the next sitting, so that
    a costly last item gains nothing.
    """

    def __init__(self, cohort: Cohort) -> None:
        self._keys, self._rules = cohort.keys, cohort.scenario.rules
        self.time_left = np.zeros(cohort.size)

    @property
    def active(self) -> Flags:
        return self.time_left > _TIME_TOLERANCE

    def open_sitting(self, step: int, reviews: int) -> None:
        present = uniforms(self._keys, Purpose.ABSENCE, 1, step)[:, 0] >= self._rules.miss_rate
        self.time_left = np.minimum(self.time_left, 0) + reviews * present

    def spend(self, skills: Counts, correct: Flags) -> None:
        count = (skills >= 0).sum(axis=1)
        extra = self._rules.extra_skill_cost * np.maximum(count - 1, 0)
        extra += self._rules.wrong_answer_cost * ((count > 0) & ~correct)
        self.time_left = self.time_left - self.active * (1 + extra)
