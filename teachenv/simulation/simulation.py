"""The simulator: a clock, the students' true memories and their answers (Algorithm 1)."""

from collections.abc import Callable

import numpy as np

from teachenv.simulation.actions import Actions
from teachenv.simulation.attendance import Attendance
from teachenv.simulation.belief import Belief, gain_of
from teachenv.simulation.cohort import Cohort
from teachenv.simulation.history import Event, History, Past
from teachenv.simulation.spillover import with_spillover
from teachenv.students.log_recall import log_recall
from teachenv.support.arrays import Array, Flags, Floats, Ints
from teachenv.support.compiled import leaf

#: What happened, (B,) the chance of each answer, and (B,) the rewards if any are paid.
Step = tuple[Event, Floats, Floats | None]
#: Puts (B,) items to real people, and gives their answers.
Ask = Callable[[Ints], Flags]


class Simulation:
    """One pass of a cohort through the calendar. All students take each step together."""

    def __init__(
        self, cohort: Cohort, actions: Actions, reward: str | None = None, past: Past | None = None
    ) -> None:
        self.cohort = cohort
        self.actions = actions
        self._reward = reward
        self.scenario = scenario = cohort.scenario
        self.history = History(scenario, cohort.item_skills, cohort.run, cohort.keys)
        self.memory = self.history.new_memory(cohort.truth)
        self._has_spillover = scenario.rules.spillover > 0
        #: The history's events with their spillover, which no tutor sees.
        self.practice = [] if self._has_spillover else self.history.events
        #: (B, T) ACP on each of the calendar's reading days, filled in as they pass.
        #: Log recall, if it is the objective, has one more column.
        self.acp = np.zeros((cohort.size, scenario.calendar.reading_count))
        #: (B, K) each skill's recall or log recall, summed over the objective's days as they pass.
        self.recall_by_skill = np.zeros((cohort.size, scenario.skills))
        self._item_draws = cohort.item_draws
        self._thresholds = cohort.answer_thresholds
        self._readings_taken = self._sitting_end = 0
        self._attendance = Attendance(cohort) if scenario.rules.limits_attendance else None
        #: It reads the students' own memory, so it is never handed to a teacher.
        self.truth = Belief(self.history, cohort.truth, self.practice, memory=self.memory)
        calendar = scenario.calendar
        self._agenda = calendar.agenda_from(past.step) if past else iter(calendar.agenda)
        if past:  # Nothing is read, so `metrics` does not apply.
            self.history.continue_from(past)
            self._readings_taken = len(calendar.reading_days)
        if self.history.prerequisites:
            self.history.open_items()
        self._let_time_pass()

    def step(self, choice: Array, ask: Ask | None = None) -> Step:
        """One review for each student. Environments, evaluation and advice all come here."""
        cohort = self.cohort
        history = self.history
        step = self.history.step
        # Choose: the teacher's action becomes an item, or -1 if it is infeasible.
        items = self.actions.items(history, choice, self._item_draws[step])
        if self._attendance:
            items = np.where(history.is_present, items, -1)
        skills, difficulty = history.bank.describe(items, cohort.truth.item_difficulty)
        # Answer, and so practise. The answer is right if its chance exceeds the threshold.
        gains = self.truth.forecast()[1] if self._reward == "dense" else None
        thresholds = np.where(ask(items), -1.0, 1.0) if ask else self._thresholds[step]
        practised = with_spillover(cohort, skills, history) if self._has_spillover else skills
        p_correct, correct = self.memory.answer(skills, difficulty, thresholds, practised)
        answers = Event(history.day, skills, correct, items)
        history.events.append(answers)
        if self._has_spillover:
            self.practice.append(Event(history.day, practised, correct, items))
        # Let time pass, reading ACP on the way.
        if self._attendance:
            self._attendance.spend(history, skills, correct)
        if history.prerequisites:
            history.open_items()
        history.step += 1
        if history.step == self._sitting_end:
            self._let_time_pass()
        # Score: what the answer added to the objective, or the whole of it at the end.
        reward = None if gains is None else gain_of(gains, practised, correct)
        if self._reward == "sparse" and history.done:
            reward = self.metrics()[self.scenario.objective]
        return answers, p_correct, reward

    def metrics(self) -> dict[str, Floats]:
        """(B,) for each metric, the mean ACP over its days."""
        metrics = {}
        for metric, columns in self.scenario.calendar.reading_columns.items():
            metrics[metric] = np.zeros(len(self.acp))
            _average_columns(self.acp, columns, metrics[metric])
        return metrics

    def _practise(self, event: Event) -> None:
        self.memory.practise(event.skills, event.correct)
        self.history.events.append(event)
        if self._has_spillover:
            self.practice.append(event)

    def _let_time_pass(self) -> None:
        """Up to the next review or, after the last, through the days of the test."""
        history = self.history
        students = self.cohort.size
        for day, readings_due, new_skills, steps_by_end in self._agenda:
            self._read(readings_due)
            history.day = day
            self.memory.advance(day)
            if new_skills.size:
                no_wins = np.zeros(students, bool)
                self._practise(Event(day, new_skills.repeat(students, 0), no_wins, None))
            if steps_by_end > history.step:
                self._sitting_end = steps_by_end
                if self._attendance:
                    self._attendance.open_sitting(history, steps_by_end - history.step)
                return
        self._read(self.scenario.calendar.reading_days[self._readings_taken :])
        history.done = True

    def _read(self, days: Floats) -> None:
        if len(days):
            recall = self.memory.recall(days, self.history.test_difficulty)
            first = self._readings_taken
            counted = log_recall(recall) if self.history.is_log else recall
            is_objective_day = self.scenario.is_objective_day
            _store_readings(
                recall, counted, first, is_objective_day, self.acp, self.recall_by_skill
            )
            self._readings_taken += len(days)
            if self.history.is_log:
                cells = self.scenario.skills * len(self.history.objective_days)
                self.acp[:, -1] = self.recall_by_skill.cumsum(axis=1)[:, -1] / cells


@leaf
def _store_readings(
    recall: Floats,
    counted: Floats,
    first: int,
    is_objective_day: Flags,
    acp: Floats,
    by_skill: Floats,
) -> None:
    days, students, skills = recall.shape
    for t in range(days):
        for b in range(students):
            total = 0.0
            for k in range(skills):
                total += recall[t, b, k]
            acp[b, first + t] = total / skills
        if is_objective_day[first + t]:
            sums = by_skill.reshape(-1)
            values = counted[t].reshape(-1)
            for cell in range(len(sums)):
                sums[cell] += values[cell]


@leaf
def _average_columns(series: Floats, columns: Ints, means: Floats) -> None:
    for b in range(len(series)):
        for column in columns:
            means[b] += series[b, column]
        means[b] /= len(columns)
