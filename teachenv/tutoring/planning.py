"""A plan that looks ahead: each day's reviews are chosen again, given those of all other days.

A greedy teacher acts as if no review followed, and so does worse than going round the skills when
each needs several. The search therefore starts from such a round. It takes answers to be right.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from teachenv.simulation.history import MISSES
from teachenv.students.log_recall import LOG_RECALL, log_recall
from teachenv.support.arrays import Flags, Floats, Ints
from teachenv.tutoring.knowledge import Knowledge, averaged
from teachenv.tutoring.present import Present

_MOST_SWEEPS = 6
#: A long plan gets fewer sweeps, and a review is weighed against only the last of the later ones.
_MOST_WORK = 1_000_000
_MOST_LATER = 20
#: In days: what was practised more recently than this is taken last today.
_REST = 0.5
_STUCK = 2


class Planner:
    """`limits` has the number of reviews on each day, from today on."""

    def __init__(
        self, present: Present, exam: float, limits: Ints, allowed: Flags | None, repeats: bool
    ) -> None:
        self._present = present
        self._exam = exam
        self._repeats = repeats
        self._course = present.course
        self._estimator = present.course.estimators[-1]
        self._days = present.day + np.flatnonzero(limits)
        self._limits = limits[limits > 0].tolist()
        self._q_matrix = present.course.item_skills
        self._introductions = present.introductions(allowed)
        ready = np.append(self._introductions, -np.inf)[self._q_matrix].max(axis=1)
        self._ready = ready if allowed is None else np.where(allowed, ready, np.inf)
        self._levels = present.missing_levels(exam)

    def reviews(self) -> list[tuple[float, int]]:
        """The day and the item of each."""
        plan = self._sweep(None)
        skills = self._course.scenario.skills
        rounds = sum(1 + limit // skills for limit in self._limits)
        for _ in range(min(_MOST_SWEEPS, _MOST_WORK // max(rounds * (skills + 1000), 1) + 1)):
            before = plan
            plan = self._sweep(plan)
            if plan == before:
                break
        return [
            (day, item)
            for day, items in zip(self._days.tolist(), plan, strict=True)
            for item in items
        ]

    def _sweep(self, plan: list[list[int]] | None) -> list[list[int]]:
        """With no `plan`, the longest idle come first."""
        course = self._course
        present = self._present
        better = []
        summary = present.summary.copy(course)
        skills = course.scenario.skills
        later = self._days_by_skill(plan) if plan else np.empty((skills, 0))
        for day, limit in zip(self._days.tolist(), self._limits, strict=True):
            summary = summary.on(course, day)
            known = summary.knowledge[-1]
            gains = partial(self._gains, known, later) if plan else partial(_idle_times, known)
            better.append(self._day(day, limit, known, gains))
        return better

    def _day(
        self, day: float, limit: int, known: Knowledge, gains: Callable[[float], Floats]
    ) -> list[int]:
        """In rounds of items that share no skill, so that their gains add."""
        items: list[int] = []
        is_open = self._ready < day
        luck = np.random.default_rng(int(day) % 2**32)
        while len(items) < limit and is_open.any():
            worth = np.append(gains(day), 0)[self._q_matrix].sum(axis=1)
            keys = [luck.random(len(worth)), worth]
            if day == self._present.day:
                keys.append(np.append(self._urgency(known), -1)[self._q_matrix].max(axis=1))
            taken: set[int] = set()
            order = np.lexsort(keys)[::-1]
            for item in order[is_open[order]][: 50 * limit].tolist():
                if taken.isdisjoint(skills := self._course.skills_of(item)):
                    taken.update(skills)
                    items.append(item)
                    is_open[item] = self._repeats
                    if len(items) == limit:
                        break
            self._estimator.practise(known, np.array(sorted(taken)), day, True)
        return items

    def _urgency(self, known: Knowledge) -> Ints:
        """Today keeps the promises of greedy-rested: 1 for what is stuck, -1 for what must rest."""
        is_stuck = self._present.summary.counts[:, MISSES] >= _STUCK
        return np.where(self._present.day - known.last_practised < _REST, -1, is_stuck)

    def _gains(self, known: Knowledge, later: Floats, day: float) -> Floats:
        """(K,) what a review on `day` adds to the objective, if the `later` ones follow."""
        planned = np.isfinite(later).sum(axis=1)
        first = np.maximum((later <= day).sum(axis=1), planned - _MOST_LATER)
        places = first[:, None] + np.arange((planned - first).max())
        coming = np.take_along_axis(later, np.minimum(places, later.shape[1] - 1), axis=1)
        skills = np.tile(np.arange(len(later)), 2)
        today = np.repeat([np.inf, day], len(later))
        days = np.column_stack([today, coming[skills]])
        mean, variance = self._estimator.logits_after(known, skills, days, self._exam)
        recall = averaged(mean + self._levels[skills], variance)
        idle, practised = (
            log_recall(recall) if self._course.rules.objective == LOG_RECALL else recall
        ).reshape(2, -1)
        return np.asarray(practised - idle)

    def _days_by_skill(self, plan: list[list[int]]) -> Floats:
        """(K, n) in order, and padded with at least one inf."""
        listed: list[list[float]] = [[] for _ in range(self._course.scenario.skills)]
        for day, items in zip(self._days.tolist(), plan, strict=True):
            for skill in self._q_matrix[items].ravel().tolist():
                if skill >= 0:
                    listed[skill].append(day)
        width = 1 + max(map(len, listed))
        return np.array([own + [np.inf] * (width - len(own)) for own in listed])


def _idle_times(known: Knowledge, day: float) -> Floats:
    return np.minimum(day - known.last_practised, 1e6)
