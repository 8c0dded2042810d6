"""Every kind of result is stored in the same way: as a folder with a record and some tables.

The record is a JSON file with a format version, and its name tells the kind of result. A result
describes its folder as `Contents`, and reads it back through an `OpenFolder`.
"""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from teachenv.support.errors import InputError
from teachenv.support.storage import (
    PathLike,
    new_folder,
    read_versioned_record,
    write_atomically,
    write_record,
)
from teachenv.support.tables import read_csv, write_csv

#: Every other column of a stored table holds numbers or flags.
TEXT_COLUMNS = ("teacher", "knowledge", "actions", "settings", "group", "skills", "task")


class FolderFormat(NamedTuple):
    """This describes one kind of folder."""

    record_file: str
    #: The version that is written. All earlier ones are read too.
    version: int
    #: The type of the value under each key of the record. A missing key counts as None.
    required: Mapping[str, Any]

    def open(self, folder: PathLike) -> "OpenFolder":
        """Read and check the record in `folder`."""
        path = Path(folder).expanduser()
        file = path / self.record_file
        version, record = read_versioned_record(file, self.version)
        for key, kind in self.required.items():
            try:
                _checker(kind).validate_json(json.dumps(record.get(key)), strict=True)
            except ValidationError:
                raise damaged(file, f"its {key!r} is missing or wrong") from None
        return OpenFolder(path, version, record)


class OpenFolder(NamedTuple):
    """This is a stored folder whose record has been read."""

    path: Path
    version: int
    record: dict[str, Any]

    def table(self, name: str, rows: int | None, columns: Iterable[str]) -> pd.DataFrame:
        """Read the file `name`, which must have these columns and, if given, this many rows."""
        return read_whole(self.path / name, rows, columns)


@dataclass(frozen=True)
class Contents:
    """This is all that a result puts in its folder."""

    format: FolderFormat
    record: Mapping[str, Any]
    #: By their paths in the folder: tables, other files, and the folders of further results.
    files: Mapping[str, "pd.DataFrame | str | bytes | Contents"]

    def with_files(self, files: Mapping[str, "pd.DataFrame | str | bytes | Contents"]) -> Self:
        return replace(self, files={**self.files, **files})

    def save(self, folder: PathLike) -> None:
        """Fill a new or empty folder, which appears whole or not at all."""
        with new_folder(folder) as path:
            self.write(path)

    def write(self, path: Path) -> None:
        """Write into a folder that the caller owns. The record comes last, and marks it whole."""
        for name, content in self.files.items():
            if isinstance(content, Contents):
                content.write(path / name)
            elif isinstance(content, pd.DataFrame):
                write_csv(path / name, content)
            else:
                write_atomically(path / name, content)
        write_record(path / self.format.record_file, self.format.version, self.record)


@cache
def _checker(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def damaged(path: Path, sign: str = "") -> InputError:
    """Return the error for a file that is not as teachenv wrote it. `sign` says how that shows."""
    detail = f": {sign}" if sign else ""
    return InputError(f"{path} was cut or edited{detail}. Restore it, or run again.")


def read_whole(path: Path, rows: int | None = None, columns: Iterable[str] = ()) -> pd.DataFrame:
    """Read a table that teachenv wrote, and refuse one that was cut, even at the end of a line.

    Args:
        rows: how many it must have, if that is known.
        columns: those that it must have, unless it has no rows.
    """
    table = read_csv(path, TEXT_COLUMNS)
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        ends_its_line = file.read() == b"\n"
    if not ends_its_line or rows not in (None, len(table)):
        raise damaged(path)
    if table.empty:
        return table
    for name in columns:
        if name not in table:
            raise damaged(path, f"it has no column {name!r}")
    for name in table.columns.difference(list(TEXT_COLUMNS)):
        if table[name].dtype.kind not in "biuf":
            raise damaged(path, f"its column {name!r} holds more than numbers")
    return table
