"""Go round the skills in an order drawn once for each student."""

import numpy as np

from teachenv import View
from teachenv.support.arrays import Floats

from .ranking import Ranking


class RoundRobin(Ranking):
    """Shows the longest idle. New cards come in random order, which then repeats."""

    def priority(self, view: View) -> Floats:
        return np.minimum(view.day - view.last_practised, 1e6) + 1e-6 * view.random()
