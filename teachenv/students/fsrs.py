"""FSRS-6, the scheduler's model of stability and difficulty. Right is Good, and wrong is Again.

As in the `fsrs` package, time counts in whole days.
"""

from collections.abc import Sequence

import numpy as np

from teachenv.students.model import Parameters, StudentModel
from teachenv.support.arrays import Flags, Floats, Ints
from teachenv.support.errors import InputError

DEFAULT_WEIGHTS = (
    0.212, 1.2931, 2.3065, 8.2956, 6.4133, 0.8334, 3.0194, 0.001, 1.8722, 0.1666, 0.796,
    1.4835, 0.0614, 0.2629, 1.6483, 0.6014, 1.8729, 0.5425, 0.0912, 0.0658, 0.1542,
)  # fmt: skip
#: The ranges within which the `fsrs` package fits them.
_LOWEST = (
    0.001, 0.001, 0.001, 0.001, 1, 0.001, 0.001, 0.001, 0, 0, 0.001, 0.001, 0.001, 0.001, 0, 0, 1,
    0, 0, 0, 0.1,
)  # fmt: skip
_HIGHEST = (
    100, 100, 100, 100, 10, 4, 4, 0.75, 4.5, 0.8, 3.5, 5, 0.25, 0.9, 4, 1, 6, 2, 2, 0.8, 0.8,
)  # fmt: skip
_AGAIN = 1
_GOOD = 3
_EASY = 4
_LEAST_STABILITY = 0.001
_DAY_TOLERANCE = 1e-9


class Fsrs(StudentModel):
    name = "fsrs"
    state_size = 2  # stability, difficulty
    fit_bounds = {"weights": (_LOWEST, _HIGHEST)}

    def __init__(self, weights: Sequence[float] = DEFAULT_WEIGHTS) -> None:
        self.w = w = np.array(weights, np.float64)
        if w.shape != (21,) or not ((w >= 0) & (w <= 100)).all() or not 0.01 <= w[20] <= 1:
            raise InputError(
                "FSRS-6 takes 21 weights from 0 to 100, the last (the decay) from 0.01 to 1."
            )

    def recall(self, state: Floats, elapsed: Floats, parameters: Parameters) -> Floats:
        decay = -self.w[20]
        factor = 0.9 ** (1 / decay) - 1  # Recall is 0.9 when the stability has passed.
        recall: Floats = (1 + factor * np.floor(elapsed + _DAY_TOLERANCE) / state[:, 0]) ** decay
        return recall

    def practise(
        self, state: Floats, elapsed: Floats, correct: Flags, parameters: Parameters
    ) -> Floats:
        w = self.w
        grade = np.where(correct, _GOOD, _AGAIN)
        stability = w[grade - 1]
        difficulty = self._first_difficulty(grade)
        seen = np.isfinite(elapsed)
        stability[seen] = self._next_stability(state[seen], elapsed[seen], grade[seen])
        old = state[seen, 1]
        moved = old - w[6] * (grade[seen] - _GOOD) * (10 - old) / 9
        difficulty[seen] = w[7] * self._first_difficulty(np.array(_EASY)) + (1 - w[7]) * moved
        return np.column_stack([np.maximum(stability, _LEAST_STABILITY), difficulty.clip(1, 10)])

    def _first_difficulty(self, grade: Ints) -> Floats:
        difficulty: Floats = self.w[4] + 1 - np.exp(self.w[5] * (grade - 1))
        return difficulty

    def _next_stability(self, state: Floats, elapsed: Floats, grade: Ints) -> Floats:
        w = self.w
        stability, difficulty = state.T
        lost = 1 - self.recall(state, elapsed, {})
        is_good = grade == _GOOD
        growth = np.exp(w[8]) * (11 - difficulty) * stability ** -w[9] * np.expm1(w[10] * lost)
        relearnt = (
            w[11] * difficulty ** -w[12] * ((stability + 1) ** w[13] - 1) * np.exp(w[14] * lost)
        )
        after_lapse = np.minimum(relearnt, stability * np.exp(-w[17] * w[18]))
        same_day = np.exp(w[17] * (grade - _GOOD + w[18])) * stability ** -w[19]
        after: Floats = np.where(
            elapsed + _DAY_TOLERANCE < 1,
            stability * np.where(is_good, np.maximum(same_day, 1), same_day),
            np.where(is_good, stability * (1 + growth), after_lapse),
        )
        return after
