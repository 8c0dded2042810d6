"""These schemes give each card an interval after which it is due.

They were made for learners who study whatever is due, while here exactly one card is shown at
each step. It is the card most overdue as a share of its interval; if none is due, a new card at
random; and if there is no new card, the one nearest to being due by the same measure.
"""

from abc import abstractmethod

import numpy as np

from teachenv import InputError, View
from teachenv.support.arrays import Floats
from teachenv.support.errors import is_number
from teachenv.support.units import SECONDS_IN_DAY

from .ranking import Ranking

#: A new card's priority: below that of every card that is due, and above all the others.
_JUST_NOT_DUE = 1 - 1e-9
#: Repetitions beyond this many are not counted, which keeps the intervals finite.
_MOST_REPEATS = 200
_SM2_SECOND_INTERVAL = 6
_SM2_FIRST_EASE = 2.5
_SM2_LEAST_EASE = 1.3
_SM2_EASE_LOST_IN_LAPSE = 0.32


class IntervalScheme(Ranking):
    """A scheme says how long each card's interval is, as a multiple of the first one.

    Args:
        unit: the first interval, in steps or days. The schemes' own units fit neither. In a
            single timed session, a step is a typical trial.
    """

    grid = {"unit": (0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 16, 32)}

    def __init__(self, unit: float = 2) -> None:
        if not is_number(unit) or not 1e-6 <= unit <= 1e6:
            raise InputError(f"unit must be a positive number of steps or days, not {unit!r}.")
        self.unit = unit

    @abstractmethod
    def interval(self, view: View) -> Floats:
        """Return each card's present interval in units, as an array of (students, cards)."""

    def priority(self, view: View) -> Floats:
        unit = self.unit
        if view.sessions and view.sessions.sessions == 1:
            unit *= view.sessions.typical_trial_seconds / SECONDS_IN_DAY
        share_elapsed = (view.day - view.last_practised) / (unit * self.interval(view))
        return np.where(view.attempts > 0, share_elapsed, _JUST_NOT_DUE)


class Pimsleur(IntervalScheme):
    """Each showing makes the interval five times longer, whatever the answer."""

    def interval(self, view: View) -> Floats:
        return np.asarray(5.0 ** (np.minimum(view.attempts, _MOST_REPEATS) - 1), np.float64)


class Leitner(IntervalScheme):
    """A right answer moves a card to a box with twice the interval, a wrong one to the first."""

    def interval(self, view: View) -> Floats:
        return 2.0 ** np.minimum(view.streak, _MOST_REPEATS)


class Sm2(IntervalScheme):
    """SuperMemo 2 has the intervals 1 and 6, and then multiplies each by the card's ease.

    A right answer counts as quality 4, which leaves the ease alone, and a wrong one as quality 2,
    which lowers it. The first showing is not a lapse.
    """

    def interval(self, view: View) -> Floats:
        lapses = np.maximum(view.attempts - view.wins - 1, 0)
        ease = np.maximum(_SM2_FIRST_EASE - _SM2_EASE_LOST_IN_LAPSE * lapses, _SM2_LEAST_EASE)
        streak = np.minimum(view.streak, _MOST_REPEATS)
        return np.where(streak < 2, 1.0, _SM2_SECOND_INTERVAL * ease ** (streak - 2))
