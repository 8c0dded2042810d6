"""A rule that chooses among items sums its skills' values by item, and its items' by skill."""

import numpy as np
from scipy.sparse import csr_array

from teachenv import View
from teachenv.support.arrays import Floats


class ItemSums:
    """This holds which skills are on which items, for a batch of students."""

    def __init__(self, view: View) -> None:
        self._students, items, _ = view.item_skills.shape
        is_skill = view.item_skills >= 0
        first_columns = view.skills * np.arange(self._students)[:, None, None]
        columns = (first_columns + view.item_skills)[is_skill]
        # Rows given by their starts keep each item's order of skills, whose rounding settles ties.
        row_starts = np.concatenate([[0], is_skill.sum(axis=2).cumsum()])
        shape = (self._students * items, self._students * view.skills)
        self._holds = csr_array((np.ones(len(columns)), columns, row_starts), shape)
        self._is_held_by = self._holds.T

    def by_item(self, by_skill: Floats) -> Floats:
        """Sum an array of (students, skills) over each item's skills, giving (students, items)."""
        return np.asarray(self._holds @ by_skill.ravel()).reshape(self._students, -1)

    def by_skill(self, by_item: Floats) -> Floats:
        """Sum an array of (students, items) over each skill's items, giving (students, skills)."""
        return np.asarray(self._is_held_by @ by_item.ravel()).reshape(self._students, -1)
