"""Turns quotas into a plan, in which each skill's reviews are evenly spaced, and improves on it.

`laid_out` only sorts the turns of fixed quotas. `filled_backwards` costs more and does better,
since it shares out the reviews again at each occasion.
"""

from itertools import product

import numpy as np

from teachenv.beliefs.appraisal import Appraisal
from teachenv.beliefs.outlook import Outlook
from teachenv.beliefs.projection import Timetables
from teachenv.plans.exchanges import exchanged
from teachenv.scenarios.tuned import Delays
from teachenv.simulation.prospects import Prospects
from teachenv.support.arrays import Array, Features, Floats, Ints
from teachenv.support.compiled import kernel, leaf

#: A skill's turns lie this far through their equal shares of the time...
_PHASE = 0.9
#: ...and later by this share of the whole, for a skill whose recall at the exam is most in doubt.
_DELAY_FOR_DOUBT = 0.2
#: A skill is supposed to get at most so many of the open occasions on each side of the next exam.
_MOST_BEFORE_EXAM = 5
_MOST_AFTER_EXAM = 1
#: In a sitting, one occasion is filled at a time for each so many skills.
_SKILLS_FOR_AN_OCCASION = 10


def laid_out(appraisal: Appraisal, occasions: int) -> Ints:
    """Return the skill for each of so many coming occasions, or -1, as (learners, occasions).

    The reviews that come before the next exam take the last occasions before it, and the others
    the last of all.
    """
    quota = appraisal.shares.quota
    gain = np.take_along_axis(appraisal.future.gains, quota[None], 0)[0]
    outlook = np.clip(appraisal.present.retention + gain, 0, 1)
    delay = _DELAY_FOR_DOUBT * 4 * outlook * (1 - outlook)
    before_exam = appraisal.quota_before_exam
    first_part = appraisal.occasions_before_exam.item()
    return np.hstack(
        [
            _in_turn(before_exam, delay, first_part),
            _in_turn(quota - before_exam, delay, occasions - first_part),
        ]
    )


