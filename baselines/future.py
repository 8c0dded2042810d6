"""What a plan is worth to any kind of student: their own memory is run through it.

Answers are taken to be the likelier ones. A plan is (B, steps) items, with -1 for no review.
"""

import copy
from itertools import product

import numpy as np

from teachenv import View
from teachenv.scenarios.prerequisites import Prerequisites
from teachenv.simulation.items import ready_days
from teachenv.students.log_recall import log_recall
from teachenv.support.arrays import Counts, Flags, Floats, Ints

#: An item that is not yet introduced costs more than any review can, even one that harms.
_TOO_EARLY = 1e6


class Future:
    """The rest of the course, as it stands in a view."""

    def __init__(self, view: View, is_log: bool, reads_first: bool) -> None:
        self.view = view
        self.is_log = is_log
        self.side = "right" if reads_first else "left"
        self.memory = view.model.snapshot()[1]
        self.days = view.review_days[view.step :]
        self.item_skills = view.item_skills
        self.difficulty = view.model.item_difficulty
        self.ready = ready_days(self.item_skills, view.introduction_days)
        self.all_ready_after = float(view.introduction_days.max())
        self.prerequisites = Prerequisites(view.prerequisites.tolist(), view.skills)
        one_each = all(
            np.array_equal(own, np.arange(view.skills)[:, None]) for own in self.item_skills
        )
        #: Whether item k is the only one of skill k, and no skill depends on another.
        self.is_separable = one_each and not len(view.prerequisites)
        is_coming = (view.introduction_days > view.day) & view.introductions_are_attempts
        self.lesson_days: list[float] = np.unique(view.introduction_days[is_coming]).tolist()

    def value(self, plan: Ints) -> Floats:
        """(B, K) each skill's part in the objective."""
        trial = Trial(self)
        for day, items in zip(self.days.tolist(), plan.T, strict=True):
            trial.go_to(day)
            trial.review(items, day)
        trial.go_to(np.inf)
        return trial.total / len(self.view.objective_days)

    def first_plans(self) -> list[Ints]:
        """Greedy's and a round of the skills, on the last occasions and spread over them all."""
        steps = len(self.days)
        left = np.minimum(self.view.reviews_left, steps)[:, None]
        last = np.arange(steps) >= steps - left
        spread = np.diff(np.arange(steps + 1) * left // steps)
        occasions = [last] if last.all() else [last, spread > 0]
        return [self._by_rule(*each) for each in product(occasions, (True, False))]

    def _by_rule(self, is_used: Flags, is_greedy: bool) -> Ints:
        """Either rule first takes the skills that others wait for."""
        trial = Trial(self)
        view = self.view
        plan = []
        idle = np.minimum(view.day - view.last_practised, 1e3)
        rows = trial.rows[:, None, None]
        for day, is_review in zip(self.days.tolist(), is_used.T, strict=True):
            trial.go_to(day)
            by_skill = trial.gains(day) if is_greedy else idle / 1e4
            by_skill = by_skill + self.prerequisites.dependents * ~trial.has_won[:, :-1]
            worth = np.pad(by_skill, ((0, 0), (0, 1)))[rows, self.item_skills].sum(axis=2)
            is_open = self.prerequisites.open_skills(trial.has_won)[rows, self.item_skills]
            best = np.where((self.ready < day) & is_open.all(axis=2), worth, -np.inf).argmax(axis=1)
            plan.append(np.where(is_review, best, -1))
            skills = trial.review(plan[-1], day)
            idle = (idle + 1) * (skills[:, :, None] != np.arange(view.skills)).all(axis=1)
        return np.stack(plan, axis=1)


class Trial:
    """One pass through a Future."""

    def __init__(self, future: Future) -> None:
        self._future = future
        self._view = future.view
        view = future.view
        self._memory = copy.deepcopy(future.memory)
        self._lessons = list(future.lesson_days)
        self._read = self._first_test_after(view.day)
        self._test_difficulty = np.full(view.students, view.model.test_difficulty)
        self.rows = np.arange(view.students)
        self.total = np.zeros((view.students, view.skills))
        #: (B, K + 1) the last column takes the padding.
        self.has_won = np.column_stack([view.wins > 0, np.zeros(view.students, np.bool_)])

    def go_to(self, day: float) -> None:
        while self._lessons and self._lessons[0] <= day:
            self._pass_until(lesson := self._lessons.pop(0))
            new = np.flatnonzero(self._view.introduction_days == lesson).astype(np.int32)
            self._memory.practise(np.tile(new, (len(self.rows), 1)), self.rows < 0, is_study=True)
        self._pass_until(day)

    def review(self, items: Ints, day: float) -> Counts:
        """The skills that were practised. An item that is not open wastes the review."""
        future = self._future
        rows = self.rows
        skills = future.item_skills[rows, items]
        is_given = future.ready[rows, items] < day
        if day <= future.all_ready_after:
            self.total[rows, skills[:, 0]] -= _TOO_EARLY * (~is_given & (items >= 0))
        if has_prerequisites := len(future.prerequisites.pairs):
            is_given &= future.prerequisites.open_skills(self.has_won)[rows[:, None], skills].all(1)
        skills = np.where((is_given & (items >= 0))[:, None], skills, -1)
        half = np.full(len(rows), 0.5)
        _, correct = self._memory.answer(skills, future.difficulty[rows, items], half, skills)
        if has_prerequisites:
            self.has_won[rows[:, None], skills] |= correct[:, None]
        return skills

    def gains(self, day: float) -> Floats:
        """(B, K) what a review now would add, if none followed."""
        view = self._view
        shape = (len(self.rows), self._view.skills)
        every_skill = np.tile(np.arange(view.skills, dtype=np.int32), (shape[0], 1))
        tests = view.objective_days[self._read :]
        out = np.zeros((*shape, 3))
        now = np.zeros(shape)
        weight = 1 / len(view.objective_days)
        is_log = self._future.is_log
        self._memory.forecast(tests, weight, self._test_difficulty, every_skill, out, now, is_log)
        return np.asarray(now * out[..., 1] + (1 - now) * out[..., 2])

    def _pass_until(self, day: float) -> None:
        if (due := self._first_test_after(day)) > self._read:
            days = self._view.objective_days[self._read : due]
            self._read = due
            recall = self._memory.recall(days, self._test_difficulty)
            counted = log_recall(recall) if self._future.is_log else recall
            self.total += counted.cumsum(axis=0)[-1]  # Unlike `sum`, in one order.
        if day < np.inf:
            self._memory.advance(day)

    def _first_test_after(self, day: float) -> int:
        return int(self._view.objective_days.searchsorted(day, self._future.side))  # type: ignore[call-overload]
