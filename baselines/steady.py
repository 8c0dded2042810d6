"""`steady`, a Tutor's default teacher, takes on new skills only as fast as the old are kept up.

Greedy trusts its model, which may never prefer a review to a new card, or always. Here the
answers come first, and the model only chooses among skills that are equally urgent.
"""

import numpy as np

from teachenv import View
from teachenv.support.arrays import Flags, Floats, Ints
from teachenv.teachers.resting import (
    DAYS_TO_CATCH_UP,
    MISSES_WHEN_SET_ASIDE,
    MISSES_WHEN_STUCK,
    RETRY_AFTER,
    SHORT_REST,
)

from .ranking import ModelBased, Ranking
from .rested import best_gap, rested_gain

#: The levels of urgency. A skill that was just missed rises one more with each day that it waits.
_RESTING, _NO_ROOM, _RESTED, _NEW, _OVERDUE, _MISSED_LONG_AGO, _MISSED = range(7)
#: In days: a miss should be followed up within this time. A backlog of older ones waits for that.
_FOLLOW_UP = 3
#: In days: a skill that was missed twice in a row skips a day, which leaves room for others.
_STUCK_REST = 1.5
#: Whatever the model says, a skill is checked so many days after a right answer...
_FIRST_CHECK = 14.0
#: ... and each further right answer in a row makes that wait so many times longer.
_GROWTH = 3.0
_MOST_GROWTHS = 10
#: A skill that was practised within so many days of the last test needs no check.
_SAFE_STRETCH = 30.0
#: A skill that has had so many attempts without a win is hard, and its first check comes sooner.
_FAILURES_WHEN_HARD = 3
_FIRST_CHECK_IF_HARD = 5.0


class Steady(ModelBased, Ranking):
    """This teacher brings back what was missed, checks what was learnt, and only then goes on.

    In order of urgency, it reviews:

    1. skills that were last missed, once they have rested, those of the last three days first;
    2. skills that were taught but never asked, or are overdue for a check;
    3. new skills, if there is room for them;
    4. any other skill that has rested;
    5. new skills for which there is no room;
    6. skills that have only just been practised.

    Of missed skills that have waited as long, those missed twice in a row come first. Any other tie
    goes to the most gain, as for `GreedyRested`.
    """

    actions = "priority"

    def priority(self, view: View) -> Floats:
        is_set_aside = view.misses >= MISSES_WHEN_SET_ASIDE
        is_stuck = (view.misses >= MISSES_WHEN_STUCK) & ~is_set_aside
        is_unlearnt = (view.attempts > 0) & (view.streak == 0) & ~is_set_aside
        gap = best_gap(view)
        rest = np.minimum(gap, np.where(is_stuck, _STUCK_REST, SHORT_REST))
        level = _levels(view, is_unlearnt, rest)

        gaps = np.where(is_unlearnt, rest, np.where(is_set_aside, _FIRST_CHECK, gap))
        within_level = (is_stuck & (level >= _MISSED_LONG_AGO)) + rested_gain(view, gaps)
        priority: Floats = (level + within_level / 3) / (_MISSED + _FOLLOW_UP + 1)  # From 0 to 1.
        return priority


def _levels(view: View, is_unlearnt: Flags, rest: Floats) -> Ints:
    """Return each skill's level of urgency. Each rule overrides those before it."""
    is_new = view.attempts == 0
    idle = view.day - view.last_practised
    is_back = is_unlearnt & (idle >= rest)
    is_missed = is_back & (view.misses > 0)
    waited = idle[is_missed].round()

    level = np.where(is_new, np.where(_has_room(view, is_unlearnt), _NEW, _NO_ROOM), _RESTED)
    level[idle < np.where(is_unlearnt, np.minimum(rest, RETRY_AFTER), rest)] = _RESTING
    level[is_back | (_needs_check(view, idle) & ~is_new)] = _OVERDUE
    level[is_missed] = np.where(waited <= _FOLLOW_UP, _MISSED + waited, _MISSED_LONG_AGO)
    return level


def _has_room(view: View, is_unlearnt: Flags) -> Flags:
    """Return whether each student could catch up and still have a review to spare, as a column."""
    coming = view.review_days.searchsorted(view.day + DAYS_TO_CATCH_UP, "right") - view.step
    reviews = np.minimum(coming, view.reviews_left[:, None])
    return np.asarray(reviews > is_unlearnt.sum(axis=1, keepdims=True))


def _needs_check(view: View, idle: Floats) -> Flags:
    """Return whether each skill has been idle for longer than its right answers vouch for."""
    waits = _FIRST_CHECK * _GROWTH ** np.maximum(np.arange(_MOST_GROWTHS) - 1, 0)
    is_overdue = idle >= waits.take(view.streak, mode="clip")
    is_far_from_test = view.last_practised < view.objective_days[-1] - _SAFE_STRETCH
    is_shaky = (view.streak == 1) & (view.attempts - view.wins >= _FAILURES_WHEN_HARD)
    return np.asarray((is_overdue & is_far_from_test) | (is_shaky & (idle >= _FIRST_CHECK_IF_HARD)))
