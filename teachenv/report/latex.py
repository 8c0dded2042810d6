"""This module writes LaTeX tables that fit an article's text width, and need only booktabs."""

import math
import re
from collections.abc import Iterator, Sequence

from teachenv.report.tables import Code, Table
from teachenv.support.terminal import printable

_SPELLING = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*`"}  # They would join a \\ or a ! before them.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
)
#: In points: the text width of a 10 pt article, the widest column, and the gap between two.
_TEXT_WIDTH = 345
_WIDEST = 140
_GAP = 6
#: A tabular cannot run over the end of a page.
_MOST_LINES = 40
_UNBROKEN_LETTERS = 8
#: The widths of letters, in points. The first pattern that matches counts.
_WIDTHS = {"[ .,:il]": 2.9, r"[\dceorst]": 4.3, "[a-ln-vx-z_]": 4.8, "[^MW@]": 7.2, ".": 8.8}


def latex(table: Table) -> str:
    """Return a table as LaTeX. Columns that do not fit continue in another tabular."""
    blocks = [_wrapped(text, _TEXT_WIDTH) for text in table.findings]
    blocks += [rf"\textbf{{Warning: {_wrapped(text, _WIDEST)}}}" for text in table.warnings]
    blocks += _tabulars(table)
    blocks += [_wrapped(text, _TEXT_WIDTH) for text in table.notes]
    style = r"\fontsize{8}{10}\selectfont\raggedright\parskip=4pt\tabcolsep=3pt"
    return f"% {_spelt(table.title)}\n{{{style}\n" + "\n\n".join(blocks) + "\n\n}\n"


def _tabulars(table: Table) -> Iterator[str]:
    """Give the tabulars of a table, split by columns to fit the line and by rows to fit a page."""
    headings, *rows = table.lines
    widths = [_column_width(column) for column in zip(headings, *rows, strict=True)]
    for places in _panels(widths, table.text_columns):
        sides = {at: "l" if at < table.text_columns else "r" for at in places}
        start = rf"\begin{{tabular}}{{@{{}}{''.join(sides.values())}@{{}}}}"
        head = _line(headings, widths, sides, is_heading=True)
        body = [_line(row, widths, sides, is_heading=False) for row in rows]
        heights = [math.ceil(_width(row[at]) / widths[at]) for row in rows for at in places]
        rows_at_once = max(1, _MOST_LINES // max([1, *heights]))
        for first in range(0, len(body), rows_at_once):
            lines = [start, r"\toprule", head, r"\midrule", *body[first : first + rows_at_once]]
            yield "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _line(cells: list[str], widths: list[int], sides: dict[int, str], is_heading: bool) -> str:
    """Return one row of a tabular. `sides` has the alignment of each column that is in it."""
    spelt = [_cell(cells[at], widths[at], side, is_heading) for at, side in sides.items()]
    return " & ".join(spelt) + r" \\"


def _panels(widths: list[int], text_columns: int) -> Iterator[list[int]]:
    """Give the columns of each tabular. The first few name the row, and are in them all."""

    def fits(places: Sequence[int], more: int) -> bool:
        return sum(widths[at] + _GAP for at in places) + more <= _TEXT_WIDTH

    keys = max(text_columns, 1)
    while keys > 1 and not fits(range(keys), max(widths[keys:], default=0)):
        keys -= 1
    panel = list(range(keys))
    for at in range(keys, len(widths)):
        if not fits(panel, widths[at]):
            yield panel
            panel = list(range(keys))
        panel.append(at)
    yield panel


def _column_width(column: Sequence[str]) -> int:
    """Return the width that fits each cell and each word of the heading, up to a limit."""
    heading, *cells = column
    words = map(type(heading), heading.split())
    return min(_WIDEST, math.ceil(max([1, *map(_width, [*words, *cells])])))


def _width(text: str) -> float:
    """Return the text's width in points, which is no less than in Computer Modern at 8 pt."""
    if isinstance(text, Code):
        return 4.3 * len(text)
    text = re.sub(r"(?<=\w)-", ".", text)  # A hyphen, and not a minus sign.
    return sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    return next(width for pattern, width in _WIDTHS.items() if re.match(pattern, letter))


def _cell(text: str, width: int, side: str, is_heading: bool) -> str:
    """Return one cell, in a box of several lines if it is too wide."""
    content = _wrapped(text, width)
    if isinstance(text, Code):
        content = rf"\texttt{{{content}}}"
    if _width(text) <= width:
        return content
    ragged = r"\raggedright" if side == "l" else r"\raggedleft"
    base = "b" if is_heading else "t"
    return rf"\parbox[{base}]{{{width}pt}}{{{ragged}\strut {content}\strut}}"


def _wrapped(text: str, width: int) -> str:
    """Spell text in LaTeX. A word wider than `width`, such as a path, may break anywhere."""
    words = []
    step = _UNBROKEN_LETTERS
    for word in map(type(text), text.split(" ")):
        pieces = [word]
        if _width(word) > width:
            pieces = [word[at : at + step] for at in range(0, len(word), step)]
        words.append(r"\allowbreak{}".join(map(_spelt, pieces)))
    spelt = " ".join(words)
    if isinstance(text, Code):
        return spelt
    return re.sub(r"(?<![\w}-])-(?=\d)", "$-$", spelt)  # A minus sign, and not a hyphen.


def _spelt(text: str) -> str:
    """Escape all that LaTeX would take for a command or would join into a dash."""
    return re.sub("-(?=-)", "-{}", printable(text).translate(_SPELLING))
