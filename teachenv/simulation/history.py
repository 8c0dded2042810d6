"""The course and what has happened in it: all that a real tutor could know."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from teachenv.scenarios.calendar import Calendar
from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.items import CardBank, ItemBank
from teachenv.simulation.tally import ATTEMPTS, WINS, Tally
from teachenv.students.fast_paths import memory_class
from teachenv.students.log_recall import LOG_RECALL
from teachenv.students.memory import Day, Memory
from teachenv.students.students import Students
from teachenv.support.arrays import Bits, Counts, Flags, Floats, Ints, frozen

#: In a log, a row with this item is a lesson: an attempt without a win, and not an answer.
INTRODUCTION = "introduction"
#: One step of one student: the day, the item or -1, its skills, and the outcome.
Review = tuple[float, int, list[int], bool]
_TIME_TOLERANCE = 1e-9


@dataclass(slots=True)  # Made at each step, in half the time of a NamedTuple.
class Event:
    """One item shown to each of B students, or the introduction of some skills to them all."""

    day: Day
    skills: Counts  # (B, M), padded with -1
    correct: Flags  # (B,)
    items: Ints | None  # (B,) -1 where the review was spent on nothing; None at an introduction
    #: (B,) each answer's grade and response time. Simulated answers have no grade, and a time
    #: only in timed sessions.
    grades: Floats | None = None
    seconds: Floats | None = None
    #: Whether the item was only studied, with no answer. In timed sessions it is (B,).
    is_study: bool | Flags = False

    def day_of(self, student: int) -> float:
        return float(self.day[student]) if isinstance(self.day, np.ndarray) else self.day


class History:
    """The calendar, the items and the events so far, for a batch of B students.

    A Simulation or a Tutor writes it, and a View reads it. It keeps no Scenario, since that may
    hold the true parameters.

    Args:
        item_skills, run, keys: the q-matrices, and each student's run and source of luck.
        calendar: a real learner's own, in the place of the scenario's.
    """

    def __init__(
        self,
        scenario: Scenario,
        item_skills: Counts,
        run: Ints,
        keys: Bits,
        calendar: Calendar | None = None,
    ) -> None:
        calendar = calendar or scenario.calendar
        self.prerequisites = scenario.prerequisites if scenario.rules.prerequisites else None
        if self.prerequisites:  # Each student then has items of their own open.
            item_skills = item_skills.take(run, axis=0, mode="clip")
        bank_class = CardBank if scenario.protocol.items_are_skills else ItemBank
        self.bank = bank_class(item_skills, run, calendar.introduction_days)
        self.run = run
        self.keys = keys
        self.introduction_days = calendar.introduction_days
        self.review_days = calendar.review_days
        self.objective_days = calendar.readings[scenario.objective]
        self.reads_first = calendar.reads_first
        self.is_log_recall = scenario.objective == LOG_RECALL
        self.test_difficulty = np.full(len(run), scenario.population.test_difficulty)
        self.events: list[Event] = []
        self.step = 0
        self.day = 0.0
        #: The keys of the timed sessions, if there are any.
        self.sessions = scenario.sessions
        #: (B,) in simulated sessions, each student's own day, and what is left of their session.
        #: `day` then stays at 0, and only decides which items are feasible.
        self.clocks: Floats | None = None
        self.seconds_left: Floats | None = None
        self.done = False
        #: (B,) the reviews left in this sitting, if students can be absent or run out of time.
        self.time_left: Floats | None = None
        #: (B,) what is left of the budget of reviews. Timed sessions count typical trials in both.
        self.reviews_left: Ints | None = None
        #: No skill gets more attempts than this.
        self.most_attempts = calendar.most_attempts
        self._practice_days = len(calendar.practice_days)
        self._shape = len(run), scenario.skills
        self._tally: Tally | None = None
        self._tallied = 0
        self._earlier_showings: Callable[[], list[Event]] = list

    def resume(
        self, step: int, day: float, tally: Tally, earlier_showings: Callable[[], list[Event]]
    ) -> None:
        """Start in the middle of the course, after practice that is counted in `tally`.

        `earlier_showings` gives its answers and studies, and is called only if a teacher asks.
        """
        self.step = step
        self.day = day
        self.most_attempts += int(tally.counts[..., ATTEMPTS].max())
        self._tally = tally.copy()
        self._earlier_showings = earlier_showings

    @property
    def now(self) -> Day:
        """The present day, which is each student's own if they have clocks."""
        return self.day if self.clocks is None else self.clocks

    @property
    def is_unknown(self) -> Flags:
        """Whether each skill has yet to be studied for the first time, as (students, skills)."""
        if self.sessions and self.sessions.first_showing == "study":
            return np.asarray(self.tally().counts[..., ATTEMPTS] == 0)
        return np.zeros(self._shape, np.bool_)

    def showings(self) -> list[Event]:
        """Return the events without the introductions."""
        return self._earlier_showings() + [each for each in self.events if each.items is not None]

    def answers(self) -> list[Event]:
        """Return the showings without the studies, unless a step has both, as timed ones may."""
        return [each for each in self.showings() if each.is_study is not True]

    def latest_answer(self) -> Event | None:
        for event in reversed(self.events):
            if event.items is not None:
                return event
        return next(reversed(self.answers()), None)

    def tally(self) -> Tally:
        """Return the counts of practice. Few teachers ask, so they are only now caught up."""
        if self._tally is None:
            self._tally = Tally.empty(*self._shape)
        for event in self.events[self._tallied :]:
            is_study = True if event.items is None else event.is_study
            self._tally.add_step(event.day, event.skills, event.correct, is_study)
        self._tallied = len(self.events)
        return self._tally

    def open_items(self, offered: Flags | None = None) -> None:
        """Make feasible only the items whose prerequisites are met, among those `offered`."""
        allowed = offered
        if self.prerequisites:
            has_won = self.tally().counts[..., WINS] > 0
            is_unlocked = self.prerequisites.open_items(has_won, self.bank.item_skills)
            allowed = is_unlocked if offered is None else is_unlocked & offered
        if allowed is None:
            return
        if self.bank.allowed is None or (allowed != self.bank.allowed).any():
            self.bank.restrict(allowed)

    def seal(self) -> None:
        """Freeze all that the simulator and other teachers rely on, before a teacher sees it."""
        for array in self.run, self.keys, self.test_difficulty:
            frozen(array)
        self.bank.seal()

    def new_memory(self, students: Students) -> Memory:
        """Return an empty memory that is large enough for this course."""
        kind = memory_class(students.model, flexible=self.sessions is not None)
        return kind(students, *self.memory_bounds)

    @property
    def memory_bounds(self) -> tuple[int, int]:
        """The most days with practice, and the most attempts, that a Memory must have room for."""
        return self._practice_days, self.most_attempts

    @property
    def is_present(self) -> Flags:
        """Whether each student can still take a review in this sitting."""
        assert self.time_left is not None
        return self.time_left > _TIME_TOLERANCE

    @property
    def feasible_skills(self) -> Flags:
        """The skills that some feasible item holds, as (students, skills)."""
        if self.done:
            return np.zeros(self._shape, np.bool_)
        feasible = self.bank.feasible_skills(self.day)
        return feasible if self.time_left is None else feasible & self.is_present[:, None]

    def reviews_of(self, student: int) -> list[Review]:
        """Return one student's steps so far."""
        reviews = []
        for event in self.events:
            if event.items is not None and not self._had_finished(student, event):
                skills = sorted(skill for skill in event.skills[student].tolist() if skill >= 0)
                correct = bool(skills and event.correct[student])
                reviews.append((event.day_of(student), int(event.items[student]), skills, correct))
        return reviews

    def _had_finished(self, student: int, event: Event) -> bool:
        """Say whether a student's sessions were over, and the step was only for the others."""
        return self.sessions is not None and event.day_of(student) >= self.sessions.end_days[-1]
