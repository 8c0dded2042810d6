"""Values as text cells, and text cells as numbers."""

from collections.abc import Iterable
from datetime import timedelta
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from teachenv.support.errors import InputError

LIST_SEPARATOR = "~~"
_NO_VALUE = ("", ".", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n")
_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,2})?"
#: A number with thousands separators. Fill in the separators, then the decimal marks.
_GROUPED = r"[+-]?[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+(?:[{1}]\d+)?"
_SPACES = " '\u00a0\u202f\u2019"
_ODD_SPACES = "\t\n\r\u00a0\u2000-\u200a\u202f\u205f\u3000"
_INVISIBLE = "\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff"


def cell_text(value: Any) -> str:
    """Return any value as the text of a cell, with "" for a missing one."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return LIST_SEPARATOR.join(map(cell_text, value))
    if pd.isna(value):
        return ""
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, float | np.floating) and value.is_integer():
        value = int(value)
    return value.decode() if isinstance(value, bytes) else str(value)


def column_text(column: pd.Series) -> pd.Series:
    """Return a column as text. A missing value turns ids into floats, so 7.0 is written 7."""
    if column.dtype.kind in "iubM" or isinstance(column.dtype, pd.StringDtype):
        return column.astype("str").where(column.notna(), "").str.strip()
    return pd.Series([cell_text(value) for value in column], index=column.index, dtype="str")


def tidy(names: pd.Series) -> pd.Series:
    """Make names that look the same equal, whatever spaces and invisible marks they hold."""
    if not names.str.contains(f"[{_INVISIBLE}{_ODD_SPACES}]|  ").any():
        return names
    visible = names.str.replace(f"[{_INVISIBLE}]", "", regex=True)
    return visible.str.replace(f"[ {_ODD_SPACES}]+", " ", regex=True).str.strip()


def tidy_names(names: Iterable[str]) -> list[str]:
    """Return names as a log's would be read."""
    cells = pd.Series(list(names), dtype="str")
    return tidy(cells.str.strip().str.normalize("NFC")).tolist()


def tidy_name(name: object) -> str:
    """Return one id as a log's would be read. A DataFrame's row may have turned 7 into 7.0."""
    if isinstance(name, float) and name.is_integer():
        name = int(name)
    text = str(name)
    is_plain = text.isascii() and text.isprintable() and "  " not in text
    return text.strip() if is_plain else _tidy_one(text)


@lru_cache(maxsize=100_000)
def _tidy_one(text: str) -> str:
    return tidy_names([text])[0]


def ids(cells: pd.Series) -> pd.Series:
    """Return tidy ids. pandas writes a column of whole ids that has gaps as 7.0, 8.0 and so on."""
    cells = tidy(cells)
    were_floats = cells.str.fullmatch(r"(?:\d+\.0)?").all()
    return cells.str.removesuffix(".0") if were_floats else cells


def has_no_value(cells: pd.Series) -> pd.Series:
    """Find the missing times or outcomes. Do not use it on names, among which NA is a name."""
    return cells.str.lower().isin(_NO_VALUE)


def numbers(cells: pd.Series) -> pd.Series:
    """Return cells as numbers, or NaN. The whole column decides what a comma means."""
    is_plain = cells.str.fullmatch(_NUMBER)
    if not is_plain.all():
        cells = _with_decimal_points(cells)
        is_plain = cells.str.fullmatch(_NUMBER)
    return cells.where(is_plain).astype("float64")


def refuse_rounded(cells: pd.Series) -> None:
    """Refuse ids or times such as 1.71168E+12, whose last digits are lost."""
    rounded = cells.str.fullmatch(r"\d[.,]\d{1,5}E\+1\d")
    if rounded.any():
        raise bad_cell(
            cells[rounded],
            "a long number that a spreadsheet has rounded",
            "Export the log again, or save the column with all its digits.",
        )


class CellError(InputError):
    """A cell cannot be read. `problem` is the part of the message that says why."""

    problem = ""


def bad_cell(cells: pd.Series, problem: str, fix: str) -> CellError:
    """Return an error that names the first of `cells`, with its column and its row."""
    row = cells.index.get_level_values(0)[0] + 1
    error = CellError(
        f"Column {cells.name!r} has {cells.iloc[0][:60]!r} in data row {row}, {problem}. {fix}"
    )
    error.problem = problem
    return error


def _with_decimal_points(cells: pd.Series) -> pd.Series:
    """Rewrite numbers without thousands separators, and with a point before their decimals."""
    spaced = cells.str.fullmatch(_GROUPED.format(_SPACES, ".,"))
    if spaced.any():
        cells = cells.mask(spaced, cells.str.replace(f"[{_SPACES}]", "", regex=True))
    could_be_decimal = cells.str.fullmatch(r"[+-]?\d+[.,]\d+")
    for mark, decimal in ((",", "."), (".", ",")):
        grouped = cells.str.fullmatch(_GROUPED.format(mark, decimal))
        if (grouped & ~could_be_decimal).any():
            plain = cells.str.replace(mark, "").str.replace(decimal, ".")
            return plain.where(grouped | ~cells.str.contains(mark, regex=False), cells)
    with_comma = cells[cells.str.contains(",", regex=False)]
    if len(with_comma) and with_comma.str.fullmatch(_GROUPED.format(",", ".")).all():
        raise bad_cell(
            with_comma,
            "where the comma may mark decimals or thousands",
            "Save the column with decimal points and without thousands separators.",
        )
    return cells.str.replace(",", ".")
