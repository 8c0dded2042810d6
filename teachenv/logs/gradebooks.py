"""A teacher's own table of marks: a row for each learner, and a column for each question."""

import re

import numpy as np
import pandas as pd

from teachenv.logs import attempts, marks, outcomes
from teachenv.logs.columns import COMMON_NAMES, OPTIONAL_NAMES, RIGHT_OR_WRONG_NAMES
from teachenv.logs.headers import key
from teachenv.logs.quiz_platforms import Question

_NUMBERED = re.compile(
    r"(?i)(?:q|qn|qu|question|item|problem|task|ex|exercise|quiz|test|p|i|f|no"
    r"|aufgabe|frage|exercice|pregunta|ejercicio|domanda|vraag)?[ ._#-]*"
    r"\d{1,3}[a-z]?(?![\da-z]|[/.-]\d+[/.-]\d)(.*)",
    re.DOTALL,
)
#: What a column such as `Q1 answer` holds in place of marks.
_NOT_MARKS = ("answer", "response", "feedback", "comment", "comments", "time", "rt", "seconds")
_RESPONSE = re.compile(r"(?i)(?:response|answer|right answer)[ _]?\d+")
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
        has_learners = bool(given) or not keys.isdisjoint(attempts.LEARNER_NAMES)
        if not has_learners or not _are_questions(table, others):
            return [], []
        places = others

    full_mark_columns = _full_mark_columns(names)
    found = []
    for place in places:
        item, full_mark = marks.split_heading(names[place])
        if stated.get(place, full_mark) != full_mark:  # The heading's number is something else.
            item = names[place]
        question = Question(item, place, stated.get(place, full_mark))
        number, _ = _split_numbered(names[place])
        found.append(question._replace(full_mark_column=full_mark_columns.get(number)))
    used = {*places, *full_mark_columns.values()}
    return found, [names[place] for place in others if place not in used]


def _are_questions(table: pd.DataFrame, places: list[int]) -> bool:
    """Say whether columns with any names are questions, as nothing else could be meant by them."""
    names = list(table.columns)
    has_outcomes = any(key(name) in RIGHT_OR_WRONG_NAMES for name in names)
    has_responses = any(map(_RESPONSE.fullmatch, names))
    if has_outcomes or has_responses or len(places) < 2:
        return False
    return _holds_marks(table.iloc[:, places])


def _split_numbered(name: str) -> tuple[str, str]:
    """Return the keys of a heading's number and of what follows it, such as `q1` and `max`."""
    numbered = _NUMBERED.fullmatch(name)
    if numbered is None:
        return "", key(name)
    return key(name[: numbered.start(1)]), key(numbered[1])


def _full_mark_columns(names: list[str]) -> dict[str, int]:
    """Return the position of each column such as `Q1 max`, by its question's number."""
    parts = map(_split_numbered, names)
    return {
        number: place
        for place, (number, rest) in enumerate(parts)
        if number and rest in marks.FULL_MARK_NAMES
    }


def _is_named_as_question(name: str) -> bool:
    """Say whether a heading numbers a question or states a full mark."""
    number, rest = _split_numbered(name)
    if number:
        return rest not in _NOT_MARKS and rest not in marks.FULL_MARK_NAMES
    return marks.split_heading(name)[1] is not None and _is_free(name)


def _is_free(name: str) -> bool:
    """Say whether a heading is neither a total nor a known detail of the attempt."""
    if _NUMBERED.fullmatch(name):
        return True
    stem = key(marks.split_heading(name)[0])
    is_total = stem in _TOTALS or re.search(r"(?i)\btotal\b|^unnamed: \d", name)
    return not (is_total or stem in _DETAILS)


def _holds_marks(table: pd.DataFrame) -> bool:
    """Say whether no column has as many other cells as marks."""
    read = outcomes.read_marks(table.to_numpy(object))
    unread = read.is_unread.sum(axis=0)
    marked = (~np.isnan(read.earned)).sum(axis=0)
    return bool(((unread == 0) | (marked > unread)).all())
