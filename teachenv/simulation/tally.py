"""Plain counts of each student's practice of each skill, which need no model of memory."""

from typing import NamedTuple

import numpy as np

from teachenv.students.memory import Day
from teachenv.support.arrays import Counts, Flags, Floats, Ints
from teachenv.support.compiled import inlined, leaf

#: The last axis of `Tally.counts`. The streak is the wins since the last attempt without one, and
#: the misses are the wrong answers since the last win.
COUNTS = ATTEMPTS, WINS, STREAK, ATTEMPTS_ON_LAST_DAY, MISSES = range(5)


class Tally(NamedTuple):
    counts: Counts  # (students, skills, 5)
    last_practised: Floats  # (students, skills) the day, and -inf before the first practice

    @classmethod
    def empty(cls, students: int, skills: int) -> "Tally":
        counts = np.zeros((students, skills, len(COUNTS)), np.int32)
        return cls(counts, np.full((students, skills), -np.inf))

    def copy(self) -> "Tally":
        return Tally(self.counts.copy(), self.last_practised.copy())

    def add_step(self, day: Day, skills: Counts, correct: Flags, is_study: bool | Flags) -> None:
        """Count one practice of each student, whose skills are in rows padded with -1."""
        if isinstance(day, np.ndarray):
            studies = np.full(len(day), is_study)
            _add_at_own_times(self.counts, self.last_practised, day, skills, correct, studies)
        else:
            _add_step(self.counts, self.last_practised, day, skills, correct, bool(is_study))

    def add_in_order(self, skills: Ints, days: Floats, correct: Flags, is_study: Flags) -> None:
        """Count many practices of the first student, each of one skill."""
        _add_in_order(self.counts, self.last_practised, skills, days, correct, is_study)


@inlined
def _add(
    counts: Counts,
    last_practised: Floats,
    b: int,
    k: np.uint64,
    day: float,
    correct: bool,
    is_study: bool,
) -> None:
    # Multiplying by a flag, in the place of a branch, spares the processor a guess.
    counts[b, k, ATTEMPTS] += 1
    counts[b, k, WINS] += correct
    counts[b, k, STREAK] = (counts[b, k, STREAK] + 1) * correct
    counts[b, k, MISSES] = (counts[b, k, MISSES] + (not is_study)) * (not correct)
    counts[b, k, ATTEMPTS_ON_LAST_DAY] *= last_practised[b, k] == day
    counts[b, k, ATTEMPTS_ON_LAST_DAY] += 1
    last_practised[b, k] = day


@leaf
def _add_step(
    counts: Counts,
    last_practised: Floats,
    day: float,
    skills: Counts,
    correct: Flags,
    is_study: bool,
) -> None:
    for b in range(len(skills)):
        for m in range(skills.shape[1]):
            if skills[b, m] < 0:
                break
            _add(counts, last_practised, b, np.uint64(skills[b, m]), day, correct[b], is_study)


@leaf
def _add_at_own_times(
    counts: Counts,
    last_practised: Floats,
    days: Floats,
    cards: Counts,
    correct: Flags,
    is_study: Flags,
) -> None:
    for b in range(len(cards)):
        if cards[b, 0] >= 0:
            card = np.uint64(cards[b, 0])
            _add(counts, last_practised, b, card, days[b], correct[b], is_study[b])


@leaf
def _add_in_order(
    counts: Counts,
    last_practised: Floats,
    skills: Ints,
    days: Floats,
    correct: Flags,
    is_study: Flags,
) -> None:
    for n in range(len(skills)):
        _add(counts, last_practised, 0, np.uint64(skills[n]), days[n], correct[n], is_study[n])
