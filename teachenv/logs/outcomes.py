"""Whether an answer was right: 1, 0, or NaN for a row that was not graded."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from teachenv.logs import marks
from teachenv.logs.cells import bad_cell, has_no_value
from teachenv.support.arrays import Flags, Floats

#: The share of the full mark from which an answer is right.
PASS_MARK = 0.5

_RIGHT = ("true", "t", "yes", "y", "correct", "right", "pass", "passed", "success", "ok")
_WRONG = ("false", "f", "no", "n", "incorrect", "wrong", "fail", "failed", "failure", "hint")
# True and false as spreadsheets write them in German, French, Spanish, Italian, Portuguese, Dutch.
_RIGHT_ABROAD = ("wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar")
_WRONG_ABROAD = ("falsch", "faux", "falso", "onwaar")
_WORDS = {
    **dict.fromkeys((*_RIGHT, *_RIGHT_ABROAD, *"✓✔✅"), "1"),
    **dict.fromkeys((*_WRONG, *_WRONG_ABROAD, *"✗✘❌"), "0"),
}
_TUTOR_WORDS = _WORDS | dict.fromkeys(("error", "bug", "initial_hint", "hint_level_change"), "0")
_RATING_WORDS = {"manual": "0", "again": "1", "hard": "2", "good": "3", "easy": "4"}
#: What quiz tools and teachers write where there is no mark.
_UNMARKED = (
    *("--", "\u2013", "\u2014", "requires grading", "not yet graded", "not graded", "ungraded"),
    *("not answered", "not attempted", "abs", "absent", "ex", "excused", "missing", "skipped"),
)


def from_scores(cells: pd.Series, pass_mark: float = PASS_MARK) -> pd.Series:
    """Read words such as `true`, scores from 0 to 1, percentages, and marks such as `3 of 4`."""
    codes, spellings = pd.factorize(cells)
    texts, full = marks.split_cells(pd.Series(spellings, dtype="str"))
    shares = _mark_values(texts) / full.fillna(1)
    # A penalty makes a mark negative, and a survey's question is out of 0.
    shares = shares.mask(full.notna() & (shares < 0), 0)
    is_unmarked = (full == 0) | (full.notna() & _is_unmarked(texts))
    is_valid = (shares.between(0, 1) | is_unmarked).to_numpy()[codes]
    if not is_valid.all():
        raise bad_cell(
            cells[~is_valid],
            "which is not an outcome",
            "Use 0/1, true/false, a score from 0 to 1 or a mark such as '3 of 4', or name the "
            "right column with --correct-column. Marks may also have a column max_score. For "
            "ratings from 1 (again) to 4 (easy), give --grade-column.",
        )
    outcomes = (shares >= pass_mark).astype(float).mask(is_unmarked)
    return pd.Series(outcomes.to_numpy()[codes], index=cells.index)


def from_partial_credit(cells: pd.Series) -> pd.Series:
    """Count only full credit as right, since anything less took a hint or a second attempt."""
    return from_scores(cells, pass_mark=1)


def from_tutor(cells: pd.Series) -> pd.Series:
    """Read a tutor's outcomes. It logs other events, such as UNGRADED, in the same column."""
    scores = _values(cells, _TUTOR_WORDS)
    return (scores >= PASS_MARK).astype(float).where(scores.notna())


def from_ratings(cells: pd.Series) -> pd.Series:
    """Count every rating but Again as right."""
    values = ratings(cells)
    return (values > 1).astype(float).mask(values == 0, np.nan)


def ratings(cells: pd.Series) -> pd.Series:
    """Return flashcard ratings as numbers: 1 (again) to 4 (easy), or 0 for a manual reschedule."""
    values = _values(cells, _RATING_WORDS)
    is_valid = values.isin(range(5))
    if not is_valid.all():
        raise bad_cell(
            cells[~is_valid],
            "which is not a rating",
            "Use 1 (again) to 4 (easy), or name a column of outcomes with --correct-column.",
        )
    return values


class Marks(NamedTuple):
    """A table of marks, as arrays of that table's shape."""

    #: NaN where there is no mark.
    earned: Floats
    #: The full mark that the cell itself states, as `3 / 4` and `75%` do, or else NaN.
    full: Floats
    #: Whether the cell holds something other than a mark, or a word for there being none.
    is_unread: Flags


def read_marks(cells: NDArray[np.object_]) -> Marks:
    """Read an array of text cells as marks, each distinct spelling only once."""
    flat_codes, spellings = pd.factorize(cells.ravel())
    codes = flat_codes.reshape(cells.shape)
    texts, full = marks.split_cells(pd.Series(spellings, dtype="str"))
    earned = _mark_values(texts)
    full = full.mask(texts.str.endswith("%"), 1)
    is_unread = earned.isna() & ~_is_unmarked(texts)
    return Marks(earned.to_numpy()[codes], full.to_numpy()[codes], is_unread.to_numpy()[codes])


def _mark_values(cells: pd.Series) -> pd.Series:
    """Return marks as numbers, with 1 for `true` and 0.5 for `50%`. Anything else is NaN."""
    values = _values(cells.str.removesuffix("%").str.strip(), _WORDS)
    return values.mask(cells.str.endswith("%"), values / 100)


def _is_unmarked(cells: pd.Series) -> pd.Series:
    """Find the cells that say that there is no mark."""
    return has_no_value(cells) | cells.str.lower().isin(_UNMARKED)


def _values(cells: pd.Series, words: dict[str, str]) -> pd.Series:
    """Return cells as numbers, reading each distinct spelling only once."""
    codes, spellings = pd.factorize(cells)
    distinct = pd.Series([words.get(cell.lower(), cell) for cell in spellings], dtype="str")
    return pd.Series(marks.decimals(distinct).to_numpy()[codes], index=cells.index)
