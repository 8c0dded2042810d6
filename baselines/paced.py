"""`paced` is a rule with a setting for each thing that one-step greedy gets wrong.

With its defaults it scores skills as greedy does. teachenv/scenarios/tuned.py has its settings for
each task of the benchmark.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from teachenv import InputError, Scenario, View
from teachenv.scenarios.prerequisites import Prerequisites
from teachenv.support.arrays import Flags, Floats, Ints
from teachenv.support.errors import is_number

from .paced_bids import Bids, check_deck
from .ranking import ModelBased

_LARGEST_SETTING = 100
_MOST_IDLE_DAYS = 100
#: This is taken off the score of a skill that is out of focus, so that any other comes first.
_OUT_OF_FOCUS_PENALTY = 1e4
#: This keeps logarithms finite, and is the size of the noise that breaks ties.
_TINY = 1e-9


class _Weights(NamedTuple):
    """The weight of each term in a skill's score. `Paced` describes the terms."""

    gain: float
    idle: float
    practice: float
    retention: float
    doubt: float
    lift: float
    late: float
    unlock: float


class Paced(ModelBased):
    """This reviews the skill with the highest score, if a review is due.

    A skill's score is a weighted sum, with a setting for each weight. Under a budget of reviews,
    a review is due whenever fewer have been spent than a schedule asks for by now.

    Args:
        model: what the teacher knows of the student, as for `ModelBased`.
        gain: the weight of ln(expected gain) at the first review.
        late: what is added to `gain`, bit by bit, until the last review.
        idle: the weight of ln(1 + days since the skill's last attempt).
        practice: the weight of ln(1 + attempts).
        retention: the weight of the forecast retention.
        doubt: the weight of the belief's uncertainty.
        lift: the weight of what a review would add to the logit of retention.
        unlock: the weight of ln(1 + the skills that wait for a right answer on this one).
        focus: the share of the skills to keep to. The rest are given up.
        depth: the skills kept are those that this many reviews at the start would raise highest.
        share: by each test, the schedule has spent (the share of the tests so far) ** `share`.
        start: a test's reviews begin only after this share of the steps since the test before.
        curve: they then keep up with (the share of the remaining steps gone by) ** `curve`.
        price: if above 0, the score of a flashcard is its bid instead, as `Bids` works it out.
            This is then the price of the first review.
        free_from: the price falls to 0 after this share of the steps.
        fall: it does so as (the share of the time until then that is left) ** `fall`.
        blur: how uncertain a coming price is taken to be.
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
        price: float = 0,
        free_from: float = 1,
        fall: float = 1,
        blur: float = 0.2,
    ) -> None:
        super().__init__(model)
        self._weights = _Weights(gain, idle, practice, retention, doubt, lift, late, unlock)
        self._focus = focus
        self._depth = depth
        self._share = share
        self._start = start
        self._curve = curve
        self._price = price
        self._free_from = free_from
        self._fall = fall
        self._blur = blur
        pricing = (price, free_from, fall, blur)
        settings = (*self._weights, focus, depth, share, start, curve, *pricing)
        if not all(is_number(value) and abs(value) <= _LARGEST_SETTING for value in settings):
            raise InputError(f"The settings of paced must be numbers within {_LARGEST_SETTING}.")
        if not (0 <= start < 1 and min(focus, share, curve) > 0):
            raise InputError("start must be from 0 to below 1, and focus, share and curve above 0.")
        if price < 0 or min(free_from, fall, blur) < _TINY:
            raise InputError("price must be at least 0, and free_from, fall and blur above 0.")
        if price and self.knowledge != "full":
            raise InputError("A price needs the true student. Leave out model or price.")

    def check(self, scenario: Scenario) -> None:
        super().check(scenario)
        if self._price:
            check_deck(scenario)

    def reset(self, view: View) -> None:
        if self._price:
            progress = np.linspace(0, 1, len(view.review_days), endpoint=False)
            prices = self._price * np.maximum(1 - progress / self._free_from, 0) ** self._fall
            self._bids = Bids(view, prices, self._blur)
            return
        self._budget = view.reviews_left.copy()
        self._dependents = Prerequisites(view.prerequisites.tolist(), view.skills).dependents
        retention, lift = _retention_and_lift(view)
        within_reach = retention + self._depth * lift
        ranks = (-within_reach).argsort(axis=1, kind="stable").argsort(axis=1)
        self._is_out_of_focus = ranks >= self._focus * view.skills

    def act(self, view: View) -> Ints:
        if self._price:
            return view.best_skill(self._bids.now(view))
        best = view.best_skill(self._scores(view) + _TINY * view.random())
        if view.sessions:  # Their time runs on, so no review can be kept for later.
            return best
        return np.where(self._is_due(view), best, -1)

    def _is_due(self, view: View) -> Flags:
        """Return whose reviews are behind the schedule, or could not all be spent after a wait."""
        spent = self._budget - view.reviews_left
        is_behind = spent < self._budget * self._scheduled_share(view)
        steps_left = len(view.review_days) - view.step
        return np.asarray(is_behind | (view.reviews_left >= steps_left))

    def _scheduled_share(self, view: View) -> float:
        """Return the share of the budget that should have been spent once this step is over."""
        # The tests cut the steps into stretches, and this step lies in the one numbered `stretch`.
        steps_by_test = view.review_days.searchsorted(view.objective_days, "right")
        edges = np.unique([0, *steps_by_test, len(view.review_days)])
        stretches = len(edges) - 1
        stretch = edges.searchsorted(view.step, "right") - 1
        first_step, end_step = edges[stretch : stretch + 2]
        share_before, share_after = (np.array([stretch, stretch + 1]) / stretches) ** self._share

        gone_by = (view.step + 1 - first_step) / (end_step - first_step)
        gone_by_since_start = max(gone_by - self._start, 0) / (1 - self._start)
        return float(share_before + (share_after - share_before) * gone_by_since_start**self._curve)

    def _scores(self, view: View) -> Floats:
        """Return each skill's score, as an array of (students, skills)."""
        weights = self._weights
        model = view.model
        gain_weight = weights.gain + weights.late * view.step / len(view.review_days)
        days_idle = np.minimum(view.day - view.last_practised, _MOST_IDLE_DAYS)
        _, lift = _retention_and_lift(view)
        unlocks = np.where(view.wins == 0, np.log1p(self._dependents), 0.0)
        is_given_up = self._is_out_of_focus & (unlocks == 0)
        score: Floats = (
            gain_weight * np.log(np.maximum(model.expected_gain(), _TINY))
            + weights.idle * np.log1p(days_idle)
            + weights.practice * np.log1p(view.attempts)
            + weights.retention * model.retention()
            + weights.lift * lift
            + weights.unlock * unlocks
            - np.where(is_given_up, _OUT_OF_FOCUS_PENALTY, 0.0)
        )
        if weights.doubt:
            score += weights.doubt * model.uncertainty()
        return score


def _retention_and_lift(view: View) -> tuple[Floats, Floats]:
    """Return the logit of each skill's retention, and what a review now would add to it."""
    retention = view.model.retention()
    with_review = retention + view.model.expected_gain()
    before, after = logit(np.clip([retention, with_review], _TINY, 1 - _TINY))
    return before, after - before
