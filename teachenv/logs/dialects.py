"""Which character separates the cells of a text file, and whether its quotes are CSV's.

The csv module and pandas do the parsing. Neither can tell the dialect of a file that has title
rows, and both let a quote that is never closed swallow the rows below, so this module checks.
"""

import csv
import io
import re
import statistics
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from teachenv.logs import headers

#: In order of preference, where several fit equally well.
DELIMITERS = "\t;,|"
_HEAD_CHARACTERS = 1 << 20


class Record(NamedTuple):
    """One row of a text file. A line break within quotes makes it span several lines."""

    cells: list[str]
    text: str


class Fit(NamedTuple):
    """How well a delimiter splits a file. Tuples compare in order, so the first field leads."""

    #: The number of cells in the header, if the delimiter shows one.
    header_width: int
    #: The share of rows that have the usual width and are quoted as a CSV writer would.
    standard_share: float
    #: The share of rows that have the usual width.
    regular_share: float
    #: The share of the delimiters that no space follows, as one does in a sentence.
    tight_share: float


def records(text: str, delimiter: str) -> Iterator[Record]:
    """Yield the rows of a text, the empty ones included."""
    lines: list[str] = []

    def remembered_lines() -> Iterator[str]:
        for line in io.StringIO(text, newline=""):
            lines.append(line)
            yield line

    reader = csv.reader(
        remembered_lines(),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if has_quoting(text, delimiter) else csv.QUOTE_NONE,
        skipinitialspace=True,
    )
    for cells in reader:
        yield Record(cells, "".join(lines))
        lines.clear()


def first_records(text: str, delimiter: str) -> list[Record]:
    """Return the rows among which the header is looked for."""
    first: list[Record] = []
    try:
        first.extend(islice(records(text[:_HEAD_CHARACTERS], delimiter), headers.SEARCHED_ROWS))
    except csv.Error:  # A cell is too long for the csv module, so the header is above it.
        return first or [Record([text[:80]], "")]
    return first


def best_delimiters(text: str, is_header: headers.IsHeader) -> list[str]:
    """Return the delimiter that fits best, followed by any that fit just as well."""
    fits = {each: _fit(first_records(text, each), each, is_header) for each in DELIMITERS}
    best = max(fits.values())
    return [delimiter for delimiter, fit in fits.items() if fit == best]


def has_quoting(text: str, delimiter: str) -> bool:
    """Say whether quotes enclose cells, or are text like any other.

    Tab-separated exports, such as DataShop's, often quote nothing. One cell of theirs may start
    with a quote and a later one end with a quote, and that must not join the rows between them.
    """
    if delimiter != "\t" or _unsound_quote(text, "\t", barred="\t") is None:
        return True
    if unclosed_quote(text, "\t") is not None:
        return False
    header, *rows = (line for line in io.StringIO(text, newline="") if line.strip())
    tabs = header.count("\t")
    if '"' in header or tabs < 2:
        return True
    is_each_line_a_row = all(0.8 * tabs <= row.count("\t") <= tabs for row in rows)
    return not is_each_line_a_row


def unclosed_quote(text: str, delimiter: str) -> int | None:
    """Return the position of a quote that opens a cell and does not close it, if there is one."""
    return _unsound_quote(text, delimiter, barred="")


def _unsound_quote(text: str, delimiter: str, barred: str) -> int | None:
    """Find the first quoted cell that is not closed, or that holds a `barred` character."""
    edge = re.escape(delimiter) + r"\r\n"
    quoted_cell = rf'(?<![^{edge} ])"(?:[^"{barred}]++|"")*+" *(?![^{edge}])'
    quote_within_cell = rf'(?<=[^{edge}])"'
    sound = re.match(rf'(?:[^"]++|{quoted_cell}|{quote_within_cell})*+', text)
    return sound.end() if sound and sound.end() < len(text) else None


def _fit(rows: list[Record], delimiter: str, is_header: headers.IsHeader) -> Fit:
    rows = [row for row in rows if headers.width(row.cells)]
    header = headers.recognised_header([row.cells for row in rows], is_header)
    header_width = 0 if header is None else headers.width(rows[header].cells)
    widths = [len(row.cells) for row in rows]
    usual_width = max(statistics.multimode(widths), default=0)
    if usual_width < 2:
        return Fit(header_width, 0, 0, 0)
    regular = [row.text for row in rows if len(row.cells) == usual_width]
    mark = re.escape(delimiter)
    cell = rf'(?: *"(?:[^"]++|"")*+" *|[^"{mark}\r\n]*+)'
    standard = [text for text in regular if re.fullmatch(rf"{cell}(?:{mark}{cell})*+\s*", text)]
    unquoted = re.sub('"[^"]*"', "_", "".join(regular))
    spaced_share = unquoted.count(delimiter + " ") / max(unquoted.count(delimiter), 1)
    return Fit(header_width, len(standard) / len(rows), len(regular) / len(rows), 1 - spaced_share)
