"""Which items are feasible, and the draw of one that fits the teacher's choice of skills.

Sets of items are bit sets. Skills are (.., M) numbers padded with -1, and item -1 is no item.
"""

import numpy as np

from teachenv.support.arrays import Bits, Counts, Flags, Floats, Ints
from teachenv.support.compiled import inlined, kernel, leaf

_NONE, _ONE = np.uint64(0), np.uint64(1)


class ItemBank:
    """The q-matrices of a batch: one for each run, or one for all (C in shapes)."""

    def __init__(self, item_skills: Counts, run: Ints, introduction_days: Floats) -> None:
        self.item_skills = item_skills  # (C, J, M)
        self.row = np.minimum(run, len(item_skills) - 1)  # (B,) each student's q-matrix
        # An item is feasible after `ready` (C, J), the day its last skill is introduced.
        self._items_of, self.ready, self._skill_ready = _index(item_skills, introduction_days)
        self._candidates = np.empty(self._items_of.shape[2], np.uint64)
        self._feasible_day = -np.inf
        self._feasible = np.zeros((len(item_skills), self._items_of.shape[2]), np.uint64)

    def add_new_items(
        self, sets: Counts, difficulty: Floats, since: float, day: float, totals: Floats
    ) -> None:
        """Add to `totals` (.., A, 2) the newly feasible items that hold each set of skills."""
        _add_new_items(self._items_of, self.ready, sets, difficulty, since, day, totals)

    def feasible_skills(self, day: float) -> Flags:
        """(B, K) the skills that some feasible item holds."""
        feasible = self._skill_ready < day
        return feasible if len(feasible) == len(self.row) else feasible[self.row]

    def draw_containing(self, skills: Counts, day: float, draws: Floats) -> Ints:
        """(B,) an item, uniform among the feasible ones that hold each student's skills."""
        items, feasible = np.empty(len(skills), np.int64), self._feasible_on(day)
        _draw_containing(self._items_of, feasible, self.row, skills, draws, self._candidates, items)
        return items

    def select_skills(self, priority: Floats, day: float) -> Counts:
        """(B, M) Algorithm 3: take skills by falling priority while a feasible item holds all."""
        width = self.item_skills.shape[2]
        return _select_skills(self._items_of, self._feasible_on(day), self.row, priority, width)

    def describe(self, items: Ints, difficulty: Floats, run: Ints) -> tuple[Counts, Floats]:
        """The skills (B, M) of each student's item, and its entry (B,) in `difficulty`.

        No item has no skills and infinite difficulty, so it is never answered correctly.
        """
        skills = np.empty((len(items), self.item_skills.shape[2]), np.int32)
        chosen_difficulty = np.empty(len(items))
        _describe(self.item_skills, self.row, difficulty, run, items, skills, chosen_difficulty)
        return skills, chosen_difficulty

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
            day = -np.inf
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


@inlined
def _ready_between(ready: Floats, c: int, word: int, since: float, day: float) -> np.uint64:
    bits = _NONE
    for bit in range(min(64, ready.shape[1] - 64 * word)):
        when = ready[c, np.uint64(64 * word + bit)]
        bits |= np.uint64((when >= since) & (when < day)) << np.uint64(bit)
    return bits


@leaf
def _mark_feasible(ready: Floats, day: float, feasible: Bits) -> None:
    for c in range(ready.shape[0]):
        for word in range(feasible.shape[1]):
            feasible[c, word] = _ready_between(ready, c, word, -np.inf, day)


@kernel
def _add_new_items(
    items_of: Bits, ready: Floats, sets: Counts, difficulty: Floats, since: float, day: float,
    totals: Floats,
) -> None:  # fmt: skip
    skills = items_of.shape[1]
    holding = np.empty(skills + 1, np.uint64)
    for row in range(len(totals)):
        c, own = min(row, len(ready) - 1), min(row, len(difficulty) - 1)
        for word in range(items_of.shape[2]):
            new = _ready_between(ready, c, word, since, day)
            if not new:
                continue
            holding[0] = new  # What the padding, -1, selects.
            for k in range(skills):
                holding[k + 1] = items_of[c, k, word]
            for a in range(len(sets)):
                bits = new
                for m in range(sets.shape[1]):
                    bits &= holding[np.uint64(sets[a, m] + 1)]
                while bits:
                    totals[row, a, 0] += 1
                    totals[row, a, 1] += difficulty[own, 64 * word + _lowest_bit(bits)]
                    bits &= bits - _ONE


@leaf
def _draw_containing(
    items_of: Bits, feasible: Bits, row: Ints, skills: Counts, draws: Floats, candidates: Bits,
    items: Ints,
) -> None:  # fmt: skip
    for b in range(len(row)):
        items[b] = -1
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


@leaf
def _describe(
    item_skills: Counts, row: Ints, difficulty: Floats, run: Ints, items: Ints,
    skills: Counts, chosen_difficulty: Floats,
) -> None:  # fmt: skip
    for b in range(len(row)):
        item = items[b]
        own = min(run[b], len(difficulty) - 1)
        chosen_difficulty[b] = difficulty[own, item] if item >= 0 else np.inf
        for m in range(skills.shape[1]):
            skills[b, m] = item_skills[row[b], item, m] if item >= 0 else -1
