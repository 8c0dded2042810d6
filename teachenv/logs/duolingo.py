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
    keys = ("delta", "historyseen", "historycorrect")
    elapsed, seen, right = columns = [rows.number(name) for name in keys]
    if any(column.isna().all() for column in columns):
        rows.remarks.append(
            "Without delta, history_seen and history_correct, the rows are taken for each "
            "learner's whole history."
        )
        return
    for name, valid in zip(keys, (elapsed >= 0, seen >= 0, right.between(0, seen)), strict=True):
        if (bad := ~valid & (rows.other(name) != "") & seen.notna()).any():
            raise bad_cell(rows.other(name)[bad], "which no past can have", "Correct it.")
    score = rows.number("precall")
    shown = rows.number("sessionseen").fillna(1).clip(lower=1)
    if key(rows.names["correct"]) != "precall":
        score *= np.nan
    recalled = (score.clip(0, 1) * shown + 0.5) // 1
    values = (elapsed, right, seen - right, recalled, shown - recalled, score)
    rows.left = rows.left.assign(**dict(zip(PAST, values, strict=True)))
    rows.drop("no history", (elapsed + seen + right).isna())


def with_pasts(rows: pd.DataFrame) -> pd.DataFrame:
    """One learner's rows as single answers: for each word, those that its latest row tells of.

    The earlier ones have no times of their own, so all get that of the lesson before.
    """
    latest = rows.drop_duplicates("item", keep="last")
    latest = latest.fillna({"right": 1 * latest["correct"], "wrong": 1 * ~latest["correct"]})
    counts = latest[["past_wrong", "past_right", "wrong", "right"]].to_numpy(np.int64).ravel()
    limits.check(rows=int(counts.sum()))
    row, kind = np.divmod(np.repeat(np.arange(len(counts)), counts), 4)
    single = latest.iloc[row].reset_index(drop=True)
    single = single.assign(
        time=single["time"] - single["elapsed"] * (kind < 2), correct=kind % 2 == 1
    )
    return single.sort_values("time", kind="stable")
