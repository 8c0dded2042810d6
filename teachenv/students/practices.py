"""Many practices at once, each at its learner's own time: a log, or a part of one, as arrays."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from teachenv.students.answer import Answer, time_of_day
from teachenv.support.arrays import Flags, Floats, Ints

#: Numbers in the place of an item's: for one that the course lacks, and for a skill's lesson.
UNKNOWN_ITEM = -1
LESSON = -2


@dataclass(frozen=True, eq=False, kw_only=True)
class Practices:
    """Each of N *rows* is an answer or a study. A learner's answers are in order of time.

    A row practises one skill or several, which makes E *pairs* of a row and a skill. A *history*
    is all the pairs of one learner and one skill. Pairs are listed history by history, and in
    order of time within each: `in_order_of_histories` sorts them so.
    """

    # An entry for each row:
    learner: Ints
    item: Ints
    day: Floats
    correct: Flags
    is_study: Flags
    grade: Floats
    seconds: Floats
    #: The same as `correct`, except where a row holds several answers: it is then the share right.
    score: Floats
    # An entry for each pair:
    row: Ints
    skill: Ints
    #: Where a log's rows state them, three columns: the days since the last practice, and the
    #: right and wrong answers so far.
    pasts: Floats | None = None
    #: The hour at which a learner's day begins, if the clock has hours.
    rollover_hour: float | None = None
    _kept: dict[str, tuple[Hashable, Floats]] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls, *, learner: Ints, correct: Flags, row: Ints, skill: Ints, **columns: Any
    ) -> "Practices":
        """Return practices from pairs in any order. Grades, seconds and scores may be left out."""
        order = in_order_of_histories(learner, row, skill)
        unknown = np.full(len(learner), np.nan)
        usual: dict[str, Any] = {
            "grade": unknown,
            "seconds": unknown,
            "score": correct.astype(np.float64),
        }
        return Practices(
            learner=learner, correct=correct, row=row[order], skill=skill[order], **usual | columns
        )

    @cached_property
    def starts_history(self) -> Flags:
        """Whether each pair is the first of its history."""
        learner = self.learner[self.row]
        starts = np.ones(len(learner), np.bool_)
        starts[1:] = (learner[1:] != learner[:-1]) | (self.skill[1:] != self.skill[:-1])
        return starts

    @cached_property
    def firsts(self) -> Ints:
        """The first pair of each history."""
        return self.starts_history.nonzero()[0]

    @cached_property
    def history(self) -> Ints:
        """The history that each pair belongs to."""
        return np.asarray(self.starts_history.cumsum() - 1)

    @cached_property
    def elapsed(self) -> Floats:
        """Each pair's days since the one before it in its history, and inf for the first."""
        days = self.day[self.row]
        elapsed = np.empty(len(days))
        elapsed[1:] = days[1:] - days[:-1]
        elapsed[self.firsts] = np.inf
        return elapsed

    @property
    def is_return(self) -> Flags:
        """Whether each pair's learner has practised the skill before, in the log or outside it."""
        if self.pasts is None:
            return ~self.starts_history
        return np.asarray(self.pasts[:, 1:].sum(axis=1) > 0)

    @cached_property
    def answer(self) -> Answer:
        """Each pair's answer, as a student model takes it."""
        hours = time_of_day(self.day, self.rollover_hour)
        return Answer(self.correct, self.is_study, self.grade, self.seconds, hours).take(self.row)

    @cached_property
    def in_order_of_rows(self) -> Ints:
        """The pairs, row by row. Those of row n are at `row_starts[n] : row_starts[n + 1]`."""
        return self.row.argsort(kind="stable")

    @cached_property
    def row_starts(self) -> Ints:
        return self.row[self.in_order_of_rows].searchsorted(np.arange(len(self.day) + 1))

    def by_row(self, by_pair: Floats | Flags) -> Floats:
        """Return the sum over each row's pairs."""
        return np.bincount(self.row, by_pair, len(self.day)).astype(np.float64)

    def kept(self, name: str, key: Hashable, compute: Callable[[], Floats]) -> Floats:
        """Return what `compute` gives, and reuse it while `name` is asked for with that `key`."""
        if name not in self._kept or self._kept[name][0] != key:
            self._kept[name] = key, compute()
        return self._kept[name][1]


def in_order_of_histories(learner: Ints, row: Ints, skill: Ints) -> Ints:
    """Return the order that `Practices` needs of pairs, given each row's learner."""
    return np.lexsort((row, skill, learner[row]))
