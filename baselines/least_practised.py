"""Review the skills with the fewest attempts, ties at random. Needs no model."""

from teachenv import View
from teachenv.support.arrays import Floats

from .ranking import Ranking


class LeastPractised(Ranking):
    def priority(self, view: View) -> Floats:
        return view.random() - view.attempts


class LeastPractisedMulti(LeastPractised):
    actions = "priority"
