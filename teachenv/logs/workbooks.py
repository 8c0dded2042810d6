"""Workbooks in Excel's xlsx format."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd

from teachenv.logs import headers, limits
from teachenv.logs.cells import cell_text
from teachenv.support.errors import InputError


def read_workbook(path: Path, is_header: headers.IsHeader) -> pd.DataFrame:
    """Return the cells from the header down, of the first sheet with a header or else any cells."""
    with zipfile.ZipFile(path) as archive:
        if "[Content_Types].xml" not in archive.namelist():
            raise InputError(f"{path} is an archive, but neither xlsx nor Anki's. Unpack it.")
    limits.check_archive(path)
    with (
        path.open("rb") as file,
        warnings.catch_warnings(action="ignore"),
        closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
    ):
        heads = {sheet: _first_rows(sheet) for sheet in book.worksheets}
        filled = [sheet for sheet, head in heads.items() if head]
        if not filled:
            return pd.DataFrame()
        with_header = [
            sheet
            for sheet in filled
            if headers.recognised_header(heads[sheet], is_header) is not None
        ]
        sheet = (with_header or filled)[0]
        start = headers.header_position(heads[sheet], is_header)
        rows = list(islice(_rows(sheet), start, None))
    return pd.DataFrame(rows, dtype="str").fillna("")


def _first_rows(sheet: Any) -> list[list[str]]:
    return list(islice(_rows(sheet), headers.SEARCHED_ROWS))


def _rows(sheet: Any) -> Iterator[list[str]]:
    """Yield a sheet's rows as text, without the empty ones."""
    sheet.reset_dimensions()  # Some writers state a wrong size.
    widest = 0
    for count, row in enumerate(sheet.iter_rows()):
        widest = max(widest, len(row))
        limits.check_table(count, widest)
        cells = [_shown(cell) for cell in row]
        if any(cells):
            yield cells


def _shown(cell: Any) -> str:
    """Return a cell as it is shown. An id such as 007 may be stored as 7 with the format 000."""
    text = cell_text(cell.value)
    if isinstance(cell.value, int) and re.fullmatch("0+", cell.number_format or ""):
        return text.zfill(len(cell.number_format))
    return text
