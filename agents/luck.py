"""A step's luck is how its answer differed from what was expected: in outcome, and in time.

If the expectations are right, luck averages 0 whatever the teacher does. So any multiple of it that
is fixed before the answer can be taken from a step's error without favouring an action, and the
right multiple takes away much of the noise. It is a control variate.
"""

import numpy as np
import torch
from torch import Tensor, nn

from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.history import Event
from teachenv.simulation.layout import Layout
from teachenv.support.arrays import Counts, Features, Floats

#: A step's weight in the regression falls by a factor of e in this many later steps.
_MEMORY_STEPS = 20_000
#: The ridge penalty, which is in proportion to each term's sum of squares, and its floor.
_RIDGE = 1e-3
_LEAST_RIDGE = 1e-2


class Stakes(nn.Module):
    """This is a running ridge regression of steps' errors on their luck.

    What a unit of luck is worth depends on `features_asked_about` and their squares, so it serves
    any network and kind of action.
    """

    #: The two sides of the normal equations.
    gram: Tensor
    moments: Tensor

    def __init__(self, scenarios: list[Scenario], layout: Layout) -> None:
        super().__init__()
        self._kinds_of_luck = 2 if any(scenario.sessions for scenario in scenarios) else 1
        features = len(layout.course_features) + len(layout.skill_features)
        terms = self._kinds_of_luck * (1 + 2 * features)
        self.register_buffer("gram", torch.zeros(terms, terms, dtype=torch.float64))
        self.register_buffer("moments", torch.zeros(terms, dtype=torch.float64))

    def forward(self, errors: Tensor, asked: Tensor, luck: Tensor) -> Tensor:
        """Return the part of each error that luck explains, by the fit to earlier steps alone.

        These steps then join the fit.
        """
        basis = torch.cat([torch.ones_like(asked[:, :1]), asked, asked.square()], dim=1)
        terms = (luck[:, : self._kinds_of_luck, None] * basis[:, None]).flatten(1).double()
        penalty = torch.diag(_RIDGE * self.gram.diagonal() + _LEAST_RIDGE)
        explained: Tensor = terms @ torch.linalg.solve(self.gram + penalty, self.moments)

        kept = np.exp(-len(errors) / _MEMORY_STEPS)
        self.gram = kept * self.gram + terms.T @ terms
        self.moments = kept * self.moments + terms.T @ errors.double()
        return explained.float()


def luck_of(answers: Event, chances: Floats, scenario: Scenario) -> Features:
    """Return two columns of luck, for answers that had these `chances` of being right.

    The first is 1 for a right answer or 0 for a wrong one, less its chance. In timed sessions, the
    second is how many typical trials longer it took than such an answer does on average.
    """
    was_shown = answers.skills[:, 0] >= 0
    is_study = np.broadcast_to(answers.is_study, was_shown.shape)
    luck = np.zeros((len(chances), 2), np.float32)
    if scenario.rules.answers == "drawn":
        luck[:, 0] = (answers.correct - chances) * (was_shown & ~is_study)
    if (sessions := scenario.sessions) and answers.seconds is not None:
        usual = sessions.mean_over_median * sessions.median(chances, answers.correct, is_study)
        luck[:, 1] = (answers.seconds - usual) * was_shown / sessions.typical_trial_seconds
    return luck


def features_asked_about(observations: Features, skills: Counts, layout: Layout) -> Features:
    """Return each row's features of the course, and the sum of its `skills`, padded with -1."""
    rows = len(observations)
    by_skill = observations[:, layout.skill_part].reshape(rows, layout.skills, -1)
    asked = by_skill[np.arange(rows)[:, None], skills] * (skills >= 0)[..., None]
    return np.hstack([observations[:, : layout.skill_part.start], asked.sum(axis=1)])
