"""Q-matrices: the skills of each item."""

import os
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import sparse

from teachenv.logs import limits
from teachenv.logs.cells import has_no_value, ids, numbers, tidy_names
from teachenv.logs.columns import COMMON_NAMES, find
from teachenv.logs.decoding import Decoder
from teachenv.logs.headers import key
from teachenv.logs.skills import Skills, read_skills, skill_set, united
from teachenv.logs.tables import Source, read_table
from teachenv.support.errors import InputError

QMatrix = Source | sparse.sparray | sparse.spmatrix
_MARKS = {"true": "1", "yes": "1", "x": "1", "false": "0", "no": "0"}


def load_q_matrix(source: QMatrix, decoder: Decoder) -> Any:
    """Return a q-matrix as a sparse matrix, or as a table of text."""
    if isinstance(source, sparse.sparray | sparse.spmatrix):
        return source
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".npz":
        return _load_npz(Path(source).expanduser())
    return read_table(source, _is_header, decoder)


def item_skills(table: Any, separator: str | None) -> dict[object, Skills]:
    """Return each item's skills, from what `load_q_matrix` returns."""
    if not isinstance(table, pd.DataFrame):
        return _from_sparse(table)
    if table.empty or table.shape[1] < 2:
        raise _not_a_q_matrix()
    items = find(table, COMMON_NAMES["item"])
    skills = find(table, COMMON_NAMES["skills"])
    if skills is not None and (items is not None or table.shape[1] == 2):
        if items is None:
            items = table.drop(columns=skills.name).iloc[:, 0]
        groups, _ = read_skills(skills, separator)
        return united(ids(items).tolist(), groups)
    return _from_wide(table, items)


def _is_header(names: list[str]) -> bool:
    filled = [name for name in names if name]
    return len(filled) > 1 and any(key(name) in COMMON_NAMES["item"] for name in filled)


def _from_wide(table: pd.DataFrame, items: pd.Series | None) -> dict[object, Skills]:
    """Read a table with a row for each item, and a column of 0 and 1 for each skill."""
    names = list(table.columns)
    if len(set(names)) < len(names):
        raise _not_a_q_matrix()
    if items is None:
        items = table.iloc[:, 0]
        if items.duplicated().any():  # Marks or pairs, not the names of a wide table's items.
            raise _not_a_q_matrix()
    item_ids = ids(items)
    owners: list[str] = []
    groups: list[Skills] = []
    for name, cells in table.drop(columns=items.name).items():
        if not name:  # Row numbers, as pandas writes them.
            continue
        marks = numbers(cells.str.lower().replace(_MARKS).mask(has_no_value(cells), "0"))
        others = cells[~marks.isin([0, 1])]
        if len(others):
            raise _not_a_q_matrix(f" (column {name!r} has {others.iloc[0]!r})")
        owners += item_ids[marks == 1].tolist()
        groups += [skill_set(tidy_names([str(name)]))] * int(marks.sum())
    return united(owners, groups)


def _from_sparse(matrix: Any) -> dict[object, Skills]:
    """Read a matrix whose items and skills are named by their row and column, from 0."""
    if matrix.ndim != 2:
        raise InputError("A sparse q-matrix needs two dimensions: items x skills.")
    limits.check(rows=matrix.nnz)
    rows, columns = matrix.nonzero()
    return united(map(str, rows.tolist()), ((str(column),) for column in columns.tolist()))


def _load_npz(path: Path) -> Any:
    try:
        limits.check_archive(path)
        matrix: Any = sparse.load_npz(path)  # It does not unpickle.
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
    except InputError:
        raise
    except Exception as error:  # A damaged archive fails in many ways.
        raise InputError(
            f"Cannot read the q-matrix {path} ({str(error)[:160]}). "
            "Check the path, or write it with scipy.sparse.save_npz."
        ) from None
    return matrix


def _not_a_q_matrix(cause: str = "") -> InputError:
    return InputError(
        f"Cannot read the q-matrix{cause}. It needs a header and either the columns item and "
        "skill, or a column item and one column of 0 and 1 for each skill."
    )
