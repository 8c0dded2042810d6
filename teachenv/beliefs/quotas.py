"""Shares out the reviews that are left among the skills, by putting a price on a review.

At a given *price*, a skill asks for the number of reviews that gains it most, less what they cost.
The price is raised until all that is asked for fits the budget. What a skill then gets is its
*quota*. This is the knapsack problem, solved by its Lagrange multiplier.
"""

from typing import NamedTuple

import numpy as np

from teachenv.scenarios.prerequisites import Prerequisites
from teachenv.support.arrays import Array, Counts, Features, Flags, Floats, Ints
from teachenv.support.compiled import kernel, leaf

#: The price is looked for between the best gain for a unit of cost, and this share of it.
_LOWEST_PRICE = 1e-4
_BISECTIONS = 11
#: Where no review gains anything, the price is still above 0.
_LEAST_PRICE = 1e-9
_TOLERANCE = 1e-9


class Shares(NamedTuple):
    """How the budgets of B learners are shared among their K skills."""

    #: (B,) what a unit of the budget is worth, in one skill's recall.
    price: Floats
    #: (B, K) the reviews that each skill gets.
    quota: Counts
    #: (B, K) the most that one or more reviews would gain a skill, less their price. It is
    #: negative for a skill that is not worth any.
    surplus: Features


class Chains(NamedTuple):
    """What a right answer on each skill would open. Each array is (B, K)."""

    #: The reviews expected until a right answer.
    tries: Array
    #: The surplus of the skills that wait for it, less the price of opening them in turn.
    prize: Floats
    #: The quotas of the skills that wait for it, directly or through others.
    waiting: Floats


def share_out(gains: Features, costs: Features, budget: Floats) -> Shares:
    """Return the price, and each skill's quota and surplus.

    Args:
        gains, costs: (N, B, K) what 0 to N - 1 reviews of each skill gain and cost in all. Both
            start at 0, and the costs rise.
        budget: (B,) what each learner has left, in the unit of the costs.
    """
    counts, learners, skills = gains.shape
    by_cell = counts, learners * skills
    price, quota, surplus = _share_out(gains.reshape(by_cell), costs.reshape(by_cell), budget)
    return Shares(price, quota.reshape(learners, skills), surplus.reshape(learners, skills))


def along_chains(
    prerequisites: Prerequisites, has_won: Flags, shares: Shares, tries: Array
) -> Chains:
    """Pass the surplus and the quota of each closed skill back to the skills that it waits for.

    A skill that waits for several splits them evenly. `tries` is the (B, K) number of reviews
    expected until a right answer, and those beyond a skill's quota are charged at the price.
    """
    pairs = prerequisites.pairs
    # A skill has fewer dependents than any that it waits for, and so is settled before them.
    pairs = pairs[prerequisites.dependents[pairs[:, 1]].argsort(kind="stable")]
    return Chains(tries, *_along_chains(pairs, has_won, *shares, tries))


@kernel
def _share_out(gain: Features, cost: Features, budget: Floats) -> tuple[Floats, Counts, Features]:
    """Bisect for all the learners together. Each column of `gain` and `cost` is a cell."""
    learners = len(budget)
    cells = gain.shape[1]
    skills = cells // learners
    quota = np.zeros(cells, np.int32)
    surplus = np.zeros(cells, np.float32)
    scratch = np.empty((2, cells), np.float32)
    spent = np.empty(learners)

    high = _best_ratios(gain, cost, learners) + _LEAST_PRICE
    low = high * _LOWEST_PRICE
    for _ in range(_BISECTIONS):
        middle = np.sqrt(low * high)
        _demand(gain, cost, middle, scratch, quota, surplus, spent)
        for b in range(learners):
            is_too_low = spent[b] > budget[b] + _TOLERANCE
            low[b] = middle[b] if is_too_low else low[b]
            high[b] = high[b] if is_too_low else middle[b]
    eager = np.zeros(cells, np.int32)
    _demand(gain, cost, low, scratch, eager, surplus, spent)
    _demand(gain, cost, high, scratch, quota, surplus, spent)

    for b in range(learners):
        # Skills that are equally good all drop out at one price. Let in as many as fit.
        own = slice(b * skills, (b + 1) * skills)
        left = budget[b] + _TOLERANCE - spent[b]
        for cell in range(own.start, own.stop):
            extra = cost[eager[cell], cell] - cost[quota[cell], cell]
            if extra <= left:
                quota[cell] = eager[cell]
                left -= extra
        _spend_the_rest(gain[:, own], cost[:, own], left, quota[own])
    return high, quota, surplus


