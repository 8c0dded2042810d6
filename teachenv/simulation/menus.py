"""Which actions are feasible now, and how difficult the items behind them are."""

from abc import ABC, abstractmethod

import numpy as np

from teachenv.simulation.simulation import Simulation
from teachenv.support.arrays import Counts, Features, Flags, Floats, Ints
from teachenv.support.compiled import leaf


class Menu(ABC):
    """Follows one simulation. `item_difficulty` (R or 1, J) may be true or believed."""

    def __init__(self, simulation: Simulation, size: int, item_difficulty: Floats) -> None:
        self._simulation = simulation
        self._bank = simulation.cohort.bank
        self._item_difficulty = item_difficulty
        rows = max(len(self._bank.item_skills), len(item_difficulty))
        # For each curriculum and action: its feasible items, and the sum of their difficulties.
        self._totals = np.zeros((rows, size, 2))
        self._day = -np.inf

    def now(self) -> tuple[Flags, Features]:
        """(B, A) the mask, and the mean difficulty of each action's items (0 if it has none).

        The arrays may be shared by the steps of a sitting.
        """
        simulation = self._simulation
        day = np.inf if simulation.done else simulation.day
        if day != self._day:
            if simulation.done:
                self._totals[:] = 0
            else:
                self._add_items(self._day, day)
            self._day = day
            shape = (simulation.cohort.size, self._totals.shape[1])
            self._mask, self._difficulty = np.empty(shape, np.bool_), np.empty(shape, np.float32)
            _by_student(self._totals, simulation.cohort.run, self._mask, self._difficulty)
        if simulation.attendance:
            return self._mask & simulation.attendance.active[:, None], self._difficulty
        return self._mask, self._difficulty

    @abstractmethod
    def _add_items(self, since: float, day: float) -> None:
        """Count the items that were not feasible on the day `since`, and are on `day`."""


class SetMenu(Menu):
    def __init__(self, simulation: Simulation, sets: Counts, item_difficulty: Floats) -> None:
        super().__init__(simulation, len(sets), item_difficulty)
        self._sets = sets

    def _add_items(self, since: float, day: float) -> None:
        self._bank.add_new_items(self._sets, self._item_difficulty, since, day, self._totals)


class ItemMenu(Menu):
    def _add_items(self, since: float, day: float) -> None:
        self._totals[..., 0] = self._bank.ready < day
        self._totals[..., 1] = self._totals[..., 0] * self._item_difficulty


@leaf
def _by_student(totals: Floats, run: Ints, mask: Flags, difficulty: Features) -> None:
    for b in range(len(run)):
        row = min(run[b], len(totals) - 1)
        for a in range(totals.shape[1]):
            mask[b, a] = totals[row, a, 0] > 0
            difficulty[b, a] = totals[row, a, 1] / max(totals[row, a, 0], 1.0)
