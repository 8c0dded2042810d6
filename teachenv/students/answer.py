"""The record of an answer, as a student model receives it."""

from typing import NamedTuple

import numpy as np

from teachenv.support.arrays import Flags, Floats, Ints

#: The four buttons of Anki and FSRS.
GRADES = AGAIN, HARD, GOOD, EASY = 1, 2, 3, 4
#: In days. Rounding must not move an answer at the very start of a day into the day before.
DAY_TOLERANCE = 1e-9


class Answer(NamedTuple):
    """What happened at a practice. Each field has an entry for each memory practised."""

    correct: Flags
    #: Whether the skill was only studied or taught. `correct` is then False.
    is_study: Flags
    #: From 1 (Again) to 4 (Easy), or NaN where the learner gave no grade.
    grade: Floats
    #: The response time, or NaN where none was measured.
    seconds: Floats
    #: The share of the learner's day that had passed, or NaN on a clock without hours.
    time_of_day: Floats

    @classmethod
    def simulated(
        cls,
        correct: Flags,
        day: float | Floats = 0.0,
        rollover_hour: float | None = None,
        is_study: bool | Flags = False,
        seconds: float | Floats = np.nan,
    ) -> "Answer":
        """Return simulated or imagined answers, which have no grade."""
        count = len(correct)
        return cls(
            correct=correct,
            is_study=np.full(count, is_study),
            grade=np.full(count, np.nan),
            seconds=np.full(count, seconds),
            time_of_day=time_of_day(np.full(count, day), rollover_hour),
        )

    def take(self, rows: Ints) -> "Answer":
        return Answer._make([field[rows] for field in self])


def time_of_day(days: Floats, rollover_hour: float | None) -> Floats:
    """Return how far each of `days` is into a learner's day, which begins at `rollover_hour`."""
    if rollover_hour is None:
        return np.full(days.shape, np.nan)
    since_rollover = days - rollover_hour / 24
    return np.maximum(since_rollover - np.floor(since_rollover + DAY_TOLERANCE), 0)
