"""What a mean student will recall at the test, kept up as the events of a course come in."""

import copy

import numpy as np

from teachenv.beliefs.belief import Belief
from teachenv.beliefs.mean_student import MeanStudent
from teachenv.scenarios.calendar import days_after_review
from teachenv.simulation.history import Event, History
from teachenv.students.memory import FAILURE_GAIN, RETENTION, WIN_GAIN, Memory
from teachenv.students.students import Students
from teachenv.support.arrays import Counts, Flags, Floats, Ints, read_only
from teachenv.support.compiled import kernel, leaf
from teachenv.support.errors import InputError


class Forecaster:
    """Gives a course's events to a mean student, and keeps its forecasts until they are stale.

    Args:
        events: the list to follow. If `is_kept_up`, someone else practises them in the memory.
        difficulty: (B,) that of the one-skill item on which recall is read. By default, the test's.
        keeps_surprise: whether to keep up the student's `surprise`.
    """

    def __init__(
        self,
        history: History,
        student: MeanStudent,
        events: list[Event],
        difficulty: Floats | None = None,
        *,
        is_kept_up: bool = False,
        keeps_surprise: bool = False,
    ) -> None:
        self.history = history
        self.student = student
        self.difficulty = history.test_difficulty.copy() if difficulty is None else difficulty
        self._events = events
        self._is_kept_up = is_kept_up
        self._keeps_surprise = keeps_surprise
        self._practised = 0
        count = len(history.run)
        skills = student.students.skills
        self._every_skill = np.arange(skills, dtype=np.int32)[None].repeat(count, axis=0)
        self._tests = history.objective_days.copy()
        self._first_test = self._tests.item(0)
        self._weight = 1 / len(self._tests)
        # The latest forecast, and the day and the number of events for which it holds.
        self._recall = np.empty((count, skills))
        self._values = np.empty((count, skills, 3))
        self._forecast_day: float | None = None
        self._forecast_events = 0

    @classmethod
    def of(
        cls,
        belief: Belief,
        history: History,
        events: list[Event],
        learns: bool,
        difficulty: Floats | None = None,
        keeps_surprise: bool = False,
    ) -> "Forecaster":
        """Return one for the mean student of a belief that has not yet seen the `events`."""
        day = events[0].day if events else history.now
        student = MeanStudent.of(belief, day, history.memory_bounds, learns)
        return cls(history, student, events, difficulty, keeps_surprise=keeps_surprise)

    def memory(self) -> Memory:
        """Return the student's memory as it is now."""
        memory = self.student.memory
        if self._is_kept_up:
            return memory
        reads_answers = self._keeps_surprise or self.student.learns
        is_timed = self.history.clocks is not None
        for event in self._events[self._practised :]:
            memory.advance(event.day)
            if reads_answers and event.items is not None:
                self._read(event, np.where(event.is_study, -1, event.items))
            is_past = not reads_answers and not is_timed and bool(event.day < self.history.day)
            is_study = True if event.items is None else event.is_study
            memory.practise(event.skills, event.correct, is_past, is_study, event.seconds)
        self._practised = len(self._events)
        memory.advance(self.history.now)
        return memory

    def forecast(self) -> tuple[Floats, Floats]:
        """Return each skill's recall now, as (B, K), and its retention and gains, as (B, K, 3).

        Only the skills practised since the last call are worked out again, in the same arrays.
        """
        day = self.history.day
        if day == self._forecast_day and len(self._events) == self._forecast_events:
            return self._recall, self._values
        memory = self.memory()
        if self.history.sessions:
            return self._forecast_in_sessions(memory)
        changed = [event.skills for event in self._events[self._forecast_events :]]
        if self.student.learns:  # Through the ability, each answer bears on every skill.
            self._forecast_day = None
        if day != self._forecast_day:
            if day >= self._first_test:
                self._tests = days_after_review(self._tests, day, self.history.reads_first)
            if self._forecast_day is None or self._first_test - day <= memory.settling_time:
                changed = [self._every_skill]
            else:  # Far from a test, time changes only the present.
                self._recall = memory.recall_now(self.difficulty)
        for skills in changed:
            memory.forecast(
                self._tests,
                self._weight,
                self.difficulty,
                skills,
                self._values,
                self._recall,
                self.history.is_log_recall,
            )
        self._forecast_day = day
        self._forecast_events = len(self._events)
        return self._recall, self._values

    def recall(self) -> Floats:
        """Return each skill's recall now, as (B, K)."""
        recall = self.memory().recall_now(self.difficulty)
        if self.student.students.studies_first:
            recall[self.history.is_unknown] = 0
        return recall

    def _forecast_in_sessions(self, memory: Memory) -> tuple[Floats, Floats]:
        """Work every card out again, as the clocks have moved, and at the test's own difficulty."""
        history = self.history
        memory.forecast(
            self._tests,
            self._weight,
            history.test_difficulty,
            self._every_skill,
            self._values,
            self._recall,
            history.is_log_recall,
        )
        _count_from_nothing(self._values, history.is_unknown)
        self._recall = self.recall()
        self._forecast_day = history.day
        self._forecast_events = len(self._events)
        return self._recall, self._values

    def _read(self, event: Event, items: Ints) -> None:
        """Draw the conclusions from the answers to `items`. They must not yet be practised."""
        student = self.student
        if self._keeps_surprise:
            skills, difficulty = self.history.bank.describe(items, student.students.item_difficulty)
            chance = student.students.with_guessing(student.memory.p_correct(skills, difficulty))
            _add_surprise(skills, event.correct, chance, student.surprise)
        if student.learns:
            student.learn(event.skills, items, event.correct)


