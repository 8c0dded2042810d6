"""This module reads and writes CSV files in which text stays text."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.internals import create_dataframe_from_blocks

from teachenv.support.errors import InputError
from teachenv.support.storage import atomic_file

_FORMULA_START = re.compile(r"^(?=[=+\-@\t\r'])")
_ROWS_AT_ONCE = 20_000
_TEXT: Any = pd.StringDtype("pyarrow", np.nan)


def as_text(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return _FORMULA_START.sub("'", cell)


def small_table(columns: dict[str, Any], rows: int) -> pd.DataFrame:
    """Make a table quickly from arrays and lists of text, each of `rows` values.

    DataFrame's own checks would take a quarter of the time of `Tutor.next`.
    """
    blocks = []
    for place, values in enumerate(columns.values()):
        if isinstance(values, list):
            values = _TEXT.__from_arrow__(pa.array(values, pa.large_string()))
        elif isinstance(values, np.ndarray):
            values = values[None]  # A block of NumPy's has a row for each column.
        blocks.append((values, np.array([place])))
    index = pd.RangeIndex(rows)
    heading = _heading(*columns).view()
    table: pd.DataFrame = create_dataframe_from_blocks(blocks, index, heading)
    return table


@cache
def _heading(*names: str) -> pd.Index:
    return pd.Index(names)


def csv_text(table: pd.DataFrame, header: bool = True, separator: str = ",") -> str:
    """Return a table as CSV, in which a spreadsheet would run no cell as a formula."""
    table = table.rename(columns=_guarded)
    for name in table:
        if table[name].dtype.kind == "O":  # This includes text among numbers or missing values.
            cells = table[name].unique()
            if any(isinstance(cell, str) and _FORMULA_START.match(cell) for cell in cells):
                table[name] = table[name].astype(object).map(_guarded)
    # With this terminator, a carriage return inside a cell is quoted too.
    return table.to_csv(sep=separator, index=False, header=header, lineterminator="\r\n")


def _guarded(cell: Any) -> Any:
    return as_text(cell) if isinstance(cell, str) else cell


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """Write a table whole or not at all, a few rows at a time so as to spare memory."""
    with atomic_file(path) as file:
        for first in range(0, max(len(table), 1), _ROWS_AT_ONCE):
            rows = table.iloc[first : first + _ROWS_AT_ONCE]
            file.write(csv_text(rows, header=first == 0).encode())


def read_csv(path: Path, text_columns: tuple[str, ...]) -> pd.DataFrame:
    """Read what `write_csv` wrote."""
    try:
        types = dict.fromkeys(text_columns, "str")
        table = pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""])
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path} ({error}). Restore it, or write it again.") from None
    for column in set(text_columns) & set(table):
        table[column] = table[column].fillna("").str.removeprefix("'")
    return table