@kernel
def _best_ratios(gain: Features, cost: Features, learners: int) -> Floats:
    """Return the most that each learner can gain for a unit of cost."""
    best = np.zeros(gain.shape[1], np.float32)
    for n in range(1, len(gain)):
        for cell in range(len(best)):
            ratio = gain[n, cell] / cost[n, cell]
            best[cell] = ratio if ratio > best[cell] else best[cell]
    return np.array([np.float64(row.max()) for row in best.reshape(learners, -1)])


@leaf
def _demand(
    gain: Features,
    cost: Features,
    price: Floats,
    scratch: Features,
    quota: Counts,
    surplus: Features,
    spent: Floats,
) -> None:
    """Fill in what each cell asks for at its learner's price, and what each learner would spend."""
    skills = len(quota) // len(price)
    cell_price = scratch[0]
    cell_cost = scratch[1]
    for b in range(len(price)):
        for k in range(skills):
            cell_price[np.uint64(b * skills + k)] = price[b]
    surplus.fill(-np.inf)
    for n in range(1, len(gain)):
        gains = gain[n]
        costs = cost[n]
        for cell in range(len(quota)):
            net = gains[cell] - cell_price[cell] * costs[cell]
            is_better = net > surplus[cell]
            quota[cell] = np.int32(n) if is_better else quota[cell]
            cell_cost[cell] = costs[cell] if is_better else cell_cost[cell]
            surplus[cell] = net if is_better else surplus[cell]
    for cell in range(len(quota)):
        quota[cell] = quota[cell] if surplus[cell] > 0 else np.int32(0)
        cell_cost[cell] = cell_cost[cell] if surplus[cell] > 0 else np.float32(0)
    for b in range(len(price)):
        total = 0.0
        for k in range(skills):
            total += cell_cost[np.uint64(b * skills + k)]
        spent[b] = total


@leaf
def _spend_the_rest(gain: Features, cost: Features, left: float, quota: Counts) -> None:
    """Raise quotas while that fits into what is `left`, the best gain for its cost first."""
    while left > 2 * _TOLERANCE:
        best = 0.0
        skill = reviews = -1
        for k, held in enumerate(quota):
            for n in range(held + 1, len(gain)):
                extra = cost[n, k] - cost[held, k]
                if extra > left:
                    break
                if gain[n, k] - gain[held, k] > best * extra:
                    best = (gain[n, k] - gain[held, k]) / extra
                    skill = k
                    reviews = n
        if skill < 0:
            return
        left -= cost[reviews, skill] - cost[quota[skill], skill]
        quota[skill] = reviews


@kernel
def _along_chains(
    pairs: Ints, has_won: Flags, price: Floats, quota: Counts, surplus: Features, tries: Array
) -> tuple[Floats, Floats]:
    prize = np.zeros(has_won.shape)
    waiting = np.zeros(has_won.shape)
    unmet = np.empty(has_won.shape[1])
    for b in range(len(has_won)):
        unmet[:] = 0
        for needed, closed in pairs:
            unmet[closed] += not has_won[b, needed]
        for needed, closed in pairs:
            if not has_won[b, needed]:
                opening = price[b] * max(tries[b, closed] - quota[b, closed], 0)
                worth = max(surplus[b, closed], 0) + max(prize[b, closed] - opening, 0)
                prize[b, needed] += worth / unmet[closed]
                waiting[b, needed] += (quota[b, closed] + waiting[b, closed]) / unmet[closed]
    return prize, waiting
