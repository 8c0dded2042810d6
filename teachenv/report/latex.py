"""Tables in LaTeX that fit an article's text width, and need only the booktabs package."""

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
#: The first that matches counts.
_WIDTHS = {"[ .,:il]": 2.9, r"[\dceorst]": 4.3, "[a-ln-vx-z_]": 4.8, "[^MW@]": 7.2, ".": 8.8}


def latex(table: Table) -> str:
    """Columns that do not fit continue in another tabular, under the same names of rows."""
    blocks = [_wrapped(text, _TEXT_WIDTH) for text in table.findings]
    blocks += [rf"\textbf{{Warning: {_wrapped(text, _WIDEST)}}}" for text in table.warnings]
    blocks += _tabulars(table)
    blocks += [_wrapped(text, _TEXT_WIDTH) for text in table.notes]
    style = r"\fontsize{8}{10}\selectfont\raggedright\parskip=4pt\tabcolsep=3pt"
    return f"% {_spelt(table.title)}\n{{{style}\n" + "\n\n".join(blocks) + "\n\n}\n"


def _tabulars(table: Table) -> Iterator[str]:
    headings, *rows = table.lines
    widths = [_column_width(column) for column in zip(headings, *rows, strict=True)]
    for places in _panels(widths, table.text_columns):
        sides = {at: "l" if at < table.text_columns else "r" for at in places}
        head, *body = (
            " & ".join(_cell(line[at], widths[at], sides[at], line is headings) for at in places)
            + r" \\"
            for line in (headings, *rows)
        )
        heights = [math.ceil(_width(row[at]) / widths[at]) for row in rows for at in places]
        step = max(1, _MOST_LINES // max([1, *heights]))
        for first in range(0, len(body), step):
            start = rf"\begin{{tabular}}{{@{{}}{''.join(sides.values())}@{{}}}}"
            lines = [start, r"\toprule", head, r"\midrule", *body[first : first + step]]
            yield "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _panels(widths: list[int], text_columns: int) -> Iterator[list[int]]:
    """The columns of each tabular. The first few name the row, and are in them all."""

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
    heading, *cells = column
    words = map(type(heading), heading.split())
    return min(_WIDEST, math.ceil(max([1, *map(_width, [*words, *cells])])))


def _width(text: str) -> float:
    """In points, and no less than in Computer Modern at 8 pt."""
    if isinstance(text, Code):
        return 4.3 * len(text)
    text = re.sub(r"(?<=\w)-", ".", text)  # A hyphen, and not a minus sign.
    return sum(next(w for kind, w in _WIDTHS.items() if re.match(kind, char)) for char in text)


def _cell(text: str, width: int, side: str, is_heading: bool) -> str:
    content = _wrapped(text, width)
    if isinstance(text, Code):
        content = rf"\texttt{{{content}}}"
    if _width(text) <= width:
        return content
    ragged = r"\raggedright" if side == "l" else r"\raggedleft"
    base = "b" if is_heading else "t"
    return rf"\parbox[{base}]{{{width}pt}}{{{ragged}\strut {content}\strut}}"


def _wrapped(text: str, width: int) -> str:
    """A word that is wider than `width`, such as a path, may break every few letters."""
    words = []
    step = _UNBROKEN_LETTERS
    for word in map(type(text), text.split(" ")):
        pieces = [word[at : at + step] for at in range(0, len(word), step)]
        words.append(r"\allowbreak{}".join(map(_spelt, pieces if _width(word) > width else [word])))
    spelt = " ".join(words)
    return spelt if isinstance(text, Code) else re.sub(r"(?<![\w}-])-(?=\d)", "$-$", spelt)


def _spelt(text: str) -> str:
    return re.sub("-(?=-)", "-{}", printable(text).translate(_SPELLING))
