"""These teachers review the skills with the fewest attempts, and need no student model."""

from teachenv import View
from teachenv.support.arrays import Floats

from .ranking import Ranking


class LeastPractised(Ranking):
    """This reviews the one skill with the fewest attempts. Ties are broken at random."""

    def priority(self, view: View) -> Floats:
        return view.random() - view.attempts


class LeastPractisedMulti(LeastPractised):
    """This reviews an item that holds that skill, and as many of the next in line as fit."""

    actions = "priority"
