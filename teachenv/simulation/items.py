"""Which items are feasible, and the draw of one that fits the teacher's choice of skills.

Sets of items are bit sets. Skills are (.., M) numbers padded with -1, and item -1 is no item.
"""

import numpy as np

from teachenv.support.arrays import Bits, Counts, Flags, Floats, Ints
from teachenv.support.compiled import inlined, kernel

_NONE, _ONE = np.uint64(0), np.uint64(1)


class ItemBank:
    """The q-matrices of a batch: one for each run, or one for all (C in shapes)."""

    def __init__(self, item_skills: Counts, run: Ints, introduction_days: Floats) -> None:
        self.item_skills = item_skills  # (C, J, M)
        self.row = np.minimum(run, len(item_skills) - 1)  # (B,) each student's q-matrix
        # An item is feasible after `ready` (C, J), the day its last skill is introduced.
        self._items_of, self.ready, self.skill_ready = _index(item_skills, introduction_days)
        self._feasible_day = -np.inf
        self._feasible = np.zeros((len(item_skills), self._items_of.shape[2]), np.uint64)

    def set_ready(self, sets: Counts) -> Floats:
        """(C, A) the day after which some item holds each set of skills."""
        return _set_ready(self._items_of, self.ready, sets)

    def draw_containing(self, skills: Counts, day: float, draws: Floats) -> Ints:
        """(B,) an item, uniform among the feasible ones that hold each student's skills."""
        return _draw_containing(self._items_of, self._feasible_on(day), self.row, skills, draws)

    def select_skills(self, priority: Floats, day: float) -> Counts:
        """(B, M) Algorithm 3: take skills by falling priority while a feasible item holds all."""
        width = self.item_skills.shape[2]
        return _select_skills(self._items_of, self._feasible_on(day), self.row, priority, width)

    def describe(self, items: Ints, difficulty: Floats, run: Ints) -> tuple[Counts, Floats]:
        """The skills (B, M) of each student's item, and its entry (B,) in `difficulty`."""
        return _describe(self.item_skills, self.row, difficulty, run, items)

    def open_on(self, ready: Floats, day: float) -> Flags:
        """(B, n) feasibility, from (C, n) days such as `ready`."""
        is_open = ready < day
        return is_open if len(ready) == len(self.row) else is_open[self.row]

    def _feasible_on(self, day: float) -> Bits:
        if day != self._feasible_day:
            self._feasible_day = day
            _mark_feasible(self.ready, day, self._feasible)
        return self._feasible


@inlined
def _bit_count(word: np.uint64) -> int:
    count = 0
    while word:  # The compiler turns this loop into one instruction.
        word &= word - _ONE
        count += 1
    return count


@inlined
def _lowest_bit(word: np.uint64) -> int:
    return _bit_count(~word & (word - _ONE))


@kernel
def _index(item_skills: Counts, introduction_days: Floats) -> tuple[Bits, Floats, Floats]:
    banks, items, width = item_skills.shape
    items_of = np.zeros((banks, len(introduction_days), (items + 63) // 64), np.uint64)
    ready = np.empty((banks, items))
    skill_ready = np.full((banks, len(introduction_days)), np.inf)
    for c in range(banks):
        for j in range(items):
            day = 0.0
            for m in range(width):
                if item_skills[c, j, m] >= 0:
                    day = max(day, introduction_days[item_skills[c, j, m]])
            ready[c, j] = day
            for m in range(width):
                k = item_skills[c, j, m]
                if k >= 0:
                    items_of[c, k, j >> 6] |= _ONE << np.uint64(j & 63)
                    skill_ready[c, k] = min(skill_ready[c, k], day)
    return items_of, ready, skill_ready


@kernel
def _mark_feasible(ready: Floats, day: float, feasible: Bits) -> None:
    for c in range(ready.shape[0]):
        for word in range(feasible.shape[1]):
            days = ready[c, 64 * word : 64 * word + 64]
            bits = _NONE
            for bit in range(len(days)):
                bits |= np.uint64(days[bit] < day) << np.uint64(bit)
            feasible[c, word] = bits


@kernel
def _set_ready(items_of: Bits, ready: Floats, sets: Counts) -> Floats:
    set_ready = np.empty((len(ready), len(sets)))
    for c in range(len(ready)):
        for a in range(len(sets)):
            earliest = np.inf
            for word in range(items_of.shape[2]):
                bits = items_of[c, sets[a, 0], word]
                for m in range(1, sets.shape[1]):
                    if sets[a, m] >= 0:
                        bits &= items_of[c, sets[a, m], word]
                while bits:
                    earliest = min(earliest, ready[c, 64 * word + _lowest_bit(bits)])
                    bits &= bits - _ONE
            set_ready[c, a] = earliest
    return set_ready


@kernel
def _draw_containing(
    items_of: Bits, feasible: Bits, row: Ints, skills: Counts, draws: Floats
) -> Ints:
    items = np.full(len(row), -1)
    candidates = np.empty(feasible.shape[1], np.uint64)
    for b in range(len(row)):
        if skills[b, 0] < 0:
            continue
        c, total = row[b], 0
        for word in range(len(candidates)):
            bits = feasible[c, word]
            for m in range(skills.shape[1]):
                if skills[b, m] >= 0:
                    bits &= items_of[c, skills[b, m], word]
            candidates[word] = bits
            total += _bit_count(bits)
        skip = int(draws[b] * total)
        for word in range(len(candidates)):
            bits = candidates[word]
            if skip < _bit_count(bits):
                for _ in range(skip):
                    bits &= bits - _ONE
                items[b] = 64 * word + _lowest_bit(bits)
                break
            skip -= _bit_count(bits)
    return items


@kernel
def _select_skills(
    items_of: Bits, feasible: Bits, row: Ints, priority: Floats, width: int
) -> Counts:
    skills, words = items_of.shape[1:]
    chosen = np.full((len(row), width), -1, np.int32)
    candidates = np.empty(words, np.uint64)
    closed = np.empty(skills, np.bool_)
    for b in range(len(row)):
        c = row[b]
        for word in range(words):
            candidates[word] = feasible[c, word]
        for k in range(skills):
            closed[k] = False
        for m in range(width):
            best = -1
            for k in range(skills):
                if closed[k] or (best >= 0 and priority[b, k] <= priority[b, best]):
                    continue
                shared = _NONE
                for word in range(words):
                    shared |= candidates[word] & items_of[c, k, word]
                if shared:
                    best = k
                else:
                    closed[k] = True
            if best < 0:
                break
            chosen[b, m] = best
            closed[best] = True
            for word in range(words):
                candidates[word] &= items_of[c, best, word]
    return chosen


@kernel
def _describe(
    item_skills: Counts, row: Ints, difficulty: Floats, run: Ints, items: Ints
) -> tuple[Counts, Floats]:
    skills = np.full((len(row), item_skills.shape[2]), -1, np.int32)
    chosen_difficulty = np.zeros(len(row))
    for b in range(len(row)):
        if items[b] >= 0:
            chosen_difficulty[b] = difficulty[min(run[b], len(difficulty) - 1), items[b]]
            for m in range(skills.shape[1]):
                skills[b, m] = item_skills[row[b], items[b], m]
    return skills, chosen_difficulty
