"""A sweep goes through the days in order, and chooses each day's reviews by some priority.

A greedy teacher acts as if no review followed, and so does worse than going round the skills when
each needs several. The search therefore starts from such a round. Each further sweep takes the
reviews that add most, given those that the last sweep put on the later days.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from teachenv.plans.problem import Problem
from teachenv.plans.rehearsal import Rehearsal
from teachenv.support.arrays import Counts, Flags, Floats, Ints
from teachenv.support.compiled import kernel

#: Gives a number for each cell, from where the cells stand and the day.
Priority = Callable[[Rehearsal, float], Floats]

#: A review is weighed against only so many of its skill's later ones, the last.
_MOST_LATER = 20
#: In days: what a skill that was never practised counts as.
_LONGEST_IDLE = 1e6
#: Gains that agree to so many decimals are equal. The rest may depend on the size of the batch.
_DECIMALS = 13


class Sweeps:
    """Makes and improves plans that use the same occasions.

    Args:
        start: the learners as they are now.
        is_used: which of the (B, occasions) get a review.
        repeats: whether an item may come more than once in a day.
        urgency: a priority that comes before all others today.
    """

    def __init__(
        self,
        start: Rehearsal,
        is_used: Flags,
        repeats: bool = True,
        urgency: Priority | None = None,
    ) -> None:
        self._start = start
        self._problem = start.problem
        self._is_used = is_used
        self._repeats = repeats
        self._urgency = urgency

    def round_of_skills(self) -> Ints:
        """Return the plan that always takes the skills that have been idle longest."""
        return self._sweep(_idle_times)

    def greedy(self) -> Ints:
        """Return the plan that always takes the reviews that would add most if none followed."""
        return self.improved(np.full(self._is_used.shape, -1), sweeps=1)

    def improved(self, plan: Ints, sweeps: int) -> Ints:
        """Choose each day of `plan` again, at most `sweeps` times or until nothing changes."""
        for _ in range(sweeps):
            before = plan
            plan = self._sweep(partial(_gains, _days_by_cell(self._problem, plan)))
            if np.array_equal(plan, before):
                break
        return plan

    def _sweep(self, priority: Priority) -> Ints:
        now = self._start.branch(self._start.cells)
        plan = np.full(self._is_used.shape, -1)
        days, firsts, counts = np.unique(self._problem.days, return_index=True, return_counts=True)
        for day, first, count in zip(days.tolist(), firsts, counts, strict=True):
            occasions = slice(first, first + count)
            plan[:, occasions] = self._day(now, day, self._is_used[:, occasions], priority)
            now.memories = self._problem.belief.shortened(now.memories)
        return plan

    def _day(self, now: Rehearsal, day: float, is_used: Flags, priority: Priority) -> Ints:
        """Choose and rehearse a day's items, in turns of items that share no skill.

        The gains of such items add up, so a turn needs them worked out only once.
        """
        problem = self._problem
        items = np.full(is_used.shape, -1)
        is_left = np.ones(problem.ready.shape, np.bool_)
        luck = np.random.default_rng(int(day) % 2**32)
        while True:
            is_empty = is_used & (items < 0)
            is_open = is_left & problem.open_items(day, now.has_won)
            if not (is_empty.any(axis=1) & is_open.any(axis=1)).any():
                return items
            order = self._best_first(now, day, priority, luck)
            _fill(items, is_empty, order, is_open, problem.item_skills, problem.belief.skills)
            learners, occasions = np.nonzero(is_empty & (items >= 0))
            chosen = items[learners, occasions]
            is_left[learners, chosen] = self._repeats
            now.review_items(learners, chosen, np.full(len(chosen), day))

    def _best_first(
        self, now: Rehearsal, day: float, priority: Priority, luck: np.random.Generator
    ) -> Ints:
        """Sort each learner's items by urgency, by the skills that they open, and by priority."""
        problem = self._problem
        tie_breaks = np.broadcast_to(luck.random(problem.ready.shape[1]), problem.ready.shape)
        keys = [tie_breaks, self._by_item(priority(now, day), 0).sum(axis=2).round(_DECIMALS)]
        if problem.has_prerequisites:
            waiting = np.where(now.has_won, 0.0, problem.prerequisites.dependents)
            keys.append(self._by_item(waiting, 0).max(axis=2))
        if self._urgency is not None and day == problem.today:
            keys.append(self._by_item(self._urgency(now, day), -np.inf).max(axis=2))
        return np.asarray(np.lexsort(keys)[:, ::-1])

    def _by_item(self, by_cell: Floats, padding: float) -> Floats:
        """Return the values of each item's skills, as (B, items, M)."""
        skills = self._problem.item_skills
        first_cells = np.arange(len(skills))[:, None, None] * self._problem.belief.skills
        return np.where(skills >= 0, by_cell.take(first_cells + skills), padding)


def _idle_times(now: Rehearsal, day: float) -> Floats:
    return np.minimum(day - now.memories.last_practised, _LONGEST_IDLE)


def _gains(planned: Floats, now: Rehearsal, day: float) -> Floats:
    """Return what a review of each cell on `day` adds, if its later `planned` ones follow."""
    problem = now.problem
    cells = np.flatnonzero(np.tile(problem.introduction_days < day, problem.belief.learners))
    twice = np.append(cells, cells)  # First without that review, and then with it.
    trial = now.branch(twice)
    days = np.column_stack([np.repeat([-np.inf, day], len(cells)), planned[twice]])
    is_coming = days > day
    is_coming[len(cells) :, 0] = True
    for column in np.flatnonzero(is_coming.any(axis=0)):
        rows = np.flatnonzero(is_coming[:, column])
        trial.review_skills(rows, days[rows, column])
    idle, reviewed = trial.finish(np.arange(len(twice))).reshape(2, -1)
    gains = np.zeros(len(now.cells))
    gains[cells] = reviewed - idle
    return gains


def _days_by_cell(problem: Problem, plan: Ints) -> Floats:
    """Return the days of each cell's last reviews, in a row that is padded in front with -inf."""
    belief = problem.belief
    learners, occasions = np.nonzero(plan >= 0)
    review, cells = belief.cells_of(learners, plan[learners, occasions])
    order = np.argsort(cells, kind="stable")
    cells = cells[order]
    days = problem.days[occasions[review[order]]]
    from_end = cells.searchsorted(cells, "right") - np.arange(len(cells))
    width = min(from_end.max(initial=0), _MOST_LATER)
    is_kept = from_end <= width
    by_cell = np.full((belief.learners * belief.skills, width), -np.inf)
    by_cell[cells[is_kept], width - from_end[is_kept]] = days[is_kept]
    return by_cell


@kernel
def _fill(
    items: Ints, is_empty: Flags, order: Ints, is_open: Flags, item_skills: Counts, skills: int
) -> None:
    """Put each learner's first open items that share no skill into their empty occasions."""
    for learner in range(len(items)):
        occasions = np.flatnonzero(is_empty[learner])
        is_taken = np.zeros(skills, np.bool_)
        filled = 0
        for item in order[learner]:
            if filled == len(occasions):
                break
            fits = is_open[learner, item]
            for skill in item_skills[learner, item]:
                fits &= skill < 0 or not is_taken[skill]
            if fits:
                items[learner, occasions[filled]] = item
                filled += 1
                for skill in item_skills[learner, item]:
                    if skill >= 0:
                        is_taken[skill] = True
