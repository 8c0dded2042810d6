"""Simulated annealing: plans are changed at random, and a loss is put up with less and less.

In a round, each learner's plan gets several moves at once. They touch different groups of skills,
so each is kept or undone by itself. Every move keeps the number of reviews. All learners get the
same luck, so the batch changes no plan.
"""

from typing import NamedTuple

import numpy as np

from teachenv.plans.rehearsal import Rehearsal
from teachenv.support.arrays import Counts, Flags, Floats, Ints
from teachenv.support.compiled import kernel, leaf

#: A review gets another item; two items trade all their reviews; two occasions swap their items;
#: or a review moves to another occasion, and those between make room.
_REPLACE, _TRADE, _SWAP, _SHIFT = range(4)
_SHARES_OF_KINDS = (0.3, 0.15, 0.4, 0.15)
#: A plan must be better by this much, since less may depend on the size of the batch.
_SAME_VALUE = 1e-12


class _Rules(NamedTuple):
    """What a move must know of the problem, in the form that a kernel takes."""

    item_skills: Counts
    groups: Ints
    ready: Floats
    days: Floats
    #: The items for the first occasion. On later ones, the prerequisites may have been met.
    is_open_now: Flags


def anneal(
    start: Rehearsal, plans: list[Ints], rounds: int, temperature: float, rng: np.random.Generator
) -> Ints:
    """Return the best plan met in so many rounds of moves, from the best of `plans`.

    `temperature` is the typical loss that is put up with at first, in one skill's recall.
    """
    problem = start.problem
    is_open_now = problem.open_items(problem.days[0], problem.has_won)
    rules = _Rules(problem.item_skills, problem.groups, problem.ready, problem.days, is_open_now)
    moves = min(problem.belief.skills, len(problem.days))
    plan, values = _best_of(start, plans)
    best = plan.copy()
    best_total = _total(values)
    for number in range(rounds):
        kinds = rng.choice(len(_SHARES_OF_KINDS), moves, p=_SHARES_OF_KINDS)
        tried, move_of_occasion, move_of_skill = _moved(plan, rules, kinds, rng.random((moves, 2)))
        tried_values = start.value(tried, wanted=move_of_skill >= 0)

        heat = temperature * (1 - number / rounds) ** 2
        gains = _sum_by_move(tried_values - values, move_of_skill, moves)
        is_kept = np.zeros((len(plan), moves + 1), np.bool_)  # The last column is for no move.
        is_kept[:, :-1] = gains >= -rng.exponential(heat, moves) - _SAME_VALUE
        learners = np.arange(len(plan))[:, None]
        plan = np.where(is_kept[learners, move_of_occasion], tried, plan)
        values = np.where(is_kept[learners, move_of_skill], tried_values, values)

        total = _total(values)
        is_best = total > best_total + _SAME_VALUE
        best[is_best] = plan[is_best]
        best_total[is_best] = total[is_best]
    return best


def _best_of(start: Rehearsal, plans: list[Ints]) -> tuple[Ints, Floats]:
    """Return each learner's best plan among some, and each skill's value under it."""
    every_skill = np.ones(start.problem.has_won.shape, np.bool_)
    values = np.array([start.value(plan, every_skill) for plan in plans])
    totals = _total(values)
    best = (totals >= totals.max(axis=0) - _SAME_VALUE).argmax(axis=0)
    learners = np.arange(len(best))
    return np.array(plans)[best, learners], values[best, learners]


def _total(values: Floats) -> Floats:
    """Sum over the skills. Unlike `sum`, `cumsum` adds in one order whatever the batch."""
    return values.cumsum(axis=-1)[..., -1]


def _sum_by_move(by_skill: Floats, move_of_skill: Ints, moves: int) -> Floats:
    """Return, for each learner and move, the sum over the skills that the move touches."""
    learners, skills = np.nonzero(move_of_skill >= 0)
    places = learners * moves + move_of_skill[learners, skills]
    sums = np.bincount(places, by_skill[learners, skills], len(by_skill) * moves)
    return sums.reshape(-1, moves).astype(np.float64)


@kernel
def _moved(plan: Ints, rules: _Rules, kinds: Ints, luck: Floats) -> tuple[Ints, Ints, Ints]:
    """Make every move that keeps the rules and touches no group that an earlier one has.

    Return the new plans, and the move that touched each occasion and each skill, or -1 for none.
    """
    tried = plan.copy()
    move_of_occasion = np.full(plan.shape, -1)
    move_of_skill = np.full(rules.groups.shape, -1)
    changed = np.empty(plan.shape[1], np.int64)
    new_items = np.empty(plan.shape[1], np.int64)
    for learner in range(len(plan)):
        row = tried[learner]
        reviews = np.flatnonzero(row >= 0)
        move_of_group = np.full(rules.groups.shape[1], -1)
        for move in range(len(kinds) if len(reviews) else 0):
            at = reviews[int(luck[move, 0] * len(reviews))]
            if move_of_occasion[learner, at] >= 0:
                continue
            items = rules.ready.shape[1]
            count = _propose(row, at, kinds[move], luck[move, 1], items, changed, new_items)
            if not _is_allowed(rules, learner, row, changed[:count], new_items, move_of_group):
                continue
            if (move_of_occasion[learner][changed[:count]] >= 0).any():
                continue
            for place, occasion in enumerate(changed[:count]):
                for item in (row[occasion], new_items[place]):
                    for skill in rules.item_skills[learner, item]:
                        if item >= 0 and skill >= 0:
                            move_of_group[rules.groups[learner, skill]] = move
                row[occasion] = new_items[place]
                move_of_occasion[learner, occasion] = move
        for skill, group in enumerate(rules.groups[learner]):
            move_of_skill[learner, skill] = move_of_group[group]
    return tried, move_of_occasion, move_of_skill


@leaf
def _propose(
    row: Ints, at: int, kind: int, luck: float, items: int, changed: Ints, new_items: Ints
) -> int:
    """List the occasions that a move of the review `at` changes, and their new items.

    Return how many there are.
    """
    item = row[at]
    other_item = int(luck * items)
    # Near occasions are tried more often than far ones.
    distance = 1 + int((2 * luck - 1) ** 2 * len(row))
    to = (at + distance if luck > 0.5 else at - distance) % len(row)
    direction = 1 if to > at else -1
    count = 0
    for occasion in range(len(row)):
        new = row[occasion]
        if kind == _REPLACE:
            if occasion == at:
                new = other_item
        elif kind == _TRADE:
            if new == item:
                new = other_item
            elif new == other_item:
                new = item
        elif occasion == to:
            new = item
        elif kind == _SWAP:
            if occasion == at:
                new = row[to]
        elif min(at, to) <= occasion <= max(at, to):
            new = row[occasion + direction]
        if new != row[occasion]:
            changed[count] = occasion
            new_items[count] = new
            count += 1
    return count


@leaf
def _is_allowed(
    rules: _Rules, learner: int, row: Ints, changed: Ints, new_items: Ints, move_of_group: Ints
) -> bool:
    """Return whether a move's items are open on their days, and its groups are still untouched."""
    for place, occasion in enumerate(changed):
        new = new_items[place]
        if new >= 0:
            if rules.ready[learner, new] >= rules.days[occasion]:
                return False
            if occasion == 0 and not rules.is_open_now[learner, new]:
                return False
        for item in (row[occasion], new):
            for skill in rules.item_skills[learner, item]:
                if item >= 0 and skill >= 0 and move_of_group[rules.groups[learner, skill]] >= 0:
                    return False
    return True
