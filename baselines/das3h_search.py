"""The planner's compiled search for a DAS3H student: a beam builds a plan, annealing improves it.

A plan is scored by DAS3H on top of the counts that the past will leave in each window. With
drawn answers, each review counts as a fraction of a win, its chance of success.

A *sitting* is a day with reviews. `totals` holds the plan's wins and attempts on each skill before
each sitting, as an array of (K skills, S sittings + 1, 2).
"""

import math
from typing import NamedTuple

import numpy as np

from teachenv.students.das3h_kernels import ATTEMPT, WIN
from teachenv.support.arrays import Counts, Flags, Floats, Ints
from teachenv.support.compiled import inlined, kernel, leaf

#: The shares of the moves that swap two reviews, and that replace an item by a similar one. The
#: rest replace it by any item.
_SWAP_SHARE = 0.25
_SIMILAR_SHARE = 0.4
#: A similar item is the one that shares most skills, among so many that are drawn.
_ITEMS_COMPARED = 4
#: Two thirds of the swaps are with one of the next so many reviews.
_NEAR = 3
_SAME_VALUE = 1e-12
#: A skill's appraisal has its strength now, and what a win and a failure would add to retention.
_STRENGTH, _WIN_GAIN, _FAILURE_GAIN = range(3)


class Future(NamedTuple):
    """This is the rest of one student's course. Its T days are the S sittings, then the tests."""

    item_skills: Counts  # (J, M) of the items worth trying, in the order they become feasible
    item_offsets: Floats  # (J,) ability minus difficulty
    feasible: Ints  # (steps,) how many of those items are feasible
    sitting_of: Ints  # (steps,)
    test_offset: float  # Ability minus the difficulty of the test
    easiness: Floats  # (K,)
    weights: Floats  # (K, W, 2)
    counts: Counts  # (K, T, W, 2) without the plan
    log1p: Floats  # ln(1 + n) for each count n
    sittings: int
    sittings_by_day: Ints  # (T,) how many have been held
    first_in_window: Ints  # (T, W) the first sitting that each window holds
    shortest_window: Ints  # (T,) shorter ones hold nothing, whatever the plan
    answers_are_drawn: bool


@inlined
def _strength(future: Future, totals: Floats, k: int, day: int, held: int) -> float:
    """Return what skill k adds to a logit on a day, if only the first `held` sittings are held."""
    strength = future.easiness[k]
    last = min(held, future.sittings_by_day[day])
    for w in range(future.shortest_window[day], future.weights.shape[1]):
        first = np.uint64(min(future.first_in_window[day, w], last))
        for kind in (WIN, ATTEMPT):
            planned = totals[k, np.uint64(last), kind] - totals[k, first, kind]
            count = future.counts[k, day, w, kind] + planned
            whole = np.uint64(np.int64(count))
            value = future.log1p[whole]
            if future.answers_are_drawn:  # Exact in expectation when one win is uncertain.
                value += (count - whole) * (future.log1p[whole + np.uint64(1)] - value)
            strength += future.weights[k, w, kind] * value
    return float(strength)


@leaf
def _retention(future: Future, totals: Floats, k: int, held: int) -> float:
    """Return the mean recall of skill k on the tests, after the first `held` sittings."""
    total = 0.0
    days = len(future.sittings_by_day)
    for day in range(future.sittings, days):
        total += 1 / (1 + math.exp(-future.test_offset - _strength(future, totals, k, day, held)))
    return total / max(days - future.sittings, 1)


@inlined
def _win(logit: float, answers_are_drawn: bool) -> float:
    """Return how much of a win an answer with this logit counts as."""
    if answers_are_drawn:
        return 1 / (1 + math.exp(-logit))
    return 1.0 if logit > 0 else 0.0


@leaf
def _open_sitting(totals: Floats, sitting: int) -> None:
    """Start the totals after a sitting from those before it."""
    for k in range(len(totals)):
        totals[k, sitting + 1, WIN] = totals[k, sitting, WIN]
        totals[k, sitting + 1, ATTEMPT] = totals[k, sitting, ATTEMPT]


