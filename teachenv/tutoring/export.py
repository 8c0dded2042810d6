"""A store's rows as a table that `fit` and `observe_log` read."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from teachenv.logs.cells import LIST_SEPARATOR
from teachenv.tutoring.course import Course
from teachenv.tutoring.store.schema import RIGHT, STUDIED, StoredLearner, StoredRow

#: Rows are turned into columns, which are much smaller, about so many at a time.
_ROWS_IN_BATCH = 50_000


def as_log(
    histories: Iterable[tuple[StoredLearner, list[StoredRow]]], course: Course
) -> pd.DataFrame:
    """Return some learners' rows as the table of `Tutor.answers`."""
    parts = []
    batch: list[tuple[object, ...]] = []
    for learner, rows in histories:
        in_order = sorted(rows, key=lambda row: row.time)
        batch += [(learner.name, learner.arm, *row) for row in in_order]
        if len(batch) > _ROWS_IN_BATCH:
            parts.append(_table(batch, course))
            batch = []
    return pd.concat([*parts, _table(batch, course)], ignore_index=True)


def _table(rows: list[tuple[object, ...]], course: Course) -> pd.DataFrame:
    stored = pd.DataFrame(rows, columns=["learner", "arm", *StoredRow._fields])
    is_study = stored["outcome"] == STUDIED
    table = stored[["learner", "item"]].astype("str")
    table["time"] = stored["time"].astype(np.float64)
    if course.scenario.has_dates:
        microseconds = (1e6 * table["time"]).round().astype(np.int64)
        table["time"] = pd.to_datetime(microseconds, unit="us", utc=True)
    table["correct"] = (stored["outcome"] == RIGHT).astype("boolean").mask(is_study)
    if not course.scenario.protocol.items_are_skills:
        subjects = zip(stored["item"].tolist(), stored["skills"].tolist(), strict=True)
        table["skills"] = pd.array([_skills_cell(*each, course) for each in subjects], "str")
    table["grade"] = stored["grade"].astype(np.float64)
    table["seconds"] = stored["seconds"].astype(np.float64)
    table["attempt"] = stored["attempt"].astype(np.int64)
    table["phase"] = pd.array(np.where(is_study, "study", "answer"), "str")
    table["arm"] = stored["arm"].astype("str")
    return table


def _skills_cell(item: str, skills: tuple[str, ...], course: Course) -> str:
    number = course.find_item(item)
    return LIST_SEPARATOR.join(skills if skills or number < 0 else course.skill_names_of(number))
