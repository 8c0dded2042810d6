"""The course and what has happened in it: all that a real tutor could know."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.items import CardBank, ItemBank
from teachenv.students.log_recall import LOG_RECALL
from teachenv.students.memories import memory_class
from teachenv.students.memory import Memory
from teachenv.students.students import Students
from teachenv.support.arrays import Bits, Counts, Flags, Floats, Ints, frozen
from teachenv.support.compiled import leaf

#: In a log, a row with this item is a lesson: an attempt without a win, and not an answer.
INTRODUCTION = "introduction"
#: The columns of `History.counts`.
COUNTS = ATTEMPTS, WINS, STREAK, ATTEMPTS_ON_LAST_DAY, MISSES = range(5)
#: One step of one student: the day, the item or -1, its skills, and the outcome.
Review = tuple[float, int, list[int], bool]
_TIME_TOLERANCE = 1e-9


@dataclass(slots=True)  # Made at each step, in half the time of a NamedTuple.
class Event:
    """One answer of each student, or the introduction of skills."""

    day: float
    skills: Counts  # (B, M), padded with -1
    correct: Flags  # (B,)
    items: Ints | None  # (B,) -1 where the review was spent on nothing; None at an introduction


class Past(NamedTuple):
    """Where a simulation starts when it continues a real learner's history."""

    step: int  # the review of the calendar that comes next
    counts: Counts  # (K, 5) as in `History.counts`, with every introduction so far
    last_practised: Floats  # (K,)
    #: Gives the latest answers, oldest first. They are already in the counts and the memories.
    answers: Callable[[], list[Event]]


class History:
    """A Simulation writes it. It keeps no Scenario, since that may hold the true parameters."""

    def __init__(self, scenario: Scenario, item_skills: Counts, run: Ints, keys: Bits) -> None:
        calendar = scenario.calendar
        self._shape = (len(run), scenario.skills)
        bank = CardBank if scenario.protocol.items_are_skills else ItemBank
        self.prerequisites = scenario.prerequisites if scenario.rules.prerequisites else None
        if self.prerequisites:  # Each student then has items of their own open.
            item_skills = item_skills.take(run, axis=0, mode="clip")
        self.bank = bank(item_skills, run, calendar.introduction_days)
        self.run = run
        self.keys = keys
        self.introduction_days = calendar.introduction_days
        self.review_days = calendar.review_days
        self.objective_days = calendar.readings[scenario.objective]
        self.reads_first = calendar.reads_first
        self.is_log = scenario.objective == LOG_RECALL
        self.test_difficulty = np.full(len(run), scenario.population.test_difficulty)
        self.events: list[Event] = []
        self.step = 0
        self.day = 0.0
        self.done = False
        #: (B,) what is left of this sitting, if students can be absent or run out of time.
        self.time_left: Floats | None = None
        #: (B,) what is left of the budget of reviews, if there is one.
        self.reviews_left: Ints | None = None
        self.most_attempts = calendar.most_attempts
        self._practice_days = len(calendar.practice_days)
        self._counted: int | None = None
        self._earlier: Callable[[], list[Event]] = list

    def continue_from(self, past: Past) -> None:
        self.step = past.step
        self._earlier = past.answers
        self._counted = 0
        self._counts = past.counts[None].copy(), past.last_practised[None].copy()
        self.most_attempts += int(past.counts[:, ATTEMPTS].max())

    def answers(self) -> list[Event]:
        """The events without the introductions."""
        return self._earlier() + [event for event in self.events if event.items is not None]

    def open_items(self) -> None:
        """Bring the bank up to date with the prerequisites that have been met."""
        assert self.prerequisites
        skills = self.prerequisites.open_skills(self.counts()[0][..., WINS] > 0)
        padded = np.pad(skills, ((0, 0), (0, 1)), constant_values=True)
        allowed = padded[np.arange(len(skills))[:, None, None], self.bank.item_skills].all(axis=2)
        if not np.array_equal(allowed, self.bank.allowed):  # type: ignore[arg-type]
            self.bank.restrict(np.asarray(allowed))

    def seal(self) -> None:
        """Before a teacher sees it, freeze all that the simulator and other teachers rely on."""
        for array in self.run, self.keys, self.test_difficulty:
            frozen(array)
        self.bank.seal()

    def new_memory(self, students: Students) -> Memory:
        kind = memory_class(students.model, students.past is not None)
        return kind(students, self._practice_days, self.most_attempts)

    @property
    def is_present(self) -> Flags:
        """(B,) who can still take a review in this sitting."""
        assert self.time_left is not None
        return self.time_left > _TIME_TOLERANCE

    @property
    def feasible_skills(self) -> Flags:
        """(B, K) the skills that some feasible item holds."""
        if self.done:
            return np.zeros(self._shape, np.bool_)
        feasible = self.bank.feasible_skills(self.day)
        return feasible if self.time_left is None else feasible & self.is_present[:, None]

    def counts(self) -> tuple[Counts, Floats]:
        """(B, K, 5) totals and (B, K) the last day of practice. Few teachers ask, so they wait."""
        if self._counted is None:
            zeros = np.zeros((*self._shape, len(COUNTS)), np.int32)
            self._counts = zeros, np.full(self._shape, -np.inf)
        counts, last_practised = self._counts
        for event in self.events[self._counted :]:
            is_answer = event.items is not None
            count(event.day, event.skills, event.correct, is_answer, counts, last_practised)
        self._counted = len(self.events)
        return self._counts

    def reviews_of(self, student: int) -> list[Review]:
        reviews = []
        for event in self.events:
            if event.items is not None:
                skills = sorted(skill for skill in event.skills[student].tolist() if skill >= 0)
                correct = bool(skills and event.correct[student])
                reviews.append((event.day, int(event.items[student]), skills, correct))
        return reviews


@leaf
def count(
    day: float,
    skills: Counts,
    correct: Flags,
    is_answer: bool,
    counts: Counts,
    last_practised: Floats,
) -> None:
    for b in range(len(skills)):
        for m in range(skills.shape[1]):
            if skills[b, m] < 0:
                break
            k = np.uint64(skills[b, m])
            counts[b, k, ATTEMPTS] += 1
            counts[b, k, WINS] += correct[b]
            counts[b, k, STREAK] = (counts[b, k, STREAK] + 1) * correct[b]
            counts[b, k, MISSES] = (counts[b, k, MISSES] + is_answer) * (not correct[b])
            counts[b, k, ATTEMPTS_ON_LAST_DAY] *= last_practised[b, k] == day
            counts[b, k, ATTEMPTS_ON_LAST_DAY] += 1
            last_practised[b, k] = day
