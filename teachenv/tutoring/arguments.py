"""The checks on what an application tells a Tutor about an answer."""

import math
from numbers import Real
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd

from teachenv.logs.cells import tidy_name
from teachenv.students.answer import AGAIN, GRADES
from teachenv.support.errors import InputError, is_number
from teachenv.tutoring.standing import RIGHT, STUDIED, WRONG

_OUTCOMES: dict[object, int] = {True: RIGHT, False: WRONG, None: STUDIED}


def checked_name(name: Any) -> str:
    """Return the name of a learner or an item, spelt as a log's reader would spell it."""
    if not isinstance(name, str | Real | UUID) or _is_missing(name) or not tidy_name(name):
        raise InputError(f"A name must be text or a number, and not empty. This is {name!r}.")
    return tidy_name(name)


def checked_outcome(correct: Any) -> int:
    """Return `correct` as the outcome of a practice."""
    if not isinstance(correct, Real | np.bool_ | None) or correct not in _OUTCOMES:
        raise InputError(f"correct must be True, False or None, not {correct!r}.")
    return _OUTCOMES[correct]


def checked_grade(grade: Any, outcome: int) -> float:
    """Return a grade as a record keeps it. None and NaN, as in a table's empty cell, are none."""
    if _is_missing(grade):
        return math.nan
    if not is_number(grade) or grade not in GRADES:
        raise InputError(f"grade must be 1 (Again), 2 (Hard), 3 (Good) or 4 (Easy), not {grade!r}.")
    if outcome != (WRONG if grade == AGAIN else RIGHT):
        raise InputError(
            f"The grade {grade} does not fit this answer. Give 1 with correct=False, and 2, 3 or 4 "
            "with correct=True."
        )
    return float(grade)


def checked_seconds(seconds: Any) -> float:
    """Return a response time, or NaN if there is none."""
    if _is_missing(seconds):
        return math.nan
    if not is_number(seconds) or not 0 <= seconds < math.inf:
        raise InputError(f"seconds must be a number that is not negative, not {seconds!r}.")
    return float(seconds)


def _is_missing(value: Any) -> bool:
    return value is None or value is pd.NA or (isinstance(value, Real) and math.isnan(value))
