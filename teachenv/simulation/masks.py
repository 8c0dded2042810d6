"""Which actions are feasible now, and how difficult the items behind them are."""

import numpy as np

from teachenv.simulation.history import History
from teachenv.simulation.set_totals import SkillSets
from teachenv.support.arrays import Bits, Features, Flags, Floats


class ActionMask:
    """For actions that are items. `item_difficulty` (R or 1, J) may be true or believed."""

    def __init__(self, history: History, size: int, item_difficulty: Floats) -> None:
        self._history = history
        self._bank = history.bank
        self._item_difficulty = item_difficulty
        if 1 < len(item_difficulty) < len(self._bank.item_skills):
            self._item_difficulty = item_difficulty = item_difficulty[history.run]
        # A row for each curriculum.
        shape = (max(len(self._bank.item_skills), len(item_difficulty)), size)
        self._mask = np.zeros(shape, np.bool_)
        self._means = np.zeros(shape, np.float32)
        self._start()

    def _start(self) -> None:
        self._day = -np.inf
        self._is_complete = False
        self._allowed = self._bank.allowed
        self._mask[:] = False
        self._means[:] = 0

    def now(self) -> tuple[Flags, Features]:
        """(B, A) the mask, and the mean difficulty of each action's items (0 if it has none).

        The steps of a sitting may share a mask, and the next sitting overwrites the means.
        """
        history = self._history
        day = np.inf if history.done else history.day
        if self._allowed is not self._bank.allowed:  # Otherwise items are only ever added.
            self._start()
        if day != self._day:
            self._day = day
            run = history.run
            if history.done:
                self._mask[:] = False
                self._means[:] = 0
            else:
                self._add_items(day)
            if len(self._mask) == len(run):
                self._by_student = self._mask.copy(), self._means
            else:
                rows = np.minimum(run, len(self._mask) - 1)
                self._by_student = self._mask.take(rows, axis=0), self._means.take(rows, axis=0)
        if history.time_left is not None:
            mask, means = self._by_student
            return mask & history.is_present[:, None], means
        return self._by_student

    def _add_items(self, day: float) -> None:
        """Bring the mask and the means up to date."""
        if not self._is_complete:
            self._mask[:] = self._bank.ready < day
            np.multiply(self._mask, self._item_difficulty, out=self._means)
            self._is_complete = bool(self._mask.all())


class SetMask(ActionMask):
    def __init__(
        self, history: History, size: int, item_difficulty: Floats, sets: SkillSets
    ) -> None:
        self._sets = sets
        super().__init__(history, size, item_difficulty)

    def _start(self) -> None:
        super()._start()
        self._totals = self._sets.new_totals(len(self._mask))
        self._counted: Bits = np.zeros(self._bank.items_of.shape[:2], np.uint64)

    def _add_items(self, day: float) -> None:
        before = self._counted
        self._counted = self._bank.feasible_items(day)
        self._sets.add_items(
            self._bank,
            self._item_difficulty,
            before,
            self._counted,
            self._totals,
            self._mask,
            self._means,
        )


class WithWaiting(ActionMask):
    """One more action, which is feasible until the course ends."""

    def __init__(self, history: History, reviews: ActionMask) -> None:
        self._history = history
        self._reviews = reviews

    def now(self) -> tuple[Flags, Features]:
        mask, means = self._reviews.now()
        last = np.full((len(mask), 1), not self._history.done)
        return np.hstack([mask, last]), np.hstack([means, np.zeros(last.shape, np.float32)])
