"""Finding the header row, and comparing column names."""

import re
import statistics
from collections.abc import Callable

#: Says whether a row is the header. It is None where a table may have no header.
IsHeader = Callable[[list[str]], bool] | None
SEARCHED_ROWS = 100


def key(name: object) -> str:
    """Return a column's name in the form that `User ID`, `user_id` and `userId` share."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


def recognised_header(rows: list[list[str]], is_header: IsHeader) -> int | None:
    """Return the position of the first row that `is_header` accepts, if there is one."""
    for position, row in enumerate(rows):
        if is_header and width(row) and is_header([cell.strip() for cell in row]):
            return position
    return None


def header_position(rows: list[list[str]], is_header: IsHeader) -> int:
    """Return the position of the header. If none is recognised, it is the first full row."""
    position = recognised_header(rows, is_header)
    if position is not None:
        return position
    widest = max(map(width, rows))
    full = usual_width(rows) if is_header else min(2, widest)
    return next(position for position, row in enumerate(rows) if width(row) >= full)


def width(row: list[str]) -> int:
    """Count a row's cells up to the last filled one, since spreadsheets pad title rows."""
    return max((position + 1 for position, cell in enumerate(row) if cell.strip()), default=0)


def usual_width(rows: list[list[str]]) -> int:
    """Return the commonest width of the rows that are not empty."""
    widths = [width(row) for row in rows if width(row)]
    return max(statistics.multimode(widths), default=0)
