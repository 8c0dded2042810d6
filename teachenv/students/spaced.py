"""A memory with a spacing effect, after the multiscale context model of Mozer et al. (2009).

Each practice feeds ten traces, which fade over times from a minute to years. A trace gains less
the fuller it is, and the fuller the faster ones are. So practice that comes too soon adds little
that lasts. Whether an answer was right plays no part.
"""

from collections.abc import Sequence

import numpy as np

from teachenv.students.model import Parameters, StudentModel
from teachenv.support.arrays import Flags, Floats
from teachenv.support.errors import InputError

#: In days: a minute, and then each five times the last.
TIME_SCALES = 5.0 ** np.arange(10) / 1440
#: These, `spacing` and the mean easiness come from `benchmarks/spaced_defaults.py`.
TRACE_WEIGHTS = (0.019, 0.063, 0.175, 0.402, 0.761, 1.191, 1.539, 1.643, 1.45, 1.057)


class Spaced(StudentModel):
    name = "spaced"
    state_size = len(TIME_SCALES)
    combines = "logits"
    item_difficulty = "normal(0, 0.5)"
    skill_parameters = {"easiness": "normal(-3.91, 0.5)", "learnability": "uniform(0.9, 1.1)"}
    student_parameters = {"ability": "normal(0, 0.5)"}
    student_skill_parameters = {"level": "normal(0, 0.6)"}
    never_negative = ("trace_weights",)
    fit_bounds = {"saturation": (0.0, 1.0), "spacing": (0, 5), "learnability": (1, 1)}
    _fit_start = {"trace_weights": 0.1, "saturation": 0.3, "spacing": 0.2}

    def __init__(
        self,
        trace_weights: Sequence[float] = TRACE_WEIGHTS,
        saturation: float = 0.2,
        spacing: float = 0.185,
    ) -> None:
        self.weights = np.array(trace_weights, np.float64)
        self.saturation = float(saturation)
        self.spacing = float(spacing)
        if self.weights.shape != TIME_SCALES.shape or not (np.abs(self.weights) <= 1000).all():
            raise InputError(f"trace_weights takes {len(TIME_SCALES)} numbers, each within 1,000.")
        if not (0 <= self.saturation <= 1 and 0 <= self.spacing <= 100):
            raise InputError("saturation must be from 0 to 1, and spacing from 0 to 100.")

    def logit(self, state: Floats, elapsed: Floats, parameters: Parameters) -> Floats:
        traces = state * np.exp(-elapsed[:, None] / TIME_SCALES)
        memory = parameters["learnability"] * (traces * self.weights).sum(axis=1)
        logit: Floats = parameters["easiness"] + parameters["level"] + memory
        return logit

    def practise(
        self, state: Floats, elapsed: Floats, correct: Flags, parameters: Parameters
    ) -> Floats:
        traces = state * np.exp(-elapsed[:, None] / TIME_SCALES)
        faster = traces.cumsum(axis=1) - traces
        after: Floats = traces + np.exp(-self.saturation * traces - self.spacing * faster)
        return after
