"""The signs are the terms that `quota` weighs. teachenv/scenarios/tuned.py has their weights."""

from functools import cached_property, reduce

import numpy as np

from teachenv import View
from teachenv.beliefs.appraisal import Appraisal
from teachenv.beliefs.edges import SMALL_PRICE, Edges
from teachenv.scenarios.prerequisites import Prerequisites
from teachenv.simulation.view import prospects_of
from teachenv.support.arrays import Array, Flags

#: In one skill's recall, and in days: they keep logarithms and ratios finite.
_SMALL_GAIN = 1e-3
_MOMENT = 1e-5
#: The share of a course that counts as its end.
_END = 1 / 15


class Signs:
    """What speaks for reviewing a skill now. Each is (students, skills), and of about unit size."""

    def __init__(self, view: View, appraisal: Appraisal) -> None:
        self._view = view
        self._appraisal = appraisal
        self._present = appraisal.present
        self._quota = appraisal.quota_before_exam
        self._price = appraisal.shares.price[:, None]
        #: The share of the course that has passed, in a column.
        self.progress = (appraisal.moment.occasion / max(len(view.review_days), 1))[:, None]

    def named(self, name: str) -> Array:
        """Return a sign, or the product of those in a name such as "opens x quota"."""
        factors = [getattr(self, factor) for factor in name.split(" x ")]
        return np.asarray(reduce(np.multiply, factors))

    @cached_property
    def midway(self) -> Array:
        """It is 1 in the middle of the course, and 0 at both ends. Use it in a product."""
        return np.asarray(4 * self.progress * (1 - self.progress), np.float32)

    @cached_property
    def near_end(self) -> Array:
        """It rises steeply to 1 at the end, when even what soon fades will count at the exam."""
        return np.exp((self.progress - 1) / _END, dtype=np.float32)

    @cached_property
    def session_spent(self) -> Array:
        """The share of a timed session that has passed. Its last trial may overrun for free."""
        view = self._view
        if not view.sessions or view.seconds_left is None:
            return np.zeros(1)
        return np.asarray(1 - view.seconds_left / view.sessions.session_seconds)[:, None]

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

    @cached_property
    def is_repeat(self) -> Flags:
        """Whether the skill has already been practised in this sitting or timed session."""
        began = self._appraisal.moment.today[:, None]
        if sessions := self._view.sessions:
            began = sessions.start_days[sessions.start_days.searchsorted(began, "right") - 1]
        return np.greater_equal(self._view.last_practised, began)

    @property
    def was_missed(self) -> Flags:
        """Whether the latest answer was wrong."""
        return self._view.misses > 0

    @property
    def practice(self) -> Array:
        return np.log1p(self._view.attempts, dtype=np.float32)

    @property
    def overdue(self) -> Array:
        """It is 1 when evenly spaced reviews would have the next one come."""
        return np.asarray(np.minimum(self.idle * (self._quota + 1), 3), np.float32)

    @cached_property
    def gain(self) -> Array:
        """What one review now is expected to gain for its cost, on a logarithmic scale."""
        gain = np.maximum(self._present.expected_gain / self._cost(), 0)
        return np.asarray(np.log(gain + np.float32(_SMALL_GAIN)) / 2)

    @property
    def gain_in_prices(self) -> Array:
        return 2 * self._in_prices(self._present.expected_gain)

    @cached_property
    def edge(self) -> Array:
        """What a review now adds to the best that later reviews can do at their price."""
        return self._edges.at(1)

    @property
    def edge_if_dear(self) -> Array:
        """The same if later reviews cost twice as much, as those just before an exam may."""
        return self._edges.at(2)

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
    def steepness_at_quota(self) -> Array:
        """The same once the skill has had its quota."""
        outlook = self._appraisal.outlook_at_quota
        return np.asarray(4 * outlook * (1 - outlook))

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

    @property
    def chance_to_open_later(self) -> Array:
        """The same at the next sitting, if the skill is left until then."""
        outlook = prospects_of(self._view).outlook
        return np.asarray(
            self.opens * 2 * outlook.chance_next_sitting(self._appraisal.moment.today)
        )

    @property
    def depth(self) -> Array:
        """The skills that wait for this one, directly or through others."""
        view = self._view
        dependents = Prerequisites(view.prerequisites.tolist(), view.skills).dependents
        return np.asarray(self.opens * dependents)

    @cached_property
    def _edges(self) -> Edges:
        return Edges(prospects_of(self._view).outlook, self._appraisal)

    def _cost(self) -> Array:
        """Return the expected length of a review now, in typical reviews."""
        view = self._view
        if sessions := view.sessions:
            is_study = self.is_new & (sessions.first_showing == "study")
            seconds = sessions.expected_seconds(self._present.recall, is_study)
            return seconds / sessions.typical_trial_seconds
        return np.asarray(1 + view.wrong_answer_cost * (1 - self._present.chance))

    def _in_prices(self, worth: Array) -> Array:
        return np.asarray(np.arcsinh(worth / (self._price + SMALL_PRICE), dtype=np.float32) / 2)
