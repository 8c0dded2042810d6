"""FSRS, Anki's scheduler, reviews a card once its chance of recall falls below a retention."""

import copy

import numpy as np

from teachenv import InputError, Scenario, Teacher, View
from teachenv.support.arrays import Floats
from teachenv.support.errors import checked_retention, is_number

from .ranking import Ranking

_AFTER_ALL_OTHERS = -3.0


class FsrsScheduler(Ranking):
    """This reviews the card whose recall under FSRS-6 is lowest, if that is below `retention`.

    That card is also the most overdue as a share of its interval. If none is due it shows a new
    card or, with none left, the one nearest to being due. FSRS counts whole days, so the cards
    already shown today come last, in turn.

    It has FSRS's default weights, unless the scenario's students are FSRS with weights of their
    own, as after `fit --model fsrs`.

    Args:
        retention: the chance of recall below which a card is due.
        new_per_day: the pace of new cards, as a mean since day 0. A student who is ahead of it gets
            the card nearest to being due instead. By default there is no limit.
    """

    belief: str | Scenario | None = "fsrs"
    grid = {"retention": (0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)}

    def __init__(self, retention: float = 0.9, new_per_day: float | None = None) -> None:
        self.retention = checked_retention(retention)
        if new_per_day is not None and not (is_number(new_per_day) and new_per_day > 0):
            raise InputError(f"new_per_day must be a number above 0, not {new_per_day!r}.")
        self.new_per_day = new_per_day

    def priority(self, view: View) -> Floats:
        recall = view.model.recall()
        idle_days = np.reshape(view.day, (-1, 1)) - view.last_practised
        # Today's cards all have a recall of 1. They have been idle for less than a day.
        priority = np.where(recall < 1, -recall, idle_days - 2)
        is_met = view.attempts > 0
        of_new = np.full((view.students, 1), -self.retention)
        if self.new_per_day is not None:
            allowed = self.new_per_day * (np.floor(view.day) + 1)
            of_new[is_met.sum(axis=1, keepdims=True) >= allowed] = _AFTER_ALL_OTHERS
        return np.where(is_met, priority, of_new)

    def _for_scenario(self, scenario: Scenario) -> Teacher:
        if scenario.student != "fsrs" or scenario.rules.belief:
            return self
        fitted = copy.copy(self)
        fitted.belief = None
        return fitted
