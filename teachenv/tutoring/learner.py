"""One learner: a summary of their older answers, and the latest ones as they came."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any, NamedTuple, Self

import numpy as np

from teachenv.simulation import history
from teachenv.support.arrays import Array, Counts, Floats, Ints
from teachenv.tutoring.course import Course
from teachenv.tutoring.knowledge import Knowledge

#: Outcomes. Study is practice without an answer, and a lesson is a skill's introduction.
WRONG, RIGHT, STUDY, LESSON = range(4)
#: In days: about a millisecond.
INSTANT = 1e-8
#: So many answers, and all of the last day, are kept as they came.
KEPT = 100
REMEMBERED_OUTCOMES = 3
_BY_DAY = attrgetter("day")


class Answer(NamedTuple):
    day: float
    item: int  # -1 if the course lacks it
    outcome: int
    #: Tells apart answers that are the same in every other way.
    attempt: int
    skills: tuple[int, ...]


@dataclass
class Summary:
    """All that a tutor needs of some answers. Each array has a row for each skill."""

    counts: Counts  # as in `History.counts`
    last_practised: Floats
    last_answered: Floats
    introduced: Floats  # inf before that
    outcomes: Ints  # the last few as bits, after a leading 1
    knowledge: list[Knowledge]  # for each of the course's estimators

    @classmethod
    def empty(cls, course: Course) -> Self:
        skills = course.scenario.skills
        return cls(
            np.zeros((skills, len(history.COUNTS)), np.int32),
            np.full(skills, -np.inf),
            np.full(skills, -np.inf),
            np.full(skills, np.inf),
            np.ones(skills, np.int64),
            [each.newcomer() for each in course.estimators],
        )

    @classmethod
    def of(cls, arrays: list[Array]) -> Self:
        own = len(fields(cls)) - 1
        size = len(fields(Knowledge))
        parts = [Knowledge(*arrays[i : i + size]) for i in range(own, len(arrays), size)]
        values: list[Any] = [*arrays[:own], parts]
        return cls(*values)

    def arrays(self) -> list[Array]:
        own = [*vars(self).values()][:-1]
        return own + [array for each in self.knowledge for array in vars(each).values()]

    def copy(self, course: Course) -> Self:
        """With room for the cards that were added since."""
        if len(self.counts) == course.scenario.skills:
            return self.of([array.copy() for array in self.arrays()])
        grown = self.empty(course)
        for old, new in zip(self.knowledge, grown.knowledge, strict=True):
            new.state = np.zeros((len(new.state), *old.state.shape[1:]))
        for before, after in zip(self.arrays(), grown.arrays(), strict=True):
            after[: len(before)] = before
        return grown

    def take(self, course: Course, answer: Answer, learns: bool = True) -> None:
        """Skills are independent, so each is introduced only when it is first met."""
        day, item, outcome, *_ = answer
        skills = np.array(answer.skills)
        if len(new := skills[self.introduced[skills] == np.inf]):
            planned = np.minimum(course.scenario.calendar.introduction_days[new], day - INSTANT)
            self.introduce(course, new, np.full(len(new), day) if outcome == LESSON else planned)
        if outcome == LESSON:
            return
        is_answer = outcome != STUDY
        correct = outcome == RIGHT
        for estimator, known in zip(course.estimators, self.knowledge, strict=True):
            if is_answer and learns:
                estimator.learn(known, skills, item, day, correct)
            estimator.practise(known, skills, day, correct)
        history.count(
            day,
            skills[None].astype(np.int32),
            np.array([correct]),
            is_answer,
            self.counts[None],
            self.last_practised[None],
        )
        full = 1 << REMEMBERED_OUTCOMES
        for skill in answer.skills if is_answer else ():
            bits = 2 * self.outcomes.item(skill) + correct
            self.outcomes[skill] = bits if bits < full else full + bits % full
            self.last_answered[skill] = day

    def introduce(self, course: Course, skills: Ints, days: Floats) -> None:
        self.introduced[skills] = days
        if course.scenario.calendar.introductions_are_attempts:
            self.last_practised[skills] = days
            self.counts[skills[:, None], [history.ATTEMPTS, history.ATTEMPTS_ON_LAST_DAY]] = 1
            for estimator, known in zip(course.estimators, self.knowledge, strict=True):
                estimator.practise(known, skills, days, False)

    def on(self, course: Course, day: float) -> Self:
        """With the lessons that the calendar has given by then. It may be this very object."""
        calendar = course.scenario.calendar
        due = np.flatnonzero((self.introduced == np.inf) & (calendar.introduction_days <= day))
        if not len(due) or not calendar.introductions_are_attempts:
            return self
        later = self.copy(course)
        later.introduce(course, due, calendar.introduction_days[due])
        return later


class Learner:
    def __init__(self) -> None:
        #: Of the `settled_count` answers up to `settled_day`, which can no longer be changed.
        self.settled: Summary | None = None
        self.settled_count = 0
        self.settled_day = -math.inf
        self.recent: list[Answer] = []
        self.forget_cache()

    def forget_cache(self) -> None:
        self._latest: Summary | None = None
        self._taken = 0

    def add(self, answer: Answer) -> bool:
        """False if it is there already. It must be later than `settled_day`."""
        first = bisect_left(self.recent, answer.day - INSTANT / 100, key=_BY_DAY)
        if any(each[1:] == answer[1:] for each in self.recent[first : self.count_by(answer.day)]):
            return False
        place = bisect_right(self.recent, answer.day, key=_BY_DAY)
        if place < self._taken:
            self.forget_cache()
        self.recent.insert(place, answer)
        return True

    def settle(self, course: Course) -> None:
        if len(self.recent) <= 2 * KEPT:
            return
        before = min(self.recent[-KEPT].day, self.recent[-1].day - 1) - INSTANT
        if (count := bisect_left(self.recent, before, key=_BY_DAY)) < KEPT:
            return
        self.settled = self._replayed(course, count)
        self.settled_count = self.settled_count + count
        self.settled_day = self.recent[count - 1].day
        del self.recent[:count]
        self._taken -= count
        if self._taken < 0:
            self.forget_cache()

    def count_by(self, day: float) -> int:
        """Of the recent answers."""
        return bisect_right(self.recent, day + INSTANT / 100, key=_BY_DAY)

    def summary(self, course: Course, count: int) -> Summary:
        """After so many of the recent answers. It is valid until the next call."""
        latest = self._latest
        taken = self._taken
        self.forget_cache()  # An error midway then leaves nothing half done.
        if latest is None or count < taken or len(latest.counts) < course.scenario.skills:
            latest = self._replayed(course, count)
        else:
            for answer in self.recent[taken:count]:
                latest.take(course, answer)
        self._latest = latest
        self._taken = count
        return latest

    def _replayed(self, course: Course, count: int) -> Summary:
        summary = self.settled.copy(course) if self.settled else Summary.empty(course)
        for answer in self.recent[:count]:
            summary.take(course, answer)
        return summary
