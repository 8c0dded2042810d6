"""Who can still take a review: students may be absent, or out of time or of reviews."""

import numpy as np

from teachenv.simulation.cohort import Cohort
from teachenv.simulation.history import History
from teachenv.support.arrays import Counts, Flags, Floats, frozen
from teachenv.support.randomness import Purpose, uniforms


class Attendance:
    """A sitting of n reviews is a budget of n units of time, and a review costs 1 or more.

    A review may start while any time is left. Overtime comes out of the next sitting, so that
    a costly last item gains nothing.
    """

    def __init__(self, cohort: Cohort) -> None:
        self._keys = cohort.keys
        self._rules = cohort.scenario.rules

    def open_sitting(self, history: History, reviews: int) -> None:
        draws = uniforms(self._keys, Purpose.ABSENCE, 1, history.step)[:, 0]
        overtime = 0.0 if history.time_left is None else np.minimum(history.time_left, 0)
        time_left = overtime + reviews * (draws >= self._rules.miss_rate)
        if history.reviews_left is None and self._rules.review_budget is not None:
            history.reviews_left = frozen(np.full(len(draws), self._rules.review_budget))
        _set_time(history, time_left)

    def spend(self, history: History, skills: Counts, correct: Flags) -> None:
        count = (skills >= 0).sum(axis=1)
        extra = self._rules.extra_skill_cost * np.maximum(count - 1, 0)
        extra += self._rules.wrong_answer_cost * ((count > 0) & ~correct)
        if history.reviews_left is not None:
            history.reviews_left = frozen(history.reviews_left - (count > 0))
        _set_time(history, history.time_left - history.is_present * (1 + extra))


def _set_time(history: History, time_left: Floats) -> None:
    has_reviews = True if history.reviews_left is None else history.reviews_left > 0
    history.time_left = frozen(time_left * has_reviews)
