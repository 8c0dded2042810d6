"""Rows that list one answer under several skills."""

import pandas as pd

from teachenv.logs.skills import united


def merge_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each answer, in file order, with all its skills.

    Rows with the same `answer_id` are one answer. Without one, a skill that comes again starts
    another answer, since a learner can answer twice within a clock's tick.
    """
    same = ["learner", "item", "time", "correct"]
    candidates = rows[rows.duplicated(same, keep=False)]
    if candidates.empty:
        return rows
    repeat = candidates.groupby([*same, "answer_id", "skills"], sort=False).cumcount()
    candidates = candidates.assign(repeat=repeat.where(candidates["answer_id"] == "", 0))
    answer = candidates.groupby([*same, "answer_id", "repeat"], sort=False).ngroup()
    skills = united(answer.tolist(), candidates["skills"])
    is_later = answer.duplicated()
    firsts = answer[~is_later]
    rows = rows.drop(answer.index[is_later])
    all_skills = [skills[number] for number in firsts]
    rows.loc[firsts.index, "skills"] = pd.Series(all_skills, index=firsts.index)
    return rows
