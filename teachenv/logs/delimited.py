"""CSV and TSV files, plain or gzipped."""

import csv
import gzip
import io
import re
from itertools import islice
from pathlib import Path

import pandas as pd

from teachenv.logs import headers, limits
from teachenv.logs.decoding import Decoder
from teachenv.support.errors import InputError

_DELIMITERS = "\t;,|"
_HEAD_CHARACTERS = 1 << 20
_FORMULA_GUARD = r"^'([=+\-@\t\r'])"


def read_delimited(
    path: Path, is_gzip: bool, is_header: headers.IsHeader, decoder: Decoder
) -> pd.DataFrame:
    """Text cells from the header row down."""
    text, line_count = read_text(path, is_gzip, decoder)
    head = text[:_HEAD_CHARACTERS]
    if "\0" in text:
        raise InputError(
            f"{path} is not a table: it holds NUL bytes. Save it as CSV, TSV, Parquet or xlsx."
        )
    lines = list(islice(io.StringIO(head, newline=""), headers.SEARCHED_ROWS))
    splits = {delimiter: [_split(line, delimiter) for line in lines] for delimiter in _DELIMITERS}
    delimiter = max(splits, key=lambda delimiter: _fit(splits[delimiter], is_header))
    rows = splits[delimiter]
    if not headers.usual_width(rows):
        return pd.DataFrame()
    start = headers.header_position(rows, is_header)
    named = len(rows[start])
    room = max(map(len, rows[start:])) + 1
    if is_header is None:
        named = max(named, headers.usual_width(rows))
    limits.check_table(line_count, room)
    text = text[sum(map(len, lines[:start])) :]

    stray = _stray_quote(text, delimiter)
    # DataShop's tab-separated exports quote nothing, so their cells may start with a quote.
    if stray is not None and delimiter != "\t":
        line = start + text.count("\n", 0, stray) + 1
        raise InputError(f"Line {line} of {path} has a quote that is not closed. Close it.")
    data = io.BytesIO(text.encode())
    del text
    cells: pd.DataFrame = pd.read_csv(
        data,
        sep=delimiter,
        names=list(range(room)),
        dtype="str",
        na_filter=False,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if stray is None else csv.QUOTE_NONE,
    )
    del data
    for column in cells:
        cells[column] = cells[column].fillna("").str.strip()
        if cells[column].str.startswith("'").any():
            cells[column] = cells[column].str.replace(_FORMULA_GUARD, r"\1", regex=True)
    too_long = (cells.iloc[:, named:] != "").any(axis=1)
    if too_long.any():
        row = delimiter.join(cells[too_long].iloc[0]).rstrip(delimiter)
        raise InputError(
            f"A row of {path} has more cells than the header: {row[:80]!r}. "
            f"Put quotes around cells that hold {delimiter!r}."
        )
    return cells.iloc[:, :named]


def read_text(path: Path, is_gzip: bool, decoder: Decoder) -> tuple[str, int]:
    """Measured before it is kept, so that refusing a file takes no memory."""
    limits.check(bytes=path.stat().st_size)
    size = feeds = returns = 0
    with gzip.open(path) if is_gzip else path.open("rb") as file:
        while block := file.read(1 << 22):
            size += len(block)
            feeds += block.count(b"\n")
            returns += block.count(b"\r") if b"\r" in block else 0
            limits.check(bytes=size, rows=max(feeds, returns) - 1)
        file.seek(0)
        return decoder.decode(file.read(), path), max(feeds, returns)


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:  # A cell too long to be a column's name.
        return [line]


def _fit(rows: list[list[str]], is_header: headers.IsHeader) -> tuple[int, int]:
    """The right delimiter shows the header, or else gives rows of one width."""
    header = headers.recognised_header(rows, is_header)
    usual = headers.usual_width(rows)
    regular = sum(headers.width(row) == usual for row in rows) if usual > 1 else 0
    return 0 if header is None else headers.width(rows[header]), regular


def _stray_quote(text: str, delimiter: str) -> int | None:
    """Where a cell opens a quote without closing it, and so would swallow the rows below."""
    edge = re.escape(delimiter) + r"\r\n"
    inside = r'[^"\t]' if delimiter == "\t" else '[^"]'
    quoted = rf'"(?:{inside}++|"")*+" *(?![^{edge}])'
    sound = re.match(rf'(?:[^"]++|(?<![^{edge} ]){quoted}|(?<=[^{edge}])")*+', text)
    return sound.end() if sound and sound.end() < len(text) else None
