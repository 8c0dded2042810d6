"""These teachers ignore the student's answers. The equations named are the paper's."""

import numpy as np

from teachenv import Teacher, View
from teachenv.scenarios.calendar import WEEK
from teachenv.support.arrays import Ints
from teachenv.support.errors import whole_number

from .ranking import TIE_BREAK


class NoReview(Teacher):
    """This never reviews, and so shows what the lessons achieve alone."""

    actions = "skill"

    def act(self, view: View) -> Ints:
        return np.full(view.students, -1)


class Random(Teacher):
    """This reviews a feasible skill that is drawn uniformly (equation 9)."""

    actions = "skill"

    def act(self, view: View) -> Ints:
        return view.best_skill(view.random())


class MuBack(Teacher):
    """This reviews the feasible skill introduced nearest to `mu` weeks ago (equation 10).

    Ties are broken at random.
    """

    actions = "skill"
    grid = {"mu": (1, 2, 3)}

    def __init__(self, mu: int = 1) -> None:
        self.mu = whole_number("mu", mu, 1, 10_000)

    def act(self, view: View) -> Ints:
        distance = np.abs(view.day - WEEK * self.mu - view.introduction_days)
        return view.best_skill(TIE_BREAK * view.random() - distance)
