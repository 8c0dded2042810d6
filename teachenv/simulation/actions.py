"""There are four kinds of action, and each ends in an item being put to the student.

- "skill" names one skill, and an item that holds it is drawn.
- "subset" names a set of skills, and an item that holds all of them is drawn.
- "priority" scores every skill. The best skills that share an item are taken, and one is drawn.
- "item" names the item itself.

Draws are uniform among the feasible items. With discrete actions, -1 means no review.
"""

import math
from functools import cached_property
from itertools import combinations
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.history import History
from teachenv.simulation.masks import ActionMask, SetMask, WithWaiting
from teachenv.simulation.set_totals import SkillSets
from teachenv.support.arrays import Array, Counts, Floats, Ints, frozen
from teachenv.support.errors import InputError, one_of

MAX_SUBSETS = 50_000


class Actions:
    """A scenario's action space, and the way from an action to an item.

    In this class each action names a skill. Its subclasses are the other three kinds.
    """

    kind: ClassVar[str] = "skill"
    #: The skills of each action, when actions are subsets.
    subsets: tuple[tuple[int, ...], ...] = ()

    def __init__(self, scenario: Scenario) -> None:
        self._skill_count = scenario.skills
        self._item_width = scenario.curriculum.most_skills_on_item
        self._are_items = scenario.protocol.items_are_skills
        skill_sets = self._list_skill_sets(scenario)
        self._set_size(scenario, len(skill_sets))
        #: Each action's skills, padded with -1. The row for waiting is empty, and so is an extra
        #: last row, which the action -1 selects.
        self._skills_of = frozen(_padded(skill_sets, rows=self.size + 1))

    def _set_size(self, scenario: Scenario, review_actions: int) -> None:
        """Number the actions: those that review, and under a budget of reviews one that waits."""
        has_wait_action = scenario.rules.can_wait and self.kind != "priority"
        self._review_actions = review_actions
        #: The action that waits. It is -1, outside the action space, if there is no budget.
        self.wait = review_actions if has_wait_action else -1
        #: The number of actions, or of priorities in one action.
        self.size = review_actions + 1 if has_wait_action else review_actions

    @property
    def space(self) -> spaces.Space[Any]:
        return spaces.Discrete(self.size)

    def skills(self, history: History, actions: Array) -> Counts:
        """Return the skills that each student's item must hold, in rows padded with -1."""
        return self._skills_of.take(actions, axis=0)

    def items(self, history: History, actions: Array, draws: Floats) -> Ints:
        """Return the item that each student's action leads to, or -1 if it is infeasible.

        `draws` holds a uniform number for each student, which picks among the items that fit.
        """
        return history.bank.draw_containing(self._skills_of, actions, history.day, draws)

    def mask(self, history: History, item_difficulty: Floats) -> ActionMask:
        """Return a mask that follows `history`. For priorities, it has an entry for each skill."""
        if self._are_items:
            mask = ActionMask(history, self._review_actions, item_difficulty)
        else:
            mask = SetMask(history, self._review_actions, item_difficulty, self._skill_sets)
        return mask if self.wait < 0 else WithWaiting(history, mask)

    @cached_property
    def _skill_sets(self) -> SkillSets:
        sets = self._skills_of[: self._review_actions]
        return SkillSets(sets, self._skill_count, self._item_width)

    def _list_skill_sets(self, scenario: Scenario) -> list[tuple[int, ...]]:
        """Return the skills of each action that reviews."""
        return [(skill,) for skill in range(scenario.skills)]


class SubsetActions(Actions):
    """Each action names a set of skills, all of which the item must hold."""

    kind = "subset"

    def _list_skill_sets(self, scenario: Scenario) -> list[tuple[int, ...]]:
        subsets = _list_subsets(scenario)
        self.subsets = tuple(subsets)
        return subsets


class PriorityActions(Actions):
    """An action is a priority for every skill, as in the paper's Algorithm 3."""

    kind = "priority"

    @property
    def space(self) -> spaces.Space[Any]:
        return spaces.Box(-1.0, 1.0, (self.size,), np.float32)

    def skills(self, history: History, actions: Array) -> Counts:
        return history.bank.select_skills(actions, history.day)

    def items(self, history: History, actions: Array, draws: Floats) -> Ints:
        # Frozen like the table of the other kinds, so that one compiled kernel serves all.
        sets = frozen(self.skills(history, actions))
        return history.bank.draw_containing(sets, np.arange(len(sets)), history.day, draws)


class ItemActions(Actions):
    """Each action names an item, so nothing is left to chance."""

    kind = "item"

    def __init__(self, scenario: Scenario) -> None:
        self._are_items = True
        self._set_size(scenario, scenario.items)

    def items(self, history: History, actions: Array, draws: Floats) -> Ints:
        bank = history.bank
        if self.wait >= 0:
            actions = np.where(actions == self.wait, -1, actions)
        is_feasible = bank.ready[bank.row, actions] < history.day
        return np.where(is_feasible, actions, -1)


KINDS = {cls.kind: cls for cls in (Actions, SubsetActions, PriorityActions, ItemActions)}


def make_actions(kind: str, scenario: Scenario) -> Actions:
    """Return the actions of one `kind` for a scenario, and refuse an unknown kind."""
    return KINDS[one_of("kind of action", kind, KINDS)](scenario)


def _padded(skill_sets: list[tuple[int, ...]], rows: int) -> Counts:
    """Return the sets as the first rows of an array that holds -1 everywhere else."""
    width = max(map(len, skill_sets))
    table = np.full((rows, width), -1, np.int32)
    table[: len(skill_sets)] = [skills + (-1,) * (width - len(skills)) for skills in skill_sets]
    return table


def _list_subsets(scenario: Scenario) -> list[tuple[int, ...]]:
    """List the sets of skills that can be asked for, by size and then in dictionary order."""
    q_matrix = scenario.curriculum.fixed_q_matrix
    if q_matrix is None:
        return _possible_subsets(scenario)
    return _subsets_of_items(q_matrix[0])


def _subsets_of_items(q_matrix: Counts) -> list[tuple[int, ...]]:
    """List the sets of skills that a given curriculum's items have."""
    distinct_rows = set(map(tuple, q_matrix.tolist()))
    subsets = {tuple(skill for skill in row if skill >= 0) for row in distinct_rows}
    # Single skills are listed too, so that the one-skill heuristics can be expressed.
    subsets |= {(skill,) for skills in subsets for skill in skills}
    _check_count(len(subsets))
    return sorted(subsets, key=lambda subset: (len(subset), subset))


def _possible_subsets(scenario: Scenario) -> list[tuple[int, ...]]:
    """List the sets that a drawn item could have, of the skills that are ever reviewed."""
    calendar = scenario.calendar
    last_review = calendar.review_days.max(initial=0)
    skills = np.flatnonzero(calendar.introduction_days < last_review).tolist()
    skills = skills or [0]  # An action space cannot be empty.
    sizes = range(1, scenario.curriculum.most_skills_on_item + 1)
    _check_count(sum(math.comb(len(skills), size) for size in sizes))
    return [subset for size in sizes for subset in combinations(skills, size)]


def _check_count(subsets: int) -> None:
    if subsets > MAX_SUBSETS:
        raise InputError(
            f"This scenario has {subsets:,} subsets of skills, too many to list (the limit is "
            f"{MAX_SUBSETS:,}). Use priority actions, which score each skill instead."
        )
