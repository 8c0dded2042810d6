"""A table of exam scores, with a row for each learner."""

from collections.abc import Mapping

import pandas as pd

from teachenv.logs.cells import bad_cell, has_no_value, ids, numbers, refuse_rounded
from teachenv.logs.columns import COMMON_NAMES, find, listing
from teachenv.logs.headers import key
from teachenv.logs.tables import Source, read_table
from teachenv.support.errors import InputError, one_of

#: Each role's usual names, as `key` writes them, in order of preference.
_NAMES = {
    "learner": [*COMMON_NAMES["learner"], "id", "name", "email"],
    "score": ["score", "examscore", "exam", "posttest", "after", "mark", "points", "grade"],
    "before": ["before", "pretest", "pretestscore", "scorebefore"],
}


def read_exam_scores(source: Source, columns: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Return the columns `score` and, if there is one, `before`, by learner. NaN is no score.

    Args:
        columns: the column for any of learner, score and before.
    """
    given = {one_of("role", role, _NAMES): [key(name)] for role, name in (columns or {}).items()}
    names = _NAMES | given
    required = dict.fromkeys(["learner", "score", *given])

    def is_header(cells: list[str]) -> bool:
        return all(set(names[role]) & set(map(key, cells)) for role in required)

    table = read_table(source, is_header)
    table = table[~table.eq(list(table.columns)).all(axis=1)]  # The header may come again.
    found = {role: column for role in names if (column := find(table, names[role])) is not None}
    for role in required:
        if role not in found:
            raise InputError(
                f"The scores have no column for the {role}. Give columns={{{role!r}: NAME}}, with "
                f"one of: {listing(table.columns)}."
            )
    refuse_rounded(found["learner"])
    learners = ids(found.pop("learner"))
    scores = pd.DataFrame({role: _marks(cells[learners != ""]) for role, cells in found.items()})
    scores = scores.assign(learner=learners[learners != ""]).drop_duplicates()
    is_again = scores["learner"].duplicated()
    if is_again.any():
        again = learners[scores.index[is_again]]
        raise bad_cell(again, "who has another score further up", "Keep one row for each learner.")
    return scores.set_index("learner")


def _marks(cells: pd.Series) -> pd.Series:
    """Return a column of marks as numbers. They may all be percentages, such as 85%."""
    given = cells[~has_no_value(cells)]
    is_percentage = given.str.endswith("%")
    values = numbers(given.str.removesuffix("%").str.strip())
    if values.isna().any():
        fix = "Write a number, or leave it empty if there is no score."
        raise bad_cell(given[values.isna()], "which is not a number", fix)
    if is_percentage.any() and not is_percentage.all():
        fix = "Write all the scores on one scale."
        raise bad_cell(given[is_percentage], "and other scores have no % sign", fix)
    return values.reindex(cells.index)
