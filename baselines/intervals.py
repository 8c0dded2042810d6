"""Schemes that give each card an interval after which it is due.

They were made for learners who study whatever is due, while here exactly one card is shown at
each step. It is the card most overdue as a share of its interval; if none is due, a new card at
random; and if there is no new card, the one nearest to being due by the same measure.
"""

from abc import abstractmethod

import numpy as np

from teachenv import InputError, View
from teachenv.support.arrays import Floats
from teachenv.support.errors import is_number

from .ranking import Ranking

_JUST_NOT_DUE = 1 - 1e-9
_MOST_REPEATS = 200  # Keeps the powers below finite.


class IntervalScheme(Ranking):
    """`unit` is the first interval in steps or days. The schemes' own units fit neither."""

    grid = {"unit": (0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 16, 32)}

    def __init__(self, unit: float = 2) -> None:
        if not is_number(unit) or not 1e-6 <= unit <= 1e6:
            raise InputError(f"unit must be a positive number of steps or days, not {unit!r}.")
        self.unit = unit

    @abstractmethod
    def interval(self, view: View) -> Floats:
        """(B, K) in units."""

    def priority(self, view: View) -> Floats:
        lateness = (view.day - view.last_practised) / (self.unit * self.interval(view))
        return np.where(view.attempts > 0, lateness, _JUST_NOT_DUE)


class Pimsleur(IntervalScheme):
    """Each showing makes the interval five times longer, whatever the answer."""

    def interval(self, view: View) -> Floats:
        return np.asarray(5.0 ** (np.minimum(view.attempts, _MOST_REPEATS) - 1), np.float64)


class Leitner(IntervalScheme):
    """A right answer moves a card to a box with twice the interval, a wrong one to the first."""

    def interval(self, view: View) -> Floats:
        return 2.0 ** np.minimum(view.streak, _MOST_REPEATS)


class Sm2(IntervalScheme):
    """SuperMemo 2, with right as quality 4 and wrong as 2: intervals 1, 6, then times the ease.

    Quality 4 leaves the ease alone and 2 lowers it by 0.32. The first showing is not a lapse.
    """

    def interval(self, view: View) -> Floats:
        lapses = np.maximum(view.attempts - view.wins - 1, 0)
        ease = np.maximum(2.5 - 0.32 * lapses, 1.3)
        streak = np.minimum(view.streak, _MOST_REPEATS)
        return np.where(streak < 2, 1.0, 6 * ease ** (streak - 2))
