"""The default plan looks ahead: each day's reviews are chosen again, given those of all other days.

A greedy teacher acts as if no review followed, and so does worse than going round the skills when
each needs several. The search therefore starts from such a round. It takes answers to be right.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from teachenv.simulation.items import ready_days
from teachenv.simulation.tally import MISSES, WINS
from teachenv.students.log_recall import LOG_RECALL, log_recall
from teachenv.support.arrays import Flags, Floats, Ints
from teachenv.tutoring.sitting import Review, Sitting
from teachenv.tutoring.standing import Standing

_MOST_SWEEPS = 6
#: A long plan gets fewer sweeps, and a review is weighed against only the last of the later ones.
_MOST_WORK = 1_000_000
_MOST_LATER = 20
#: In days: what was practised more recently than this is taken last today.
_REST = 0.5
_STUCK = 2


class PlanSearch:
    """Finds a learner's plan. `limits` has the number of reviews on each day, from today on."""

    def __init__(self, sitting: Sitting, limits: Ints) -> None:
        if sitting.reviews_left is not None and limits.sum() > sitting.reviews_left:
            # The budget is spread evenly over the occasions.
            limits = np.diff(limits.cumsum() * sitting.reviews_left // limits.sum(), prepend=0)
        self._sitting = sitting
        self._course = sitting.course
        self._days = sitting.day + np.flatnonzero(limits)
        self._limits = limits[limits > 0].tolist()
        self._item_skills = sitting.course.item_skills
        self._ready = ready_days(self._item_skills, sitting.introduction_days)
        if sitting.offered is not None:
            self._ready[~sitting.offered] = np.inf

    def reviews(self) -> list[Review]:
        plan = self._sweep(None)
        skills = self._course.scenario.skills
        rounds = sum(1 + limit // skills for limit in self._limits)
        for _ in range(min(_MOST_SWEEPS, _MOST_WORK // max(rounds * (skills + 1000), 1) + 1)):
            before = plan
            plan = self._sweep(plan)
            if plan == before:
                break
        days = self._days.tolist()
        return [(day, item) for day, items in zip(days, plan, strict=True) for item in items]

    def _sweep(self, plan: list[list[int]] | None) -> list[list[int]]:
        """Return each day's items, chosen anew. With no `plan`, the longest idle come first."""
        standing = self._sitting.teachers_standing.copy()
        later = self._days_by_skill(plan) if plan else None
        better = []
        for day, limit in zip(self._days.tolist(), self._limits, strict=True):
            standing = standing.on(day)
            gains = _idle_times if later is None else partial(self._gains, later)
            better.append(self._day(day, limit, standing, gains))
        return better

    def _day(
        self, day: float, limit: int, standing: Standing, gains: Callable[[Standing, float], Floats]
    ) -> list[int]:
        """Choose a day's items, in rounds of items that share no skill so that their gains add."""
        items: list[int] = []
        is_left = self._ready < day
        luck = np.random.default_rng(int(day) % 2**32)
        while len(items) < limit:
            is_open = is_left & self._is_unlocked(standing)
            if not is_open.any():
                break
            worth = np.append(gains(standing, day), 0)[self._item_skills].sum(axis=1)
            keys = [luck.random(len(worth)), worth, self._highest(self._unlocks(standing))]
            if day == self._sitting.day:
                keys.append(self._highest(self._urgency(standing)))
            taken: set[int] = set()
            order = np.lexsort(keys)[::-1]
            for item in order[is_open[order]][: 50 * limit].tolist():
                skills = self._course.skills_of(item)
                if taken.isdisjoint(skills) and len(items) < limit:
                    taken.update(skills)
                    items.append(item)
                    is_left[item] = self._sitting.repeats
            standing.suppose(np.array(sorted(taken)), day, True)
        return items

    def _highest(self, by_skill: Ints) -> Ints:
        """Return, for each item, the highest value among its skills."""
        return np.asarray(np.append(by_skill, -1)[self._item_skills].max(axis=1))

    def _is_unlocked(self, standing: Standing) -> Flags | bool:
        scenario = self._course.scenario
        if not scenario.rules.prerequisites:
            return True
        has_won = standing.tally.counts[..., WINS] > 0
        return np.asarray(scenario.prerequisites.open_items(has_won, self._item_skills[None])[0])

    def _unlocks(self, standing: Standing) -> Ints:
        """Return how many skills still wait for a right answer on each."""
        dependents = self._course.scenario.prerequisites.dependents
        return np.where(standing.tally.counts[0, :, WINS] > 0, 0, dependents)

    def _urgency(self, standing: Standing) -> Ints:
        """Return 1 for a skill that is stuck and -1 for one that must rest, like greedy-rested."""
        is_stuck = self._sitting.standing.tally.counts[0, :, MISSES] >= _STUCK
        is_resting = self._sitting.day - standing.tally.last_practised[0] < _REST
        return np.where(is_resting, -1, is_stuck)

    def _gains(self, later: Floats, standing: Standing, day: float) -> Floats:
        """Return what a review of each skill on `day` adds, if the `later` ones follow."""
        planned = np.isfinite(later).sum(axis=1)
        first = np.maximum((later <= day).sum(axis=1), planned - _MOST_LATER)
        places = first[:, None] + np.arange((planned - first).max())
        coming = np.take_along_axis(later, np.minimum(places, later.shape[1] - 1), axis=1)
        skills = np.tile(np.arange(len(later)), 2)
        today = np.repeat([np.inf, day], len(later))
        days = np.column_stack([today, coming[skills]])
        correct = np.ones(len(skills), np.bool_)
        belief = standing.belief_for("model")
        recall = belief.logits_after(skills, days, correct, self._sitting.tests).chance()
        score = log_recall(recall) if self._course.scenario.objective == LOG_RECALL else recall
        idle, practised = score.reshape(2, -1)
        return np.asarray(practised - idle)

    def _days_by_skill(self, plan: list[list[int]]) -> Floats:
        """Return the days of each skill's reviews, in a row that ends with at least one inf."""
        listed: list[list[float]] = [[] for _ in range(self._course.scenario.skills)]
        for day, items in zip(self._days.tolist(), plan, strict=True):
            for skill in self._item_skills[items].ravel().tolist():
                if skill >= 0:
                    listed[skill].append(day)
        width = 1 + max(map(len, listed))
        return np.array([days + [np.inf] * (width - len(days)) for days in listed])


def _idle_times(standing: Standing, day: float) -> Floats:
    return np.minimum(day - standing.tally.last_practised.ravel(), 1e6)
