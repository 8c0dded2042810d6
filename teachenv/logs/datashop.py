"""The exports of DataShop and of the KDD Cup: steps, KC models, first attempts and time zones."""

import re

import pandas as pd

from teachenv.logs.cells import LIST_SEPARATOR, has_no_value, tidy
from teachenv.logs.columns import find, joined
from teachenv.logs.headers import key
from teachenv.logs.rows import Rows
from teachenv.support.errors import InputError, unknown

_STEP_TIMES = ("firsttransactiontime", "stepstarttime", "correcttransactiontime", "stependtime")
#: DataShop adds these models to every dataset. They are used last, and in this order.
_AUTOMATIC = ("singlekc", "uniquestep")


def step_columns(table: pd.DataFrame) -> dict[str, pd.Series]:
    """Return the columns of the item and the time, which DataShop spreads over several."""
    picked = _item_columns(table)
    for name in _STEP_TIMES:
        column = find(table, [name])
        if column is not None:
            known = picked.get("time", column)
            picked["time"] = known.mask(has_no_value(known), column)
    return picked


def _item_columns(table: pd.DataFrame) -> dict[str, pd.Series]:
    """Name each item by its unit, problem and step, as problems of two units may share a name."""
    problem = find(table, ["problemname"])
    step = find(table, ["stepname"])
    if step is None:
        return {}
    short_item = step if problem is None else joined([problem, step], " / ")
    item = short_item.where(step != "", "")
    unit = _hierarchy(table)
    if unit is None:
        return {"item": item}
    has_unit = (step != "") & ~has_no_value(unit)
    item = item.mask(has_unit, joined([unit, short_item], " / "))
    return {"item": item, "short_item": tidy(short_item)}


def kc_models(table: pd.DataFrame) -> dict[str, list[pd.Series]]:
    """Return the columns of each KC model, which is one way of assigning skills to steps.

    Transaction exports repeat a model's column, once for each skill of a step.
    """
    return _bracketed(table, "kc")


def kc_column(table: pd.DataFrame, kc_model: str | None) -> pd.Series | None:
    """Return the skills of the named KC model, or of the best one. None if there is no model."""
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
    if chosen not in models:
        chosen = next((name for name in models if key(name) == key(chosen)), "")
    if chosen not in models:
        raise unknown("KC model", kc_model, models)
    return joined([column.mask(column == ".", "") for column in models[chosen]], LIST_SEPARATOR)


def steps(rows: Rows) -> None:
    """Keep each row's time zone, for when the times are read."""
    rows.left["zone"] = rows.other("timezone")


def transactions(rows: Rows) -> None:
    """Keep only a step's first attempt in each view of its problem."""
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
    """Return each row's unit as a step export writes it. Transactions have it in parts."""
    whole = find(table, ["problemhierarchy"])
    if whole is not None:
        return whole
    levels = [
        (f", {name} " + column).mask(has_no_value(column), "")
        for name, columns in _bracketed(table, "level").items()
        for column in columns
    ]
    return joined(levels, "").str.removeprefix(", ") if levels else None


def _bracketed(table: pd.DataFrame, prefix: str) -> dict[str, list[pd.Series]]:
    """Return the columns called `PREFIX (NAME)`, by their NAME."""
    found: dict[str, list[pd.Series]] = {}
    for name, column in table.items():
        # pandas renames repeated columns to `KC (Default).1`.
        match = re.fullmatch(rf"(?i){prefix}[\s_]*[(\uff08](.*)[)\uff09](?:\.\d+)?", str(name))
        if match:
            found.setdefault(match[1].strip(), []).append(column)
    return found
