"""These are the gains of `greedy-per-cost` when the reviews still to come are shared among items.

An item is answered as a whole, so its share of them is won at its own chance. That shows what a
stronger skill costs where a wrong answer teaches more: it turns later failures into wins.
"""

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit

from teachenv import View
from teachenv.students.das3h import inside_windows
from teachenv.support.arrays import Floats

from .item_sums import ItemSums
from .per_cost_student import BelievedStudents

#: How often the shares are moved towards the items that would gain most.
_ROUNDS = 6
#: The fraction of a review over which a gain's slope is measured.
_NUDGE = 0.02
#: No item is worth less than this fraction of the best, so that its share can recover.
_LEAST_WORTH = 1e-3
#: The typical later review is taken to follow this fraction of those that the calendar puts first.
_ALREADY_MADE = 0.62


def gains_by_item_shares(
    view: View,
    sums: ItemSums,
    ahead: float,
    focus: float,
    optimism: float,
    sway: float,
    late: float,
) -> tuple[Floats, Floats]:
    """Return the worth of a right and of a wrong answer now, each as (students, skills)."""
    later = view.review_days[view.step + 1 :]
    if not len(later):
        return view.model.gain(True), view.model.gain(False)
    forecast = _Forecast(view, later, late)
    ease_of_item = forecast.students.ability[:, None] - view.model.item_difficulty + optimism
    stays_closed = np.tile(view.introduction_days >= later[-1], (view.students, 1))
    will_open = sums.by_item(1.0 * stays_closed) == 0

    claims = 1.0 * will_open
    attempts = wins = np.zeros((view.students, view.skills))
    for _ in range(_ROUNDS):
        strength, retention = forecast.after(attempts, wins)
        failure_gain = forecast.after(attempts + _NUDGE, wins)[1] - retention
        win_gain = forecast.after(attempts + _NUDGE, wins + _NUDGE)[1] - retention
        chance = expit(ease_of_item + sums.by_item(strength))
        premium = sums.by_item(win_gain - failure_gain) / _NUDGE
        worth = will_open * (sums.by_item(failure_gain) / _NUDGE + chance * premium)
        worth /= worth.max(axis=1, keepdims=True, initial=1e-9)
        claims *= np.maximum(worth, _LEAST_WORTH) ** focus
        total = claims.sum(axis=1, keepdims=True)
        shares = ahead * len(later) * claims / np.where(total > 0, total, 1)
        attempts = sums.by_skill(shares)
        wins = sums.by_skill(shares * chance)

    # A logit more on a skill raises the chance of each of its items by chance * (1 - chance).
    worth_of_strength = sway * sums.by_skill(shares * chance * (1 - chance) * premium)
    strength, retention = forecast.after(attempts, wins)

    def gain(won: int) -> Floats:
        new_strength, new_retention = forecast.after(attempts, wins, won=won, tried=1)
        return new_retention - retention + worth_of_strength * (new_strength - strength)

    return gain(1), gain(0)


class _Forecast:
    """This foresees each skill on some dates: that of a typical later review, and each test's."""

    def __init__(self, view: View, later: Floats, late: float) -> None:
        self.students = BelievedStudents(view)
        windows = self.students.windows
        tests = view.objective_days[view.objective_days >= view.day]
        sittings, reviews = np.unique(later, return_counts=True)
        days = np.concatenate([sittings, tests])

        # The typical review is a blend of the later sittings, in which the last ones weigh most.
        weights = reviews * np.exp(late * (sittings - sittings[-1]) / max(sittings[-1], 1))
        blend = block_diag(weights / weights.sum(), np.eye(len(tests)))

        def held(events: Floats) -> Floats:
            """Return 1 where a day's window holds an event, as (events, days, windows)."""
            ages = days - events[:, None]
            return (inside_windows(ages, windows) & (ages >= 0)[..., None]).astype(np.float64)

        held_later = held(later)
        # On average, a review comes after half of the others in its own sitting.
        held_later[:, : len(sittings)][later[:, None] == sittings] /= 2
        self._held_later = blend @ held_later.mean(axis=0)
        self._held_later[0] *= _ALREADY_MADE
        self._held_now = blend @ held(np.array([view.day]))[0]

        wins, attempts = self.students.counts(days)
        is_due = (view.introduction_days > view.day) & view.introductions_are_attempts
        introductions = held(view.introduction_days) * is_due[:, None, None]
        self._wins = blend @ wins
        self._attempts = blend @ (attempts + introductions)

        self._ease_of_test = self.students.ability[:, None, None] - view.model.test_difficulty
        self._objective_days = len(view.objective_days)

    def after(
        self, attempts: Floats, wins: Floats, won: int = 0, tried: int = 0
    ) -> tuple[Floats, Floats]:
        """Return each skill's strength at the typical review, and its mean recall in the tests.

        `attempts` and `wins` are each skill's later ones. `tried` and `won` count an answer now.
        """
        more_attempts = attempts[..., None, None] * self._held_later + tried * self._held_now
        more_wins = wins[..., None, None] * self._held_later + won * self._held_now
        strength = self.students.strength(self._wins + more_wins, self._attempts + more_attempts)
        recall = expit(self._ease_of_test + strength[..., 1:])
        return strength[..., 0], recall.sum(axis=2) / self._objective_days
