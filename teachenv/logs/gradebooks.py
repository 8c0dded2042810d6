"""A teacher's own table of marks: a row for each learner, and a column for each question."""

import re

import pandas as pd

from teachenv.logs import attempts, marks, outcomes
from teachenv.logs.columns import COMMON_NAMES, OPTIONAL_NAMES, RIGHT_OR_WRONG_NAMES
from teachenv.logs.headers import key
from teachenv.logs.quiz_platforms import Question

_NUMBERED = re.compile(
    r"(?i)(?:q|qn|qu|question|item|problem|task|ex|exercise|quiz|test|p|i|f|no)?[ ._#-]*"
    r"\d{1,3}[a-z]?(?![\da-z]|[/.-]\d+[/.-]\d)(.*)",
    re.DOTALL,
)
#: What a column such as `Q1 answer` holds in place of marks.
_NOT_MARKS = ("answer", "response", "feedback", "comment", "comments", "time", "rt", "seconds")
_TOTALS = (
    *("score", "grade", "mark", "marks", "points", "result", "correct", "ncorrect", "nincorrect"),
    *("sum", "average", "mean", "percent", "percentage", "overall", "rank", "passed", "pass"),
)
#: Columns about the learner or the attempt, as `key` writes them.
_DETAILS = {
    *attempts.LEARNER_NAMES,
    *attempts.TIME_NAMES,
    *attempts.QUIZ_NAMES,
    *OPTIONAL_NAMES["seconds"],
    *marks.FULL_MARK_NAMES,
    *("", "no", "attempt", "class", "group", "section", "form", "year", "age", "sex", "gender"),
    *("teacher", "state", "status", "late", "absent", "notes", "note", "comment", "comments"),
}


def is_header(names: list[str]) -> bool:
    """Say whether a row names a column of learners and several questions."""
    has_learners = any(key(name) in attempts.LEARNER_NAMES for name in names)
    return has_learners and sum(map(_is_named_as_question, names)) > 1


def questions(
    table: pd.DataFrame, full_marks: pd.Series | None, given: list[str]
) -> tuple[list[Question], list[str]]:
    """Return the columns that are questions, and the names of those that are not understood.

    A table that is no gradebook has no questions.

    Args:
        table: the rows that are learners'.
        full_marks: the row that gives each column's full mark, if there is one.
        given: the columns that the user has given another role.
    """
    names = list(table.columns)
    keys = set(map(key, names))
    others = [place for place, name in enumerate(names) if _is_free(name) and name not in given]
    stated = {}
    if full_marks is not None:
        values = marks.decimals(full_marks.str.replace(r"^/ ?", "", regex=True)).tolist()
        stated = {place: values[place] for place in others if values[place] >= 0}
    places = [place for place in others if place in stated or _is_named_as_question(names[place])]

    has_items = not keys.isdisjoint(COMMON_NAMES["item"])
    if has_items and len(places) < 2:
        return [], []
    if not places:
        # Questions may have any names, if nothing else could be meant by any column.
        has_learners = given or not keys.isdisjoint(attempts.LEARNER_NAMES)
        is_all_marks = all(_holds_marks(table.iloc[:, place]) for place in others)
        has_outcomes = not keys.isdisjoint(RIGHT_OR_WRONG_NAMES)
        if has_outcomes or not (has_learners and is_all_marks and len(others) > 1):
            return [], []
        places = others

    found = []
    for place in places:
        item, full_mark = marks.split_heading(names[place])
        if stated.get(place, full_mark) != full_mark:  # The heading's number is something else.
            item = names[place]
        found.append(Question(item, place, stated.get(place, full_mark)))
    chosen = set(places)
    return found, [names[place] for place in others if place not in chosen]


def _is_named_as_question(name: str) -> bool:
    """Say whether a heading numbers a question or states a full mark."""
    numbered = _NUMBERED.fullmatch(name)
    if numbered:
        return key(numbered[1]) not in _NOT_MARKS
    return marks.split_heading(name)[1] is not None and _is_free(name)


def _is_free(name: str) -> bool:
    """Say whether a heading is neither a total nor a known detail of the attempt."""
    if _NUMBERED.fullmatch(name):
        return True
    stem = key(marks.split_heading(name)[0])
    is_total = stem in _TOTALS or re.search(r"(?i)\btotal\b|^unnamed: \d", name)
    return not (is_total or stem in _DETAILS)


def _holds_marks(cells: pd.Series) -> bool:
    filled = cells[~outcomes.is_unmarked_cell(cells)]
    is_mark = outcomes.mark_values(marks.split_cells(filled)[0]).notna()
    return filled.empty or bool(is_mark.mean() > 0.5)
