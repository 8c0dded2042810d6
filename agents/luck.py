"""An answer's luck is 1 if it is right or 0 if it is wrong, less its chance of being right.

Luck averages 0 whatever the teacher does. So any multiple of it that is fixed before the answer can
be taken from a step's error without favouring an action, and the right multiple takes away much of
the noise. It is a control variate.
"""

import numpy as np
from torch import nn

from teachenv.simulation.layout import Layout
from teachenv.support.arrays import Counts, Features

_WIDTH = 32


class Stakes(nn.Sequential):
    """This estimates how much more a step is worth if its answer is right than if it is wrong.

    It looks only at `features_asked_about`, so it serves any network and kind of action.
    """

    def __init__(self, layout: Layout) -> None:
        features = len(layout.course_features) + len(layout.skill_features)
        super().__init__(
            nn.Linear(features, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, 1), nn.Flatten(0)
        )


def features_asked_about(observations: Features, skills: Counts, layout: Layout) -> Features:
    """Return each row's features of the course, and the sum of its `skills`, padded with -1."""
    rows = len(observations)
    by_skill = observations[:, layout.skill_part].reshape(rows, layout.skills, -1)
    asked = by_skill[np.arange(rows)[:, None], skills] * (skills >= 0)[..., None]
    return np.hstack([observations[:, : layout.skill_part.start], asked.sum(axis=1)])
