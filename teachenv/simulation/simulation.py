"""The simulator: a clock, the students' true memories and their answers (Algorithm 1)."""

from typing import NamedTuple

import numpy as np

from teachenv.simulation.attendance import Attendance
from teachenv.simulation.cohort import Cohort
from teachenv.simulation.history import Event, Past, Tally
from teachenv.simulation.spillover import with_spillover
from teachenv.support.arrays import Counts, Flags, Floats, Ints
from teachenv.support.compiled import kernel, leaf


class Answers(NamedTuple):
    items: Ints  # (B,) -1 where the review was spent on nothing
    practised: Counts  # (B, n) the item's skills, and any spillover
    correct: Flags  # (B,)
    p_correct: Floats  # (B,)


class Simulation:
    """One pass of a cohort through the calendar. All students take each step together."""

    def __init__(self, cohort: Cohort, past: Past | None = None) -> None:
        self.cohort = cohort
        self.scenario = cohort.scenario
        self.calendar = cohort.scenario.calendar
        self.memory = cohort.truth.new_memory(self.calendar)
        self.history: list[Event] = []
        self.step = 0
        self.day = 0.0
        self.done = False
        #: (B, T) ACP on each of the calendar's reading days, filled in as they pass.
        self.acp = np.zeros((cohort.size, len(self.calendar.reading_days)))
        self._readings_taken = 0
        self._agenda = iter(self.calendar.agenda)
        self._sitting_end = 0
        self._tally: Tally | None = None
        self.attendance = Attendance(cohort) if self.scenario.rules.limits_attendance else None
        self._has_spillover = self.scenario.rules.spillover > 0
        if past:
            self._continue_from(past)
        self._run_to_next_review()

    def review(self, items: Ints, correct: Flags | None = None) -> Answers:
        """Show each student a feasible item, or nothing (-1), and move to the next decision.

        `correct` gives the answers of real people, in place of simulated ones.
        """
        cohort, attendance = self.cohort, self.attendance
        if attendance:
            items = np.where(attendance.active, items, -1)
        skills, difficulty = cohort.bank.describe(items, cohort.truth.item_difficulty, cohort.run)
        p_correct = self.memory.p_correct(skills, difficulty)
        if correct is None:
            correct = p_correct > cohort.answer_thresholds[self.step]
        practised = skills
        if self._has_spillover:
            practised = with_spillover(cohort, skills, self.day, self.step)
        self._record(Event(self.day, skills, correct, items, practised))
        if attendance:
            attendance.spend(skills, correct)
        self.step += 1
        if self.step == self._sitting_end:
            self._run_to_next_review()
        return Answers(items, practised, correct, p_correct)

    def metrics(self) -> dict[str, Floats]:
        """(B,) for each metric, the mean ACP over its days."""
        return {
            metric: _mean_of_columns(self.acp, columns)
            for metric, columns in self.calendar.reading_columns.items()
        }

    @property
    def tally(self) -> Tally:
        if self._tally is None:
            self._tally = Tally(self.cohort.size, self.scenario.skills)
        self._tally.follow(self.history)
        return self._tally

    @property
    def feasible_skills(self) -> Flags:
        """(B, K) the skills that some feasible item holds."""
        feasible = self.cohort.bank.feasible_skills(-np.inf if self.done else self.day)
        return feasible & self.attendance.active[:, None] if self.attendance else feasible

    def _record(self, event: Event) -> None:
        self.memory.practise(event.practised, event.correct)
        self.history.append(event)

    def _continue_from(self, past: Past) -> None:
        """Readings before the present are skipped, so `metrics` no longer applies."""
        for event in past.events:
            self.memory.advance(event.day)
            self._record(event)
        self.step, day = past.step, self.calendar.review_days[past.step]
        today, *later = (occasion for occasion in self._agenda if occasion.day >= day)
        bare = today._replace(readings_due=today.readings_due[:0], new_skills=today.new_skills[:0])
        self._agenda = iter([bare, *later])
        days = self.calendar.reading_days
        self._readings_taken = len(days) - len(self.calendar.days_after_review(days, day))

    def _run_to_next_review(self) -> None:
        for day, readings_due, new_skills, steps_by_end in self._agenda:
            self._read(readings_due)
            self.day = day
            self.memory.advance(day)
            if len(new_skills):
                skills = new_skills[None].repeat(self.cohort.size, axis=0)
                self._record(Event(day, skills, np.zeros(self.cohort.size, np.bool_), None, skills))
            if steps_by_end > self.step:
                self._sitting_end = steps_by_end
                if self.attendance:
                    self.attendance.open_sitting(self.step, steps_by_end - self.step)
                return
        self._read(self.calendar.reading_days[self._readings_taken :])
        self.done = True

    def _read(self, days: Floats) -> None:
        if len(days):
            recall = self.memory.recall(days, self.cohort.acp_difficulty)
            _store_means(recall, self.acp, self._readings_taken)
            self._readings_taken += len(days)


@leaf
def _store_means(recall: Floats, acp: Floats, first: int) -> None:
    students, days, skills = recall.shape
    for b in range(students):
        for t in range(days):
            total = 0.0
            for k in range(skills):
                total += recall[b, t, k]
            acp[b, first + t] = total / skills


@kernel
def _mean_of_columns(series: Floats, columns: Ints) -> Floats:
    means = np.zeros(len(series))
    for b in range(len(series)):
        for column in columns:
            means[b] += series[b, column]
        means[b] /= len(columns)
    return means
