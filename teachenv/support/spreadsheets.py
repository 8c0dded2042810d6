"""This module writes xlsx files in which text stays text."""

import io
import re
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from teachenv.support.errors import InputError
from teachenv.support.terminal import printable

#: Excel's own limits. The heading takes one row.
_MOST_ROWS = 2**20 - 1
_LONGEST_TEXT = 2**15 - 1
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def workbook_bytes(sheets: dict[str, pd.DataFrame]) -> bytes:
    """Return an xlsx file that has a sheet for each table."""
    for table in sheets.values():
        _check_limits(table)
    book = Workbook(write_only=True)
    for title, table in sheets.items():
        sheet = book.create_sheet(title)
        sheet.append([_cell(sheet, heading) for heading in table.columns])
        for row in table.itertuples(index=False):
            sheet.append([_cell(sheet, value) for value in row])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _check_limits(table: pd.DataFrame) -> None:
    if len(table) > _MOST_ROWS:
        raise InputError(f"A sheet takes {_MOST_ROWS:,} rows, not {len(table):,}. Write a .csv.")
    for value in table.to_numpy(object).flat:
        if isinstance(value, str) and len(value) > _LONGEST_TEXT:
            raise InputError(f"A sheet's cell takes {_LONGEST_TEXT:,} characters. Write a .csv.")


def _cell(sheet: Any, value: Any) -> Any:
    if not isinstance(value, str):
        return None if pd.isna(value) else value
    cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub(lambda found: printable(found[0]), value))
    cell.data_type = "s"  # openpyxl would take =1+1 for a formula, and #N/A for an error.
    cell.number_format = "@"  # So would the spreadsheet, once the cell was edited.
    return cell
