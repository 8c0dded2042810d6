"""Greedy reviews what adds most to the objective, as if no other review followed.

These are the paper's equations 12 to 15.
"""

from teachenv import View
from teachenv.support.arrays import Floats

from .ranking import ModelBased, Ranking


class Greedy(ModelBased, Ranking):
    """This reviews the one skill with the highest expected gain."""

    def priority(self, view: View) -> Floats:
        return view.model.expected_gain()


class GreedyMulti(Greedy):
    """This reviews an item that holds the best skill, and as many of the next best as fit."""

    actions = "priority"
