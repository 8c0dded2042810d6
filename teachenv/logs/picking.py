"""Choosing the column of each role in a table with a row for each answer."""

from collections.abc import Mapping

import pandas as pd

from teachenv.logs import columns, datashop, marks, outcomes
from teachenv.logs.columns import COMMON_NAMES, OPTIONAL_NAMES, find
from teachenv.logs.formats import TABLE, Format, format_of
from teachenv.logs.headers import key
from teachenv.support.errors import InputError

#: Columns that hold marks, which are outcomes only beside a full mark.
_MARK_NAMES = (
    "score",
    "points",
    "mark",
    "marks",
    "grade",
    "result",
)
_RAW_SCORE_NAMES = ("rawscore", "scoreraw", "resultscoreraw")
_ID_LIKE = r"(?i)(?:s|p|pp|sub|subj|subject|participant)?[ _-]?\d*"


def is_log_header(names: list[str], named: Mapping[str, str]) -> bool:
    """Say whether a row names three roles' columns. A title may well hold `Student` or `Date`."""
    keys = set(map(key, names))
    found = {role for role, common in COMMON_NAMES.items() if not keys.isdisjoint(common)}
    found -= named.keys()
    found |= {role for role, name in named.items() if key(name) in keys}
    return format_of(names) is not TABLE or len(found) >= 3


def has_a_row_for_each_answer(names: list[str], named: Mapping[str, str]) -> bool:
    """Say whether a header, or the user, shows that a table is no quiz export."""
    if format_of(names) is not TABLE or named.keys() - {"learner", "time"}:
        return True
    keys = set(map(key, names))
    wanted = (TABLE.names_for(role, COMMON_NAMES[role]) for role in ("item", "correct"))
    return not any(map(keys.isdisjoint, wanted))


def pick_columns(
    table: pd.DataFrame, form: Format, named: Mapping[str, str], kc_model: str | None
) -> dict[str, pd.Series]:
    """Return the column of each role. Only item, time and correct are sure to be there.

    Args:
        named: the columns that the user gave, by role.
    """
    picked = {role: columns.named(table, name, role) for role, name in named.items()}
    free = table.drop(columns=[column.name for column in picked.values()])
    if "skills" not in picked:
        skills = datashop.kc_column(table, kc_model)
        if skills is not None:
            picked["skills"] = skills
    if form.is_tutor:
        picked = datashop.step_columns(table) | picked
        if "item" in named:
            picked.pop("short_item", None)
    picked = _usual_columns(free, form, picked) | picked

    if "time" in picked and "time" not in form.own_names:
        picked["time"] = columns.with_time_of_day(table, picked["time"], "time" in named)
    if "grade" in named:
        picked.setdefault("correct", picked["grade"])
    elif form is TABLE:
        picked |= _outcomes_from_marks(free, picked)
    _require_roles(table, picked)
    return _optional_columns(free, form, picked) | picked


def _usual_columns(
    table: pd.DataFrame, form: Format, picked: Mapping[str, pd.Series]
) -> dict[str, pd.Series]:
    """Find by their names the columns of the roles that are not yet picked."""
    found = {}
    for role, common in COMMON_NAMES.items():
        if role in picked or (role == "skills" and not form.has_skills):
            continue
        column = find(table, form.names_for(role, common))
        if column is not None:
            found[role] = column
    if "learner" not in picked and "learner" not in found:
        # A subject is a person in an experiment, and something like history in a school.
        subject = find(table, ["subject"])
        if subject is not None and subject.str.fullmatch(_ID_LIKE).all() and subject.any():
            found["learner"] = subject
    return found


def _outcomes_from_marks(
    table: pd.DataFrame, picked: Mapping[str, pd.Series]
) -> dict[str, pd.Series]:
    """Return marks as cells such as `3 / 4`, if a heading or a column gives the full mark."""
    column = picked["correct"] if "correct" in picked else _mark_column(table)
    if column is None or key(column.name) in columns.RIGHT_OR_WRONG_NAMES:
        return {}
    values = marks.decimals(column)
    full = _full_marks(table, values, picked.get("item"))
    if full is not None:
        is_plain_mark = values.notna() & marks.decimals(full).notna()
        return {"correct": column.mask(is_plain_mark, column + " / " + full)}
    if "correct" not in picked and marks.split_cells(column)[1].notna().any():
        return {"correct": column}
    return {}


def _full_marks(table: pd.DataFrame, values: pd.Series, item: pd.Series | None) -> pd.Series | None:
    """Return as text what a column of marks is out of, or None if nothing says."""
    heading = str(values.name)
    exceeds_one = values.max() > 1
    _, in_heading = marks.split_heading(heading)
    if "%" in heading and exceeds_one:
        in_heading = 100
    if in_heading is not None:
        return pd.Series(str(in_heading), table.index, "str")

    full = find(table, marks.FULL_MARK_NAMES)
    if full is not None:
        # Some logs give a score from 0 to 1 beside the maximum of the raw one.
        is_scaled = not exceeds_one and marks.decimals(full).min() > 1 and len(values) >= 10
        return None if is_scaled else full

    total = find(table, ["total", "totalpoints", "totalmarks"])
    if total is None or item is None or not exceeds_one:
        return None
    # A running total, or an attempt's, would differ between the answers to one item.
    is_fixed = item.duplicated().any() and total.groupby(item).nunique().max() == 1
    return total if is_fixed else None


def _mark_column(table: pd.DataFrame) -> pd.Series | None:
    """Find a column such as `Points` or `Score /10`."""
    stems = {key(marks.split_heading(name)[0]): key(name) for name in table.columns}
    return find(table, [stems[name] for name in _MARK_NAMES + _RAW_SCORE_NAMES if name in stems])


def _require_roles(table: pd.DataFrame, picked: Mapping[str, pd.Series]) -> None:
    missing = [role for role in ("item", "time", "correct") if role not in picked]
    if not missing:
        return
    flags = " and ".join(f"--{role}-column" for role in missing)
    message = (
        f"The log has no column for {' or '.join(map(repr, missing))}. "
        f"Choose with {flags} from: {columns.listing(table.columns)}."
    )
    if "item" in missing:
        message += (
            " A table with a column for each question must hold their marks, under headings "
            "such as Q1 or 'Essay /5'."
        )
    raise InputError(message)


def _optional_columns(
    table: pd.DataFrame, form: Format, picked: Mapping[str, pd.Series]
) -> dict[str, pd.Series]:
    """Find the grades and the response times, among the columns that have no other role."""
    is_taken = table.columns.isin([column.name for column in picked.values()])
    is_repeated = table.columns.map(key).duplicated(keep=False)
    free = table.loc[:, ~is_taken & ~is_repeated]
    found = {}
    for role, common in OPTIONAL_NAMES.items():
        column = find(free, form.names_for(role, common))
        if column is not None:
            found[role] = column
    outcome = picked["correct"]
    if form.read_outcomes is outcomes.from_ratings and form.is_own("correct", outcome.name):
        found["grade"] = outcome
    return found
