"""The planner's search for any kind of student: simulated annealing, on all students at once.

They all get the same luck, so the batch changes no plan. Every move keeps the number of reviews.
"""

import numpy as np

from teachenv.support.arrays import Floats, Ints

from .future import Future

#: In units of one skill's recall.
_TEMPERATURE = 0.08


def anneal(future: Future, plans: list[Ints], moves: int, rng: np.random.Generator) -> Ints:
    """From the best of `plans`."""
    values = np.array([future.value(plan) for plan in plans])
    rows = np.arange(len(plans[0]))
    start = _total(values).argmax(axis=0)
    plan = np.array(plans)[start, rows]
    value = values[start, rows]
    best = plan.copy()
    best_value = _total(value)
    items = future.item_skills.shape[1]
    for number in range(moves):
        temperature = _TEMPERATURE * (1 - number / moves) ** 2
        if future.is_separable and number % 2:
            tried, partners = _moved_in_pairs(plan, items, rng)
            gains = (tried_value := future.value(tried)) - value
            luck = rng.standard_exponential(size=(items,))[np.minimum(partners, np.arange(items))]
            is_taken = gains + gains[:, partners] >= -temperature * luck
            plan = np.where(is_taken[rows[:, None], plan], tried, plan)
        else:
            tried_value = future.value(tried := _moved(plan, items, rng))
            is_taken = _total(tried_value - value)[:, None] >= -rng.exponential(temperature)
            plan = np.where(is_taken, tried, plan)
        value = np.where(is_taken, tried_value, value)
        is_best = _total(value) > best_value
        best[is_best] = plan[is_best]
        best_value[is_best] = _total(value)[is_best]
    return np.asarray(best)


def _total(values: Floats) -> Floats:
    return values.cumsum(axis=-1)[..., -1]


def _moved(plan: Ints, items: int, rng: np.random.Generator) -> Ints:
    """One review is shifted, swapped or given another item, or two items trade all theirs."""
    is_used = plan >= 0
    rows = np.arange(len(plan))
    steps = np.arange(plan.shape[1])
    at = (is_used.cumsum(axis=1) > (rng.random() * is_used.sum(axis=1))[:, None]).argmax(axis=1)
    kind = rng.integers(4)
    old = plan[rows, at, None]
    new = rng.integers(items)
    if kind == 0:
        return np.where((steps == at[:, None]) & is_used, new, plan)
    if kind == 1:
        return np.where(is_used, np.where(plan == old, new, np.where(plan == new, old, plan)), -1)
    # Near occasions are tried more often than far ones.
    to = (at + rng.choice([-1, 1]) * (1 + int(rng.random() ** 2 * len(steps)))) % len(steps)
    is_between = (steps >= np.minimum(at, to)[:, None]) & (steps <= np.maximum(at, to)[:, None])
    order = steps + is_between * np.sign(to - at)[:, None] * (kind == 2)
    if kind == 3:
        order[rows, at] = to
    order[rows, to] = at
    return np.take_along_axis(plan, order, axis=1)


def _moved_in_pairs(plan: Ints, items: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Independent skills are paired off, and each pair makes a move that is judged by itself.

    One gives the other a review, they swap one, or they trade all. Also gives each one's partner.
    """
    first, second = rng.permutation(items)[: items // 2 * 2].reshape(2, -1)
    partners = np.append(np.arange(items), -1)
    kinds = np.zeros(items + 1, np.int64)
    partners[first] = second
    partners[second] = first
    kinds[first] = kinds[second] = rng.choice(3, len(first), p=(0.35, 0.5, 0.15))
    rows = np.arange(len(plan))[:, None]
    order = rng.permutation(plan.shape[1])
    chosen = np.zeros((len(plan), items + 1), np.int64)
    chosen[rows, plan[:, order]] = order
    gives = (kinds == 1) | np.isin(np.arange(items + 1), first)
    is_chosen = chosen[rows, plan] == np.arange(plan.shape[1])
    is_moved = (kinds[plan] == 2) | (is_chosen & gives[plan])
    return np.where(is_moved, partners[plan], plan), partners[:-1]
