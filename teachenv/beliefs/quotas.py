"""Shares out the reviews that are left among the skills, by putting a price on a review.

At a given *price*, a skill asks for the number of reviews that gains it most, less what they cost.
The price is raised until all that is asked for fits the budget. What a skill then gets is its
*quota*. This is the knapsack problem, solved by its Lagrange multiplier.
"""

from typing import NamedTuple

import numpy as np

from teachenv.scenarios.prerequisites import Prerequisites
from teachenv.support.arrays import Flags, Floats, Ints
from teachenv.support.compiled import kernel, leaf

#: The price is looked for between the best gain for a unit of cost, and this share of it.
_LOWEST_PRICE = 1e-4
_BISECTIONS = 11
_TOLERANCE = 1e-9


class Shares(NamedTuple):
    """How the budgets of B learners are shared among their K skills."""

    #: (B,) what a unit of the budget is worth, in one skill's recall.
    price: Floats
    #: (B, K) the reviews that each skill gets.
    quota: Ints
    #: (B, K) the most that one or more reviews would gain a skill, less their price. It is
    #: negative for a skill that is not worth any.
    surplus: Floats


class Chains(NamedTuple):
    """What a right answer on each skill would open. Each array is (B, K), and 0 after one."""

    #: The surplus of the skills that wait for it, less the price of opening them in turn.
    prize: Floats
    #: The quotas of the skills that wait for it, directly or through others.
    waiting: Floats


def share_out(gains: Floats, costs: Floats, budget: Floats) -> Shares:
    """Return the price, and each skill's quota and surplus.

    Args:
        gains, costs: (B, N, K) what 0 to N - 1 reviews of each skill gain and cost in all. Both
            start at 0, and the costs rise.
        budget: (B,) what each learner has left, in the unit of the costs.
    """
    return Shares(*_share_out(gains, costs, budget))


def along_chains(
    prerequisites: Prerequisites, has_won: Flags, shares: Shares, tries: Floats
) -> Chains:
    """Pass the surplus and the quota of each closed skill back to the skills that it waits for.

    A skill that waits for several splits them evenly. `tries` is the (B, K) number of reviews
    expected until a right answer, and those beyond a skill's quota are charged at the price.
    """
    pairs = prerequisites.pairs
    # A skill has fewer dependents than any that it waits for, and so is settled before them.
    pairs = pairs[prerequisites.dependents[pairs[:, 1]].argsort(kind="stable")]
    return Chains(*_along_chains(pairs, has_won, *shares, tries))


@kernel
def _share_out(gains: Floats, costs: Floats, budget: Floats) -> tuple[Floats, Ints, Floats]:
    learners, _, skills = gains.shape
    price = np.zeros(learners)
    quota = np.zeros((learners, skills), np.int64)
    surplus = np.zeros((learners, skills))
    eager = np.zeros(skills, np.int64)
    for b in range(learners):
        gain = gains[b]
        cost = costs[b]
        high = _best_ratio(gain, cost) + _TOLERANCE
        low = high * _LOWEST_PRICE
        for _ in range(_BISECTIONS):
            middle = np.sqrt(low * high)
            if _demand(gain, cost, middle, eager, surplus[b]) > budget[b] + _TOLERANCE:
                low = middle
            else:
                high = middle
        price[b] = high
        _demand(gain, cost, low, eager, surplus[b])
        left = budget[b] + _TOLERANCE - _demand(gain, cost, high, quota[b], surplus[b])

        # Skills that are equally good all drop out at one price. Let in as many as fit.
        for k in range(skills):
            extra = cost[eager[k], k] - cost[quota[b, k], k]
            if extra <= left:
                quota[b, k] = eager[k]
                left -= extra
        _spend_the_rest(gain, cost, left, quota[b])
    return price, quota, surplus


@leaf
def _best_ratio(gain: Floats, cost: Floats) -> float:
    best = 0.0
    for n in range(1, len(gain)):
        for k in range(gain.shape[1]):
            best = max(best, gain[n, k] / cost[n, k])
    return best


@leaf
def _demand(gain: Floats, cost: Floats, price: float, quota: Ints, surplus: Floats) -> float:
    """Fill in what each skill asks for at a price, and return what all of that costs."""
    total = 0.0
    for k in range(len(quota)):
        best = -np.inf
        reviews = 0
        for n in range(1, len(gain)):
            net = gain[n, k] - price * cost[n, k]
            reviews = n if net > best else reviews
            best = net if net > best else best
        reviews *= best > 0
        surplus[k] = best
        quota[k] = reviews
        total += cost[reviews, k]
    return total


@leaf
def _spend_the_rest(gain: Floats, cost: Floats, left: float, quota: Ints) -> None:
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
    pairs: Ints, has_won: Flags, price: Floats, quota: Ints, surplus: Floats, tries: Floats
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