class Predictions:
    """This is `view.model`: a mean student as a teacher reads it.

    Arrays are (students, skills) unless a method says otherwise.
    """

    def __init__(self, forecaster: Forecaster) -> None:
        self._forecaster = forecaster
        #: That of the item on which ACP is read.
        self.test_difficulty = float(forecaster.history.test_difficulty[0])

    def recall(self) -> Floats:
        """Return the chance of a correct answer now, without guessing."""
        return self._forecaster.recall()

    def retention(self) -> Floats:
        """Return recall averaged over the objective's days, if nothing more is reviewed.

        That is the paper's equation 15. Where the objective is log recall, this and the gains are
        in its units.
        """
        _, values = self._forecaster.forecast()
        return values[..., RETENTION].copy()

    def gain(self, correct: bool) -> Floats:
        """Return what one more answer now, right or wrong, would add to `retention`."""
        _, values = self._forecaster.forecast()
        return values[..., WIN_GAIN if correct else FAILURE_GAIN].copy()

    def expected_gain(self) -> Floats:
        """Return `gain`, weighted by the chance of each outcome (the paper's equation 13)."""
        recall, values = self._forecaster.forecast()
        return _expected_gain(self._forecaster.student.students.with_guessing(recall), values)

    def seconds(self) -> Floats:
        """Return how long a trial on each card is expected to take, in timed sessions."""
        history = self._forecaster.history
        if history.sessions is None:
            raise InputError("view.model.seconds needs timed sessions. Set session_seconds.")
        return history.sessions.expected_seconds(self.recall(), history.is_unknown)

    def strength(self) -> Floats:
        """Return what each skill adds to an item's logit or, where chances multiply, ln(recall)."""
        return self._forecaster.memory().strength.copy()

    def uncertainty(self) -> Floats:
        """Return the standard deviation of each skill's logit, or 0 if the model does not learn."""
        self._forecaster.memory()
        return self._forecaster.student.uncertainty()

    def chance(self, strength: Floats) -> Floats:
        """Return the chances on items whose skills have these (students, n) sums of `strength`."""
        recall = self._forecaster.memory().chance(strength, self._forecaster.difficulty)
        return self._forecaster.student.students.with_guessing(recall)

    def p_correct(self, items: Ints) -> Floats:
        """Return each student's chance now on an item of their own, and 0 for item -1."""
        students = self._forecaster.student.students
        history = self._forecaster.history
        asked = history.bank.describe(items, students.item_difficulty)
        recall = self._forecaster.memory().p_correct(*asked)
        if history.sessions is None:
            return recall
        is_question = (items >= 0) & ~history.is_unknown[np.arange(len(items)), items]
        return np.where(is_question, students.with_guessing(recall), 0.0)

    @property
    def item_difficulty(self) -> Floats:
        """Each item's difficulty, as (students, items)."""
        students = self._forecaster.student.students
        return read_only(students.item_difficulty.take(students.run, axis=0, mode="clip"))

    def snapshot(self) -> tuple[Students, Memory]:
        """Return copies of the believed parameters and memory, for a search to work on."""
        return copy.deepcopy((self._forecaster.student.students, self._forecaster.memory()))


def gain_of(forecast: Floats, skills: Counts, correct: Flags) -> Floats:
    """Return what each student's answer adds to the objective, by the forecast from before it."""
    gain = np.zeros(len(skills))
    _add_gains(forecast, skills, correct, gain)
    return gain


@kernel
def _expected_gain(recall: Floats, forecast: Floats) -> Floats:
    return recall * forecast[..., WIN_GAIN] + (1 - recall) * forecast[..., FAILURE_GAIN]


@leaf
def _count_from_nothing(forecast: Floats, is_unknown: Flags) -> None:
    """Give unknown cards no retention. Their study, which is no right answer, then gains it all."""
    for b in range(len(forecast)):
        for k in range(forecast.shape[1]):
            if is_unknown[b, k]:
                gain = forecast[b, k, RETENTION] + forecast[b, k, FAILURE_GAIN]
                forecast[b, k, RETENTION] = 0
                forecast[b, k, WIN_GAIN] = gain
                forecast[b, k, FAILURE_GAIN] = gain


@leaf
def _add_surprise(skills: Counts, correct: Flags, predicted: Floats, surprise: Floats) -> None:
    for b in range(len(skills)):
        for m in range(skills.shape[1]):
            if skills[b, m] >= 0:
                surprise[b, skills[b, m], 0] += correct[b] - predicted[b]


@leaf
def _add_gains(forecast: Floats, skills: Counts, correct: Flags, gain: Floats) -> None:
    """Add up the gains of an item's skills, which are independent."""
    for b in range(len(skills)):
        for m in range(skills.shape[1]):
            if skills[b, m] >= 0:
                gain[b] += forecast[b, skills[b, m], WIN_GAIN if correct[b] else FAILURE_GAIN]
        gain[b] /= forecast.shape[1]
