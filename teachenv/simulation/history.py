"""What has happened to a batch of students: all that a real tutor could have seen."""

from typing import NamedTuple

import numpy as np

from teachenv.support.arrays import Counts, Flags, Floats, Ints
from teachenv.support.compiled import leaf

#: In a log, a row with this item is a lesson: an attempt without a win, and not an answer.
INTRODUCTION = "introduction"


class Event(NamedTuple):
    """One answer of each student, or the introduction of skills."""

    day: float
    skills: Counts  # (B, M), padded with -1
    correct: Flags  # (B,)
    items: Ints | None  # (B,) -1 where the review was spent on nothing; None at an introduction
    practised: Counts  # (B, n) `skills` and any spillover, which no tutor sees


class Past(NamedTuple):
    """Where a simulation starts when it continues a real learner's history."""

    events: list[Event]  # in order of time, with every introduction so far
    step: int  # the review of the calendar that comes next


class Tally:
    """Totals for each skill. They follow the history only when asked, as few teachers ask."""

    def __init__(self, students: int, skills: int) -> None:
        self.attempts = np.zeros((students, skills), np.int32)
        self.wins = np.zeros((students, skills), np.int32)
        self.streak = np.zeros((students, skills), np.int32)
        self.attempts_on_last_day = np.zeros((students, skills), np.int32)
        self.last_practised = np.full((students, skills), -np.inf)
        self._seen = 0

    def follow(self, history: list[Event]) -> None:
        for day, skills, correct, _, _ in history[self._seen :]:
            _count(
                day, skills, correct, self.attempts, self.wins, self.streak,
                self.attempts_on_last_day, self.last_practised,
            )  # fmt: skip
        self._seen = len(history)


@leaf
def _count(
    day: float, skills: Counts, correct: Flags,
    attempts: Counts, wins: Counts, streak: Counts,
    attempts_on_last_day: Counts, last_practised: Floats,
) -> None:  # fmt: skip
    for b in range(len(skills)):
        for m in range(skills.shape[1]):
            k = skills[b, m]
            if k < 0:
                break
            attempts[b, k] += 1
            wins[b, k] += correct[b]
            streak[b, k] = (streak[b, k] + 1) * correct[b]
            attempts_on_last_day[b, k] = attempts_on_last_day[b, k] * (last_practised[b, k] == day)
            attempts_on_last_day[b, k] += 1
            last_practised[b, k] = day
