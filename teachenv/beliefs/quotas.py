"""Shares out the reviews that are left among the skills, by putting a price on a review.

At a given *price*, a skill asks for the number of reviews that gains it most, less what they cost.
The price is raised until all that is asked for fits the budget. What a skill then gets is its
*quota*. This is the knapsack problem, solved by its Lagrange multiplier.
"""

from typing import NamedTuple

import numpy as np

from teachenv.scenarios.prerequisites import Prerequisites
from teachenv.support.arrays import Array, Counts, Features, Flags, Floats, Ints
from teachenv.support.compiled import inlined, kernel, leaf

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


class Locks(NamedTuple):
    """What keeps some skills of B learners closed."""

    #: (n, 2) a skill, and one that waits for it. Each skill waits before it is waited for.
    pairs: Ints
    #: (B, K) whether each skill has had a right answer, and the reviews expected until one.
    has_won: Flags
    tries: Features

    @classmethod
    def of(cls, prerequisites: Prerequisites, has_won: Flags, tries: Array) -> "Locks":
        # Read from the end of the chains: a skill has fewer dependents than any that it waits for.
        pairs = prerequisites.pairs
        order = np.lexsort((pairs[:, 1], prerequisites.dependents[pairs[:, 1]]))
        return cls(pairs[order], has_won, tries.astype(np.float32, copy=False))


class Chains(NamedTuple):
    """What a right answer on each skill would open. Each array is (B, K)."""

    #: The reviews expected until a right answer.
    tries: Features
    #: The surplus of the skills that wait for it, less the price of opening them in turn.
    prize: Floats
    #: The reviews meant for the skills that wait for it. It is 0 if they are not worth the tries.
    waiting: Floats


def share_out(gains: Features, costs: Features, budget: Floats) -> Shares:
    """Return the price, and each skill's quota and surplus.

    Args:
        gains, costs: (N, B, K) what 0 to N - 1 reviews of each skill gain and cost in all. Both
            start at 0, and the costs rise.
        budget: (B,) what each learner has left, in the unit of the costs.
    """
    return _shared(gains, costs, budget, _NO_LOCKS)[0]


def share_along_chains(
    gains: Features, costs: Features, budget: Floats, locks: Locks
) -> tuple[Shares, Chains]:
    """Share out as `share_out` does, where some skills must first be opened.

    A closed skill's surplus is a prize for those that it waits for, which split it evenly. A skill
    is tried until it is right if its prize pays for that. If not, those behind it get no quota.
    """
    shares, demand = _shared(gains, costs, budget, locks)
    shape = shares.quota.shape
    return shares, Chains(locks.tries, demand.prize.reshape(shape), demand.waiting.reshape(shape))


class _Demand(NamedTuple):
    """What is asked for at some prices. Each array but the last has an entry for each cell."""

    price: Features
    quota: Counts
    surplus: Features
    cost: Features
    prize: Floats
    waiting: Floats
    #: What each learner would spend.
    spent: Floats


_NO_LOCKS = Locks(np.empty((0, 2), np.int64), np.empty((0, 0), bool), np.empty((0, 0), np.float32))


def _shared(
    gains: Features, costs: Features, budget: Floats, locks: Locks
) -> tuple[Shares, _Demand]:
    counts, learners, skills = gains.shape
    cells = learners * skills
    price, surplus, cost = np.zeros((3, cells), np.float32)
    prize, waiting = np.zeros((2, cells))
    quota = np.zeros(cells, np.int32)
    demand = _Demand(price, quota, surplus, cost, prize, waiting, np.zeros(learners))
    found = _bisect(gains.reshape(counts, -1), costs.reshape(counts, -1), budget, locks, demand)
    return Shares(found, quota.reshape(learners, -1), surplus.reshape(learners, -1)), demand


