"""Turns quotas into a plan, in which each skill's reviews are evenly spaced, and improves on it."""

import numpy as np

from teachenv.beliefs.appraisal import Appraisal
from teachenv.plans.exchanges import exchanged
from teachenv.simulation.prospects import Prospects
from teachenv.support.arrays import Array, Floats, Ints

#: A skill's turns lie this far through their equal shares of the time...
_PHASE = 0.9
#: ...and later by this share of the whole, for a skill whose recall at the exam is most in doubt.
_DELAY_FOR_DOUBT = 0.2


def laid_out(appraisal: Appraisal, occasions: int) -> Ints:
    """Return the skill for each of so many coming occasions, or -1, as (learners, occasions).

    The reviews that come before the next exam take the last occasions before it, and the others
    the last of all.
    """
    quota = appraisal.shares.quota
    gain = np.take_along_axis(appraisal.future.gains, quota[None], 0)[0]
    outlook = np.clip(appraisal.present.retention + gain, 0, 1)
    delay = _DELAY_FOR_DOUBT * 4 * outlook * (1 - outlook)
    before_exam = appraisal.quota_before_exam
    first_part = appraisal.occasions_before_exam.item()
    return np.hstack(
        [
            _in_turn(before_exam, delay, first_part),
            _in_turn(quota - before_exam, delay, occasions - first_part),
        ]
    )


def searched(prospects: Prospects, ready: Floats, starts: tuple[float, ...]) -> Ints:
    """Return the best plan that exchanges lead to, from the quotas under each lateness in `starts`.

    The plan covers the occasions before the last test. `ready` is as for `exchanged`.
    """
    history = prospects.history
    days = history.review_days[history.step : prospects.horizon.occasions_before[-1]]
    plans = []
    worths = []
    for lateness in starts:
        plan = laid_out(prospects.appraisal_with(lateness), len(days))
        is_ready = np.take_along_axis(ready, plan, axis=1) < days
        start = np.where(is_ready, plan, -1)
        plan, worth = exchanged(prospects.outlook, history.day, start, days, ready)
        plans.append(plan)
        worths.append(worth)
    best: Ints = np.array(plans)[np.argmax(worths, axis=0), np.arange(len(ready))]
    return best


def _in_turn(quota: Array, delay: Array, occasions: int) -> Ints:
    """Fill the last of some occasions with the skills' turns. The earliest may not fit in."""
    learners, skills = quota.shape
    review = np.arange(quota.max())[:, None]
    times = (review + _PHASE) / np.maximum(quota[:, None], 1) + delay[:, None]
    times = np.where(review < quota[:, None], times, -np.inf).reshape(learners, -1)
    times = np.pad(times, ((0, 0), (0, occasions)), constant_values=-np.inf)
    latest = times.argsort(axis=1, kind="stable")[:, times.shape[1] - occasions :]
    return np.where(np.take_along_axis(times, latest, axis=1) > -np.inf, latest % skills, -1)
