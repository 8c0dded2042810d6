"""Cells that list skills."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from teachenv.logs.cells import LIST_SEPARATOR, bad_cell, ids

Skills = tuple[str, ...]


def read_skills(cells: pd.Series, separator: str | None) -> pd.Series:
    """A sorted tuple for each cell. The separator `none` keeps cells whole."""
    codes, distinct = pd.factorize(ids(cells))
    texts = distinct.tolist()
    if separator is None and all(map(_is_list, filter(None, texts))):
        lists = [re.findall(r"""'[^']*'|"[^"]*"|[^,\s][^,]*""", text[1:-1]) for text in texts]
        groups = [skill_set(name.strip("'\"") for name in names) for names in lists]
    else:
        separator = separator or _evident_separator(cells, texts)
        groups = [skill_set([t] if separator == "none" else t.split(separator)) for t in texts]
    return pd.Series(np.fromiter(groups, object, len(groups))[codes], index=cells.index)


def skill_set(names: Iterable[str]) -> Skills:
    return tuple(sorted({name.strip() for name in names} - {""}))


def united(owners: Iterable[object], groups: Iterable[Skills]) -> dict[object, Skills]:
    gathered: dict[object, list[str]] = {}
    for owner, group in zip(owners, groups, strict=True):
        gathered.setdefault(owner, []).extend(group)
    return {owner: skill_set(names) for owner, names in gathered.items()}


def _is_list(text: str) -> bool:
    """As pandas writes a list or a tuple of names or numbers."""
    return re.fullmatch(r"""\[[^:;]*\]|[\[(](?:['"\d].*)?[\])]""", text) is not None


def _evident_separator(cells: pd.Series, texts: list[str]) -> str:
    # Names in brackets, such as the KDD Cup's, hold punctuation of their own.
    outside = [re.sub(r"\[[^\[]*\]|\([^(]*\)", "", text) for text in texts]
    for separator in (LIST_SEPARATOR, ";", "|"):
        if any(separator in text for text in outside):
            return separator
    for separator in "_ ":  # Lists of ids, as in ASSISTments' 10_11.
        if all(text.replace(separator, "").isdigit() for text in texts if text):
            return separator
    whole = set(texts)
    for text in texts:
        parts = skill_set(text.split(","))
        if len(parts) > 1 and (whole.intersection(parts) or all(map(str.isdigit, parts))):
            raise bad_cell(
                cells[cells == text],
                "which may be one skill or several",
                "Say which with --skill-separator none or --skill-separator ','.",
            )
    return "none"