@kernel
def _bisect(
    gain: Features, cost: Features, budget: Floats, locks: Locks, demand: _Demand
) -> Floats:
    """Return each learner's price, and fill in `demand` at it. Each column is a cell."""
    learners = len(budget)
    skills = gain.shape[1] // learners
    unmet = np.zeros(locks.has_won.shape)
    for b in range(len(unmet)):
        for needed, closed in locks.pairs:
            unmet[b, closed] += not locks.has_won[b, needed]

    high = _best_ratios(gain, cost, learners) + _LEAST_PRICE
    low = high * _LOWEST_PRICE
    for _ in range(_BISECTIONS):
        middle = np.sqrt(low * high)
        _ask(gain, cost, middle, locks, unmet, demand)
        for b in range(learners):
            is_too_low = demand.spent[b] > budget[b] + _TOLERANCE
            low[b] = middle[b] if is_too_low else low[b]
            high[b] = high[b] if is_too_low else middle[b]
    if len(locks.pairs):  # A chain is taken or left as a whole, so something may be left over.
        _ask(gain, cost, high, locks, unmet, demand)
        return high

    _ask(gain, cost, low, locks, unmet, demand)
    eager = demand.quota.copy()
    _ask(gain, cost, high, locks, unmet, demand)
    quota = demand.quota
    for b in range(learners):
        # Skills that are equally good all drop out at one price. Let in as many as fit.
        own = slice(b * skills, (b + 1) * skills)
        left = budget[b] + _TOLERANCE - demand.spent[b]
        for cell in range(own.start, own.stop):
            extra = cost[eager[cell], cell] - cost[quota[cell], cell]
            if extra <= left:
                quota[cell] = eager[cell]
                left -= extra
        _spend_the_rest(gain[:, own], cost[:, own], left, quota[own])
    return high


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
def _ask(
    gain: Features, cost: Features, price: Floats, locks: Locks, unmet: Floats, demand: _Demand
) -> None:
    """Fill in what each cell asks for at its learner's price, and what each learner would spend."""
    cell_price, quota, surplus, cell_cost, _, _, spent = demand
    skills = len(quota) // len(price)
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
    for b in range(len(unmet)):
        _follow_chains(gain, cost, b, locks, unmet[b], demand)
    for b in range(len(price)):
        total = 0.0
        for k in range(skills):
            total += cell_cost[np.uint64(b * skills + k)]
        spent[b] = total


@leaf
def _follow_chains(
    gain: Features, cost: Features, b: int, locks: Locks, unmet: Floats, demand: _Demand
) -> None:
    """Add to one learner's demand the tries that pay, and take away the skills that stay closed."""
    pairs, has_won, tries = locks
    first = b * len(unmet)
    for cell in range(first, first + len(unmet)):
        demand.prize[cell] = 0
        demand.waiting[cell] = 0

    # Backwards along the chains: what is each closed skill worth, if it is opened?
    for i in range(len(pairs)):
        needed = pairs[i, 0]
        closed = pairs[i, 1]
        if not has_won[b, needed]:
            cell = first + closed
            _, worth, spent = _if_opened(gain, cost, cell, tries[b, closed], demand)
            demand.prize[first + needed] += worth / unmet[closed]
            demand.waiting[first + needed] += spent / unmet[closed]
    for skill in range(len(unmet)):
        cell = first + skill
        opens, _, spent = _if_opened(gain, cost, cell, tries[b, skill], demand)
        demand.waiting[cell] *= opens
        demand.cost[cell] = spent - demand.waiting[cell]

    # Forwards: a skill gets nothing if one that it waits for is not worth the tries.
    for i in range(len(pairs) - 1, -1, -1):
        needed = pairs[i, 0]
        closed = pairs[i, 1]
        if not has_won[b, needed] and demand.waiting[first + needed] == 0:
            demand.quota[first + closed] = 0
            demand.cost[first + closed] = 0
            demand.waiting[first + closed] = 0


@inlined
def _if_opened(
    gain: Features, cost: Features, cell: int, tries: float, demand: _Demand
) -> tuple[bool, float, float]:
    """Return whether an open skill should open others, and the surplus and cost of them all."""
    own_surplus = max(np.float64(demand.surplus[cell]), 0.0)
    own_cost = np.float64(demand.cost[cell])
    surplus = own_surplus
    spent = own_cost
    if tries > demand.quota[cell]:  # The tries take the place of its own reviews.
        spent = np.float64(tries * cost[1, cell])
        surplus = gain[min(int(tries), len(gain) - 1), cell] - demand.price[cell] * spent
        surplus = min(surplus, own_surplus)
    if demand.prize[cell] > own_surplus - surplus:
        return True, surplus + demand.prize[cell], spent + demand.waiting[cell]
    return False, own_surplus, own_cost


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
