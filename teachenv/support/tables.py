"""CSV files in which text stays text."""

from pathlib import Path

import pandas as pd

from teachenv.support.errors import InputError
from teachenv.support.storage import write_atomically

_FORMULA_START = r"^(?=[=+\-@\t\r'])"


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    table = table.copy()
    for column in table:
        if pd.api.types.is_string_dtype(table[column]):
            table[column] = table[column].str.replace(_FORMULA_START, "'", regex=True)
    write_atomically(path, table.to_csv(index=False, lineterminator="\n"))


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