def filled_backwards(prospects: Prospects, delays: Delays) -> Ints:
    """Return a plan like that of `laid_out`, made in one pass from the last occasion to the first.

    Each occasion goes to the skill with which the course scores most, if the reviews that are still
    to be placed are then shared out at their best, and evenly spaced. No choice is taken back.
    """
    appraisal = prospects.appraisal()
    history = prospects.history
    days = history.review_days[history.step : prospects.horizon.occasions_before[-1]]
    exam = appraisal.occasions_before_exam.item()
    learners, skills = appraisal.shares.quota.shape
    left = appraisal.moment.budget.astype(np.int64)
    meant_for_exam = appraisal.quota_before_exam.sum(axis=1)
    plan = np.full((learners, len(days)), -1)
    end = len(days)  # The occasions before this one are open.
    while end and left.any():
        if end > exam:
            before = np.minimum(meant_for_exam, left)
            before_exam = _window(days[:exam], before, delays.before_exam)
            nearest = _window(days[exam:end], np.maximum(left - before, 1), delays.nearest)
            splits = list(product(range(_MOST_BEFORE_EXAM + 1), range(_MOST_AFTER_EXAM + 1)))
        else:
            before_exam = nearest = _window(days[:end], left, delays.nearest)
            splits = [(0, reviews) for reviews in range(_MOST_BEFORE_EXAM + 1)]
        part_ends = len(days) if end > exam else exam
        schedules = _schedules(
            plan, days, end, part_ends, skills, np.array(splits), before_exam, nearest
        )
        without, with_review = _best_scores(prospects.outlook, history.day, schedules, splits)
        edge = _edges(without, with_review, left)

        in_sitting = end - days.searchsorted(days[end - 1])
        at_once = min(max(skills // _SKILLS_FOR_AN_OCCASION, 1), in_sitting)
        for skill in np.argsort(-edge, axis=1, kind="stable")[:, :at_once].T:
            # After the exam, an occasion stays empty if the review is worth more elsewhere.
            is_worth_it = (edge[np.arange(learners), skill] > 0) | (end <= exam) | (left >= end)
            is_used = is_worth_it & (left > 0)
            end -= 1
            plan[is_used, end] = skill[is_used]
            left -= is_used
    return plan


def searched(prospects: Prospects, ready: Floats, starts: list[Ints]) -> Ints:
    """Return the best plan that exchanges lead to, from any of the plans in `starts`.

    A plan covers the occasions before the last test. `ready` is as for `exchanged`.
    """
    history = prospects.history
    days = history.review_days[history.step : prospects.horizon.occasions_before[-1]]
    plans = []
    worths = []
    for plan in starts:
        is_ready = np.take_along_axis(ready, plan, axis=1) < days
        start = np.where(is_ready, plan, -1)
        plan, worth = exchanged(prospects.outlook, history.day, start, days, ready)
        plans.append(plan)
        worths.append(worth)
    best: Ints = np.array(plans)[np.argmax(worths, axis=0), np.arange(len(ready))]
    return best


def _in_turn(quota: Array, delay: Array, occasions: int) -> Ints:
    """Fill the last of some occasions with the skills' turns. The earliest may not fit in."""
    learners, skills = quota.shape
    review = np.arange(quota.max())[:, None]
    times = (review + _PHASE) / np.maximum(quota[:, None], 1) + delay[:, None]
    times = np.where(review < quota[:, None], times, -np.inf).reshape(learners, -1)
    times = np.pad(times, ((0, 0), (0, occasions)), constant_values=-np.inf)
    latest = times.argsort(axis=1, kind="stable")[:, times.shape[1] - occasions :]
    return np.where(np.take_along_axis(times, latest, axis=1) > -np.inf, latest % skills, -1)


def _window(days: Floats, reviews: Array, delay: float) -> Floats:
    """Return the days between which a skill's reviews are supposed to lie, as (learners, 2).

    All the `reviews` take the last of the `days`. Since not every skill can have the very last, the
    window closes early by the share `delay` of its length.
    """
    first = days[np.maximum(len(days) - 1 - reviews, 0)]
    return np.column_stack([first, days[-1] - delay * (days[-1] - first)])


@kernel
def _schedules(
    plan: Ints,
    days: Floats,
    end: int,
    part_ends: int,
    skills: int,
    splits: Ints,
    before_exam: Floats,
    nearest: Floats,
) -> Floats:
    """Return each cell's days under each split, without the last open occasion and then with it.

    A split counts reviews in the two windows. Those that `plan` has from `end` on follow them.
    """
    placed = np.zeros((len(plan), skills), np.int64)
    for b in range(len(plan)):
        for skill in plan[b]:
            placed[b, skill] += skill >= 0
    width = splits.sum(axis=1).max() + 1 + placed.max()
    schedules = np.full((len(plan), skills, 2, len(splits), width), np.inf)
    for b, skill in np.ndindex(placed.shape):
        own = np.flatnonzero(plan[b] == skill)
        following = days[own[0]] if len(own) and own[0] < part_ends else np.inf
        for takes_it, split in np.ndindex(2, len(splits)):
            row = schedules[b, skill, takes_it, split]
            early, late = splits[split]
            _space(row, early, before_exam[b], np.inf)
            _space(row[early:], late, nearest[b], days[end - 1] if takes_it else following)
            if takes_it:
                row[early + late] = days[end - 1]
            for place, occasion in enumerate(own):
                row[early + late + takes_it + place] = days[occasion]
    return schedules.reshape(placed.size, -1, width)


@leaf
def _space(row: Floats, reviews: int, window: Floats, following: float) -> None:
    """Fill in days that divide a window evenly, and keep as far from the `following` review."""
    for review in range(reviews):
        gap = min((window[1] - window[0]) / reviews, (following - window[0]) / (reviews + 1))
        row[review] = window[0] + (review + 1) * gap


def _best_scores(
    outlook: Outlook, today: float, schedules: Floats, splits: list[tuple[int, int]]
) -> Features:
    """Return each skill's best score with each number of reviews in the windows.

    The shape is (2, learners, skills, reviews): without the last open occasion, and with it.
    """
    projector = outlook.projector
    cells = projector.every_cell
    tests, weights = outlook.horizon.coming_tests(np.array([today]))
    left_to_chance = np.full(schedules.shape[1], np.nan)
    timetables = Timetables(
        np.full(len(cells), today), schedules, tests.repeat(len(cells), 0), left_to_chance
    )
    terms, _ = projector.project(cells, timetables, cells, wants_chances=False)
    recall = projector.recall(terms)
    by_skill = recall.reshape(2, len(splits), tests.size, outlook.belief.learners, -1)
    scores = outlook.horizon.score(by_skill, weights)
    gains = (scores - scores[0, 0]).astype(np.float32)
    totals = np.sum(splits, axis=1)
    return np.stack([gains[:, totals == n].max(axis=1) for n in range(totals.max() + 1)], axis=-1)


@kernel
def _edges(without: Features, with_review: Features, left: Ints) -> Floats:
    """Return what it adds to the best sharing of what is `left`, if a skill takes the occasion.

    The knapsack is solved exactly. A price is too coarse for the last few reviews.
    """
    learners, skills, counts = without.shape
    edge = np.full((learners, skills), -np.inf)
    for b in range(learners):
        reviews = left[b]
        of_first = _best_totals(without[b], reviews)
        of_last = _best_totals(without[b, ::-1], reviews)
        for skill, own in np.ndindex(skills, min(counts, reviews)):
            first = of_first[skill]
            last = of_last[skills - 1 - skill]
            spare = reviews - 1 - own
            of_others = np.float32(0)
            for n in range(spare + 1):
                of_others = max(of_others, first[n] + last[spare - n])
            total = with_review[b, skill, own] + of_others
            edge[b, skill] = max(edge[b, skill], total - of_first[skills, reviews])
    return edge


@kernel
def _best_totals(gains: Features, reviews: int) -> Features:
    """Return the most that the first 0, 1, 2... skills can gain from up to 0, 1, 2... reviews."""
    totals = np.zeros((len(gains) + 1, reviews + 1), np.float32)
    for skill, own in np.ndindex(gains.shape):
        gain = gains[skill, own]
        before = totals[skill]
        after = totals[skill + 1, own:]
        for n in range(len(after)):
            after[n] = max(after[n], before[n] + gain)
    return totals
