"""This module prints tables and warnings in a terminal."""

import sys
from collections.abc import Iterable
from typing import TextIO

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from teachenv.report.tables import Table
from teachenv.support.terminal import printable


def print_tables(tables: Iterable[Table]) -> None:
    """Print each table with its title, findings, warnings and notes."""
    for table in tables:
        print(printable(table.title), aligned(table), sep="\n\n")
        if table.findings:
            print(*map(printable, table.findings), "", sep="\n")
        print_warnings(table.warnings, sys.stdout)
        if table.notes:
            print(*map(printable, table.notes), "", sep="\n")


def print_warnings(warnings: Iterable[str], file: TextIO) -> None:
    """Print each warning as a paragraph of its own, in colour on a terminal."""
    console = Console(file=file, soft_wrap=True)
    for text in warnings:
        console.print(Text(f"Warning: {printable(text)}", "bold red"), end="\n\n")


def aligned(table: Table) -> str:
    """Return the table's cells in columns.

    Unlike a table of rich's, this is never cut or wrapped, and is quick for thousands of rows.
    """
    lines = table.lines
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(place: int, cell: str) -> str:
        padding = " " * (widths[place] - cell_len(cell))
        return cell + padding if place < table.text_columns else padding + cell

    def joined(line: list[str]) -> str:
        cells = [padded(place, cell) for place, cell in enumerate(line)]
        return "  ".join(cells).rstrip() + "\n"

    return "".join(map(joined, lines))
