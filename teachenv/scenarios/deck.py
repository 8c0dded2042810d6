"""Flashcards: each card is an item with a skill of its own, and one is shown at each step."""

from functools import cached_property
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from teachenv.scenarios.calendar import MAX_REVIEWS, Calendar, StartSettings
from teachenv.scenarios.response_times import ResponseTimes
from teachenv.scenarios.settings import Names, Real, Settings, Whole
from teachenv.support.arrays import Bits, Counts

MAX_CARDS = 100_000


class Cards(Settings):
    """These keys of a deck's scenario give its curriculum."""

    cards: Annotated[Whole, Field(ge=1, le=MAX_CARDS)]
    card_names: Names | None = None
    most_skills_on_item: ClassVar[int] = 1

    @property
    def skill_names(self) -> list[str] | None:
        return self.card_names

    @property
    def skill_count(self) -> int:
        return self.cards

    item_names = skill_names
    item_count = skill_count

    @cached_property
    def fixed_q_matrix(self) -> Counts:
        """Each card's one skill, as an array of (1, cards, 1) that serves every run."""
        return np.arange(self.cards).reshape(1, -1, 1).astype(np.int32)

    def draw_q_matrix(self, runs: Bits) -> Counts:
        """Return the fixed q-matrix, since a deck has nothing to draw."""
        return self.fixed_q_matrix


class Steps(ResponseTimes, StartSettings):
    """These keys give a deck its calendar, in which the reviews come at even steps.

    The response times are only kept, for when the deck is given timed sessions instead.
    """

    steps: Annotated[Whole, Field(ge=0, le=MAX_REVIEWS)] = 60
    final_delay: Annotated[Whole, Field(ge=1, le=MAX_REVIEWS)] = 10
    days_per_step: Annotated[Real, Field(ge=1e-6, le=365)] = 1.0

    def written(self) -> dict[str, Any]:
        unused = ResponseTimes.model_fields.keys() - self.model_fields_set
        return {key: value for key, value in super().written().items() if key not in unused}

    def build(self, skills: int) -> Calendar:
        """Return the calendar: all cards are there from day 0, and each step has a review."""
        steps = np.arange(1.0, self.steps + 1)
        # Recall is read one step after each review, or at step 1 if there is none.
        reading_steps = steps + 1 if self.steps else np.ones(1)
        final_step = self.steps + self.final_delay
        return Calendar(
            introduction_days=np.zeros(skills),
            review_days=self.days_per_step * steps,
            readings={
                "mean_recall": self.days_per_step * reading_steps,
                "final_recall": np.array([self.days_per_step * final_step]),
            },
            reads_first=True,
            introductions_are_attempts=False,
        )
