"""An action mask says which actions are feasible now, and how difficult their items are."""

import numpy as np

from teachenv.simulation.history import History
from teachenv.simulation.set_totals import SkillSets
from teachenv.support.arrays import Bits, Features, Flags, Floats


class ActionMask:
    """The mask of actions that are items, which follows a history as it goes on.

    Feasibility changes at most once a day, or when the bank is restricted. So the mask is worked
    out only then, and once for each curriculum instead of each student.

    Args:
        history: the course to follow.
        size: the number of actions.
        item_difficulty: the true or the believed difficulties, as an array of (runs or 1, items).
    """

    def __init__(self, history: History, size: int, item_difficulty: Floats) -> None:
        self._history = history
        self._bank = history.bank
        curricula = len(self._bank.item_skills)
        if 1 < len(item_difficulty) < curricula:  # The bank has a row for each student.
            item_difficulty = item_difficulty[history.run]
        self._item_difficulty = item_difficulty
        shape = (max(curricula, len(item_difficulty)), size)
        self._mask = np.zeros(shape, np.bool_)
        self._mean_difficulty = np.zeros(shape, np.float32)
        self._restart()

    def now(self) -> tuple[Flags, Features]:
        """Return the mask, and the mean difficulty of each action's items, or 0 if it has none.

        Both are arrays of (students, actions). The steps of a sitting may share one mask, and the
        next sitting overwrites the difficulties.
        """
        history = self._history
        if self._allowed is not self._bank.allowed:  # Otherwise items are only ever added.
            self._restart()
        day = np.inf if history.done else history.day
        if day != self._day:
            self._move_to(day)
        if history.time_left is None:
            return self._by_student
        mask, mean_difficulty = self._by_student
        return mask & history.is_present[:, None], mean_difficulty

    def _restart(self) -> None:
        """Go back to before any item was feasible."""
        self._day = -np.inf
        self._has_every_item = False
        self._allowed = self._bank.allowed
        self._clear()

    def _clear(self) -> None:
        self._mask[:] = False
        self._mean_difficulty[:] = 0

    def _move_to(self, day: float) -> None:
        """Bring each curriculum's row up to date, and give each student theirs."""
        self._day = day
        if self._history.done:
            self._clear()
        else:
            self._add_items(day)
        run = self._history.run
        if len(self._mask) == len(run):
            self._by_student = self._mask.copy(), self._mean_difficulty
        else:
            rows = np.minimum(run, len(self._mask) - 1)
            self._by_student = self._mask.take(rows, 0), self._mean_difficulty.take(rows, 0)

    def _add_items(self, day: float) -> None:
        """Take in the items that have become feasible by `day`."""
        if not self._has_every_item:
            self._mask[:] = self._bank.ready < day
            np.multiply(self._mask, self._item_difficulty, out=self._mean_difficulty)
            self._has_every_item = bool(self._mask.all())


class SetMask(ActionMask):
    """The mask of actions that are sets of skills, each feasible if a feasible item holds it."""

    def __init__(
        self, history: History, size: int, item_difficulty: Floats, sets: SkillSets
    ) -> None:
        self._sets = sets
        super().__init__(history, size, item_difficulty)

    def _restart(self) -> None:
        super()._restart()
        self._totals = self._sets.new_totals(len(self._mask))
        self._counted_items: Bits = np.zeros(self._bank.items_of.shape[:2], np.uint64)

    def _add_items(self, day: float) -> None:
        feasible_items = self._bank.feasible_items(day)
        self._sets.add_items(
            self._bank,
            self._item_difficulty,
            self._counted_items,
            feasible_items,
            self._totals,
            self._mask,
            self._mean_difficulty,
        )
        self._counted_items = feasible_items


class WithWaiting(ActionMask):
    """A mask with one more action, which waits and is feasible until the course ends."""

    def __init__(self, history: History, reviews: ActionMask) -> None:
        self._history = history
        self._reviews = reviews

    def now(self) -> tuple[Flags, Features]:
        mask, mean_difficulty = self._reviews.now()
        can_wait = np.full((len(mask), 1), not self._history.done)
        no_difficulty = np.zeros(can_wait.shape, np.float32)
        return np.hstack([mask, can_wait]), np.hstack([mean_difficulty, no_difficulty])
