"""A rule with a setting for each thing that one-step greedy gets wrong, tuned for each task."""

import numpy as np
from scipy.special import logit

from teachenv import InputError, View
from teachenv.scenarios.prerequisites import Prerequisites
from teachenv.support.arrays import Flags, Floats, Ints
from teachenv.support.errors import is_number

from .ranking import ModelBased

_LARGE = 1e4
_TINY = 1e-9


class Paced(ModelBased):
    """Reviews the skill with the highest score, if a review is due.

    Args:
        gain, idle, practice, retention, doubt: the score's weights for ln(expected gain),
            ln(1 + days idle), ln(1 + attempts), forecast retention, and the belief's uncertainty.
        lift: that of the logits which a review adds to retention.
        late: the weight that ln(expected gain) has gained by the last review.
        unlock: that of ln(1 + the skills that wait for a right answer on this one).
        focus, depth: it keeps to this share of the skills, those that `depth` reviews at the
            start would raise highest.
        share, start, curve: under a budget, the reviews spent by a test are the share of the
            tests so far, to the power `share`. Those for a test begin after the share `start` of
            its occasions, and keep up with the rest of them to the power `curve`.
    """

    actions = "skill"

    def __init__(
        self,
        model: str = "true",
        gain: float = 1,
        idle: float = 0,
        practice: float = 0,
        retention: float = 0,
        doubt: float = 0,
        lift: float = 0,
        late: float = 0,
        unlock: float = 0,
        focus: float = 1,
        depth: float = 1,
        share: float = 1,
        start: float = 0,
        curve: float = 1,
    ) -> None:
        super().__init__(model)
        self._weights = gain, idle, practice, retention, doubt, lift, late, unlock
        self._focus = focus
        self._depth = depth
        self._pace = (share, start, curve)
        settings = (*self._weights, focus, depth, *self._pace)
        if not all(is_number(each) and abs(each) <= 100 for each in settings):
            raise InputError("The settings of paced must be numbers within 100.")
        if not (0 <= start < 1 and min(focus, share, curve) > 0):
            raise InputError("start must be from 0 to below 1, and focus, share and curve above 0.")

    def reset(self, view: View) -> None:
        self._budget = view.reviews_left.copy()
        self._dependents = Prerequisites(view.prerequisites.tolist(), view.skills).dependents
        retention, lift = _in_logits(view)
        ranks = (-retention - self._depth * lift).argsort(axis=1, kind="stable").argsort(axis=1)
        self._is_dropped = ranks >= self._focus * view.skills

    def act(self, view: View) -> Ints:
        best = view.best_skill(self._scores(view) + _TINY * view.random())
        return np.where(self._is_due(view), best, -1)

    def _is_due(self, view: View) -> Flags:
        share, start, curve = self._pace
        steps = len(view.review_days)
        ends = np.unique([0, *view.review_days.searchsorted(view.objective_days, "right"), steps])
        test = ends.searchsorted(view.step, "right")
        before, by_then = (np.array([test - 1, test]) / (len(ends) - 1)) ** share
        passed = (view.step + 1 - ends[test - 1]) / (ends[test] - ends[test - 1])
        due = before + (by_then - before) * (max(passed - start, 0) / (1 - start)) ** curve
        is_behind = self._budget - view.reviews_left < self._budget * due
        return np.asarray(is_behind | (view.reviews_left >= steps - view.step))

    def _scores(self, view: View) -> Floats:
        (gain, idle, practice, retention, doubt, lift, late, unlock) = self._weights
        gain = gain + late * view.step / len(view.review_days)
        model = view.model
        unlocks = np.log1p(self._dependents) * (view.wins == 0)
        score: Floats = (
            gain * np.log(np.maximum(model.expected_gain(), _TINY))
            + idle * np.log1p(np.minimum(view.day - view.last_practised, 100))
            + practice * np.log1p(view.attempts)
            + retention * model.retention()
            + lift * _in_logits(view)[1]
            + unlock * unlocks
            - _LARGE * (self._is_dropped & (unlocks == 0))
        )
        return score + doubt * model.uncertainty() if doubt else score


def _in_logits(view: View) -> tuple[Floats, Floats]:
    """Retention, and what a review now would add to it."""
    retention = view.model.retention()
    before, after = logit(
        np.clip([retention, retention + view.model.expected_gain()], _TINY, 1 - _TINY)
    )
    return before, after - before
