"""The simulator: a clock, the students' true memories and their answers (Algorithm 1)."""

import copy
from collections.abc import Callable

import numpy as np

from teachenv.beliefs.belief import Belief
from teachenv.beliefs.mean_student import MeanStudent
from teachenv.beliefs.prior import Prior
from teachenv.simulation.actions import Actions
from teachenv.simulation.attendance import Attendance
from teachenv.simulation.clocks import Clocks
from teachenv.simulation.cohort import Assumed, Cohort
from teachenv.simulation.forecasts import Forecaster, gain_of
from teachenv.simulation.history import Event, History
from teachenv.simulation.layout import Layout
from teachenv.simulation.spillover import with_spillover
from teachenv.simulation.view import View
from teachenv.students.log_recall import log_recall
from teachenv.support.arrays import (
    Array,
    Counts,
    Flags,
    Floats,
    Ints,
    frozen,
    ordered_mean,
    ordered_sum,
)
from teachenv.support.compiled import leaf

#: What happened, (B,) the chance of each answer, and (B,) the rewards if any are paid.
Step = tuple[Event, Floats, Floats | None]
#: Puts (B,) items to real people, and gives their answers.
Ask = Callable[[Ints], Flags]


class Simulation:
    """One pass of a cohort through the calendar. All students take each step together.

    Args:
        cohort, actions: the students, and the kind of choice that `step` takes.
        reward: "dense" or "sparse", if `step` is to pay one.
    """

    def __init__(self, cohort: Cohort, actions: Actions, reward: str | None = None) -> None:
        self.cohort = cohort
        self.actions = actions
        self._reward = reward
        self.scenario = scenario = cohort.scenario
        self.history = History(scenario, cohort.item_skills, cohort.run, cohort.keys)
        self.memory = self.history.new_memory(cohort.truth)
        self._has_spillover = scenario.rules.spillover > 0
        #: The history's events with their spillover, which no tutor sees.
        self.true_events = [] if self._has_spillover else self.history.events
        #: (B, T) ACP on each of the calendar's reading days, filled in as they pass.
        #: Log recall, if it is the objective, has one more column.
        self.acp = np.zeros((cohort.size, scenario.calendar.reading_count))
        #: (B, K) each skill's recall or log recall, summed over the objective's days as they pass.
        self.recall_by_skill = np.zeros((cohort.size, scenario.skills))
        self._item_draws = cohort.item_draws
        self._readings_taken = self._sitting_end = 0
        self._attendance = Attendance(cohort) if scenario.rules.limits_attendance else None
        #: It reads the students' own memory, so it is never handed to a teacher.
        self.truth = Forecaster(
            self.history, MeanStudent(cohort.truth, self.memory), self.true_events, is_kept_up=True
        )
        self._agenda = iter(scenario.calendar.agenda)
        if self.history.prerequisites:
            self.history.open_items()
        self._clocks = None
        if scenario.sessions:
            self._clocks = Clocks(
                scenario.sessions, self.history, scenario.rules.answers == "drawn"
            )
            self.memory.advance(self.history.now)
        else:
            self._let_time_pass()

    def step(self, choice: Array, ask: Ask | None = None) -> Step:
        """Give each student one review. Environments and evaluation all come here.

        Args:
            choice: the teacher's action for each student.
            ask: gets the answers from real people. By default the students' model gives them.
        """
        cohort = self.cohort
        history = self.history

        # Choose: the teacher's action becomes an item, or -1 if it is infeasible.
        items = self.actions.items(history, choice, self._item_draws[history.step])
        if history.time_left is not None:
            items = np.where(history.is_present, items, -1)
        skills, difficulty = history.bank.describe(items, cohort.truth.item_difficulty)

        # Answer, and so practise.
        told = ask(items) if ask else None
        if self._clocks:
            answers, p_correct, gain = self._give_trial(
                self._clocks, items, skills, difficulty, told
            )
        else:
            answers, p_correct, gain = self._give_review(items, skills, difficulty, told)
        if history.prerequisites:
            history.open_items()

        # Let time pass, reading ACP on the way.
        if self._attendance:
            self._attendance.spend(history, skills, answers.correct)
        history.step += 1
        if self._clocks:
            self._let_clocks_run(self._clocks, answers)
        elif history.step == self._sitting_end:
            self._let_time_pass()

        # Score: what the answer added to the objective, or the whole of it at the end.
        if self._reward == "sparse" and history.done:
            return answers, p_correct, self.metrics()[self.scenario.objective]
        return answers, p_correct, gain

    def view(self, layout: Layout, assumed: Assumed = None) -> View:
        """Return what a teacher sees. With history knowledge, it takes students to be `assumed`."""
        cohort = self.cohort
        if layout.knowledge == "full":
            # Full knowledge is a belief that happens to be right.
            truth = Prior(cohort.truth.copy(), self.scenario.population.test_difficulty)
            priors = truth, truth
            events = self.true_events
        else:
            priors = copy.deepcopy((cohort.v0_prior(assumed), cohort.learning_prior(assumed)))
            events = self.history.events
        model, belief = (Belief(prior, frozen(cohort.item_skills)) for prior in priors)
        return View(self.scenario, self.history, layout, model, belief, events)

    def metrics(self) -> dict[str, Floats]:
        """Return, for each metric, each student's mean ACP over its days."""
        metrics = {}
        for metric, columns in self.scenario.calendar.reading_columns.items():
            metrics[metric] = np.zeros(len(self.acp))
            _average_columns(self.acp, columns, metrics[metric])
        return metrics

    def recall(self, days: Floats) -> Floats:
        """Return the true recall on some coming days, as (days, students, skills)."""
        recall = self.memory.recall(days, self.history.test_difficulty)
        if self.cohort.truth.studies_first:
            recall[:, self.history.is_unknown] = 0
        return recall

    def _give_review(
        self, items: Ints, skills: Counts, difficulty: Floats, told: Flags | None
    ) -> Step:
        """Put the items to the students, and record their answers. Real people's are `told`."""
        history = self.history
        forecast = self.truth.forecast()[1] if self._reward == "dense" else None
        # An answer is right if its chance exceeds the threshold.
        thresholds = self.cohort.answer_thresholds[history.step]
        if told is not None:
            thresholds = np.where(told, -1.0, 1.0)
        practised = with_spillover(self.cohort, skills, history) if self._has_spillover else skills
        p_correct, correct = self.memory.answer(skills, difficulty, thresholds, practised)
        answers = Event(history.day, skills, correct, items)
        history.events.append(answers)
        if self._has_spillover:
            self.true_events.append(Event(history.day, practised, correct, items))
        gain = None if forecast is None else gain_of(forecast, practised, correct)
        return answers, p_correct, gain

    def _give_trial(
        self, clocks: Clocks, items: Ints, skills: Counts, difficulty: Floats, told: Flags | None
    ) -> Step:
        """Do the same in timed sessions, where the gain may depend on the response time too."""
        before = self._retained() if self._reward == "dense" else None
        trial, p_correct = clocks.give_trial(self.memory, items, skills, difficulty, told)
        self.history.events.append(trial)
        gain = None if before is None else self._retained() - before
        return trial, p_correct, gain

    def _let_clocks_run(self, clocks: Clocks, trial: Event) -> None:
        """Move each student past their trial and, once all have finished, through the test."""
        history = self.history
        ended = clocks.spend(trial)
        ended[~history.is_present] = -1  # They wait at the last session's end, to be read together.
        if ended.max() >= 0:
            self._read_at_ends(ended)
        self.memory.advance(history.now)
        if not history.is_present.any():
            days = self.scenario.calendar.reading_days
            self._readings_taken = len(days) - 2
            self._read(days[-2:])
            history.done = True

    def _read_at_ends(self, ended: Ints) -> None:
        """Record the mean recall of those who have `ended` a session. The others have -1."""
        (students,) = (ended >= 0).nonzero()
        days = np.where(ended >= 0, self.scenario.calendar.reading_days[ended], self.history.now)
        self.acp[students, ended[students]] = ordered_mean(self.recall(days[None])[0, students])

    def _retained(self) -> Floats:
        """Return what each student of timed sessions would score with no more practice."""
        (recall,) = self.recall(self.history.objective_days)
        return ordered_mean(log_recall(recall) if self.history.is_log_recall else recall)

    def _introduce(self, skills: Counts) -> None:
        """Give every student a lesson on some skills, which counts as an attempt without a win."""
        students = self.cohort.size
        event = Event(self.history.day, skills.repeat(students, 0), np.zeros(students, bool), None)
        self.memory.practise(event.skills, event.correct, is_study=True)
        self.history.events.append(event)
        if self._has_spillover:
            self.true_events.append(event)

    def _let_time_pass(self) -> None:
        """Go on to the next review or, after the last, through the days of the test."""
        history = self.history
        for day, readings_due, new_skills, steps_by_end in self._agenda:
            self._read(readings_due)
            history.day = day
            self.memory.advance(day)
            if new_skills.size:
                self._introduce(new_skills)
            if steps_by_end > history.step:
                self._sitting_end = steps_by_end
                if self._attendance:
                    self._attendance.open_sitting(history, steps_by_end - history.step)
                return
        self._read(self.scenario.calendar.reading_days[self._readings_taken :])
        history.done = True

    def _read(self, days: Floats) -> None:
        """Record what the students would recall on some days before their next practice."""
        if not len(days):
            return
        history = self.history
        recall = self.recall(days)
        _store_readings(
            recall,
            log_recall(recall) if history.is_log_recall else recall,
            self._readings_taken,
            self.scenario.is_objective_day,
            self.acp,
            self.recall_by_skill,
        )
        self._readings_taken += len(days)
        if history.is_log_recall:
            total = ordered_sum(self.recall_by_skill)
            self.acp[:, -1] = total / (self.scenario.skills * len(history.objective_days))


@leaf
def _store_readings(
    recall: Floats,
    counted: Floats,
    first: int,
    is_objective_day: Flags,
    acp: Floats,
    by_skill: Floats,
) -> None:
    """Put each day's mean recall in its column of `acp`, and add the objective's to `by_skill`."""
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
