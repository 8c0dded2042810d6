"""A log's items and skills, found among those of a scenario."""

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

_ENOUGH_ITEMS = 10


def matched(log: Log, rows: pd.DataFrame, scenario: Scenario) -> tuple[pd.DataFrame, list[str]]:
    """Those of the log's `rows` that are on this course, with item and skill numbers, and notes.

    Practice belongs to a row's own skills. A row that names none of the course's counts for those
    of its item.
    """
    assert scenario.curriculum.fixed_q_matrix is not None
    q_matrix = scenario.curriculum.fixed_q_matrix[0]
    notes = []
    items = numbers_of(scenario.item_names)
    skills = numbers_of(scenario.skill_names)
    items.setdefault(INTRODUCTION, LESSON)
    numbers = [
        items.get(name, items.get(log.short_items.get(name, name), UNKNOWN_ITEM))
        for name in rows["item"]
    ]
    of_item = {j: q_matrix[j][q_matrix[j] >= 0].tolist() for j in set(numbers) if j >= 0}
    own = [sorted(skills[name] for name in names if name in skills) for names in rows["skills"]]
    labelled = {j for j, each in zip(numbers, own, strict=True) if j >= 0 and each}
    agreed = {j for j, each in zip(numbers, own, strict=True) if each == sorted(of_item.get(j, ()))}
    # Numbered skills of two different models share names by chance.
    is_foreign = len(labelled) >= _ENOUGH_ITEMS and 2 * len(agreed & labelled) < len(labelled)
    if is_foreign and not log.items_are_skills:
        notes.append(
            "The log and the scenario give items different skills. The scenario's are used."
        )
    # DataShop's Single-KC is the skill of every step.
    otherwise = [0] if list(scenario.skill_names) == ["Single-KC"] else []
    listed = []
    for item, each in zip(numbers, own, strict=True):
        usual = of_item.get(item)
        if usual and (is_foreign or log.items_are_skills or not each or each == sorted(usual)):
            each = usual
        listed.append(each or otherwise)
    known = np.array([bool(each) for each in listed], np.bool_)
    if len(known) and not known.any():
        raise InputError(
            "None of the log's items or skills is in the scenario. Give the scenario fitted "
            "to this course, and the options that its log was read with."
        )
    if not known.all():
        notes.append(f"Rows not used, on none of the scenario's skills: {(~known).sum():,}.")
    numbered = rows.assign(
        item=np.where(rows["is_study"], UNKNOWN_ITEM, np.array(numbers, np.int64)),
        skills=pd.Series(listed, rows.index, object),
    )
    return numbered[known], notes


def places_of(names: Iterable[str], among: Sequence[str]) -> Ints:
    """-1 for a name that is not there."""
    numbers = numbers_of(among)
    return np.array([numbers.get(name, UNKNOWN_ITEM) for name in names], np.int64)


def numbers_of(names: Sequence[str]) -> dict[str, int]:
    """A scenario's names may hold odd spaces that a log's have lost."""
    return {name: k for spelt in (tidy_names(names), names) for k, name in enumerate(spelt)}
