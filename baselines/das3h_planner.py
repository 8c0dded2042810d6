"""The planner's fast path for the paper's DAS3H courses, which prepares das3h_search.py's arrays.

The search of teachenv/plans/ can do the same job, but the paper's items have several skills each.
It can then try only one move at a time, and so finds worse plans in many times as long.
"""

from collections.abc import Iterator

import numpy as np

from teachenv import View
from teachenv.beliefs.belief import Belief
from teachenv.plans.problem import Problem
from teachenv.students.das3h import Das3h, inside_windows
from teachenv.students.das3h_kernels import ATTEMPT
from teachenv.students.das3h_memory import window_counts
from teachenv.support.arrays import Counts, Floats, Ints

from .das3h_search import Future, anneal, beam_search

_MOVES_PER_BEAM_ENTRY = 40
_MOST_FLOATS_IN_BEAM = 2**24
#: The share of the budget for planning again after an answer.
_REPLAN_SHARE = 0.1
#: In one skill's retention, so that it suits any number of skills.
_TEMPERATURE = 0.015


def suits(belief: Belief) -> bool:
    """Return whether the mean student of a belief follows DAS3H's own equation.

    That of a subclass may not, nor that of a Tutor's belief that learns the weights.
    """
    return type(belief.prior.average.model) is Das3h and not len(belief.prior.varied)


def search(view: View, problem: Problem, budget: int, is_first: bool) -> Ints:
    """Return each student's item for each remaining step, or -1 for no review."""
    moves = budget if is_first else int(budget * _REPLAN_SHARE)
    seeds = (view.random()[:, 0] * 2**32).astype(np.int64)
    plans = []
    for (items, future), seed in zip(_futures(view, problem), seeds, strict=True):
        floats_per_entry = 2 * view.skills * (future.sittings + 1) + len(items)
        width = min(moves // _MOVES_PER_BEAM_ENTRY, _MOST_FLOATS_IN_BEAM // floats_per_entry)
        plan = beam_search(future, max(width, 1))
        plan = anneal(future, plan, moves, _TEMPERATURE, seed)
        plans.append(np.where(plan >= 0, items[plan], -1))
    return np.array(plans)


def _futures(view: View, problem: Problem) -> Iterator[tuple[Ints, Future]]:
    """Yield, for each student, the items worth trying and the search's picture of the future."""
    students, memory = view.model.snapshot()
    assert isinstance(students.model, Das3h)
    windows = students.model.windows
    easiness = students.each("easiness") + students.parameters.get("level", 0)
    weights = np.stack([students.each("win_weights"), students.each("attempt_weights")], axis=-1)

    sittings, sitting_of = np.unique(problem.days, return_inverse=True)
    days = np.concatenate([sittings, problem.tests[problem.tests >= problem.today]])
    ages = days[:, None] - sittings
    sittings_by_day = (ages >= 0).sum(axis=1)
    first_in_window = (~inside_windows(ages, windows)).sum(axis=1)
    lessons = _coming_lessons(problem, days, windows)
    log1p = np.log1p(np.arange(len(view.review_days) + view.attempts.max() + 4))

    for student, difficulty in enumerate(view.model.item_difficulty):
        counts = window_counts(memory, student, days)
        counts[..., ATTEMPT] += lessons
        is_in_use = counts.any(axis=(0, 3)) | (first_in_window < sittings_by_day[:, None])
        item_skills = problem.item_skills[student]
        ready = problem.ready[student]
        offered = np.flatnonzero(problem.offered[student])
        items = offered[_extreme_items(item_skills[offered], difficulty[offered])]
        items = items[np.argsort(ready[items], kind="stable")]
        future = Future(
            item_skills=item_skills[items],
            item_offsets=students.ability[student] - difficulty[items],
            feasible=ready[items].searchsorted(problem.days),
            sitting_of=sitting_of,
            test_offset=students.ability[student] - view.model.test_difficulty,
            easiness=easiness[student],
            weights=weights[student],
            counts=counts,
            log1p=log1p,
            sittings=len(sittings),
            sittings_by_day=sittings_by_day,
            first_in_window=first_in_window,
            shortest_window=is_in_use.argmax(axis=1),
            answers_are_drawn=view.answers_are_drawn,
        )
        yield items, future


def _extreme_items(item_skills: Counts, difficulty: Floats) -> Ints:
    """Return the easiest and the hardest item of each set of skills.

    The others offer no outcome that one of those two does not.
    """
    order = np.lexsort((difficulty, *item_skills.T))
    differs = (item_skills[order][1:] != item_skills[order][:-1]).any(axis=1)
    is_first_or_last = np.append(True, differs) | np.append(differs, True)
    return np.compress(is_first_or_last, order)


def _coming_lessons(problem: Problem, days: Floats, windows: Floats) -> Ints:
    """Count the attempts that introductions yet to come will add, as (skills, days, windows)."""
    is_coming = (problem.introduction_days > problem.today) & problem.introductions_are_attempts
    ages = days - problem.introduction_days[:, None]
    has_come = is_coming[:, None] & (ages >= 0)
    return (has_come[..., None] & inside_windows(ages, windows)).astype(np.int64)
