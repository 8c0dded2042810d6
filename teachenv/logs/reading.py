"""Reading a log of any format, with every row accounted for."""

from collections.abc import Mapping

import pandas as pd

from teachenv.logs import outcomes
from teachenv.logs.cells import LIST_SEPARATOR, has_no_value, ids, numbers, refuse_rounded
from teachenv.logs.columns import COMMON_NAMES, find
from teachenv.logs.dates import DATE_ORDERS
from teachenv.logs.formats import Format, format_of, is_log_header, pick_columns
from teachenv.logs.headers import key
from teachenv.logs.log import Log
from teachenv.logs.merging import merge_rows
from teachenv.logs.q_matrices import QMatrix, read_q_matrix
from teachenv.logs.skills import read_skills
from teachenv.logs.tables import Source, read_table
from teachenv.logs.times import TIME_UNITS, read_times, unit_name
from teachenv.support.errors import InputError, one_of


class _Rows:
    """The rows that are left, and why the others are not."""

    def __init__(self, columns: Mapping[str, pd.Series]) -> None:
        self.left = pd.DataFrame(dict(columns))
        self.names = {role: str(column.name) for role, column in columns.items()}
        self.count = len(self.left)
        self.dropped: dict[str, int] = {}

    def cells(self, role: str) -> pd.Series:
        """Under the column's name in the file, for messages."""
        return self.left[role].rename(self.names[role])

    def drop(self, reason: str, where: pd.Series) -> None:
        if where.any():
            self.dropped[reason] = int(where.sum())
            self.left = self.left[~where]


def read_log(
    source: Source | Log,
    *,
    columns: Mapping[str, str] | None = None,
    q_matrix: QMatrix | None = None,
    kc_model: str | None = None,
    time_unit: str | None = None,
    date_order: str | None = None,
    skill_separator: str | None = None,
    allow_empty: bool = False,
    require_skills: bool = True,
) -> Log:
    """Read a file or a DataFrame into one row for each answer. See docs/logs.md."""
    if isinstance(source, Log):
        return source
    named = {one_of("role", r, COMMON_NAMES): str(name) for r, name in (columns or {}).items()}
    if time_unit is not None:
        time_unit = unit_name(str(time_unit)) or one_of("time unit", time_unit, TIME_UNITS)
    if date_order is not None:
        one_of("date order", date_order, DATE_ORDERS)

    form, rows = _select(source, named, kc_model)
    notes = [] if "learner" in rows.names else ["One learner (see --learner-column)."]
    is_deck = "skills" not in rows.names and q_matrix is None
    _drop_incomplete(rows)
    _grade(rows, form)
    rows.left["time"], clock = read_times(rows.cells("time"), time_unit, date_order)
    notes.append(f"Times: {rows.names['time']!r}, as {clock.reading}.")

    merged = 0
    if "skills" in rows.names:
        # Beside a q-matrix, the column only shows which rows are one answer.
        usual = "none" if q_matrix is not None else LIST_SEPARATOR if form.is_tutor else None
        rows.left["skills"] = read_skills(rows.cells("skills"), skill_separator or usual)
        before = len(rows.left)
        rows.left = merge_rows(rows.left)
        merged = before - len(rows.left)
    if q_matrix is not None or is_deck:
        codes, items = pd.factorize(rows.left["item"])
        known = None if q_matrix is None else read_q_matrix(q_matrix, skill_separator)
        groups = [(item,) if known is None else known.get(item, ()) for item in items.tolist()]
        rows.left["skills"] = pd.Series(groups, dtype=object).to_numpy()[codes]
        notes.append(f"Skills: {'each item is its own' if is_deck else 'the q-matrix'}.")
    else:
        notes.append(f"Skills: {rows.names['skills']!r}.")
    if require_skills:
        reason = "no skill" if q_matrix is None else "item has no skill in the q-matrix"
        rows.drop(reason, ~rows.left["skills"].astype(bool))

    if rows.left.empty and (rows.count or not allow_empty):
        raise _no_answers(rows)
    answers = rows.left[["learner", "item", "time", "correct", "skills"]]
    return Log(
        answers=answers.sort_values(["learner", "time"], kind="stable", ignore_index=True),
        rows=rows.count,
        dropped=rows.dropped,
        merged=merged,
        format=form.name,
        has_dates=clock.has_dates,
        is_deck=is_deck,
        seconds_per_unit=clock.seconds_per_unit,
        time_origin=clock.origin,
        notes=tuple(notes),
    )


def _select(source: Source, named: Mapping[str, str], kc_model: str | None) -> tuple[Format, _Rows]:
    table = read_table(source, lambda names: is_log_header(names, named))
    form = format_of(list(table.columns))
    rows = _Rows(pick_columns(table, form, named, kc_model))
    if "learner" not in rows.names:
        rows.left["learner"] = pd.Series("learner", index=table.index, dtype="str")
    answer_ids = find(table, ["orderid", "problemlogid"])
    rows.left["answer_id"] = "" if answer_ids is None else answer_ids
    rows.drop("repeated header", rows.left["correct"] == rows.names["correct"])
    attempts = find(table, ["attemptatstep"])
    if form.name == "datashop-transactions" and attempts is not None:
        rows.drop("not a first attempt", numbers(attempts[rows.left.index]) != 1)
    return form, rows


def _drop_incomplete(rows: _Rows) -> None:
    for role in ("learner", "item"):
        rows.drop(f"no {role}", rows.left[role] == "")
        if role in rows.names:
            refuse_rounded(rows.cells(role))
            rows.left[role] = ids(rows.left[role])
    rows.drop("no time", has_no_value(rows.left["time"]))
    rows.drop("no outcome", has_no_value(rows.left["correct"]))


def _grade(rows: _Rows, form: Format) -> None:
    is_own = key(rows.names["correct"]) == form.own_names.get("correct")
    rows.left["correct"] = (form.grade if is_own else outcomes.from_scores)(rows.cells("correct"))
    rows.drop(form.ungraded, rows.left["correct"].isna())
    rows.left["correct"] = rows.left["correct"].astype(bool)


def _no_answers(rows: _Rows) -> InputError:
    if not rows.count:
        return InputError("The log has a header and no rows. Add one row for each answer.")
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in rows.dropped.items())
    return InputError(
        f"Every row of the log was dropped ({reasons}). Fill in those cells, or choose others "
        "with the --*-column flags, --kc-model or --q-matrix."
    )
