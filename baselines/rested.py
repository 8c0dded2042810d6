"""The teacher behind advice: greedy, but it lets a skill rest, and returns to what was missed."""

import numpy as np

from teachenv import View
from teachenv.support.arrays import Floats

from .ranking import ModelBased, Ranking

#: People's best gap is about this share of the time to the test (Cepeda et al. 2008).
_GAP_SHARE = 0.1
#: In days: the longest that a missed skill waits.
_GAP_AFTER_MISS = 0.5
_STUCK = 2
_MOST_MISSES = 3


class GreedyRested(ModelBased, Ranking):
    """Many models have no spacing effect, and would otherwise repeat what was just answered.

    Nor do fits make much of a few failures, while a student expects to meet that skill again.
    """

    actions = "priority"

    def priority(self, view: View) -> Floats:
        idle = view.day - view.last_practised
        misses = view.misses
        waits = view.objective_days[view.objective_days > view.day] - view.day
        gap = max(_GAP_SHARE * waits.sum() / max(len(waits), 1), 1e-6)
        rest = idle / np.where(misses > 0, min(gap, _GAP_AFTER_MISS), gap)
        gain = (np.maximum(view.model.expected_gain(), 0) + 1e-9) * (1e-4 - np.expm1(-rest))
        is_stuck = (misses >= _STUCK) & (rest >= 1)
        return (gain + is_stuck * np.minimum(misses, _MOST_MISSES)) / (_MOST_MISSES + 2)
