"""Whether an answer was right: 1, 0, or NaN for a row that was not graded."""

import numpy as np
import pandas as pd

from teachenv.logs.cells import bad_cell, numbers

_RIGHT = ("true", "t", "yes", "y", "correct", "right", "pass", "passed", "success", "ok")
_WRONG = ("false", "f", "no", "n", "incorrect", "wrong", "fail", "failed", "failure", "hint")
# True and false as spreadsheets write them in German, French, Spanish, Italian, Portuguese, Dutch.
_RIGHT_ABROAD = ("wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar")
_WRONG_ABROAD = ("falsch", "faux", "falso", "onwaar")
_WORDS = dict.fromkeys(_RIGHT + _RIGHT_ABROAD, "1") | dict.fromkeys(_WRONG + _WRONG_ABROAD, "0")
_TUTOR_WORDS = _WORDS | dict.fromkeys(("error", "bug", "initial_hint", "hint_level_change"), "0")
_RATING_WORDS = {"manual": "0", "again": "1", "hard": "2", "good": "3", "easy": "4"}


def from_scores(cells: pd.Series, pass_mark: float = 0.5) -> pd.Series:
    scores = _values(cells.str.removesuffix("%").str.strip(), _WORDS)
    scores = scores.mask(cells.str.endswith("%"), scores / 100)
    if not (valid := scores.between(0, 1)).all():
        raise bad_cell(
            cells[~valid],
            "which is not an outcome",
            "Use 0/1, true/false or a score from 0 to 1, or name the right column with "
            "--correct-column. For ratings from 1 (again) to 4 (easy), give --grade-column.",
        )
    return (scores >= pass_mark).astype(float)


def from_partial_credit(cells: pd.Series) -> pd.Series:
    """Anything short of full credit took a hint or a second attempt."""
    return from_scores(cells, pass_mark=1)


def from_tutor(cells: pd.Series) -> pd.Series:
    """Tutors log other events, such as UNGRADED, in the same column."""
    scores = _values(cells, _TUTOR_WORDS)
    return (scores >= 0.5).astype(float).where(scores.notna())


def from_ratings(cells: pd.Series) -> pd.Series:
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


def _values(cells: pd.Series, words: dict[str, str]) -> pd.Series:
    codes, spellings = pd.factorize(cells)
    distinct = pd.Series([words.get(cell.lower(), cell) for cell in spellings], dtype="str")
    # No outcome is in the thousands, so a comma can only mark decimals.
    values = numbers(distinct.str.replace(",", "."))
    return pd.Series(values.to_numpy()[codes], index=cells.index)
