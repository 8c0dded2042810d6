"""Where one learner stands after some practices: their counts, and what is believed of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from teachenv.beliefs.belief import Belief
from teachenv.beliefs.lessons import with_lessons
from teachenv.simulation.tally import Tally
from teachenv.students.practices import LESSON, Practices
from teachenv.support.arrays import Floats, Ints
from teachenv.support.units import INSTANT
from teachenv.tutoring.course import Course, Role
from teachenv.tutoring.store.schema import INTRODUCED, RIGHT, STUDIED, WRONG

#: A reason tells of so many of the latest answers on a skill.
REMEMBERED_OUTCOMES = 3


class RecordRow(NamedTuple):
    """An answer, a study or a lesson, in the days and numbers of one course."""

    day: float
    #: Its number in the course, or -1 if the course lacks it.
    item: int
    outcome: int
    skills: tuple[int, ...]
    grade: float = np.nan
    seconds: float = np.nan

    @property
    def is_answer(self) -> bool:
        return self.outcome in (WRONG, RIGHT)


@dataclass
class Standing:
    """All that a tutor needs of a learner's practices. Each array has an entry for each skill."""

    course: Course
    beliefs: dict[Role, Belief]
    tally: Tally
    #: The day of the last answer, and -inf before the first.
    last_answered: Floats
    #: The day on which the skill was taught or first met, and inf before that.
    introduced: Floats
    #: The latest outcomes as bits, after a leading 1.
    outcomes: Ints
    #: The number of answers in all.
    answers: int = 0

    @classmethod
    def new(cls, course: Course, rollover_hour: float | None) -> Self:
        """Return the standing of a learner who has done nothing yet."""
        skills = course.scenario.skills
        beliefs = {}
        for role, prior in course.priors.items():
            if rollover_hour is not None and rollover_hour != prior.average.rollover_hour:
                prior = replace(prior, average=prior.average._replace(rollover_hour=rollover_hour))
            is_observed = role == "view.model" and course.teacher.knowledge != "full"
            beliefs[role] = Belief(prior, course.cohort.item_skills, keeps_surprise=is_observed)
        return cls(
            course,
            beliefs,
            Tally.empty(1, skills),
            last_answered=np.full(skills, -np.inf),
            introduced=np.full(skills, np.inf),
            outcomes=np.ones(skills, np.int64),
        )

    @property
    def belief(self) -> Belief:
        """The Tutor's own, from which every number that is shown comes."""
        return self.beliefs["shown"]

    def belief_for(self, role: Role) -> Belief:
        return self.beliefs.get(role, self.belief)

    def copy(self) -> Self:
        return replace(
            self,
            beliefs={role: belief.copy() for role, belief in self.beliefs.items()},
            tally=self.tally.copy(),
            last_answered=self.last_answered.copy(),
            introduced=self.introduced.copy(),
            outcomes=self.outcomes.copy(),
        )

    def take(self, record: Sequence[RecordRow]) -> None:
        """Take in further practices, which are in order of time."""
        if not record:
            return
        calendar = self.course.scenario.calendar
        practices = _as_arrays(record, self.belief.prior.average.rollover_hour)
        if (self.introduced[practices.skill] == np.inf).any():
            lesson_days = np.where(self.introduced == np.inf, calendar.introduction_days, np.nan)
            taught = with_lessons(practices, lesson_days)
            # A skill is open only after that day, and one that is answered must be open already.
            days = np.where(taught.item == LESSON, taught.day, taught.day - INSTANT)
            np.minimum.at(self.introduced, taught.skill, days[taught.row])
            if calendar.introductions_are_attempts:
                practices = taught
        for belief in self.beliefs.values():
            belief.observe(practices)
        row = practices.row
        self.tally.add_in_order(
            practices.skill, practices.day[row], practices.correct[row], practices.is_study[row]
        )
        for practice in record:
            if practice.is_answer:
                self._remember(practice)

    def on(self, day: float) -> Self:
        """Return the standing with the lessons that are due by `day`. It may be this very one."""
        calendar = self.course.scenario.calendar
        if not calendar.introductions_are_attempts:
            return self
        due = np.flatnonzero((self.introduced == np.inf) & (calendar.introduction_days <= day))
        if not len(due):
            return self
        later = self.copy()
        later.introduced[due] = calendar.introduction_days[due]
        later._practise(due, later.introduced[due], correct=False, is_study=True)
        return later

    def suppose(self, skills: Ints, day: float, correct: bool) -> None:
        """Give some skills a review that is only imagined, and so says nothing of the learner."""
        self.introduced[skills] = np.minimum(self.introduced[skills], day - INSTANT)
        self._practise(skills, np.full(len(skills), day), correct, is_study=False)

    def _practise(self, skills: Ints, days: Floats, correct: bool, is_study: bool) -> None:
        outcomes = np.full(len(skills), correct)
        self.tally.add_in_order(skills, days, outcomes, np.full(len(skills), is_study))
        for belief in self.beliefs.values():
            belief.suppose(skills, days, outcomes, is_study)

    def _remember(self, answer: RecordRow) -> None:
        self.answers += 1
        full = 1 << REMEMBERED_OUTCOMES
        for skill in answer.skills:
            bits = 2 * self.outcomes.item(skill) + answer.outcome
            self.outcomes[skill] = bits if bits < full else full + bits % full
            self.last_answered[skill] = answer.day


def _as_arrays(record: Sequence[RecordRow], rollover_hour: float | None) -> Practices:
    """Return one learner's practices as a belief takes them."""
    days, items, outcomes, skills, grades, seconds = zip(*record, strict=True)
    outcome = np.array(outcomes)
    return Practices.of(
        learner=np.zeros(len(record), np.int64),
        item=np.where(outcome == INTRODUCED, LESSON, items),
        day=np.array(days, np.float64),
        correct=outcome == RIGHT,
        is_study=outcome >= STUDIED,
        grade=np.array(grades, np.float64),
        seconds=np.array(seconds, np.float64),
        row=np.arange(len(record)).repeat(list(map(len, skills))),
        skill=np.fromiter(chain.from_iterable(skills), np.int64),
        rollover_hour=rollover_hour,
    )
