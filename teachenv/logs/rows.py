"""A log's rows on their way to being answers, each of them accounted for."""

from collections.abc import Mapping

import pandas as pd

from teachenv.logs.cells import numbers
from teachenv.logs.columns import find


class Rows:
    """The rows that are left, with a column for each role, and why the others are not.

    Args:
        table: the source, as text.
        columns: the column of each role, under its name in the source.
    """

    def __init__(self, table: pd.DataFrame, columns: Mapping[str, pd.Series]) -> None:
        self.table = table
        #: The rows that have not been dropped. Readers replace its text with values, role by role.
        self.left = pd.DataFrame(dict(columns))
        self.names = {role: str(column.name) for role, column in columns.items()}
        self.count = len(self.left)
        #: The rows that were joined to another row's answer.
        self.merged = 0
        self.dropped: dict[str, int] = {}
        #: As `Log.notes` and `Log.remarks`.
        self.notes: list[str] = []
        self.remarks: list[str] = []

    def cells(self, role: str) -> pd.Series:
        """Return a role's column under its name in the source, which messages use."""
        return self.left[role].rename(self.names[role])

    def other(self, *keys: str) -> pd.Series:
        """Return the source's column with the first of these names, or else empty cells."""
        column = find(self.table, keys)
        if column is None:
            return pd.Series("", self.left.index, "str")
        return column[self.left.index]

    def number(self, *keys: str) -> pd.Series:
        """Return what `other` does as numbers, with NaN for any other cell."""
        return numbers(self.other(*keys))

    def drop(self, reason: str, where: pd.Series) -> None:
        """Remove some rows, and count them under a reason."""
        if where.any():
            self.dropped[reason] = self.dropped.get(reason, 0) + int(where.sum())
            self.left = self.left[~where]
