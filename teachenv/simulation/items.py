"""Which items are feasible, and the draw of one that fits the teacher's choice of skills.

Skills are (.., M) numbers padded with -1, and item -1 is no item.
"""

from functools import cached_property, reduce

import numpy as np

from teachenv.simulation import item_sets
from teachenv.support.arrays import Bits, Counts, Flags, Floats, Ints, frozen
from teachenv.support.compiled import leaf


class ItemBank:
    """The q-matrices of a batch: one for each run or student, or one for all (C in shapes)."""

    def __init__(self, item_skills: Counts, run: Ints, introduction_days: Floats) -> None:
        self.item_skills = item_skills  # (C, J, M)
        #: (B,) each student's q-matrix.
        self.row = run if len(item_skills) > 1 else np.zeros(len(run), np.int64)
        if len(item_skills) == len(run):
            self.row = np.arange(len(run))
        self._run = run
        self._introduction_days = introduction_days
        self._skills_shape = len(run), item_skills.shape[2]
        self._is_sealed = False
        #: (C, J) set if prerequisites or a tutor rule some items out. Each change is a new array.
        self.allowed: Flags | None = None
        self._index()

    def restrict(self, allowed: Flags) -> None:
        """From now on, only these items can be feasible."""
        self.allowed = allowed = frozen(allowed.reshape(len(self.item_skills), -1).copy())
        vars(self).pop("ready", None)
        self._narrow(allowed)

    def seal(self) -> None:
        """Freeze the arrays, now and on each later day."""
        self._is_sealed = True
        for name, array in vars(self).items():
            if isinstance(array, np.ndarray) and name != "_candidates":
                frozen(array)

    def _index(self) -> None:
        banks = len(self.item_skills)
        words = (self.item_skills.shape[1] + 63) // 64
        self.items_of = np.zeros((banks, words, len(self._introduction_days) + 1), np.uint64)
        item_sets.index(self.item_skills, self.items_of)
        self._day: float | None = None

    def _narrow(self, allowed: Flags) -> None:
        self.items_of = self.items_of.copy()
        self._day = None
        padded = np.zeros((len(allowed), 64 * self.items_of.shape[1]), np.bool_)
        padded[:, : allowed.shape[1]] = allowed
        self.items_of[:, :, 0] = np.packbits(padded, axis=1, bitorder="little").view("<u8")

    @cached_property
    def ready(self) -> Floats:
        """(C, J) an item is feasible after this day, when its last skill is introduced."""
        days = np.append(self._introduction_days, -np.inf)
        ready = reduce(np.maximum, map(days.take, np.moveaxis(self.item_skills, 2, 0)))
        return frozen(ready if self.allowed is None else np.where(self.allowed, ready, np.inf))

    def feasible_items(self, day: float) -> Bits:
        """(C, words) as bit sets, in an array shared by the day."""
        if day != self._day:
            self._move_to(day)
        return self._feasible

    def feasible_skills(self, day: float) -> Flags:
        """(B, K) the skills that some feasible item holds, in an array shared by the day."""
        if day != self._day:
            self._move_to(day)
        return self._feasible_skills

    def draw_containing(self, sets: Counts, chosen: Ints, day: float, draws: Floats) -> Ints:
        """(B,) an item, uniform among the feasible ones that hold `sets[chosen]`."""
        if day != self._day:
            self._move_to(day)
        items = np.empty(len(chosen), np.int64)
        item_sets.draw_containing(
            self.items_of, self._feasible, self.row, sets, chosen, draws, self._candidates, items
        )
        return items

    def select_skills(self, priority: Floats, day: float) -> Counts:
        """(B, M) Algorithm 3: take skills by falling priority while a feasible item holds all."""
        skills = self.feasible_skills(day)
        width = self.item_skills.shape[2]
        return item_sets.select_skills(
            self.items_of, self._feasible, self.row, skills, priority, width, self._candidates
        )

    def describe(self, items: Ints, difficulty: Floats) -> tuple[Counts, Floats]:
        """The skills (B, M) of each student's item, and its entry (B,) in `difficulty`.

        No item has no skills and infinite difficulty, so it is never answered correctly.
        """
        skills = np.empty(self._skills_shape, np.int32)
        chosen = np.empty(len(items))
        _describe(self.item_skills, self.row, difficulty, self._run, items, skills, chosen)
        return skills, chosen

    def _move_to(self, day: float) -> None:
        banks, words, _ = self.items_of.shape
        days = self._introduction_days
        self._day = day
        self._feasible = np.empty((banks, words), np.uint64)
        skills = np.empty((banks, len(days)), np.bool_)
        words = item_sets.mark_feasible(self.items_of, days, day, self._feasible, skills)
        self._candidates = np.empty(words, np.uint64)
        self._feasible_skills = skills if banks == len(self.row) else skills.take(self.row, 0)
        if self._is_sealed:
            self.seal()


class Deck(ItemBank):
    """Item k is the only one of skill k, and all are feasible. Memory is linear in the items."""

    def _index(self) -> None:
        self._every_card = np.ones((len(self.row), len(self._introduction_days)), np.bool_)

    def _narrow(self, allowed: Flags) -> None:
        self._every_card = frozen(allowed[self.row])

    def feasible_skills(self, day: float) -> Flags:
        return self._every_card

    def draw_containing(self, sets: Counts, chosen: Ints, day: float, draws: Floats) -> Ints:
        cards = np.array(sets[chosen, 0], np.int64)
        return cards if self.allowed is None else np.where(self.allowed[self.row, cards], cards, -1)

    def select_skills(self, priority: Floats, day: float) -> Counts:
        if self.allowed is not None:
            priority = np.where(self._every_card, np.maximum(priority, -1e300), -np.inf)
        return np.array(priority.argmax(axis=1)[:, None], np.int32)


@leaf
def _describe(
    item_skills: Counts,
    row: Ints,
    difficulty: Floats,
    run: Ints,
    items: Ints,
    skills: Counts,
    chosen_difficulty: Floats,
) -> None:
    for b in range(len(row)):
        is_item = items[b] >= 0
        item = np.uint64(max(items[b], 0))
        own = difficulty[np.uint64(min(run[b], len(difficulty) - 1)), item]
        chosen_difficulty[b] = own if is_item else np.inf
        for m in range(skills.shape[1]):
            skills[b, m] = item_skills[np.uint64(row[b]), item, m] | (is_item - 1)
