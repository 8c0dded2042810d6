"""A teacher that is greedy, but lets a skill rest, and returns to what was missed twice."""

import numpy as np

from teachenv import View
from teachenv.support.arrays import Floats
from teachenv.teachers.resting import MISSES_WHEN_STUCK, SHORT_REST

from .ranking import ModelBased, Ranking

#: People's best gap is about this share of the time to the test (Cepeda et al. 2008).
_GAP_SHARE = 0.1
#: In days. This keeps the gap above 0 when no test is left.
_SHORTEST_GAP = 1e-6
#: Skills with no gain are still ranked by their rest, and those with no rest by their gain.
_LEAST_GAIN = 1e-9
_LEAST_READINESS = 1e-4
#: Further wrong answers in a row make a skill no more urgent.
_MOST_MISSES = 3


class GreedyRested(ModelBased, Ranking):
    """This teacher is greedy, with two rules that models lack and students expect.

    Many models have no spacing effect, and would repeat what was just answered. Nor do fits make
    much of a few failures, while a student expects to meet that skill again.
    """

    actions = "priority"

    def priority(self, view: View) -> Floats:
        misses = view.misses
        gap = best_gap(view)
        gaps = np.where(misses > 0, np.minimum(gap, SHORT_REST), gap)
        is_stuck = (misses >= MISSES_WHEN_STUCK) & (view.day - view.last_practised >= gaps)
        urgency = np.where(is_stuck, np.minimum(misses, _MOST_MISSES), 0)
        priority: Floats = (rested_gain(view, gaps) + urgency) / (_MOST_MISSES + 2)  # From 0 to 1.
        return priority


def best_gap(view: View) -> Floats:
    """Return the days that should part two reviews of a skill, given the time to the tests."""
    waits = np.maximum(view.objective_days - view.day, 0)
    tests_left = np.maximum((waits > 0).sum(axis=-1, keepdims=True), 1)
    mean_wait = waits.sum(axis=-1, keepdims=True) / tests_left
    return np.asarray(np.maximum(_GAP_SHARE * mean_wait, _SHORTEST_GAP))


def rested_gain(view: View, gaps: Floats) -> Floats:
    """Return each skill's expected gain, which counts less until it has been idle for its gap."""
    readiness = _LEAST_READINESS - np.expm1((view.last_practised - view.day) / gaps)
    return np.asarray(readiness * (np.maximum(view.model.expected_gain(), 0) + _LEAST_GAIN))
