"""Teachers that ignore the student's answers."""

import numpy as np

from teachenv import Teacher, View
from teachenv.scenarios.calendar import WEEK
from teachenv.support.arrays import Ints
from teachenv.support.errors import whole_number


class NoReview(Teacher):
    actions = "skill"

    def act(self, view: View) -> Ints:
        return np.full(view.students, -1)


class Random(Teacher):
    """A feasible skill, uniformly (equation 9)."""

    actions = "skill"

    def act(self, view: View) -> Ints:
        return view.best_skill(view.random())


class MuBack(Teacher):
    """The feasible skill introduced nearest to `mu` weeks ago, ties at random (equation 10)."""

    actions = "skill"
    grid = {"mu": (1, 2, 3)}

    def __init__(self, mu: int = 1) -> None:
        self.mu = whole_number("mu", mu, 1, 10_000)

    def act(self, view: View) -> Ints:
        distance = np.abs(view.day - WEEK * self.mu - view.introduction_days)
        return view.best_skill(1e-6 * view.random() - distance)
