"""The item bank of flashcards, in memory that is linear in the number of cards."""

import numpy as np

from teachenv.simulation.items import ItemBank
from teachenv.support.arrays import Counts, Floats, Ints


class Deck(ItemBank):
    """Card k is the only item of skill k, and all are feasible from the first step."""

    def __init__(self, item_skills: Counts, run: Ints, introduction_days: Floats) -> None:
        self.item_skills = item_skills
        self.row = np.zeros_like(run)
        self.ready = self._skill_ready = introduction_days[None]

    def add_new_items(
        self, sets: Counts, difficulty: Floats, since: float, day: float, totals: Floats
    ) -> None:
        if since == -np.inf:
            totals[..., 0], totals[..., 1] = 1, difficulty[:, sets[:, 0]]

    def draw_containing(self, skills: Counts, day: float, draws: Floats) -> Ints:
        return skills[:, 0].astype(np.int64)

    def select_skills(self, priority: Floats, day: float) -> Counts:
        return np.array(priority.argmax(axis=1)[:, None], np.int32)
