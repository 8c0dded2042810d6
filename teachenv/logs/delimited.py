"""CSV and TSV files, plain or gzipped."""

import csv
import gzip
import io
import re
from pathlib import Path

import pandas as pd

from teachenv.logs import dialects, headers, limits
from teachenv.logs.decoding import Decoder
from teachenv.support.errors import InputError

#: The apostrophe that keeps a spreadsheet from taking a cell for a formula.
_FORMULA_GUARD = r"^'([=+\-@\t\r'])"
_BLOCK_BYTES = 1 << 22


def read_delimited(path: Path, is_header: headers.IsHeader, decoder: Decoder) -> pd.DataFrame:
    """Return a file's cells as text, from the header row down."""
    text, line_count = read_text(path, decoder)
    delimiter = dialects.best_delimiters(text, is_header)[0]
    head = dialects.first_records(text, delimiter)
    rows = [record.cells for record in head]
    if not headers.usual_width(rows):
        return pd.DataFrame()
    start = headers.header_position(rows, is_header)
    header_width = len(rows[start])
    # One spare column shows whether a later row is too long.
    width = max(map(len, rows[start:])) + 1
    limits.check_table(line_count, width)

    titles = "".join(record.text for record in head[:start])
    text = text[len(titles) :]
    has_quoting = dialects.has_quoting(text, delimiter)
    if has_quoting:
        check_quotes(path, text, delimiter, first_line=_line_breaks(titles) + 1)
    content = io.BytesIO(text.encode())
    del text  # A large log should not be in memory three times.
    cells: pd.DataFrame = pd.read_csv(
        content,
        sep=delimiter,
        names=list(range(width)),
        dtype="str",
        na_filter=False,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if has_quoting else csv.QUOTE_NONE,
    )
    del content
    for column in cells:
        cells[column] = _plain_column(cells[column])

    is_too_long = (cells.iloc[:, header_width:] != "").any(axis=1)
    if is_too_long.any():
        row = delimiter.join(cells[is_too_long].iloc[0]).rstrip(delimiter)
        raise InputError(
            f"A row of {path} has more cells than the header: {row[:80]!r}. "
            f"Put quotes around cells that hold {delimiter!r}."
        )
    return cells.iloc[:, :header_width]


def read_text(path: Path, decoder: Decoder) -> tuple[str, int]:
    """Return a file's text and its number of lines.

    The file is measured before it is kept, so that refusing a large one takes no memory.
    """
    limits.check(bytes=path.stat().st_size)
    with path.open("rb") as file:
        is_gzip = file.read(2) == b"\x1f\x8b"
    size = 0
    line_feeds = 0
    returns = 0
    with gzip.open(path) if is_gzip else path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            size += len(block)
            line_feeds += block.count(b"\n")
            if b"\r" in block:  # Looking is much faster than counting.
                returns += block.count(b"\r")
            limits.check(bytes=size, rows=max(line_feeds, returns) - 1)
        file.seek(0)
        text = decoder.decode(file.read(), path)
    if "\0" in text:
        raise InputError(
            f"{path} is not a table: it holds NUL bytes. Save it as CSV, TSV, Parquet or xlsx."
        )
    return text, max(line_feeds, returns)


def check_quotes(path: Path, text: str, delimiter: str, first_line: int = 1) -> None:
    """Refuse a quote that is not closed, since it would swallow the rows below it."""
    position = dialects.unclosed_quote(text, delimiter)
    if position is not None:
        line = first_line + _line_breaks(text[:position])
        raise InputError(f"Line {line} of {path} has a quote that is not closed. Close it.")


def plain_cell(cell: str) -> str:
    """Return a cell without the spaces around it, and without its guard against formulas."""
    return re.sub(_FORMULA_GUARD, r"\1", cell.strip())


def _plain_column(cells: pd.Series) -> pd.Series:
    cells = cells.fillna("").str.strip()
    if cells.str.startswith("'").any():
        return cells.str.replace(_FORMULA_GUARD, r"\1", regex=True)
    return cells


def _line_breaks(text: str) -> int:
    return text.count("\n") or text.count("\r")
