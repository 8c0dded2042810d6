"""This module finds a log's items and skills among those of a scenario."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from teachenv.logs.cells import tidy_names
from teachenv.logs.log import Log
from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.history import INTRODUCTION
from teachenv.students.practices import LESSON, UNKNOWN_ITEM
from teachenv.support.arrays import Ints
from teachenv.support.errors import InputError

#: With fewer items than this, a log is never taken to have skills of another model.
_ENOUGH_ITEMS = 10


def matched(log: Log, rows: pd.DataFrame, scenario: Scenario) -> tuple[pd.DataFrame, list[str]]:
    """Return those of a log's `rows` that are on a scenario's course, and notes for the user.

    The rows' items and skills become the scenario's numbers. Practice belongs to a row's own
    skills. A row that names none of the course's counts for those of its item.
    """
    assert scenario.curriculum.fixed_q_matrix is not None
    q_matrix = scenario.curriculum.fixed_q_matrix[0]
    items = _item_numbers(log, rows["item"], scenario)
    logged_skills = _skill_numbers(rows["skills"], scenario)
    item_skills = {
        item: q_matrix[item][q_matrix[item] >= 0].tolist() for item in set(items) if item >= 0
    }

    notes = []
    prefers_scenario = log.items_are_skills
    if not prefers_scenario and _mostly_disagree(items, logged_skills, item_skills):
        prefers_scenario = True
        notes.append(
            "The log and the scenario give items different skills. The scenario's are used."
        )

    # DataShop's Single-KC is the skill of every step.
    last_resort = [0] if list(scenario.skill_names) == ["Single-KC"] else []
    skills = []
    for item, logged in zip(items, logged_skills, strict=True):
        of_item = item_skills.get(item)
        if of_item and (prefers_scenario or not logged or logged == sorted(of_item)):
            skills.append(of_item)
        else:
            skills.append(logged or last_resort)

    is_on_course = np.array([bool(each) for each in skills], np.bool_)
    if len(rows) and not is_on_course.any():
        raise InputError(
            "None of the log's items or skills is in the scenario. Give the scenario fitted "
            "to this course, and the options that its log was read with."
        )
    if not is_on_course.all():
        notes.append(f"Rows not used, on none of the scenario's skills: {(~is_on_course).sum():,}.")
    numbered = rows.assign(
        item=np.where(rows["is_study"], UNKNOWN_ITEM, np.array(items, np.int64)),
        skills=pd.Series(skills, rows.index, object),
    )
    return numbered[is_on_course], notes


def places_of(names: Iterable[str], among: Sequence[str]) -> Ints:
    """Return the place of each name among others, or -1 if it is not there."""
    numbers = numbers_of(among)
    return np.array([numbers.get(name, UNKNOWN_ITEM) for name in names], np.int64)


def numbers_of(names: Sequence[str]) -> dict[str, int]:
    """Return the place of each of a scenario's names, both as it is and as a log would spell it.

    A scenario's names may hold odd spaces that a log's have lost.
    """
    tidied = {name: place for place, name in enumerate(tidy_names(names))}
    return tidied | {name: place for place, name in enumerate(names)}


def _item_numbers(log: Log, names: Iterable[str], scenario: Scenario) -> list[int]:
    """Return the scenario's number for each item, which may be there under its short name."""
    numbers = numbers_of(scenario.item_names)
    numbers.setdefault(INTRODUCTION, LESSON)
    return [
        numbers.get(name, numbers.get(log.short_items.get(name, name), UNKNOWN_ITEM))
        for name in names
    ]


def _skill_numbers(rows: Iterable[Sequence[str]], scenario: Scenario) -> list[list[int]]:
    """Return the numbers, in order, of those of each row's skills that the scenario has."""
    numbers = numbers_of(scenario.skill_names)
    return [sorted(numbers[name] for name in names if name in numbers) for names in rows]


def _mostly_disagree(
    items: list[int], logged_skills: list[list[int]], item_skills: dict[int, list[int]]
) -> bool:
    """Return whether the log never gives most items the skills that the scenario gives them.

    That happens when two different models of a course number their skills, and so share names.
    """
    labelled = set()
    agreed = set()
    for item, logged in zip(items, logged_skills, strict=True):
        if item >= 0 and logged:
            labelled.add(item)
            if logged == sorted(item_skills[item]):
                agreed.add(item)
    return len(labelled) >= _ENOUGH_ITEMS and 2 * len(agreed) < len(labelled)