@leaf
def _appraise(future: Future, totals: Floats, k: int, sitting: int, out: Floats) -> None:
    """Put in `out[k]` the skill's strength now, and what a win or a failure would add."""
    held = sitting + 1
    wins = totals[k, held, WIN]
    attempts = totals[k, held, ATTEMPT]
    out[k, _STRENGTH] = _strength(future, totals, k, sitting, held)
    retention = _retention(future, totals, k, held)
    totals[k, held, ATTEMPT] = attempts + 1
    out[k, _FAILURE_GAIN] = _retention(future, totals, k, held) - retention
    totals[k, held, WIN] = wins + 1
    out[k, _WIN_GAIN] = _retention(future, totals, k, held) - retention
    totals[k, held, WIN] = wins
    totals[k, held, ATTEMPT] = attempts


@kernel
def beam_search(future: Future, width: int) -> Ints:
    """Return a plan, built by extending the `width` that would do best if no review followed."""
    steps = len(future.sitting_of)
    skills = len(future.easiness)
    item_skills = future.item_skills
    totals = np.zeros((1, skills, future.sittings + 1, 2))
    appraisals = np.zeros((1, skills, 3))
    values = np.zeros(1)
    plans = np.full((1, steps), -1)
    for step in range(steps):
        sitting = future.sitting_of[step]
        items = future.feasible[step]
        if step == 0 or sitting != future.sitting_of[step - 1]:
            for i in range(len(values)):
                _open_sitting(totals[i], sitting)
                for k in range(skills):
                    _appraise(future, totals[i], k, sitting, appraisals[i])
        if items == 0:
            continue
        wins, extended = _extensions(future, items, values, appraisals)
        kept = _best_distinct(extended, width)
        parents = kept // items
        totals = totals[parents]
        appraisals = appraisals[parents]
        plans = plans[parents]
        values = extended[kept]
        for i in range(len(kept)):
            plans[i, step] = kept[i] % items
            for k in item_skills[plans[i, step]]:
                if k >= 0:
                    totals[i, k, sitting + 1, WIN] += wins[kept[i]]
                    totals[i, k, sitting + 1, ATTEMPT] += 1
                    if step + 1 < steps and future.sitting_of[step + 1] == sitting:
                        _appraise(future, totals[i], k, sitting, appraisals[i])
    plan: Ints = plans[0]
    return plan


@kernel
def _extensions(
    future: Future, items: int, values: Floats, appraisals: Floats
) -> tuple[Floats, Floats]:
    """Return the win and the value of each partial plan followed by each item, flattened."""
    item_skills = future.item_skills
    item_offsets = future.item_offsets
    wins = np.empty(len(values) * items)
    extended = np.empty(len(values) * items)
    for i in range(len(values)):
        for item in range(items):
            logit = item_offsets[item]
            if_won = 0.0
            if_failed = 0.0
            for m in range(item_skills.shape[1]):
                k = item_skills[item, m]
                if k >= 0:
                    logit += appraisals[i, k, _STRENGTH]
                    if_won += appraisals[i, k, _WIN_GAIN]
                    if_failed += appraisals[i, k, _FAILURE_GAIN]
            win = _win(logit, future.answers_are_drawn)
            wins[i * items + item] = win
            extended[i * items + item] = values[i] + win * if_won + (1 - win) * if_failed
    return wins, extended


@kernel
def _best_distinct(values: Floats, count: int) -> Ints:
    """Return the places of the `count` highest values that differ, the best first.

    Equal values are one plan in another order, and would crowd out the rest.
    """
    best_values = np.full(count, -np.inf)
    best = np.full(count, -1)
    for i in range(len(values)):
        place = count
        while place > 0 and values[i] > best_values[place - 1] + _SAME_VALUE:
            place -= 1
        if place < count and (place == 0 or values[i] < best_values[place - 1] - _SAME_VALUE):
            for later in range(count - 1, place, -1):
                best_values[later] = best_values[later - 1]
                best[later] = best[later - 1]
            best_values[place] = values[i]
            best[place] = i
    return best[best >= 0]


