"""A model of the learner at the posterior's mean, for when hidden numbers shape the state.

A hidden speed of learning does so, and the state of such a learner was never worked out. But a
belief takes logits to be linear in the hidden numbers. So this model follows the average learner
and one who is nudged towards the posterior's mean, and goes on along the line through their logits.
The inner model's equations are thus never given a state that they could not have reached.
"""

import numpy as np
from scipy.special import expit

from teachenv.beliefs.evidence import logit_of_log_chance
from teachenv.beliefs.prior import NUDGE
from teachenv.students.answer import Answer
from teachenv.students.equations import state_after, terms_of, widened
from teachenv.students.memory import LEAST_RECALL
from teachenv.students.model import Parameters, StudentModel
from teachenv.support.arrays import Flags, Floats

#: What stands before the names of the inner model's parameters, for each of the two learners.
AVERAGE = "average "
NUDGED = "nudged "


class Extrapolated(StudentModel):
    """The state's columns belong to the two learners in turn, so that it can grow wider.

    Where logits add, it has an `ability` and a `level` of its own, which take the offsets.
    """

    def __init__(self, inner: StudentModel) -> None:
        self.inner = inner
        # Every other model has these for its whole class.
        self.name = inner.name  # type: ignore[misc]
        self.combines = inner.combines  # type: ignore[misc]
        self.state_size = 2 * inner.state_size  # type: ignore[misc]

    def logit(self, state: Floats, elapsed: Floats, parameters: Parameters) -> Floats:
        average, nudged = self._terms(state, elapsed, parameters)
        logit: Floats = parameters["level"] + average + (nudged - average) / NUDGE
        return logit

    def recall(self, state: Floats, elapsed: Floats, parameters: Parameters) -> Floats:
        if self.combines == "logits":
            return super().recall(state, elapsed, parameters)
        average, nudged = np.log(np.maximum(self._terms(state, elapsed, parameters), LEAST_RECALL))
        logit, by_log = logit_of_log_chance(average)
        recall: Floats = expit(logit + by_log * (nudged - average) / NUDGE)
        return recall

    def practise(
        self,
        state: Floats,
        elapsed: Floats,
        correct: Flags,
        parameters: Parameters,
        answer: Answer | None = None,
    ) -> Floats:
        average, nudged = (
            state_after(self.inner, own_state, elapsed.copy(), answer or correct, own_parameters)
            for own_state, own_parameters in _apart(state, parameters)
        )
        return interleaved(average, nudged)

    def _terms(self, state: Floats, elapsed: Floats, parameters: Parameters) -> list[Floats]:
        return [
            terms_of(self.inner, own_state, elapsed, own_parameters)
            for own_state, own_parameters in _apart(state, parameters)
        ]


def interleaved(average: Floats, nudged: Floats) -> Floats:
    """Return the state of an Extrapolated model, given those of its two learners."""
    width = max(average.shape[1], nudged.shape[1])
    both = np.stack([widened(average, width), widened(nudged, width)], axis=2)
    return both.reshape(len(average), -1)


def _apart(state: Floats, parameters: Parameters) -> list[tuple[Floats, Parameters]]:
    """Return the state and the parameters of each of the two learners."""
    return [
        (
            state[:, column::2].copy(),
            {
                name.removeprefix(prefix): values
                for name, values in parameters.items()
                if name.startswith(prefix)
            },
        )
        for column, prefix in enumerate((AVERAGE, NUDGED))
    ]
