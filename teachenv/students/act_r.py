"""ACT-R (Pavlik and Anderson): each practice leaves a trace that decays as a power of its age.

    activation m = ln sum_j max(1, time_scale * age_j in seconds) ** -d_j
    d_j = decay_scale * exp(m at practice j) + decay_base
    recall = sigmoid((m - threshold) / noise)

The outcome of an answer plays no part. The defaults are those of srs-benchmark.
"""

import numpy as np
from scipy.special import expit

from teachenv.students.model import Parameters, StudentModel
from teachenv.support.arrays import Flags, Floats
from teachenv.support.units import SECONDS_IN_DAY


class ActR(StudentModel):
    """The state is the number of traces, then each one's age at the last practice and its d."""

    name = "act-r"
    skill_parameters = {"decay_base": 0.1768, "decay_scale": 0.2170, "time_scale": 0.025}
    student_parameters = {"threshold": -0.7042, "noise": 0.2549}
    # With less noise, recall is a step, and a fit finds no slope to follow.
    fit_bounds = {"noise": (0.25, 10), "time_scale": (1e-4, 10)}
    _fit_start = {"threshold": -1.5, "noise": 0.5}
    _shared = ("noise", "time_scale")

    def recall(self, state: Floats, elapsed: Floats, parameters: Parameters) -> Floats:
        activation = np.log(_trace_sum(state, elapsed, parameters))
        recall: Floats = expit((activation - parameters["threshold"]) / parameters["noise"])
        return recall

    def practise(
        self, state: Floats, elapsed: Floats, correct: Flags, parameters: Parameters
    ) -> Floats:
        traces = state[:, 0].astype(np.int64)
        state = np.pad(state, ((0, 0), (0, max(0, 2 * traces.max() + 3 - state.shape[1]))))
        elapsed = np.where(traces > 0, elapsed, 0)
        decay = parameters["decay_scale"] * _trace_sum(state, elapsed, parameters)
        rows = np.arange(len(state))
        state[:, 1::2] += elapsed[:, None]
        state[rows, 2 * traces + 1] = 0
        state[rows, 2 * traces + 2] = decay + parameters["decay_base"]
        state[:, 0] += 1
        return state


def _trace_sum(state: Floats, elapsed: Floats, parameters: Parameters) -> Floats:
    """Return the sum of each memory's traces, which is exp(activation)."""
    rows, traces = np.nonzero(np.arange(state.shape[1] // 2) < state[:, :1])
    seconds = (state[rows, 2 * traces + 1] + elapsed[rows]) * SECONDS_IN_DAY
    terms = np.maximum(1, parameters["time_scale"][rows] * seconds) ** -state[rows, 2 * traces + 2]
    return np.bincount(rows, terms, len(state)).astype(np.float64)
