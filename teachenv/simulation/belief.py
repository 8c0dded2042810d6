"""A belief: a student model, parameters that may or may not be the true ones, and the history."""

import copy

import numpy as np

from teachenv.scenarios.calendar import days_after_review
from teachenv.simulation.history import Event, History
from teachenv.students.memory import Memory
from teachenv.students.posterior import MEAN, Posterior
from teachenv.students.students import Students
from teachenv.support.arrays import Counts, Flags, Floats, Ints, read_only
from teachenv.support.compiled import kernel, leaf

RETENTION = 0
WIN_GAIN = 1
FAILURE_GAIN = 2


class Belief:
    """Replays `events` into a memory of its own, unless it is given one that is kept up for it.

    It predicts for a one-skill item of the (B,) `difficulty`, by default that of the test.
    """

    def __init__(
        self,
        history: History,
        students: Students,
        events: list[Event],
        difficulty: Floats | None = None,
        memory: Memory | None = None,
        is_surprised: bool = False,
    ) -> None:
        self.history = history
        self.students = students
        self._events = events
        self.difficulty = history.test_difficulty.copy() if difficulty is None else difficulty
        self._memory = memory or history.new_memory(students)
        self._replays = memory is None
        shape = len(students.run), students.skills
        #: (B, K, 1) if `is_surprised`, the outcomes minus their predicted chances, summed.
        self.surprise = np.zeros((*shape, 1))
        self._is_surprised = is_surprised
        self._recall = np.empty(shape)
        self._values = np.empty((*shape, 3))
        every_skill = np.arange(shape[1], dtype=np.int32)[None].repeat(shape[0], axis=0)
        self._everything = Event(0.0, every_skill, np.empty(0, np.bool_), None)
        self._tests = history.objective_days.copy()
        self._first_test = self._tests.item(0)
        self._weight = 1 / len(self._tests)
        self._replayed = self._forecast_at = 0
        self.posterior = Posterior(students) if students.uncertainty and self._replays else None
        #: (B,) kept at the posterior's mean, if there is one.
        self.ability = students.ability.copy()
        self._first_ability = students.ability
        self._forecast_day: float | None = None
        if students.past:
            self.surprise[..., 0] = students.past.surprise
            self._first_ability = students.ability - students.past.abilities[:, MEAN]

    def memory(self) -> Memory:
        if self._replays:
            for event in self._events[self._replayed :]:
                self._memory.advance(event.day)
                reads_answers = self._is_surprised or self.posterior
                if reads_answers and event.items is not None:
                    self._read(event, event.items)
                is_past = event.day < self.history.day and not reads_answers
                self._memory.practise(event.skills, event.correct, is_past)
            self._replayed = len(self._events)
            self._memory.advance(self.history.day)
        return self._memory

    def _read(self, event: Event, items: Ints) -> None:
        skills, difficulty = self.history.bank.describe(items, self.students.item_difficulty)
        if self._is_surprised:
            chance = self._memory.p_correct(skills, difficulty)
            _add_surprise(event.skills, event.correct, chance, self.surprise)
        if self.posterior:
            first = self._first_ability
            self.posterior.learn(self._memory, event.skills, first - difficulty, event.correct)
            self.ability[:] = first + self.posterior.means()[0]

    def forecast(self) -> tuple[Floats, Floats]:
        """(B, K) recall now, and (B, K, 3) each skill's retention and its two gains.

        Only the skills practised since the last call are worked out again, in the same arrays.
        """
        day = self.history.day
        events = len(self._events)
        if day == self._forecast_day and events == self._forecast_at:
            return self._recall, self._values
        memory = self.memory() if self._replays else self._memory
        changed = self._events[self._forecast_at :]
        if self.posterior:  # Through the ability, each answer bears on every skill.
            self._forecast_day = None
        if day != self._forecast_day:
            if day >= self._first_test:
                self._tests = days_after_review(self._tests, day, self.history.reads_first)
            if self._forecast_day is None or self._first_test - day <= memory.settling_time:
                changed = [self._everything]
            else:  # Far from a test, time changes only the present.
                self._recall = memory.recall_now(self.difficulty)
        for event in changed:
            memory.forecast(
                self._tests,
                self._weight,
                self.difficulty,
                event.skills,
                self._values,
                self._recall,
                self.history.is_log,
            )
        self._forecast_day = day
        self._forecast_at = events
        return self._recall, self._values


class Predictions:
    """`view.model`: a belief as a teacher reads it. Arrays are (B, K) unless stated."""

    def __init__(self, belief: Belief) -> None:
        self._belief = belief
        #: That of the item on which ACP is read.
        self.test_difficulty = float(belief.history.test_difficulty[0])

    def recall(self) -> Floats:
        """The chance of a correct answer now."""
        return self._belief.memory().recall_now(self._belief.difficulty)

    def retention(self) -> Floats:
        """Recall averaged over the objective's days if nothing more is reviewed (equation 15).

        Where the objective is log recall, this and the gains are in its units.
        """
        return self._belief.forecast()[1][..., RETENTION].copy()

    def gain(self, correct: bool) -> Floats:
        """What one more answer now, right or wrong, would add to `retention`."""
        return self._belief.forecast()[1][..., WIN_GAIN if correct else FAILURE_GAIN].copy()

    def expected_gain(self) -> Floats:
        """`gain`, weighted by the chance of each outcome (equation 13)."""
        return _expected_gain(*self._belief.forecast())

    def strength(self) -> Floats:
        """What each skill adds to an item's logit or, where chances multiply, ln(recall)."""
        return self._belief.memory().strength.copy()

    def uncertainty(self) -> Floats:
        """The standard deviation of each skill's logit; 0 for a belief that does not learn."""
        belief = self._belief
        return (
            belief.posterior.spread()
            if belief.memory() and belief.posterior
            else 0 * self.strength()
        )

    def chance(self, strength: Floats) -> Floats:
        """(B, n) for items whose skills have these sums of `strength`."""
        return self._belief.memory().chance(strength, self._belief.difficulty)

    @property
    def item_difficulty(self) -> Floats:
        """(B, J)"""
        students = self._belief.students
        return read_only(students.item_difficulty.take(students.run, axis=0, mode="clip"))

    def snapshot(self) -> tuple[Students, Memory]:
        """Copies of the believed parameters and memory, for a search to work on."""
        return copy.deepcopy((self._belief.students, self._belief.memory()))


def gain_of(forecast: Floats, skills: Counts, correct: Flags) -> Floats:
    """(B,) what these answers add to the objective, by the (B, K, 3) forecast before them."""
    gain = np.zeros(len(skills))
    _add_gains(forecast, skills, correct, gain)
    return gain


@kernel
def _expected_gain(recall: Floats, forecast: Floats) -> Floats:
    return recall * forecast[..., WIN_GAIN] + (1 - recall) * forecast[..., FAILURE_GAIN]


@leaf
def _add_surprise(skills: Counts, correct: Flags, predicted: Floats, surprise: Floats) -> None:
    for b in range(len(skills)):
        for m in range(skills.shape[1]):
            if skills[b, m] >= 0:
                surprise[b, skills[b, m], 0] += correct[b] - predicted[b]


@leaf
def _add_gains(forecast: Floats, skills: Counts, correct: Flags, gain: Floats) -> None:
    """Skills are independent, so their gains add."""
    for b in range(len(skills)):
        for m in range(skills.shape[1]):
            if skills[b, m] >= 0:
                gain[b] += forecast[b, skills[b, m], WIN_GAIN if correct[b] else FAILURE_GAIN]
        gain[b] /= forecast.shape[1]
