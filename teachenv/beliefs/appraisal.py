"""An appraisal puts together what each skill's reviews are worth, and how many it should get."""

from typing import NamedTuple

import numpy as np

from teachenv.beliefs.outlook import MOST_REVIEWS, Future, Outlook, Present
from teachenv.beliefs.quotas import Chains, Locks, Shares, share_along_chains, share_out
from teachenv.scenarios.prerequisites import Prerequisites
from teachenv.support.arrays import Array, Features, Flags, Floats, Ints

_REVIEWS = np.arange(MOST_REVIEWS + 1, dtype=np.float32)[:, None, None]


class Costs(NamedTuple):
    """What a review takes out of the budget, by how it goes. A typical one takes 1."""

    right: float = 1.0
    wrong: float = 1.0
    #: The first showing of a skill that has no recall until then.
    study: float = 1.0

    @property
    def vary(self) -> bool:
        return not self.right == self.wrong == self.study


class Moment(NamedTuple):
    """Where B learners are in their course. The first three have one entry, or one for each."""

    today: Floats
    #: The present occasion, and the first of its *stretch*. The outlook spreads its reviews from
    #: the start of the stretch, so that within one it changes only for the skills practised.
    occasion: Ints
    stretch_start: Ints
    #: (B,) what is left to spend, in the cost of a typical review.
    budget: Floats
    #: (B, K) whether each skill has had a right answer.
    has_won: Flags


class Appraisal(NamedTuple):
    """What each skill's reviews are worth at one moment, and how the budget is best shared."""

    moment: Moment
    present: Present
    future: Future
    shares: Shares
    #: (B, K) how much of each quota comes before the next exam, and the cost of one review.
    quota_before_exam: Array
    cost: Features
    #: The occasions and the days that are left before the next exam, for all learners or for each.
    occasions_before_exam: Ints
    days_to_exam: Floats
    #: What a right answer would open. It is None in a course without prerequisites.
    chains: Chains | None

    @property
    def outlook_at_quota(self) -> Array:
        """What each skill is believed to score at the tests, once it has had its quota."""
        (gain,) = np.take_along_axis(self.future.gains, self.shares.quota[None], 0)
        return np.asarray(self.present.retention + gain)


class Appraiser:
    """Appraises the skills of an outlook's belief, at one moment of a course after another."""

    def __init__(self, outlook: Outlook, costs: Costs, prerequisites: Prerequisites | None) -> None:
        self._outlook = outlook
        self._costs = costs
        self._prerequisites = prerequisites
        shape = outlook.belief.learners, outlook.belief.skills
        self._costs_if_right = _REVIEWS * np.full(shape, costs.right, np.float32)

    def appraise(self, moment: Moment) -> Appraisal:
        """Return the appraisal at a moment, which is no earlier than the last one asked for."""
        outlook = self._outlook
        future = outlook.future(moment.today, moment.stretch_start)
        _keep_within(future.gains, moment.budget)
        costs = self._expected_costs(future)
        chains = None
        if self._prerequisites:
            tries = outlook.tries(moment.today, moment.occasion)
            locks = Locks.of(self._prerequisites, moment.has_won, tries)
            shares, chains = share_along_chains(future.gains, costs, moment.budget, locks)
        else:
            shares = share_out(future.gains, costs, moment.budget)

        before_exam: Array = shares.quota
        if future.before_exam is not None:
            before_exam = np.take_along_axis(future.before_exam, shares.quota[None], 0)[0]
        horizon = outlook.horizon
        exam = horizon.next_exam(moment.today)
        return Appraisal(
            moment=moment,
            present=outlook.present(moment.today),
            future=future,
            shares=shares,
            quota_before_exam=before_exam,
            cost=costs[1],
            occasions_before_exam=horizon.occasions_before[exam] - moment.occasion,
            days_to_exam=np.maximum(horizon.tests[exam] - moment.today, 0),
            chains=chains,
        )

    def _expected_costs(self, future: Future) -> Features:
        """Return what each number of reviews costs, in the shape of the gains."""
        if future.misses is None:
            return self._costs_if_right
        right, wrong, study = self._costs
        costs = self._costs_if_right + (wrong - right) * future.misses
        # A study has been counted among the misses.
        is_study = self._outlook.projector.is_unseen.reshape(costs.shape[1:])
        costs[1:] += np.float32(study - wrong) * (is_study & (future.misses[1] > 0))
        return costs


def _keep_within(gains: Features, budget: Floats) -> None:
    """Make reviews beyond a learner's whole budget gain nothing, so that none is counted on."""
    for reviews in range(max(int(np.ceil(budget.min())), 0), MOST_REVIEWS):
        np.copyto(gains[reviews + 1], gains[reviews], where=(budget <= reviews)[:, None])
