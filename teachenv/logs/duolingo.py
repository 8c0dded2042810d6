"""A row of Duolingo's is one word in one lesson, and carries that word's whole past."""

import numpy as np
import pandas as pd

from teachenv.logs import limits
from teachenv.logs.cells import bad_cell
from teachenv.logs.headers import key
from teachenv.logs.rows import Rows

#: The seconds since the last lesson, the right and wrong answers before this lesson, those within
#: it, and the share of right ones within it.
PAST = ["elapsed", "past_right", "past_wrong", "right", "wrong", "score"]


def traces(rows: Rows) -> None:
    """Add the columns of `PAST`, and drop the rows that do not tell of their word's past."""
    elapsed = rows.number("delta")
    past_seen = rows.number("historyseen")
    past_right = rows.number("historycorrect")
    if any(column.isna().all() for column in (elapsed, past_seen, past_right)):
        rows.remarks.append(
            "Without delta, history_seen and history_correct, the rows are taken for each "
            "learner's whole history."
        )
        return
    validity = {
        "delta": elapsed >= 0,
        "historyseen": past_seen >= 0,
        "historycorrect": past_right.between(0, past_seen),
    }
    for name, is_valid in validity.items():
        cells = rows.other(name)
        is_bad = ~is_valid & (cells != "") & past_seen.notna()
        if is_bad.any():
            raise bad_cell(cells[is_bad], "which no past can have", "Correct it.")

    score = rows.number("precall")
    if key(rows.names["correct"]) != "precall":  # The user has chosen other outcomes.
        score = pd.Series(np.nan, score.index)
    seen = rows.number("sessionseen").fillna(1).clip(lower=1)
    right = (score.clip(0, 1) * seen + 0.5) // 1
    rows.left = rows.left.assign(
        elapsed=elapsed,
        past_right=past_right,
        past_wrong=past_seen - past_right,
        right=right,
        wrong=seen - right,
        score=score,
    )
    rows.drop("no history", elapsed.isna() | past_seen.isna() | past_right.isna())


def with_pasts(rows: pd.DataFrame) -> pd.DataFrame:
    """Return one learner's single answers: for each word, those that its latest row tells of.

    The earlier ones have no times of their own, so all get that of the lesson before.
    """
    latest = rows.drop_duplicates("item", keep="last")
    was_right = latest["correct"].astype(int)
    latest = latest.fillna({"right": was_right, "wrong": 1 - was_right})
    kinds = np.array(["past_wrong", "past_right", "wrong", "right"])
    counts = latest[kinds].to_numpy(np.int64).ravel()
    limits.check(rows=int(counts.sum()))

    # Each count of the table of words and kinds becomes that many answers.
    cell = np.repeat(np.arange(len(counts)), counts)
    word, kind = np.divmod(cell, len(kinds))
    is_past = np.isin(kinds, ["past_wrong", "past_right"])[kind]
    is_right = np.isin(kinds, ["past_right", "right"])[kind]
    answers = latest.iloc[word].reset_index(drop=True)
    time = answers["time"] - answers["elapsed"].where(is_past, 0)
    return answers.assign(time=time, correct=is_right).sort_values("time", kind="stable")
