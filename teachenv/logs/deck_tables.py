"""Decks that are tables: a row for each card, with or without a header."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from teachenv.logs import delimited, dialects, headers, limits
from teachenv.logs.dialects import Record
from teachenv.support.errors import InputError

#: The names of the columns of a card's front, back, picture and type, as `key` writes them.
_FRONTS = ("front", "question", "prompt", "term", "word")
_BACKS = ("back", "answer", "definition", "translation", "meaning", "answers")
_PICTURES = ("picture", "image", "photo")
_TYPES = ("type", "cardtype", "category")


class DeckTable(NamedTuple):
    """The rows of a deck's file that are not empty."""

    path: Path
    rows: list[Record]
    #: Empty for a file that is not text.
    delimiter: str = ""


def is_deck_header(cells: list[str]) -> bool:
    """Say whether a row names the columns of a deck."""
    return _places(cells, with_pictures=True) is not None


def split_text(path: Path, text: str, remarks: list[str]) -> DeckTable:
    """Return the rows of a deck that is CSV or TSV."""
    delimiter, *rivals = dialects.best_delimiters(text, is_deck_header)
    if dialects.has_quoting(text, delimiter):
        delimited.check_quotes(path, text, delimiter)
    rows = []
    for cells, row_text in dialects.records(text, delimiter):
        limits.check(columns=len(cells))
        if headers.width(cells):
            plain = [unicodedata.normalize("NFC", delimited.plain_cell(cell)) for cell in cells]
            rows.append(Record(plain, row_text))
    if rivals and rivals[0] != "|":  # A bar is what separates alternative answers.
        remarks.append(
            f"Cells are split at {delimiter!r}, though every row also has {rivals[0]!r}. "
            f"To split at that, add a first row {rivals[0].join(['front', 'back'])!r}."
        )
    return DeckTable(path, rows, delimiter)


def card_cells(
    table: DeckTable, has_header: bool, with_pictures: bool, remarks: list[str]
) -> list[list[str]]:
    """Return the front, back, picture and type of each card.

    A header that names these columns is followed. Otherwise a card is a row's first two cells.
    """
    if not table.rows:
        raise InputError(f"{table.path} is empty. Add cards, each with a front and a back.")
    widths = [headers.width(row.cells) for row in table.rows]
    if max(widths) < 2:
        raise InputError(
            f"{table.path} has one column. Give two: the front and the back of each card."
        )
    for position, row in enumerate(table.rows[: headers.SEARCHED_ROWS]):
        places = _places(row.cells, with_pictures)
        if places is None:
            continue
        if has_header or max(widths[:position], default=0) < widths[position]:
            cards = table._replace(rows=table.rows[position + 1 :])
            _check_extra_cells(cards, widths[position], len(row.cells), remarks)
            return [_cells_at(card.cells, places) for card in cards.rows]
        remarks.append(
            f"The row {', '.join(row.cells[:2])!r} is taken for a card, as cards come before it. "
            "If it names the columns, give --header."
        )
        break
    return _first_two_cells(table, has_header, remarks)


def _places(cells: list[str], with_pictures: bool) -> list[int | None] | None:
    """Return where a header has the front, back, picture and type. None means it is no header."""
    keys = [headers.key(cell) for cell in cells]
    places = []
    for names in (_FRONTS, _BACKS, _PICTURES if with_pictures else (), _TYPES):
        places.append(next((keys.index(name) for name in names if name in keys), None))
    front, back, picture, _ = places
    asks = front is not None or picture is not None
    return places if asks and back is not None else None


def _cells_at(cells: list[str], places: list[int | None]) -> list[str]:
    return ["" if place is None or place >= len(cells) else cells[place] for place in places]


def _first_two_cells(table: DeckTable, has_header: bool, remarks: list[str]) -> list[list[str]]:
    """Return the cards of a table whose columns have no known names."""
    start = next(place for place, row in enumerate(table.rows) if headers.width(row.cells) > 1)
    if start:
        remarks.append(f"{table.rows[0].cells[0][:60]!r} is taken for a title, as it has no back.")
    rows = table.rows[start:]
    # A spreadsheet's table need not begin in its first column.
    first = min(next(at for at, cell in enumerate(row.cells) if cell) for row in rows)
    if has_header:
        header, *rows = rows
        used = headers.width(header.cells)
        most = len(header.cells)
    else:
        used = first + 2
        # A further column is meant if most rows have it.
        lengths = sorted(len(row.cells) for row in rows)
        most = max(used, lengths[(len(lengths) - 1) // 2])
    _check_extra_cells(table._replace(rows=rows), used, most, remarks)
    return [_cells_at(row.cells, [first, first + 1, None, None]) for row in rows]


def _check_extra_cells(table: DeckTable, used: int, most: int, remarks: list[str]) -> None:
    """Refuse a row that an unquoted delimiter has split, and remark on other unused cells.

    Args:
        used: the number of columns that the deck is known to have.
        most: the number of columns that it may have.
    """
    delimiter = table.delimiter
    longer = [row for row in table.rows if headers.width(row.cells) > used]
    for row in longer:
        is_too_long = headers.width(row.cells) > most
        if delimiter in (",", ";", "|") and (is_too_long or _splits_a_sentence(row, delimiter)):
            raise InputError(
                f"The row {row.text.strip()[:80]!r} of {table.path} has "
                f"{headers.width(row.cells)} cells, where {used} are expected. Put quotes around "
                f"text that holds {delimiter!r}, or name every column in a header row such as "
                f"{delimiter.join(['front', 'back', 'notes'])!r}."
            )
    if longer:
        row_text = ", ".join(longer[0].cells).strip(", ")
        remarks.append(f"Cells after the first {used} are not used, as in {row_text[:80]!r}.")


def _splits_a_sentence(row: Record, delimiter: str) -> bool:
    """Say whether a space follows some of a row's delimiters and not others."""
    unquoted = re.sub('"[^"]*"', "_", row.text).rstrip(delimiter + " \r\n")
    return 0 < unquoted.count(delimiter + " ") < unquoted.count(delimiter)
