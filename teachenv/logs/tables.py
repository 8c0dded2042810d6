"""The one place that turns a file or a DataFrame into a table of text."""

import os
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow.parquet  # type: ignore[import-untyped, unused-ignore]

from teachenv.logs import anki, limits
from teachenv.logs.cells import column_text
from teachenv.logs.decoding import Decoder
from teachenv.logs.delimited import read_delimited
from teachenv.logs.headers import IsHeader
from teachenv.logs.workbooks import read_workbook
from teachenv.support.errors import InputError

Source = str | os.PathLike[str] | pd.DataFrame


def read_table(source: Source, is_header: IsHeader, decoder: Decoder | None = None) -> pd.DataFrame:
    """Return a source as stripped text cells, without its empty rows. Column names may repeat.

    The header is the first row that satisfies `is_header`, or else the first of full width.
    The index is each row's position among the source's rows, the empty ones included.
    """
    if isinstance(source, pd.DataFrame):
        table = _frame_text(source)
    elif isinstance(source, str | os.PathLike):
        table = _read_file(Path(source).expanduser(), is_header, decoder or Decoder())
    else:
        raise InputError(f"Expected a path or a DataFrame, not {type(source).__name__}.")
    table = table.apply(_composed).rename(columns=partial(unicodedata.normalize, "NFC"))
    filled = table != ""
    is_column = (table.columns != "") | filled.any().to_numpy()
    return table.loc[filled.any(axis=1), is_column]


def _composed(cells: pd.Series) -> pd.Series:
    """Join accents to their letters. macOS may store them apart, which makes one name two."""
    return cells if cells.str.isascii().all() else cells.str.normalize("NFC")


@contextmanager
def readable(path: Path) -> Iterator[None]:
    """Turn any failure to read a file into a message."""
    try:
        if not path.is_file():
            raise InputError(f"There is no file {path}. Check the path.")
        yield
    except InputError:
        raise
    except Exception as error:  # Each parser has its own many ways to report a damaged file.
        cause = " ".join(str(error).split())[:160]
        raise InputError(
            f"Cannot read {path} ({cause}). "
            "Export it again, or save it as CSV, TSV, Parquet or xlsx."
        ) from None


def is_text(path: Path) -> bool:
    """Say whether a table's file is text, gzipped or not, as opposed to Parquet or xlsx."""
    with path.open("rb") as file:
        return file.read(4) not in (b"PAR1", b"PK\3\4")


def _read_file(path: Path, is_header: IsHeader, decoder: Decoder) -> pd.DataFrame:
    """Read a file of any kind, which its first bytes decide."""
    with readable(path):
        with path.open("rb") as file:
            signature = file.read(4)
        if signature == b"PAR1":
            return _read_parquet(path)
        if anki.is_anki(path):
            return _frame_text(anki.read_reviews(path))
        if signature == b"PK\3\4":
            cells = read_workbook(path, is_header)
        else:
            cells = read_delimited(path, is_header, decoder)
    if cells.empty:
        raise InputError(f"{path} is empty. It needs a header row that names the columns.")
    header = list(cells.iloc[0])
    return cells.iloc[1:].set_axis(header, axis=1).reset_index(drop=True)


def _read_parquet(path: Path) -> pd.DataFrame:
    with pyarrow.parquet.ParquetFile(path) as file:
        about = file.metadata
        limits.check_table(about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.check(bytes=sum(group.total_byte_size for group in groups))
        return _frame_text(file.read().to_pandas(integer_object_nulls=True))


def _frame_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a DataFrame as text. An index that is more than a count becomes columns."""
    limits.check_table(*frame.shape)
    is_counter = frame.index.names == [None] and frame.index.dtype.kind in "iu"
    repeats_columns = set(frame.index.names) <= set(frame.columns)
    frame = frame.reset_index(drop=is_counter or repeats_columns, allow_duplicates=True)
    columns = {place: column_text(column) for place, (_, column) in enumerate(frame.items())}
    return pd.DataFrame(columns).set_axis([str(name).strip() for name in frame.columns], axis=1)
