"""EdNet logs the option that was chosen. The right one is in its questions.csv."""

import pandas as pd

from teachenv.logs.columns import COMMON_NAMES, find
from teachenv.logs.rows import Rows
from teachenv.support.errors import InputError

#: The column of the option that was chosen, as `key` writes it.
CHOICE = "useranswer"


def actions(rows: Rows) -> None:
    """Keep the last response to each question before its bundle is submitted (KT2 onwards)."""
    log = rows.left.assign(action=rows.other("actiontype"), at=rows.number("timestamp"))
    log = log.sort_values(["learner", "at"], kind="stable")
    is_entry = (log["action"] == "enter") & log["item"].str.startswith("b")
    is_border = is_entry | (log["action"] == "submit")
    log["bundle"] = is_border.cumsum()
    ending = log["action"].where(is_border).groupby(log["learner"]).bfill()
    is_response = log["action"] == "respond"
    is_changed = log.duplicated(["learner", "bundle", "item", "action"], keep="last")
    rows.drop("not a response", ~is_response[rows.left.index])
    rows.drop("changed before submitting", is_changed[rows.left.index])
    rows.drop("never submitted", ending[rows.left.index] != "submit")


def mark(rows: Rows, questions: object) -> None:
    """Turn the chosen options into outcomes, given the table of questions.csv."""
    items = None
    right_options = None
    if isinstance(questions, pd.DataFrame):
        items = find(questions, COMMON_NAMES["item"])
        right_options = find(questions, ["correctanswer"])
    if items is None or right_options is None:
        raise InputError(
            f"The column {rows.names['correct']!r} holds the option that was chosen, not whether "
            "it was right. Give EdNet's questions.csv as --q-matrix, or name a column of outcomes "
            "with --correct-column."
        )
    by_item = dict(zip(items, right_options.str.lower(), strict=True))
    right = rows.left["item"].map(by_item).fillna("")
    rows.left["correct"] = rows.left["correct"].str.lower() == right
    rows.drop("item has no correct_answer in the q-matrix", right == "")
