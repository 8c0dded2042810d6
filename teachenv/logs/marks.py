"""Marks out of a full mark, as in the cell `3 of 4` or under the heading `Q1 /4`."""

import re

import pandas as pd

from teachenv.logs.cells import numbers

NUMBER = r"\d+(?:[.,]\d+)?"
_OUT_OF = r"(?:/|(?:out )?of)"
_POINTS = r"(?:marks?|points?|pts?\.?)"
_MARK_OUT_OF = rf"(?i)^(-?{NUMBER}|-+)\s*{_OUT_OF}\s*({NUMBER})(?: ?{_POINTS})?$"
_HEADINGS = (
    rf"(.*?)\s*[(\[]\s*(?:{_OUT_OF}|max\.?:?)?\s*({NUMBER})\s*{_POINTS}?\s*[)\]]",
    rf"([^/]*?)\s*(?:/|\bout of)\s*({NUMBER})(?: ?{_POINTS})?",
    rf"(.*?\w)[\s,:-]+({NUMBER}) ?{_POINTS}",
)
#: The names of a row or a column of full marks, as `key` writes them.
FULL_MARK_NAMES = (
    *("outof", "markoutof", "marksoutof", "fullmark", "fullmarks", "marksavailable", "possible"),
    *("pointspossible", "possiblepoints", "pointsavailable", "maxscore", "maxpoints", "maxmark"),
    *("maxmarks", "maxgrade", "maximumscore", "maximumpoints", "maximummark", "maximummarks"),
    *("scoremax", "resultscoremax", "maximum", "max"),
)


def split_cells(cells: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return each cell's mark as text, and its full mark, or NaN where it states none."""
    parts = cells.str.extract(_MARK_OUT_OF)
    marks = parts[0].fillna(cells).rename(str(cells.name))
    return marks, decimals(parts[1].fillna(""))


def split_heading(heading: str) -> tuple[str, float | None]:
    """Return a column's name without its full mark, and that mark if it states one."""
    if len(heading) < 300:  # Longer ones are questions, on which the patterns would be slow.
        for pattern in _HEADINGS:
            match = re.fullmatch(pattern, heading, re.IGNORECASE)
            if match and match[1]:
                return match[1], float(match[2].replace(",", "."))
    return heading, None


def decimals(cells: pd.Series) -> pd.Series:
    """Return marks as numbers. None is in the thousands, so a comma can only mark decimals."""
    return numbers(cells.str.replace(",", "."))
