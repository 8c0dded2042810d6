"""The checks on what an application tells a Tutor about an answer."""

import math
import re
from numbers import Real
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd

from teachenv.logs.cells import tidy_name
from teachenv.students.answer import AGAIN, GRADES
from teachenv.support.errors import InputError, is_number
from teachenv.tutoring.course import Course, listed
from teachenv.tutoring.store.schema import RIGHT, STUDIED, WRONG

_OUTCOMES: dict[object, int] = {True: RIGHT, False: WRONG, None: STUDIED}
#: No database holds NUL or half of a surrogate pair as text.
_NOT_TEXT = re.compile(r"[\x00\ud800-\udfff]")


def checked_name(name: Any) -> str:
    """Return the name of a learner or an item, spelt as a log's reader would spell it."""
    if isinstance(name, str) and _NOT_TEXT.search(name):
        raise InputError(f"The name {name!r} has a character that is not text. Remove it.")
    if not isinstance(name, str | Real | UUID) or _is_missing(name) or not tidy_name(name):
        raise InputError(f"A name must be text or a number, and not empty. This is {name!r}.")
    return tidy_name(name)


def checked_skills(item: str, skills: Any, course: Course) -> list[str]:
    """Return the names of the skills of an item that is being added to a course."""
    names = [] if skills is None else list(dict.fromkeys(map(checked_name, listed(skills))))
    problem = f"Bad skills for the new {course.scenario.protocol.item} {item!r}."
    if course.scenario.protocol.items_are_skills:
        if names not in ([], [item]):
            raise InputError(f"{problem} A card is its own skill: give none.")
        return [item]
    if not names:
        raise InputError(f"{problem} Give at least one.")
    number = course.find_item(item)
    if number >= 0 and set(names) != set(map(tidy_name, course.skill_names_of(number))):
        raise InputError(f"The course already has the item {item!r}, on other skills.")
    return names


def checked_outcome(correct: Any) -> int:
    """Return `correct` as the outcome of a practice."""
    if not isinstance(correct, Real | np.bool_ | None) or correct not in _OUTCOMES:
        raise InputError(f"correct must be True, False or None, not {correct!r}.")
    return _OUTCOMES[correct]


def checked_grade(grade: Any, outcome: int) -> float | None:
    """Return a grade as the store keeps it. None and NaN, as in a table's empty cell, are none."""
    if _is_missing(grade):
        return None
    if not is_number(grade) or grade not in GRADES:
        raise InputError(f"grade must be 1 (Again), 2 (Hard), 3 (Good) or 4 (Easy), not {grade!r}.")
    if outcome != (WRONG if grade == AGAIN else RIGHT):
        raise InputError(
            f"The grade {grade} does not fit this answer. Give 1 with correct=False, and 2, 3 or 4 "
            "with correct=True."
        )
    return float(grade)


def checked_seconds(seconds: Any) -> float | None:
    """Return a response time, or None if there is none."""
    if _is_missing(seconds):
        return None
    if not is_number(seconds) or not 0 <= seconds < math.inf:
        raise InputError(f"seconds must be a number that is not negative, not {seconds!r}.")
    return float(seconds)


def _is_missing(value: Any) -> bool:
    return value is None or value is pd.NA or (isinstance(value, Real) and math.isnan(value))
