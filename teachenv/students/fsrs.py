"""FSRS-6, the model of stability and difficulty behind Anki's scheduler.

A wrong answer is graded Again, and a right one Good unless the learner chose Hard or Easy. Time
counts in whole days. On a clock with hours a new day begins at the learner's rollover hour, as in
Anki. On any other it begins 24 hours after the last practice, as in the `fsrs` package.
"""

from collections.abc import Sequence

import numpy as np

from teachenv.students.answer import AGAIN, DAY_TOLERANCE, EASY, GOOD, HARD, Answer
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
_LEAST_STABILITY = 0.001
#: The columns of the state. The last is the time of day of the last practice.
_STABILITY, _DIFFICULTY, _TIME_OF_DAY = range(3)


class Fsrs(StudentModel):
    """Stability is the days until recall falls to 0.9, and difficulty runs from 1 to 10."""

    name = "fsrs"
    state_size = 3
    fit_bounds = {"weights": (_LOWEST, _HIGHEST)}

    def __init__(self, weights: Sequence[float] = DEFAULT_WEIGHTS) -> None:
        w = np.array(weights, np.float64)
        if w.shape != (21,) or not ((w >= 0) & (w <= 100)).all() or not 0.01 <= w[20] <= 1:
            raise InputError(
                "FSRS-6 takes 21 weights from 0 to 100, the last (the decay) from 0.01 to 1."
            )
        self.w = w

    def recall(self, state: Floats, elapsed: Floats, parameters: Parameters) -> Floats:
        decay = -self.w[20]
        factor = 0.9 ** (1 / decay) - 1  # Recall is 0.9 when the stability has passed.
        recall: Floats = (1 + factor * _whole_days(state, elapsed) / state[:, _STABILITY]) ** decay
        return recall

    def practise(
        self,
        state: Floats,
        elapsed: Floats,
        correct: Flags,
        parameters: Parameters,
        answer: Answer | None = None,
    ) -> Floats:
        answer = answer or Answer.simulated(correct)
        passing_grade = np.where(answer.grade >= HARD, answer.grade, GOOD)
        grade = np.where(correct, passing_grade, AGAIN).astype(np.int64)
        stability = self.w[grade - 1]
        difficulty = self._first_difficulty(grade)
        seen = np.isfinite(elapsed)
        stability[seen] = self._next_stability(state[seen], elapsed[seen], grade[seen])
        difficulty[seen] = self._next_difficulty(state[seen, _DIFFICULTY], grade[seen])
        after = np.empty((len(state), self.state_size))
        after[:, _STABILITY] = np.maximum(stability, _LEAST_STABILITY)
        after[:, _DIFFICULTY] = difficulty.clip(1, 10)
        after[:, _TIME_OF_DAY] = np.fmax(answer.time_of_day, 0)
        return after

    def _first_difficulty(self, grade: Ints) -> Floats:
        difficulty: Floats = self.w[4] + 1 - np.exp(self.w[5] * (grade - 1))
        return difficulty

    def _next_difficulty(self, difficulty: Floats, grade: Ints) -> Floats:
        w = self.w
        moved = difficulty - w[6] * (grade - GOOD) * (10 - difficulty) / 9
        reverted: Floats = w[7] * self._first_difficulty(np.array(EASY)) + (1 - w[7]) * moved
        return reverted

    def _next_stability(self, state: Floats, elapsed: Floats, grade: Ints) -> Floats:
        w = self.w
        stability = state[:, _STABILITY]
        difficulty = state[:, _DIFFICULTY]
        forgotten = 1 - self.recall(state, elapsed, {})
        passed = grade > AGAIN

        growth = np.exp(w[8]) * (11 - difficulty) * stability ** -w[9] * np.expm1(w[10] * forgotten)
        by_grade = np.array([0, w[15], 1, w[16]])  # Hard grows less, and Easy more.
        after_pass = stability * (1 + growth * by_grade[grade - 1])

        relearnt = w[11] * difficulty ** -w[12] * ((stability + 1) ** w[13] - 1)
        relearnt *= np.exp(w[14] * forgotten)
        after_lapse = np.minimum(relearnt, stability * np.exp(-w[17] * w[18]))

        same_day_factor = np.exp(w[17] * (grade - GOOD + w[18])) * stability ** -w[19]
        same_day = stability * np.where(passed, np.maximum(same_day_factor, 1), same_day_factor)

        later_day = np.where(passed, after_pass, after_lapse)
        after: Floats = np.where(_whole_days(state, elapsed) == 0, same_day, later_day)
        return after


def _whole_days(state: Floats, elapsed: Floats) -> Floats:
    """Return how many new days have begun since the last practice."""
    days: Floats = np.floor(state[:, _TIME_OF_DAY] + elapsed + DAY_TOLERANCE)
    return days
