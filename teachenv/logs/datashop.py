"""The exports of DataShop and of the KDD Cup: steps, KC models, first attempts and time zones."""

import re

import pandas as pd

from teachenv.logs.cells import LIST_SEPARATOR, has_no_value, tidy
from teachenv.logs.columns import find, joined
from teachenv.logs.headers import key
from teachenv.logs.rows import Rows
from teachenv.support.errors import InputError, unknown

_STEP_TIMES = ("firsttransactiontime", "stepstarttime", "correcttransactiontime", "stependtime")
#: DataShop adds these models to every dataset. The first is the lesser evil.
_AUTOMATIC = ("singlekc", "uniquestep")


def step_columns(table: pd.DataFrame) -> dict[str, pd.Series]:
    """Problems of different units may share a name, so the unit is part of the item's."""
    picked = {}
    problem = find(table, ["problemname"])
    step = find(table, ["stepname"])
    if step is not None:
        item = step if problem is None else joined([problem, step], " / ")
        picked["item"] = item.where(step != "", "")
        if (unit := _hierarchy(table)) is not None:
            picked["short_item"] = tidy(item)
            full = joined([unit, item], " / ").rename(str(item.name))
            picked["item"] = picked["item"].mask((step != "") & ~has_no_value(unit), full)
    for name in _STEP_TIMES:
        if (column := find(table, [name])) is not None:
            known = picked.get("time", column)
            picked["time"] = known.mask(has_no_value(known), column)
    return picked


def kc_models(table: pd.DataFrame) -> dict[str, list[pd.Series]]:
    """Transaction exports repeat a model's column, once for each skill of a step."""
    return _bracketed(table, "kc")


def kc_column(table: pd.DataFrame, kc_model: str | None) -> pd.Series | None:
    models = kc_models(table)
    if not models:
        if kc_model is not None:
            raise InputError("The log has no column like 'KC (Default)'. Leave out --kc-model.")
        return None

    def rank(name: str) -> tuple[bool, int, bool]:
        is_empty = all(column.isin(("", ".")).all() for column in models[name])
        automatic = _AUTOMATIC.index(key(name)) if key(name) in _AUTOMATIC else -1
        return is_empty, automatic, key(name) != "default"

    chosen = min(models, key=rank) if kc_model is None else kc_model
    chosen = chosen if chosen in models else next((m for m in models if key(m) == key(chosen)), "")
    if chosen not in models:
        raise unknown("KC model", kc_model, models)
    return joined([column.mask(column == ".", "") for column in models[chosen]], LIST_SEPARATOR)


def steps(rows: Rows) -> None:
    rows.left["zone"] = rows.other("timezone")


def transactions(rows: Rows) -> None:
    """A step's answer is its first attempt in each view of the problem."""
    steps(rows)
    attempt = rows.number("attemptatstep")
    view = rows.other("problemview", "problemstarttime")
    if attempt.notna().any():
        is_later = attempt != 1
    else:  # Files made for import have no count of attempts, and are in order of time.
        visits = rows.left[["learner", "item", "is_study"]].assign(view=view)
        is_later = visits.duplicated() & ~has_no_value(view)
    rows.drop("not a first attempt", is_later & ~rows.left["is_study"])


def _hierarchy(table: pd.DataFrame) -> pd.Series | None:
    """From a transaction's `Level (Unit)` and so on, as a step export writes it."""
    levels = [
        (f", {name} " + column).mask(has_no_value(column), "")
        for name, columns in _bracketed(table, "level").items()
        for column in columns
    ]
    whole = find(table, ["problemhierarchy"])
    return joined(levels, "").str.removeprefix(", ") if whole is None and levels else whole


def _bracketed(table: pd.DataFrame, prefix: str) -> dict[str, list[pd.Series]]:
    """The columns like `PREFIX (NAME)`, by name."""
    found: dict[str, list[pd.Series]] = {}
    for name, column in table.items():
        # pandas renames repeated columns to `KC (Default).1`.
        if match := re.fullmatch(rf"(?i){prefix}[\s_]*[(\uff08](.*)[)\uff09](?:\.\d+)?", str(name)):
            found.setdefault(match[1].strip(), []).append(column)
    return found