@kernel
def anneal(future: Future, start: Ints, moves: int, temperature: float, seed: int) -> Ints:
    """Return the best plan met in `moves` changes to `start`."""
    np.random.seed(seed)  # The compiled generator, not NumPy's.
    steps = len(start)
    skills = len(future.easiness)
    plan = start.copy()
    trial = start.copy()
    best = start.copy()
    wins = np.zeros(steps)
    trial_wins = np.zeros(steps)
    retention = np.zeros(skills)
    trial_retention = np.zeros(skills)
    totals = np.zeros((skills, future.sittings + 1, 2))
    touched = np.ones(skills, np.bool_)
    value = _replay(future, plan, 0, touched, totals, wins, retention)
    best_value = value
    for move in range(moves):
        _copy(plan, trial)
        first_change = _propose(future, trial, touched)
        if first_change < 0:
            continue
        _copy(wins, trial_wins)
        _copy(retention, trial_retention)
        tried = _replay(future, trial, first_change, touched, totals, trial_wins, trial_retention)
        heat = temperature * (1 - move / moves) ** 2
        if tried >= value + heat * math.log(1 - np.random.random()):
            value = tried
            _copy(trial, plan)
            _copy(trial_wins, wins)
            _copy(trial_retention, retention)
            if value > best_value:
                best_value = value
                _copy(plan, best)
    return best


@leaf
def _copy(source: Floats | Ints, target: Floats | Ints) -> None:
    for i in range(len(source)):  # Slice assignment is far slower on short arrays.
        target[i] = source[i]


@leaf
def _replay(
    future: Future,
    plan: Ints,
    first_change: int,
    touched: Flags,
    totals: Floats,
    wins: Floats,
    retention: Floats,
) -> float:
    """Update `wins` and `retention` after a change to the `touched` skills; return the value.

    An answer that comes out differently touches its other skills in turn.
    """
    item_skills = future.item_skills
    held = 0
    for step in range(len(plan)):
        item = plan[step]
        sitting = future.sitting_of[step]
        if sitting == held:
            _open_sitting(totals, sitting)
            held += 1
        if item < 0:
            continue
        is_stale = False
        win = wins[step]
        for m in range(item_skills.shape[1]):
            is_stale |= (item_skills[item, m] >= 0) & touched[item_skills[item, m]]
        if is_stale and step >= first_change:
            logit = future.item_offsets[item]
            for m in range(item_skills.shape[1]):
                if item_skills[item, m] >= 0:
                    logit += _strength(future, totals, item_skills[item, m], sitting, held)
            win = _win(logit, future.answers_are_drawn)
        for m in range(item_skills.shape[1]):
            k = item_skills[item, m]
            if k >= 0:
                touched[k] |= win != wins[step]
                totals[k, held, WIN] += win
                totals[k, held, ATTEMPT] += 1
        wins[step] = win
    value = 0.0
    for k in range(len(retention)):
        if touched[k]:
            retention[k] = _retention(future, totals, k, held)
        value += retention[k]
    return value


@leaf
def _propose(future: Future, plan: Ints, touched: Flags) -> int:
    """Swap two reviews or replace one, and mark the `touched` skills.

    Return the first step that changed, or -1 for none.
    """
    item_skills = future.item_skills
    steps = len(plan)
    step = int(np.random.random() * steps)
    kind = np.random.random()
    old = plan[step]
    new = old
    if old < 0:
        return -1
    if kind < _SWAP_SHARE:
        reach = steps - step if kind < _SWAP_SHARE / 3 else _NEAR
        later = min(step + 1 + int(np.random.random() * reach), steps - 1)
        if plan[later] < future.feasible[step]:
            new = plan[later]
            plan[later] = old
    else:
        most_shared = -1  # Of a few items, the most alike makes the smallest change.
        for _ in range(_ITEMS_COMPARED if kind < _SWAP_SHARE + _SIMILAR_SHARE else 1):
            item = int(np.random.random() * future.feasible[step])
            shared = 0
            for m in range(item_skills.shape[1]):
                for n in range(item_skills.shape[1]):
                    k = item_skills[old, n]
                    shared += (k >= 0) & (k == item_skills[item, m])
            if shared > most_shared and item != old:
                new = item
                most_shared = shared
    plan[step] = new
    for k in range(len(touched)):
        touched[k] = False
    for item in (old, new):
        for m in range(item_skills.shape[1]):
            if item_skills[item, m] >= 0:
                touched[item_skills[item, m]] = True
    return step if new != old else -1
