"""The four kinds of action, and how each becomes an item."""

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
    """Actions that each name a skill, and leave the item to chance. -1 means no review."""

    kind: ClassVar[str] = "skill"
    #: The skills of each action, when actions are subsets.
    subsets: tuple[tuple[int, ...], ...] = ()

    def __init__(self, scenario: Scenario) -> None:
        self._skills = scenario.skills
        self._width = scenario.curriculum.most_skills_on_item
        self._are_items = scenario.protocol.items_are_skills
        sets = np.array(self._list_sets(scenario), np.int32)
        self._count(scenario, len(sets) - 1)
        #: (A + 1, M) padded with -1. The last row, which -1 selects, is empty.
        self._table = frozen(sets[np.minimum(np.arange(self.size + 1), len(sets) - 1)])

    def _count(self, scenario: Scenario, reviews: int) -> None:
        #: The action that waits: the last under a budget of reviews, and otherwise only -1.
        self.wait = reviews if scenario.rules.can_wait and self.kind != "priority" else -1
        self._reviews = reviews
        self.size = reviews + (self.wait >= 0)

    @property
    def space(self) -> spaces.Space[Any]:
        return spaces.Discrete(self.size)

    def skills(self, history: History, actions: Array) -> Counts:
        """(B, M) the skills that the item must hold."""
        return self._table.take(actions, axis=0)

    def items(self, history: History, actions: Array, draws: Floats) -> Ints:
        """(B,) the item that each action leads to, or -1 if it is infeasible."""
        return history.bank.draw_containing(self._table, actions, history.day, draws)

    def mask(self, history: History, item_difficulty: Floats) -> ActionMask:
        """For priorities, it lists the skills."""
        if self._are_items:
            mask = ActionMask(history, self._reviews, item_difficulty)
        else:
            mask = SetMask(history, self._reviews, item_difficulty, self._sets)
        return mask if self.wait < 0 else WithWaiting(history, mask)

    @cached_property
    def _sets(self) -> SkillSets:
        return SkillSets(self._table[: self._reviews], self._skills, self._width)

    def _list_sets(self, scenario: Scenario) -> Any:
        return np.append(np.arange(scenario.skills), -1)[:, None]


class SubsetActions(Actions):
    kind = "subset"

    def _list_sets(self, scenario: Scenario) -> Any:
        self.subsets = tuple(_list_subsets(scenario))
        width = max(map(len, self.subsets))
        return [[*subset, *[-1] * (width - len(subset))] for subset in [*self.subsets, ()]]


class PriorityActions(Actions):
    kind = "priority"

    @property
    def space(self) -> spaces.Space[Any]:
        return spaces.Box(-1.0, 1.0, (self.size,), np.float32)

    def skills(self, history: History, actions: Array) -> Counts:
        return history.bank.select_skills(actions, history.day)

    def items(self, history: History, actions: Array, draws: Floats) -> Ints:
        sets = frozen(self.skills(history, actions))
        return history.bank.draw_containing(sets, np.arange(len(sets)), history.day, draws)


class ItemActions(Actions):
    kind = "item"

    def __init__(self, scenario: Scenario) -> None:
        self._are_items = True
        self._count(scenario, scenario.items)

    def items(self, history: History, actions: Array, draws: Floats) -> Ints:
        bank = history.bank
        actions = actions if self.wait < 0 else np.where(actions == self.wait, -1, actions)
        return np.where(bank.ready[bank.row, actions] < history.day, actions, -1)


KINDS = {each.kind: each for each in (Actions, SubsetActions, PriorityActions, ItemActions)}


def make_actions(kind: str, scenario: Scenario) -> Actions:
    return KINDS[one_of("kind of action", kind, KINDS)](scenario)


def _list_subsets(scenario: Scenario) -> list[tuple[int, ...]]:
    """Sets of skills, smallest first and then in dictionary order."""
    curriculum = scenario.curriculum
    calendar = scenario.calendar
    if curriculum.fixed_q_matrix is not None:
        rows = set(map(tuple, curriculum.fixed_q_matrix[0].tolist()))
        found = {tuple(skill for skill in row if skill >= 0) for row in rows}
        # Single skills are listed too, so that the one-skill heuristics can be expressed.
        found |= {(skill,) for skills in found for skill in skills}
        _check_count(len(found))
        return sorted(found, key=lambda subset: (len(subset), subset))
    last_review = calendar.review_days.max(initial=0)
    skills = np.flatnonzero(calendar.introduction_days < last_review).tolist() or [0]
    sizes = range(1, curriculum.most_skills_on_item + 1)
    _check_count(sum(math.comb(len(skills), size) for size in sizes))
    return [subset for size in sizes for subset in combinations(skills, size)]


def _check_count(subsets: int) -> None:
    if subsets > MAX_SUBSETS:
        raise InputError(
            f"This scenario has {subsets:,} subsets of skills, too many to list (the limit is "
            f"{MAX_SUBSETS:,}). Use priority actions, which score each skill instead."
        )
