"""Cells that list skills."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from teachenv.logs.cells import LIST_SEPARATOR, bad_cell, ids

Skills = tuple[str, ...]


#: Brackets and the bars of an absolute value, whose punctuation is part of a name.
_ENCLOSED = re.compile(
    r"\[[^\[]*\]|\([^(]*\)|\{[^{]*\}"
    r"|(?<!\w)\|(?! )[^|]+(?<! )\|(?!\w)|\|(?! )[^|]+(?<! )\|(?= ?[=<>+])"
)


def read_skills(cells: pd.Series, separator: str | None) -> tuple[pd.Series, list[str]]:
    """Return each cell's skills, and remarks. The separator `none` keeps cells whole."""
    # The tag -1 means none, as in EdNet.
    codes, distinct = pd.factorize(ids(cells.mask(cells.isin(("-1", "-1.0")), "")))
    texts = distinct.tolist()
    remarks = []
    if separator:
        groups = [_split(text, separator) for text in texts]
    elif separator is None and all(_is_list(text) for text in texts if text):
        groups = [_listed(text) for text in texts]
    else:
        mark = _evident_separator(cells, texts)
        if mark in (";", "|"):
            groups = [skill_set(_split_outside(text, mark)) for text in texts]
            remarks.append(f"Skills are split at {mark!r} (see --skill-separator).")
        else:
            groups = [_split(text, mark) for text in texts]
        if mark == "none" and any("|" in text for text in texts):
            remarks.append("A '|' is taken for part of a skill's name (see --skill-separator).")
    # np.array would take tuples of one length for the rows of a matrix.
    by_code = np.fromiter(groups, object, len(groups))
    return pd.Series(by_code[codes], index=cells.index), remarks


def skill_set(names: Iterable[str]) -> Skills:
    """Return names once each and sorted, without those that stand for no skill."""
    return tuple(sorted({name.strip() for name in names} - {"", "-1"}))


def united(owners: Iterable[object], groups: Iterable[Skills]) -> dict[object, Skills]:
    """Return, for each distinct owner, the skills of all its groups."""
    gathered: dict[object, list[str]] = {}
    for owner, group in zip(owners, groups, strict=True):
        gathered.setdefault(owner, []).extend(group)
    return {owner: skill_set(names) for owner, names in gathered.items()}


def _is_list(text: str) -> bool:
    """Say whether a text is a list or a tuple of names or numbers, as pandas writes one."""
    return re.fullmatch(r"""\[[^:;]*\]|[\[(](?:['"\d].*)?[\])]""", text) is not None


def _listed(text: str) -> Skills:
    """Return the names in a text such as `['a', 'b']`."""
    names = re.findall(r"""'[^']*'|"[^"]*"|[^,\s][^,]*""", text[1:-1])
    return skill_set(name.strip("'\"") for name in names)


def _split(text: str, separator: str) -> Skills:
    return skill_set([text] if separator == "none" else text.split(separator))


def _split_outside(text: str, mark: str) -> list[str]:
    """Split a text at a mark, except within brackets or an absolute value."""
    hidden = _ENCLOSED.sub(lambda match: match[0].replace(mark, "\0"), text)
    return [part.replace("\0", mark) for part in hidden.split(mark)]


def _evident_separator(cells: pd.Series, texts: list[str]) -> str:
    """Return what separates the skills in these cells, or `none`."""
    outside = [_ENCLOSED.sub("", text) for text in texts]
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
