"""These teachers aim at a chance of recall, theta, as in the paper's equation 11."""

import numpy as np

from teachenv import View
from teachenv.support.arrays import Floats
from teachenv.support.errors import number_within

from .ranking import ModelBased, Ranking


class Threshold(ModelBased, Ranking):
    """This reviews the one skill whose chance of recall is nearest to `theta`.

    The default `theta` is the paper's best for `standard`. `evaluate` tunes it instead.
    """

    grid = {"theta": tuple(tenths / 10 for tenths in range(11))}

    def __init__(self, theta: float = 0.4, model: str = "true") -> None:
        super().__init__(model)
        self.theta = number_within("theta", theta, 0, 1)

    def priority(self, view: View) -> Floats:
        return -np.abs(view.model.recall() - self.theta)


class ThresholdMulti(Threshold):
    """This reviews an item that holds the nearest skill, and as many of the next as fit."""

    actions = "priority"

    def __init__(self, theta: float = 0.2, model: str = "true") -> None:
        super().__init__(theta, model)


class LeastRecall(Threshold):
    """This reviews what is recalled worst. It is the slides' name for a threshold of 0."""

    grid = {}

    def __init__(self, model: str = "true") -> None:
        super().__init__(0, model)
