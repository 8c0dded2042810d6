"""A `Table` holds results as cells of text, which stay text in every form that it takes."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from teachenv.support.terminal import printable

_MARKDOWN_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


class Code(str):
    """This is a name that users type, such as a teacher's. It is set in a fixed-width font."""


@dataclass(frozen=True)
class Table:
    """This is a table with the sentences that go with it."""

    #: The name of its files.
    name: str
    title: str
    #: Cells by heading. A row may leave some out.
    rows: Sequence[Mapping[str, Any]]
    #: The columns after these hold numbers.
    text_columns: int = 1
    notes: Sequence[str] = ()
    #: What the table shows, in sentences that open it.
    findings: Sequence[str] = ()
    #: Reasons to distrust it, which stand out in every form.
    warnings: Sequence[str] = ()

    @property
    def lines(self) -> list[list[str]]:
        """Return the headings and then each row, as text that is safe to print."""
        headings = list(dict.fromkeys(heading for row in self.rows for heading in row))
        lines = [headings, *([row.get(heading, "") for heading in headings] for row in self.rows)]
        return [list(map(_printable_cell, line)) for line in lines]

    def markdown(self) -> str:
        """Return the table in Markdown, with its findings, warnings and notes."""
        blocks = [*map(_paragraph, self.findings), self.markdown_rows()]
        blocks += [f"> **Warning:** {_paragraph(text)}" for text in self.warnings]
        return "\n".join([*blocks, *map(_paragraph, self.notes)])

    def markdown_rows(self) -> str:
        """Return the cells alone in Markdown."""
        headings, *rows = (list(map(_in_markdown, line)) for line in self.lines)
        rule = ["---" if at < self.text_columns else "--:" for at in range(len(headings))]
        return "".join(f"| {' | '.join(line)} |\n" for line in (headings, rule, *rows))


def number(value: float, style: str) -> str:
    """Format a number, and leave the cell of a missing one empty."""
    return "" if math.isnan(value) else f"{value:{style}}"


def plus_minus(mean: float, half_width: float, style: str = "+.4f") -> str:
    """Format a mean with the half-width of its interval, if it has one."""
    if math.isnan(mean) or math.isnan(half_width):
        return number(mean, style)
    return f"{mean:{style}} ± {half_width:{style.lstrip('+')}}"


def interval(row: Any, name: str, style: str = "+.4f") -> str:
    """Format a row's value in the column `name`, with the half-width in its `_ci` column."""
    return plus_minus(row[name], row[f"{name}_ci"], style)


def metric_name(metric: str) -> str:
    return metric.upper() if metric.startswith("acp") else metric


def _printable_cell(cell: Any) -> str:
    text = printable(cell)
    return Code(text) if isinstance(cell, Code) else text


def _paragraph(text: str) -> str:
    """Return a paragraph of Markdown that no name in it can make a heading, a list or code."""
    escaped = _in_markdown(printable(text).strip())
    return re.sub(r"^(\d*)([#+.)-])", r"\1\\\2", escaped) + "\n"


def _in_markdown(cell: str) -> str:
    if isinstance(cell, Code) and cell and not set(cell) & set("`|\\"):
        return f"`{cell}`"
    return _MARKDOWN_MARKUP.sub(r"\\\g<0>", cell)
