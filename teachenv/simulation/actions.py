"""The four kinds of action, and how each becomes an item."""

import math
from abc import ABC, abstractmethod
from itertools import combinations
from typing import ClassVar

import numpy as np

from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.menus import ItemMenu, Menu, SetMenu
from teachenv.simulation.simulation import Simulation
from teachenv.support.arrays import Array, Counts, Floats, Ints
from teachenv.support.errors import InputError, one_of

MAX_SUBSETS = 50_000


class Actions(ABC):
    """A teacher's options in a scenario. For the discrete kinds, -1 means no review."""

    kind: ClassVar[str]
    size: int

    def __init__(self, scenario: Scenario) -> None:
        self.size = scenario.skills

    def menu(self, simulation: Simulation, item_difficulty: Floats) -> Menu:
        """For priorities, it lists the skills."""
        return SetMenu(simulation, np.arange(self.size, dtype=np.int32)[:, None], item_difficulty)

    @abstractmethod
    def items(self, simulation: Simulation, actions: Array) -> Ints:
        """(B,) the item that each action leads to, or -1 if it is infeasible."""


class SkillSetActions(Actions):
    """Actions that name skills, and leave the item to chance."""

    @abstractmethod
    def skills(self, simulation: Simulation, actions: Array) -> Counts:
        """(B, M) the skills that the item must hold."""

    def items(self, simulation: Simulation, actions: Array) -> Ints:
        cohort = simulation.cohort
        return cohort.bank.draw_containing(
            self.skills(simulation, actions), simulation.day, cohort.item_draws[simulation.step]
        )


class SkillActions(SkillSetActions):
    kind = "skill"

    def skills(self, simulation: Simulation, actions: Array) -> Counts:
        return actions.astype(np.int32)[:, None]


class PriorityActions(SkillSetActions):
    kind = "priority"

    def skills(self, simulation: Simulation, actions: Array) -> Counts:
        return simulation.cohort.bank.select_skills(actions, simulation.day)


class SubsetActions(SkillSetActions):
    kind = "subset"

    def __init__(self, scenario: Scenario) -> None:
        self.subsets = _list_subsets(scenario)
        self.size = len(self.subsets)
        width = max(map(len, self.subsets))
        padded = [[*subset, *[-1] * (width - len(subset))] for subset in [*self.subsets, ()]]
        self._table = np.array(padded, np.int32)  # Its last row, which -1 selects, is empty.

    def skills(self, simulation: Simulation, actions: Array) -> Counts:
        return self._table.take(actions, axis=0)

    def menu(self, simulation: Simulation, item_difficulty: Floats) -> Menu:
        return SetMenu(simulation, self._table[:-1], item_difficulty)


class ItemActions(Actions):
    kind = "item"

    def __init__(self, scenario: Scenario) -> None:
        self.size = scenario.items

    def menu(self, simulation: Simulation, item_difficulty: Floats) -> Menu:
        return ItemMenu(simulation, self.size, item_difficulty)

    def items(self, simulation: Simulation, actions: Array) -> Ints:
        bank = simulation.cohort.bank
        return np.where(bank.ready[bank.row, actions] < simulation.day, actions, -1)


KINDS: dict[str, type[Actions]] = {
    actions.kind: actions for actions in (SkillActions, SubsetActions, PriorityActions, ItemActions)
}


def make_actions(kind: str, scenario: Scenario) -> Actions:
    return KINDS[one_of("kind of action", kind, KINDS)](scenario)


def _list_subsets(scenario: Scenario) -> list[tuple[int, ...]]:
    """Sets of skills, smallest first and then in dictionary order."""
    curriculum, calendar = scenario.curriculum, scenario.calendar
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
