"""Sets of items as bit sets, and the compiled loops over them.

`items_of` (C, words, K + 1) holds the items of each skill, in column k + 1. Column 0, which the
padding -1 selects, holds every item. `feasible` is (C, words).
"""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from teachenv.support.arrays import Bits, Counts, Flags, Floats, Ints
from teachenv.support.compiled import inlined, kernel, leaf

_NONE = np.uint64(0)
_ONE = np.uint64(1)


@intrinsic  # type: ignore[untyped-decorator]
def bit_count(typing_context: Any, word: Any) -> Any:
    """The number of 1s in a word: a processor instruction that numba has no name for."""
    return numba.int64(numba.uint64), lambda context, builder, _, words: builder.ctpop(*words)


@inlined
def _nth_bit(word: np.uint64, n: int) -> int:
    """A bisection with no branches."""
    place = 0
    for width in (32, 16, 8, 4, 2, 1):
        below = bit_count((word >> np.uint64(place)) & ((_ONE << np.uint64(width)) - _ONE))
        beyond = n >= below
        place += width * beyond
        n -= below * beyond
    return place


@leaf
def index(item_skills: Counts, items_of: Bits) -> None:
    """Fill `items_of`, which starts as zeros."""
    banks, items, width = item_skills.shape
    for c in range(banks):
        for word in range(items_of.shape[1]):
            count = min(64, items - 64 * word)
            columns = items_of[c, word]
            listed = item_skills[c, 64 * word : 64 * word + count]
            for m in range(width):
                for j in range(count):
                    columns[np.uint64(listed[j, m] + 1)] |= _ONE << np.uint64(j)
            columns[0] = ~_NONE >> np.uint64(64 - count)


@leaf
def mark_feasible(
    items_of: Bits, introduction_days: Floats, day: float, feasible: Bits, skills: Flags
) -> int:
    """Fill `feasible`, and `skills` (C, K) with those that some feasible item holds.

    Gives the number of words up to the last with a feasible item, so that searches stop there.
    """
    words = 1
    for c in range(len(items_of)):
        for k in range(len(introduction_days)):
            skills[c, k] = False
        for word in range(feasible.shape[1]):
            bits = items_of[c, word, 0]
            for k in range(len(introduction_days)):
                if introduction_days[k] >= day:
                    bits &= ~items_of[c, word, k + 1]
            feasible[c, word] = bits
            if bits:
                words = max(words, word + 1)
                for k in range(len(introduction_days)):
                    skills[c, k] |= (items_of[c, word, k + 1] & bits) != 0
    return words


@leaf
def draw_containing(
    items_of: Bits,
    feasible: Bits,
    row: Ints,
    sets: Counts,
    chosen: Ints,
    draws: Floats,
    candidates: Bits,
    items: Ints,
) -> None:
    for b in range(len(row)):
        c = np.uint64(row[b])
        a = chosen[b]
        total = 0
        for word in range(len(candidates)):
            bits = feasible[c, word]
            if bits:
                for m in range(sets.shape[1]):
                    bits &= items_of[c, word, np.uint64(sets[a, m] + 1)]
            candidates[word] = bits
            total += bit_count(bits)
        place = skip = int(draws[b] * total)
        passed = found = 0
        for word in range(len(candidates) - 1):
            count = bit_count(candidates[word])
            passed += count
            found += passed <= place
            skip -= count * (passed <= place)
        item = 64 * found + _nth_bit(candidates[np.uint64(found)], skip)
        items[b] = item if (total > 0) & (sets[a, 0] >= 0) else -1


@kernel
def select_skills(
    items_of: Bits,
    feasible: Bits,
    row: Ints,
    open_skills: Flags,
    priority: Floats,
    width: int,
    candidates: Bits,
) -> Counts:
    words = len(candidates)
    skills = priority.shape[1]
    chosen = np.full((len(row), width), -1, np.int32)
    closed = np.empty(skills, np.bool_)
    for b in range(len(row)):
        c = np.uint64(row[b])
        for word in range(words):
            candidates[word] = feasible[c, word]
        for k in range(skills):
            closed[k] = not open_skills[b, k]
        for m in range(width):
            best = -1
            for k in range(skills):
                if closed[k] or (best >= 0 and priority[b, k] <= priority[b, best]):
                    continue
                shared = _NONE if m else _ONE
                for word in range(words if m else 0):
                    shared |= candidates[word] & items_of[c, word, k + 1]
                if shared:
                    best = k
                else:
                    closed[k] = True
            if best < 0:
                break
            chosen[b, m] = best
            closed[best] = True
            for word in range(words):
                candidates[word] &= items_of[c, word, best + 1]
    return chosen
