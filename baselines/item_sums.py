"""A rule that chooses among items sums its skills' values by item, and its items' by skill."""

import numpy as np
from scipy.sparse import csr_array

from teachenv import View
from teachenv.support.arrays import Floats


class ItemSums:
    """This holds which skills are on which items, for a batch of students."""

    def __init__(self, view: View) -> None:
        self._students, items, _ = view.item_skills.shape
        student, item, place = np.nonzero(view.item_skills >= 0)
        rows = student * items + item
        columns = student * view.skills + view.item_skills[student, item, place]
        shape = (self._students * items, self._students * view.skills)
        self._holds = csr_array((np.ones(len(rows)), (rows, columns)), shape)
        self._is_held_by = self._holds.T.tocsr()

    def by_item(self, by_skill: Floats) -> Floats:
        """Sum an array of (students, skills) over each item's skills, giving (students, items)."""
        return np.asarray(self._holds @ by_skill.ravel()).reshape(self._students, -1)

    def by_skill(self, by_item: Floats) -> Floats:
        """Sum an array of (students, items) over each skill's items, giving (students, skills)."""
        return np.asarray(self._is_held_by @ by_item.ravel()).reshape(self._students, -1)
