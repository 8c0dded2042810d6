"""Attendance decides who can take a review: students may be absent, or out of time or reviews."""

import numpy as np

from teachenv.simulation.cohort import Cohort
from teachenv.simulation.history import History
from teachenv.support.arrays import Counts, Flags, Floats, frozen
from teachenv.support.randomness import Purpose, uniforms


class Attendance:
    """This keeps each student's `time_left` and `reviews_left` in a history up to date.

    A sitting of n reviews is a budget of n units of time, and a review costs 1 or more. A review
    may start while any time is left. Overtime comes out of the next sitting, so that a costly last
    item gains nothing.
    """

    def __init__(self, cohort: Cohort) -> None:
        self._keys = cohort.keys
        self._rules = cohort.scenario.rules

    def open_sitting(self, history: History, reviews: int) -> None:
        """Draw who attends a sitting of that many `reviews`, and give them its time."""
        rules = self._rules
        draws = uniforms(self._keys, Purpose.ABSENCE, 1, history.step)[:, 0]
        time_left = np.where(draws >= rules.miss_rate, float(reviews), 0.0)
        if history.time_left is not None:
            overtime = -np.minimum(history.time_left, 0)
            time_left -= overtime
        if history.reviews_left is None and rules.review_budget is not None:
            history.reviews_left = frozen(np.full(len(draws), rules.review_budget))
        _set_time_left(history, time_left)

    def spend(self, history: History, skills: Counts, correct: Flags) -> None:
        """Charge each student for one step, given the `skills` of their item and their answer.

        A step without an item takes one unit of time too, but none of the budget of reviews.
        """
        rules = self._rules
        skill_count = (skills >= 0).sum(axis=1)
        had_item = skill_count > 0
        extra_time = rules.extra_skill_cost * np.maximum(skill_count - 1, 0)
        extra_time += np.where(had_item & ~correct, rules.wrong_answer_cost, 0.0)
        time_spent = np.where(history.is_present, 1 + extra_time, 0.0)
        if history.reviews_left is not None:
            history.reviews_left = frozen(history.reviews_left - had_item)
        _set_time_left(history, history.time_left - time_spent)


def _set_time_left(history: History, time_left: Floats) -> None:
    """Store each student's time. Whoever has used up the budget of reviews has none."""
    if history.reviews_left is not None:
        time_left = np.where(history.reviews_left > 0, time_left, 0.0)
    history.time_left = frozen(time_left)
