"""Flashcards: each card is an item with a skill of its own, and one is shown at each step."""

from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from teachenv.scenarios.calendar import MAX_REVIEWS, Calendar
from teachenv.scenarios.settings import Settings, Whole
from teachenv.support.arrays import Bits, Counts

MAX_CARDS = 100_000


class DeckSettings(Settings):
    """Both the curriculum and the calendar. To the student models, a step is a day."""

    cards: Annotated[Whole, Field(ge=1, le=MAX_CARDS)]
    steps: Annotated[Whole, Field(ge=0, le=MAX_REVIEWS)] = 60
    final_delay: Annotated[Whole, Field(ge=1, le=MAX_REVIEWS)] = 10

    @property
    def skill_count(self) -> int:
        return self.cards

    @property
    def item_count(self) -> int:
        return self.cards

    @property
    def most_skills_on_item(self) -> int:
        return 1

    @cached_property
    def fixed_q_matrix(self) -> Counts:
        return np.arange(self.cards, dtype=np.int32).reshape(1, -1, 1)

    def draw_q_matrix(self, runs: Bits) -> Counts:
        return self.fixed_q_matrix

    def build(self, skills: int) -> Calendar:
        steps = np.arange(1.0, self.steps + 1)
        return Calendar(
            introduction_days=np.zeros(skills),
            review_days=steps,
            readings={
                "mean_recall": steps + 1 if self.steps else np.ones(1),
                "final_recall": np.array([float(self.steps + self.final_delay)]),
            },
            is_deck=True,
        )
