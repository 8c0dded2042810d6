"""Review what adds most to the objective, as if no other review followed (equations 12 to 15)."""

from teachenv import View
from teachenv.support.arrays import Floats

from .ranking import ModelBased, Ranking


class Greedy(ModelBased, Ranking):
    def priority(self, view: View) -> Floats:
        return view.model.expected_gain()


class GreedyMulti(Greedy):
    actions = "priority"
