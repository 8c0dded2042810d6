"""Turning each role's text cells into values. Every function here changes the `Rows` it gets."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from teachenv.logs import ednet, outcomes
from teachenv.logs.cells import LIST_SEPARATOR, CellError, has_no_value, ids, refuse_rounded
from teachenv.logs.formats import Format
from teachenv.logs.grades import read_grades
from teachenv.logs.headers import key
from teachenv.logs.merging import merge_rows
from teachenv.logs.q_matrices import item_skills
from teachenv.logs.response_times import read_response_times
from teachenv.logs.rows import Rows
from teachenv.logs.skills import Skills, read_skills
from teachenv.logs.times import TimeScale, read_times
from teachenv.logs.zones import in_utc


def convert_ids(rows: Rows) -> None:
    """Tidy the learners' and items' names, and drop the rows that lack a cell they need."""
    for role in ("learner", "item"):
        if role in rows.names:
            refuse_rounded(rows.cells(role))
            rows.left[role] = ids(rows.left[role])
        rows.drop(f"no {role}", rows.left[role] == "")
    rows.drop("no time", has_no_value(rows.left["time"]))
    rows.drop("no outcome", has_no_value(rows.left["correct"]))


def convert_outcomes(rows: Rows, form: Format, q_matrix: Any) -> None:
    """Make the column `correct` true or false, and drop the rows that were not graded."""
    cells = rows.cells("correct")
    if form.name == "ednet" and key(cells.name) == ednet.CHOICE:
        ednet.mark(rows, q_matrix)
    else:
        if cells.name == rows.names.get("grade"):
            values = outcomes.from_ratings(cells.mask(rows.left["is_study"], "again"))
        elif form.is_own("correct", cells.name):
            values = form.read_outcomes(cells)
        else:
            values = outcomes.from_scores(cells)
        rows.left["correct"] = values
        rows.drop(form.ungraded, values.isna())
    rows.left["correct"] = rows.left["correct"].astype(bool)


def convert_times(rows: Rows, form: Format, unit: str | None, date_order: str | None) -> TimeScale:
    """Make the column `time` seconds, and return how the source counts time."""
    cells = rows.cells("time")
    seconds, scale = read_times(cells, unit or form.units.get(key(cells.name)), date_order)
    if scale.is_local and "zone" in rows.left:
        seconds, unknown = in_utc(seconds, cells, rows.left["zone"])
        if unknown:
            rows.remarks.append(
                f"Times in the unknown zone {', '.join(map(repr, unknown[:5]))} are taken as UTC. "
                "Write it as a name such as America/New_York."
            )
    rows.left["time"] = seconds
    rows.notes.append(f"Times: {cells.name!r}, as {scale.reading}.")
    return scale


def convert_skills(
    rows: Rows, form: Format, q_matrix: Any, separator: str | None, short_items: Mapping[str, str]
) -> None:
    """Make the column `skills` sorted tuples, and merge rows that list one answer's skills."""
    if "skills" in rows.names:
        usual_separator = None
        if q_matrix is not None:  # The column then only shows which rows are one answer.
            usual_separator = "none"
        elif form.is_tutor:
            usual_separator = LIST_SEPARATOR
        skills, remarks = read_skills(rows.cells("skills"), separator or usual_separator)
        rows.left["skills"] = skills
        rows.remarks += remarks
        rows.left = merge_rows(rows.left)
        rows.merged = len(skills) - len(rows.left)
        if q_matrix is None:
            rows.notes.append(f"Skills: {rows.names['skills']!r}.")
            return
    codes, distinct = pd.factorize(rows.left["item"])
    items = distinct.tolist()
    groups: list[Skills]
    if q_matrix is None:
        groups = [(item,) for item in items]
        rows.notes.append("Skills: each item is its own.")
    else:
        known = item_skills(q_matrix, separator)
        groups = [known.get(item) or known.get(short_items.get(item), ()) for item in items]
        rows.notes.append("Skills: the q-matrix.")
    rows.left["skills"] = pd.Series(groups, dtype=object).to_numpy()[codes]


def convert_optional_roles(rows: Rows, form: Format, named: Collection[str]) -> None:
    """Make the columns `grade` and `seconds` numbers.

    A column that was found by its name alone is left out if it is empty or holds something else.

    Args:
        named: the roles whose columns the user gave.
    """
    for role, convert in (("grade", _convert_grades), ("seconds", _convert_response_times)):
        if role not in rows.names:
            continue
        try:
            note = convert(rows, form)
        except CellError as error:
            if role in named:
                raise
            del rows.left[role]
            rows.notes.append(
                f"{rows.names[role]!r} is not used: it has a cell {error.problem} "
                f"(see --{role}-column)."
            )
            continue
        if role in named or rows.left[role].notna().any():
            rows.notes.append(note)
        else:
            del rows.left[role]


def _convert_grades(rows: Rows, form: Format) -> str:
    cells = rows.cells("grade").mask(rows.left["is_study"], "")
    rows.left["grade"] = read_grades(cells, rows.left["correct"])
    return f"Grades: {cells.name!r}."


def _convert_response_times(rows: Rows, form: Format) -> str:
    cells = rows.cells("seconds")
    seconds, reading = read_response_times(cells, form.units.get(key(cells.name)))
    rows.left["seconds"] = seconds
    return f"Response times: {cells.name!r}, as {reading}."
