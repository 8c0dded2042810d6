"""The skills and items of a course: a q-matrix that is given, or drawn for each run."""

from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from teachenv.scenarios.settings import Names, OneOrMore, Settings, Whole
from teachenv.support.arrays import Bits, Counts, Floats
from teachenv.support.compiled import kernel
from teachenv.support.randomness import Purpose, uniforms

MAX_SKILLS = 2_000
MAX_ITEMS = 1_000_000
MAX_SKILLS_ON_ITEM = 32
_DRAWS_IN_CACHE = 2**15


class CurriculumSettings(Settings):
    skills: Annotated[Whole, Field(ge=1, le=MAX_SKILLS)] | None = None
    items_per_skill: Annotated[Whole, Field(ge=1, le=MAX_ITEMS)] = 20
    max_extra_skills: Annotated[Whole, Field(ge=0, lt=MAX_SKILLS_ON_ITEM)] = 2
    item_skills: (
        Annotated[
            list[OneOrMore[Annotated[Whole, Field(ge=0, lt=MAX_SKILLS)]]],
            Field(min_length=1, max_length=MAX_ITEMS),
        ]
        | None
    ) = None
    skill_names: Names | None = None
    item_names: Names | None = None

    alternatives = (("item_skills", "items_per_skill"), ("item_skills", "max_extra_skills"))

    @model_validator(mode="after")
    def _check_items(self) -> Self:
        for item, skills in enumerate(self.item_skills or ()):
            if not skills:
                raise ValueError(f"Item {item} has no skill. Give it one, or remove the item.")
            if len(set(skills)) < len(skills):
                raise ValueError(
                    f"Item {item} names a skill twice. item_skills lists each item's skill "
                    "numbers, such as [[0], [0, 2]]; it is not a table of 0s and 1s."
                )
            if len(skills) > MAX_SKILLS_ON_ITEM:
                raise ValueError(
                    f"Item {item} has {len(skills)} skills. Keep it to {MAX_SKILLS_ON_ITEM}."
                )
            if max(skills) >= self.skill_count:
                raise ValueError(
                    f"Item {item} names skill {max(skills)}, and there are {self.skill_count} "
                    "skills. Number them from 0."
                )
        if self.item_count > MAX_ITEMS:
            raise ValueError(
                f"The course has {self.item_count:,} items, and the limit is {MAX_ITEMS:,}. "
                "Lower items_per_skill."
            )
        return self

    @cached_property
    def skill_count(self) -> int:
        if self.skills is None and self.item_skills:
            return 1 + max(max(skills, default=0) for skills in self.item_skills)
        return self.skills or 10

    @cached_property
    def item_count(self) -> int:
        if self.item_skills:
            return len(self.item_skills)
        return self.skill_count * self.items_per_skill

    @cached_property
    def most_skills_on_item(self) -> int:
        if self.item_skills:
            return max(map(len, self.item_skills))
        return min(self.max_extra_skills + 1, self.skill_count)

    @cached_property
    def fixed_q_matrix(self) -> Counts | None:
        """(1, J, M), shared by all runs; None if each run draws its own."""
        if self.item_skills is None:
            return None
        width = self.most_skills_on_item
        rows = [sorted(skills) + [-1] * (width - len(skills)) for skills in self.item_skills]
        return np.array([rows], np.int32)

    def draw_q_matrix(self, runs: Bits) -> Counts:
        """(R or 1, J, M) each item's skills in rising order, padded with -1."""
        if self.fixed_q_matrix is not None:
            return self.fixed_q_matrix
        items = self.item_count
        width = self.most_skills_on_item
        skills = np.empty((len(runs), items, width), np.int32)
        some = max(1, _DRAWS_IN_CACHE // (items * width))
        for first in range(0, len(runs), some):
            draws = uniforms(runs[first : first + some], Purpose.Q_MATRIX, items * width)
            _fill_q_matrices(draws, self.items_per_skill, skills[first : first + some])
        return skills


@kernel
def _fill_q_matrices(draws: Floats, items_per_skill: int, skills: Counts) -> None:
    """Section 4.2.1: an item has its own skill and a uniform number of distinct earlier ones.

    Each loop is over all items and has no branch, so that it is vectorised.
    """
    runs, items, width = skills.shape
    own = (np.arange(items) // items_per_skill).astype(np.int32)
    extras = np.empty(items, np.int32)
    new = np.empty(items, np.int32)
    taken = np.empty((width, items), np.int32)  # Each item's skills so far, in rising order.
    for r in range(runs):
        own_draws = draws[r].reshape(items, width)
        for j in range(items):
            extras[j] = np.int32(own_draws[j, 0] * np.int32(min(own[j], width - 1) + 1))
        for count in range(width):
            if count + 1 < width:
                for j in range(items):
                    new[j] = np.int32(own_draws[j, count + 1] * np.int32(own[j] - count))
            for place in range(count):  # Count among the skills not yet taken.
                for j in range(items):
                    new[j] += taken[place, j] <= new[j]
            for j in range(items):
                last = own[j] if count == extras[j] else np.int32(MAX_SKILLS)
                new[j] = new[j] if count < extras[j] else last
            for place in range(count):
                for j in range(items):
                    lower = min(taken[place, j], new[j])
                    taken[place, j], new[j] = lower, max(taken[place, j], new[j])
            for j in range(items):
                taken[count, j] = new[j]
        for place in range(width):
            for j in range(items):
                skills[r, j, place] = taken[place, j] | -np.int32(taken[place, j] == MAX_SKILLS)
