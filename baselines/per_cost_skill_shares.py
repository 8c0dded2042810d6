"""These are the gains of `greedy-per-cost` when the reviews still to come are shared among skills.

A skill that later reviews will bring up anyway gains little from one now. So each open skill is
credited with a share of them, as fractions in DAS3H's counts, and its gain is taken on top of that.
"""

import numpy as np
from scipy.special import expit

from teachenv import View
from teachenv.students.das3h import inside_windows
from teachenv.support.arrays import Floats

from .per_cost_student import BelievedStudents

#: How often the shares are moved towards the skills that would gain most.
_ROUNDS = 2
#: It keeps a share positive where a review gains nothing.
_LEAST_GAIN = 1e-6
#: A skill turns from weak to strong over about this many logits, around a strength of 0.
_WEAKNESS_WIDTH = 1.5


def gains_by_skill_shares(
    view: View, ahead: float, focus: float, optimism: float, sway: float
) -> tuple[Floats, Floats]:
    """Return the worth of a right and of a wrong answer now, each as (students, skills)."""
    students = BelievedStudents(view)
    later = view.review_days[view.step + 1 :]
    tests = view.objective_days[view.objective_days >= view.day]
    coming_sittings = later[later > view.day]
    # The first day is that of the next sitting or, if there is none, of a test.
    days = np.concatenate([coming_sittings[:1], tests])
    first_test = len(days) - len(tests)

    # These are the shares of a review now, and of a later one, that each day's windows will hold.
    is_held_now = inside_windows(days - view.day, students.windows)
    ages = days[:, None] - later
    is_held_later = inside_windows(ages, students.windows) & (ages >= 0)[..., None]
    held_later = is_held_later.sum(axis=1) / max(len(later), 1)
    used = (is_held_now | (held_later > 0)).any(axis=0)  # The other windows will be empty.
    held_now = is_held_now[:, used].astype(np.float64)
    held_later = held_later[:, used]
    wins, attempts = (counts[..., used] for counts in students.counts(days))
    students.keep_windows(used)
    ability = students.ability[:, None] - view.model.test_difficulty

    def strength(more_wins: Floats, more_attempts: Floats, on: slice) -> Floats:
        all_wins = wins[:, :, on] + more_wins[..., on, :]
        all_attempts = attempts[:, :, on] + more_attempts[..., on, :]
        return students.strength(all_wins, all_attempts)

    def next_strength(won: int, tried: int) -> Floats:
        return strength(won * held_now, tried * held_now, slice(1))[..., 0]

    def retention(shares: Floats, won: int = 0, tried: int = 0) -> Floats:
        more = shares[..., None, None] * held_later
        more_wins = win_rate[..., None, None] * more + won * held_now
        strengths = strength(more_wins, more + tried * held_now, slice(first_test, None))
        recall = expit(ability[..., None] + strengths)
        return np.asarray(recall.sum(axis=2) / len(view.objective_days))

    unreviewed = next_strength(0, 0)
    win_rate = expit(ability + unreviewed + optimism)
    open_skills = view.feasible.sum(axis=1, keepdims=True)
    even_share = ahead * len(later) / view.skills
    claims = view.feasible.astype(np.float64)
    shares = even_share * claims
    for _ in range(_ROUNDS):
        claims *= np.maximum(retention(shares + 1) - retention(shares), _LEAST_GAIN) ** focus
        total = claims.sum(axis=1, keepdims=True)
        shares = even_share * open_skills * claims / np.where(total > 0, total, 1)

    base = retention(shares)
    win_gain = retention(shares, 1, 1) - base
    failure_gain = retention(shares, 0, 1) - base
    if len(coming_sittings):
        # A weak skill makes whole items fail, so ending its weakness changes what others gain.
        premiums = (win_gain - failure_gain).sum(axis=1, keepdims=True, where=view.feasible)
        worth = sway * premiums / np.maximum(open_skills, 1)
        before = expit(unreviewed / _WEAKNESS_WIDTH)
        win_gain += worth * (expit(next_strength(1, 1) / _WEAKNESS_WIDTH) - before)
        failure_gain += worth * (expit(next_strength(0, 1) / _WEAKNESS_WIDTH) - before)
    return win_gain, failure_gain
