"""This puts regenerated tables and figures into a checkout's README and docs."""

import re
from collections.abc import Iterable
from pathlib import Path

from teachenv.report.tables import Table
from teachenv.reproduction.bench import Part
from teachenv.support.errors import InputError
from teachenv.support.storage import owned, write_atomically

#: It matches a comment that names a table, and the table below it. Its groups are the comment's
#: line and the name.
MARKED_TABLE = re.compile(r"^(<!-- teachenv reproduce: ([\w-]+) -->\n)\n?(?:\|.*\n)*", re.MULTILINE)


def pages_of(checkout: Path) -> list[Path]:
    """Return a checkout's README and pages, and refuse a folder that has no table of ours."""
    pages = [*checkout.glob("README.md"), *sorted(checkout.glob("docs/**/*.md"))]
    if not any(MARKED_TABLE.search(page.read_text(encoding="utf-8")) for page in pages):
        raise InputError(f"{checkout} does not hold teachenv's docs. Give the root of a clone.")
    return pages


def update_manual(checkout: Path, parts: Iterable[Part]) -> None:
    """Replace each chart's picture, and each table wherever a comment names it."""
    tables = {}
    for part in parts:
        if isinstance(part, Table):
            tables[part.name] = part.markdown_rows()
        else:
            write_atomically(checkout / f"docs/figures/{part.name}.png", part.files["png"])

    def renewed(found: re.Match[str]) -> str:
        comment, name = found.groups()
        return f"{comment}\n{tables[name]}" if name in tables else found[0]

    with owned(checkout / "docs"):  # Two topics may share a page.
        for page in pages_of(checkout):
            text = page.read_text(encoding="utf-8")
            updated = MARKED_TABLE.sub(renewed, text)
            if updated != text:
                write_atomically(page, updated)
