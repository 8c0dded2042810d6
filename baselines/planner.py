"""A search over whole sequences of items, for a student whose parameters are known.

Its score is that of the best plan found. It is not a proven bound.
"""

import copy
from collections.abc import Iterator
from typing import Self

import numpy as np

from teachenv import InputError, Scenario, Teacher, View
from teachenv.students.das3h import Das3h, inside_windows
from teachenv.students.das3h_kernels import ATTEMPT
from teachenv.students.das3h_memory import window_counts
from teachenv.students.log_recall import LOG_RECALL
from teachenv.support.arrays import Counts, Floats, Ints
from teachenv.support.errors import whole_number

from . import annealing
from .future import Future
from .search import Course, anneal, beam_search

DEFAULT_BUDGET = 5_000
MAX_BUDGET = 10_000_000
MAX_CELLS = 2_000_000
_MOVES_PER_BEAM_ENTRY = 40
_MOST_FLOATS_IN_BEAM = 2**24
#: The share of the budget for planning again after an answer.
_REPLAN_SHARE = 0.1
_TEMPERATURE = 0.015  # In units of one skill's retention, so that it suits any number of skills.


class Planner(Teacher):
    """`budget` is the number of annealing moves for each student. It also widens the beam."""

    actions = "item"
    knowledge = "full"
    is_ceiling = True
    _is_compiled = True
    _rules = (False, False)

    def __init__(self, budget: int = DEFAULT_BUDGET) -> None:
        self.budget = whole_number("budget", budget, 1, MAX_BUDGET)

    def _for_scenario(self, scenario: Scenario) -> Self:
        """The paper's courses have a compiled search of their own."""
        teacher = copy.copy(self)
        calendar = scenario.calendar
        teacher._rules = scenario.objective == LOG_RECALL, calendar.reads_first
        is_plain = not (any(teacher._rules) or scenario.rules.has_open_assumptions)
        teacher._is_compiled = is_plain and scenario.student == "das3h"
        return teacher

    def check(self, scenario: Scenario) -> None:
        calendar = scenario.calendar
        rules = scenario.rules
        if rules.extra_skill_cost or rules.wrong_answer_cost or rules.miss_rate or rules.spillover:
            raise InputError(
                "The planner cannot plan for costs, absences or spillover. Leave it out."
            )
        days = len(calendar.practice_days) + len(calendar.readings[scenario.objective])
        if days * max(days, scenario.skills) > MAX_CELLS:
            raise InputError(
                f"The planner takes up to {MAX_CELLS:,} days x skills (or days x days), and this "
                f"scenario has {days:,} days and {scenario.skills:,} skills. Use greedy-multi."
            )

    def reset(self, view: View) -> None:
        self._plan: Ints | None = None
        self._planned_at = 0

    def act(self, view: View) -> Ints:
        if self._plan is None:
            self._plan = self._search(view, self.budget)
        elif view.answers_are_drawn or self._was_overruled(view, self._plan):
            self._plan = self._search(view, int(self.budget * _REPLAN_SHARE))
        return self._plan[:, view.step - self._planned_at]

    def _was_overruled(self, view: View, plan: Ints) -> bool:
        """Whoever drives an environment with this teacher may take other actions."""
        past = view.past_items
        done = view.step - self._planned_at
        is_open = np.take_along_axis(view.action_mask, plan[:, done, None], axis=1)[:, 0]
        is_barred = bool(((plan[:, done] >= 0) & ~is_open).any())
        return is_barred or not np.array_equal(past[:, past.shape[1] - done :], plan[:, :done])

    def _search(self, view: View, moves: int) -> Ints:
        """(B, remaining steps)"""
        done = view.step - self._planned_at
        self._planned_at = view.step
        # A Tutor that has learnt DAS3H's weights has a memory of another model.
        if not self._is_compiled or not isinstance(view.model.snapshot()[1].model, Das3h):
            future = Future(view, *self._rules)
            steps = len(view.review_days)
            plans = [] if self._plan is None else [self._plan[:, done:]]
            # A wrong answer can leave a skill closed, and the rest of a plan in ruins.
            plans += future.first_plans() if not plans or len(view.prerequisites) else []
            moves = self.budget // (1 if self._plan is None else steps)
            return annealing.anneal(future, plans, moves, np.random.default_rng(view.step))
        seeds = (view.random()[:, 0] * 2**32).astype(np.int64)
        plans = []
        for (items, course), seed in zip(_courses(view), seeds, strict=True):
            widest = _MOST_FLOATS_IN_BEAM // (2 * view.skills * (course.sittings + 1) + len(items))
            plan = beam_search(course, max(1, min(moves // _MOVES_PER_BEAM_ENTRY, widest)))
            plan = anneal(course, plan, moves, _TEMPERATURE, seed)
            plans.append(np.where(plan >= 0, items[plan], -1))
        return np.array(plans)


def _courses(view: View) -> Iterator[tuple[Ints, Course]]:
    """For each student, the items worth trying and the search's picture of the future."""
    students, memory = view.model.snapshot()
    assert isinstance(students.model, Das3h)
    ability = students.ability
    easiness = students.each("easiness")
    windows = students.model.windows
    weights = np.stack([students.each("win_weights"), students.each("attempt_weights")], axis=-1)
    easiness += students.parameters.get("level", 0)
    review_days = view.review_days[view.step :]
    sittings, sitting_of = np.unique(review_days, return_inverse=True)
    days = np.concatenate([sittings, view.objective_days[view.objective_days >= view.day]])
    ages = days[:, None] - sittings
    sittings_by_day = (ages >= 0).sum(axis=1)
    first_in_window = (~inside_windows(ages, windows)).sum(axis=1)
    introductions = _coming_introductions(view, days, windows) * view.introductions_are_attempts
    log1p = np.log1p(np.arange(len(view.review_days) + view.attempts.max() + 4))
    for b, difficulty in enumerate(view.model.item_difficulty):
        counts = window_counts(memory, b, days)
        counts[..., ATTEMPT] += introductions
        is_in_use = counts.any(axis=(0, 3)) | (first_in_window < sittings_by_day[:, None])
        item_skills = view.item_skills[b]
        ready = np.where(item_skills >= 0, view.introduction_days[item_skills], 0).max(axis=1)
        offered = np.flatnonzero(view.action_mask[b] | (ready >= view.day))  # A tutor may bar some.
        offered = offered if len(offered) else np.arange(len(ready))
        items = offered[_extreme_items(item_skills[offered], difficulty[offered])]
        items = items[np.argsort(ready[items], kind="stable")]
        yield (
            items,
            Course(
                item_skills=item_skills[items],
                item_offsets=ability[b] - difficulty[items],
                feasible=ready[items].searchsorted(review_days),
                sitting_of=sitting_of,
                test_offset=ability[b] - view.model.test_difficulty,
                easiness=easiness[b],
                weights=weights[b],
                counts=counts,
                log1p=log1p,
                sittings=len(sittings),
                sittings_by_day=sittings_by_day,
                first_in_window=first_in_window,
                shortest_window=is_in_use.argmax(axis=1),
                answers_are_drawn=view.answers_are_drawn,
            ),
        )


def _extreme_items(item_skills: Counts, difficulty: Floats) -> Ints:
    """The easiest and hardest of each set of skills: the rest offer no other outcome."""
    order = np.lexsort((difficulty, *item_skills.T))
    differs = (item_skills[order][1:] != item_skills[order][:-1]).any(axis=1)
    return np.compress(np.append(True, differs) | np.append(differs, True), order)


def _coming_introductions(view: View, days: Floats, windows: Floats) -> Ints:
    """(K, T, W) 1 where a skill's introduction, still to come, will be in a window."""
    ages = days - view.introduction_days[:, None]
    is_coming = (view.introduction_days > view.day)[:, None] & (ages >= 0)
    return (is_coming[..., None] & inside_windows(ages, windows)).astype(np.int64)
