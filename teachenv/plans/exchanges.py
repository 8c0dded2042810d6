"""A fast search among plans whose reviews are of one skill each. It keeps any exchange that helps.

A skill's score depends only on the days of its own reviews. So a table is kept of what each skill
would score with one review taken away, one added, or both, and an exchange between two skills is
worth the sum of two entries. Only the skills that have changed are worked out again.
"""

import numpy as np

from teachenv.beliefs.outlook import Outlook
from teachenv.beliefs.projection import Timetables
from teachenv.support.arrays import Flags, Floats, Ints, ordered_sum
from teachenv.support.compiled import kernel, leaf

#: In a pass each skill takes part in at most one exchange.
_MOST_PASSES = 60
#: In one skill's recall: an exchange must gain this much.
_LEAST_GAIN = 1e-5
#: So many schedules are worked out at once, which bounds the space.
_SCHEDULES_AT_ONCE = 2**14


def exchanged(
    outlook: Outlook, today: float, plan: Ints, days: Floats, ready: Floats
) -> tuple[Ints, Floats]:
    """Return a plan that no swap, move or handover of one review improves, and what it scores.

    Args:
        plan: (learners, occasions) the skills to start from, with -1 for no review.
        days: the day of each of those occasions.
        ready: (learners, skills) the day after which each skill can be reviewed.
    """
    plan = plan.copy()
    learners, occasions = plan.shape
    skills = ready.shape[1]
    distinct_days, day_of_occasion = np.unique(days, return_inverse=True)
    # A learner's table has a row without each occasion's review, and then a row for each skill as
    # it is. It has a column for a further review on each day, and a last one for none.
    added_days = np.append(distinct_days, np.inf)
    table = np.zeros((learners, occasions + skills, len(added_days)))
    has_changed = np.ones(ready.shape, np.bool_)
    for passes_left in range(_MOST_PASSES, -1, -1):
        owner, row, skill, kept_days = _rows_to_renew(plan, days, has_changed)
        scores = _scores(outlook, today, owner * skills + skill, kept_days, added_days)
        table[owner, row] = np.where(ready[owner, skill, None] < added_days, scores, -np.inf)
        table[owner, row, -1] = scores[:, -1]
        may_improve = np.asarray(has_changed.any(axis=1)) & (passes_left > 0)
        has_changed = _exchange(plan, table, day_of_occasion, may_improve)
        if not has_changed.any():
            break
    return plan, ordered_sum(table[:, occasions:, -1])


def _scores(
    outlook: Outlook, today: float, cells: Ints, kept_days: Floats, added_days: Floats
) -> Floats:
    """Return what each cell scores with its kept reviews and each added one, as (cells, added)."""
    projector = outlook.projector
    tests, weights = outlook.horizon.coming_tests(np.array([today]))
    left_to_chance = np.full(len(added_days), np.nan)
    scores = np.empty((len(cells), len(added_days)))
    lengths = np.isfinite(kept_days).sum(axis=1)
    # Schedules that go side by side should be about as long.
    pieces = -(-scores.size // _SCHEDULES_AT_ONCE)
    for rows in np.array_split(lengths.argsort(), min(pieces, len(cells))):
        days = _with_each(kept_days[rows, : lengths[rows[-1]] + 1], added_days)
        count = len(rows)
        timetables = Timetables(np.full(count, today), days, tests.repeat(count, 0), left_to_chance)
        terms, _ = projector.project(cells[rows], timetables, np.arange(count), wants_chances=False)
        recall = projector.recall(terms, cells[rows])
        scores[rows] = outlook.horizon.score(recall[:, :, None], weights)[:, 0].T
    return scores


@kernel
def _with_each(kept_days: Floats, added_days: Floats) -> Floats:
    """Put each added day into each sorted row, which ends in inf: (rows, added, days)."""
    rows, width = kept_days.shape
    days = np.empty((rows, len(added_days), width))
    for row in range(rows):
        for column, added in enumerate(added_days):
            earlier = -np.inf
            for place in range(width):
                days[row, column, place] = min(max(added, earlier), kept_days[row, place])
                earlier = kept_days[row, place]
    return days


@kernel
def _rows_to_renew(plan: Ints, days: Floats, has_changed: Flags) -> tuple[Ints, Ints, Ints, Floats]:
    """List the rows whose skills have changed: each one's learner, place, skill and days."""
    occasions = plan.shape[1]
    reviews = np.zeros(has_changed.shape, np.int64)
    for b in range(len(plan)):
        for skill in plan[b]:
            reviews[b, skill] += skill >= 0
    count = ((reviews + 1) * has_changed).sum()
    owner, row, skill_of_row = np.empty((3, count), np.int64)
    kept_days = np.full((count, reviews.max() + 1), np.inf)
    n = 0
    for b, skill in zip(*has_changed.nonzero()):  # noqa: B905 (numba has no `strict`)
        own = np.flatnonzero(plan[b] == skill)
        for left_out in range(len(own) + 1):
            owner[n] = b
            row[n] = own[left_out] if left_out < len(own) else occasions + skill
            skill_of_row[n] = skill
            for place, occasion in enumerate(own):
                if place != left_out:
                    kept_days[n, place - (place > left_out)] = days[occasion]
            n += 1
    return owner, row, skill_of_row, kept_days


@kernel
def _exchange(plans: Ints, tables: Floats, day_of: Ints, may_improve: Flags) -> Flags:
    """Make one pass of exchanges, the most promising first. Return the skills that took part."""
    occasions = plans.shape[1]
    has_changed = np.zeros((len(plans), tables.shape[1] - occasions), np.bool_)
    promise = np.empty(occasions)
    for b in np.flatnonzero(may_improve):
        plan = plans[b]
        for at in range(occasions):
            promise[at] = _best_exchange(plan, tables[b], day_of, has_changed[b], at)[0]
        for at in np.argsort(-promise, kind="mergesort"):
            if promise[at] < _LEAST_GAIN:
                break
            gain, to, skill = _best_exchange(plan, tables[b], day_of, has_changed[b], at)
            if gain >= _LEAST_GAIN:
                for touched in (plan[at], plan[to], skill):
                    has_changed[b, touched] |= touched >= 0
                plan[at] = plan[to]
                plan[to] = skill
    return has_changed


@leaf
def _best_exchange(
    plan: Ints, table: Floats, day_of: Ints, has_changed: Flags, at: int
) -> tuple[float, int, int]:
    """Return the best use of the review `at`: its gain, and the occasion and skill that it gets.

    Any review that was on that occasion takes the place of this one.
    """
    occasions = len(plan)
    own = plan[at]
    best = 0.0, at, own
    if own < 0 or has_changed[own]:
        return best
    before = table[occasions + own, -1]
    for to in range(occasions):
        other = plan[to]
        moved = table[at, day_of[to]] - before
        if other < 0:
            best = (moved, to, own) if moved > best[0] else best
        elif other != own and not has_changed[other]:
            swapped = moved + table[to, day_of[at]] - table[occasions + other, -1]
            best = (swapped, to, own) if swapped > best[0] else best
        if other < 0 or to == at:
            for heir in range(len(has_changed)):
                inherited = table[occasions + heir, day_of[to]] - table[occasions + heir, -1]
                handed_over = inherited + table[at, -1] - before
                if handed_over > best[0] and heir != own and not has_changed[heir]:
                    best = handed_over, to, heir
    return best
