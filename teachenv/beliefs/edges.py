"""A skill's *edge* is what a review now adds to the best that later reviews can do at their price.

A quota says how many reviews a skill should get. Its edge says whether one should come now.
"""

import numpy as np

from teachenv.beliefs.appraisal import Appraisal
from teachenv.beliefs.outlook import MOST_REVIEWS, Outlook
from teachenv.support.arrays import Array, ordered_sum

#: In one skill's recall. It is added to a price, so that a ratio to that stays finite.
SMALL_PRICE = 5e-3
#: In prices: numbers of reviews whose worths differ by about this much share in the best's.
_BLUR = 0.15
_REVIEWS = np.arange(MOST_REVIEWS, dtype=np.float32)[:, None, None]


class Edges:
    """The edges of every skill, at the moment of an appraisal."""

    def __init__(self, outlook: Outlook, appraisal: Appraisal) -> None:
        moment = appraisal.moment
        self._scores = outlook.now_or_not(moment.today, moment.occasion)
        self._price = appraisal.shares.price[:, None]
        self._cost = appraisal.cost

    def at(self, dearness: float) -> Array:
        """Return the edges in prices, if later reviews cost `dearness` times the present price."""
        unit = (self._price + SMALL_PRICE).astype(np.float32)
        costs = _REVIEWS * (dearness * self._price).astype(np.float32) * self._cost
        with_review, without = (_soft_maximum((scores - costs) / unit) for scores in self._scores)
        return np.asarray(with_review - without)


def _soft_maximum(worths: Array) -> Array:
    """Return a little over the highest along the first axis, and more if others come close."""
    highest = worths.max(axis=0)
    closeness = ordered_sum(np.exp((worths - highest) / _BLUR), axis=0)
    return np.asarray(highest + _BLUR * np.log(closeness))
