"""A curriculum is the skills and items of a course.

Its q-matrix says which skills each item holds. A scenario either gives one (`item_skills`), or has
one drawn for each run, as the paper does. Here a q-matrix is not a table of 0s and 1s: it has a row
for each item, which lists the item's skills in rising order and is padded with -1.
"""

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
_DEFAULT_SKILLS = 10
#: Runs are drawn in chunks of about this many random numbers, which fit in the processor's cache.
_DRAWS_IN_CACHE = 2**15
#: While an item's skills are being sorted, an empty place holds this, which is above every skill.
_EMPTY = MAX_SKILLS

_Skill = Annotated[Whole, Field(ge=0, lt=MAX_SKILLS)]
_ItemSkills = Annotated[list[OneOrMore[_Skill]], Field(min_length=1, max_length=MAX_ITEMS)]


class CurriculumSettings(Settings):
    """The keys of a scenario that describe a course's skills and items."""

    skills: Annotated[Whole, Field(ge=1, le=MAX_SKILLS)] | None = None
    items_per_skill: Annotated[Whole, Field(ge=1, le=MAX_ITEMS)] = 20
    max_extra_skills: Annotated[Whole, Field(ge=0, lt=MAX_SKILLS_ON_ITEM)] = 2
    item_skills: _ItemSkills | None = None
    skill_names: Names | None = None
    item_names: Names | None = None

    alternatives = (("item_skills", "items_per_skill"), ("item_skills", "max_extra_skills"))

    @model_validator(mode="after")
    def _check_items(self) -> Self:
        for item, skills in enumerate(self.item_skills or ()):
            _check_item(item, skills, self.skill_count)
        if self.item_count > MAX_ITEMS:
            raise ValueError(
                f"The course has {self.item_count:,} items, and the limit is {MAX_ITEMS:,}. "
                "Lower items_per_skill."
            )
        return self

    @cached_property
    def skill_count(self) -> int:
        """The number of skills: as given, or else as many as the items name."""
        if self.skills is None and self.item_skills:
            return 1 + max(max(skills, default=0) for skills in self.item_skills)
        return self.skills or _DEFAULT_SKILLS

    @cached_property
    def item_count(self) -> int:
        if self.item_skills:
            return len(self.item_skills)
        return self.skill_count * self.items_per_skill

    @cached_property
    def most_skills_on_item(self) -> int:
        """The most skills that an item can hold, which is the width of the q-matrix."""
        if self.item_skills:
            return max(map(len, self.item_skills))
        return min(self.max_extra_skills + 1, self.skill_count)

    @cached_property
    def fixed_q_matrix(self) -> Counts | None:
        """The given q-matrix as an array of (1, items, width), or None if each run draws one."""
        if self.item_skills is None:
            return None
        width = self.most_skills_on_item
        rows = [sorted(skills) + [-1] * (width - len(skills)) for skills in self.item_skills]
        return np.array([rows], np.int32)

    def draw_q_matrix(self, runs: Bits) -> Counts:
        """Return a q-matrix for each of the keys in `runs`, as an array of (runs, items, width).

        If the q-matrix is given, all runs share it, and the first axis has length 1.
        """
        if self.fixed_q_matrix is not None:
            return self.fixed_q_matrix
        items = self.item_count
        width = self.most_skills_on_item
        q_matrices = np.empty((len(runs), items, width), np.int32)
        chunk_size = max(1, _DRAWS_IN_CACHE // (items * width))
        for first in range(0, len(runs), chunk_size):
            chunk = slice(first, first + chunk_size)
            draws = uniforms(runs[chunk], Purpose.Q_MATRIX, items * width)
            _fill_q_matrices(draws, self.items_per_skill, q_matrices[chunk])
        return q_matrices


def _check_item(item: int, skills: list[int], skill_count: int) -> None:
    """Refuse a row of `item_skills` that is not a short list of distinct, existing skills."""
    if not skills:
        raise ValueError(f"Item {item} has no skill. Give it one, or remove the item.")
    if len(set(skills)) < len(skills):
        raise ValueError(
            f"Item {item} names a skill twice. item_skills lists each item's skill "
            "numbers, such as [[0], [0, 2]]; it is not a table of 0s and 1s."
        )
    if len(skills) > MAX_SKILLS_ON_ITEM:
        raise ValueError(f"Item {item} has {len(skills)} skills. Keep it to {MAX_SKILLS_ON_ITEM}.")
    if max(skills) >= skill_count:
        raise ValueError(
            f"Item {item} names skill {max(skills)}, and there are {skill_count} "
            "skills. Number them from 0."
        )


@kernel
def _fill_q_matrices(draws: Floats, items_per_skill: int, q_matrices: Counts) -> None:
    """Fill in random q-matrices as the paper's section 4.2.1 describes them.

    An item holds its main skill, and a uniform number of distinct earlier skills. It has `width`
    uniform draws: the first decides the number of extra skills, and each other picks one of them.

    The innermost loops run over all items and have no branches, so that they are vectorised.
    """
    runs, items, width = q_matrices.shape
    main_skill = (np.arange(items) // items_per_skill).astype(np.int32)
    extras = np.empty(items, np.int32)
    new_skill = np.empty(items, np.int32)
    taken = np.empty((width, items), np.int32)  # Each item's skills so far, in rising order.
    for run in range(runs):
        item_draws = draws[run].reshape(items, width)
        for j in range(items):
            most_extras = min(main_skill[j], width - 1)
            extras[j] = np.int32(item_draws[j, 0] * np.int32(most_extras + 1))
        for filled in range(width):
            # Draw a rank among the earlier skills that are still free, then skip the taken ones.
            if filled + 1 < width:
                for j in range(items):
                    free = np.int32(main_skill[j] - filled)
                    new_skill[j] = np.int32(item_draws[j, filled + 1] * free)
            for place in range(filled):
                for j in range(items):
                    new_skill[j] += taken[place, j] <= new_skill[j]
            # An item that has all its extras takes its main skill instead, and after that nothing.
            for j in range(items):
                instead = main_skill[j] if filled == extras[j] else np.int32(_EMPTY)
                new_skill[j] = new_skill[j] if filled < extras[j] else instead
            # Insert the new skill in order, by carrying the higher of each pair onwards.
            for place in range(filled):
                for j in range(items):
                    lower = min(taken[place, j], new_skill[j])
                    higher = max(taken[place, j], new_skill[j])
                    taken[place, j] = lower
                    new_skill[j] = higher
            for j in range(items):
                taken[filled, j] = new_skill[j]
        for place in range(width):
            for j in range(items):
                skill = taken[place, j]
                q_matrices[run, j, place] = np.int32(-1) if skill == _EMPTY else skill
