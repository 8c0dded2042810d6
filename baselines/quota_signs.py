"""The signs are the terms that `quota` weighs. teachenv/scenarios/tuned.py has their weights."""

from functools import cached_property

import numpy as np

from teachenv import View
from teachenv.beliefs.appraisal import Appraisal
from teachenv.support.arrays import Array, Flags

#: In one skill's recall, and in days: they keep logarithms and ratios finite.
_SMALL_GAIN = 1e-3
_SMALL_PRICE = 5e-3
_MOMENT = 1e-5


class Signs:
    """What speaks for reviewing a skill now. Each is (students, skills), and of about unit size."""

    def __init__(self, view: View, appraisal: Appraisal) -> None:
        self._view = view
        self._appraisal = appraisal
        self._present = appraisal.present
        self._quota = appraisal.quota_before_exam

    @property
    def has_quota(self) -> Flags:
        return self._quota > 0

    @property
    def quota(self) -> Array:
        return np.log1p(self._quota, dtype=np.float32)

    @property
    def is_last(self) -> Flags:
        """Whether this would be the skill's last review before the exam."""
        return np.equal(self._quota, 1)

    @cached_property
    def is_new(self) -> Flags:
        return np.isinf(self._view.last_practised)

    @cached_property
    def idle(self) -> Array:
        """How much has passed of the time from the last practice to the exam, or half if new."""
        appraisal = self._appraisal
        days = np.where(self.is_new, 0, appraisal.moment.today[:, None] - self._view.last_practised)
        share = days / (days + appraisal.days_to_exam[:, None] + _MOMENT)
        return np.where(self.is_new, 0.5, share).astype(np.float32)

    @property
    def log_idle(self) -> Array:
        return np.log(self.idle + np.float32(0.01))

    @property
    def overdue(self) -> Array:
        """It is 1 when evenly spaced reviews would have the next one come."""
        return np.asarray(np.minimum(self.idle * (self._quota + 1), 3), np.float32)

    @property
    def gain(self) -> Array:
        """What one review now is expected to gain for its cost, on a logarithmic scale."""
        gain = np.maximum(self._present.expected_gain / self._cost(), 0)
        return np.asarray(np.log(gain + np.float32(_SMALL_GAIN)) / 2)

    @property
    def lift(self) -> Array:
        return self._present.lift / 2

    @property
    def chance(self) -> Array:
        return 2 * self._present.chance

    @property
    def challenge(self) -> Array:
        """It is highest where an answer now is as likely right as wrong."""
        return np.asarray(4 * self._present.chance * (1 - self._present.chance))

    @property
    def retention(self) -> Array:
        return 2 * self._present.retention

    @property
    def steepness(self) -> Array:
        """It is highest where the exam, with no more reviews, is as likely passed as failed."""
        return np.asarray(4 * self._present.retention * (1 - self._present.retention))

    @property
    def doubt(self) -> Array:
        return np.sqrt(self._present.logits.variance)

    @property
    def surplus(self) -> Array:
        return self._in_prices(self._appraisal.shares.surplus)

    @cached_property
    def waiting(self) -> Array:
        """The reviews meant for the skills that a right answer would open."""
        chains = self._appraisal.chains
        return np.log1p(chains.waiting) if chains else np.zeros(1)

    @property
    def opens(self) -> Flags:
        return self.waiting > 0

    @property
    def prize(self) -> Array:
        chains = self._appraisal.chains
        return self.opens * self._in_prices(chains.prize) if chains else np.zeros(1)

    @property
    def tries(self) -> Array:
        chains = self._appraisal.chains
        return self.opens * np.log(chains.tries) if chains else np.zeros(1)

    @property
    def chance_to_open(self) -> Array:
        return np.asarray(self.opens * self.chance)

    def _cost(self) -> Array:
        """Return the expected length of a review now, in typical reviews."""
        view = self._view
        if sessions := view.sessions:
            is_study = self.is_new & (sessions.first_showing == "study")
            seconds = sessions.expected_seconds(self._present.recall, is_study)
            return seconds / sessions.typical_trial_seconds
        return np.asarray(1 + view.wrong_answer_cost * (1 - self._present.chance))

    def _in_prices(self, worth: Array) -> Array:
        price = self._appraisal.shares.price[:, None] + _SMALL_PRICE
        return np.asarray(np.arcsinh(worth / price, dtype=np.float32) / 2)
