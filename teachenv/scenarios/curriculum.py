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

    @property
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
        shape = (len(runs), self.item_count, self.most_skills_on_item)
        draws = uniforms(runs, Purpose.Q_MATRIX, shape[1] * shape[2]).reshape(shape)
        return _q_matrix(draws, self.items_per_skill)


@kernel
def _q_matrix(draws: Floats, items_per_skill: int) -> Counts:
    """Section 4.2.1: an item has its own skill and a uniform number of distinct earlier ones."""
    runs, items, width = draws.shape
    skills = np.full(draws.shape, -1, np.int32)
    for r in range(runs):
        for j in range(items):
            own = j // items_per_skill
            extras = int(draws[r, j, 0] * (min(own, width - 1) + 1))
            for taken in range(extras):
                # Count among the skills not yet taken, keeping the row sorted.
                skill, place = int(draws[r, j, taken + 1] * (own - taken)), 0
                while place < taken and skills[r, j, place] <= skill:
                    skill += 1
                    place += 1
                for later in range(taken, place, -1):
                    skills[r, j, later] = skills[r, j, later - 1]
                skills[r, j, place] = skill
            skills[r, j, extras] = own
    return skills
