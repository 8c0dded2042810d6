"""Round robin goes round the skills, in an order that is drawn once for each student."""

import numpy as np

from teachenv import View
from teachenv.support.arrays import Floats

from .ranking import TIE_BREAK, Ranking

#: A card that has never been shown counts as idle for this many days, so that noise can order it.
_IDLE_IF_NEW = 1e6


class RoundRobin(Ranking):
    """This shows the card that has been idle longest. New cards come first, in random order."""

    def priority(self, view: View) -> Floats:
        days_idle = np.minimum(view.day - view.last_practised, _IDLE_IF_NEW)
        return np.asarray(days_idle + TIE_BREAK * view.random())
