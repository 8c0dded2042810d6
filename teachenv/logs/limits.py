"""How much input is read. Duolingo's traces have 13 million rows in 1.3 GB."""

import zipfile
from pathlib import Path

from teachenv.support.errors import InputError

MOST = {"rows": 25_000_000, "columns": 20_000, "cells": 500_000_000, "bytes": 3_000_000_000}
#: An Anki collection is unpacked to disk. A million reviews take about 60 MB.
MOST_COLLECTION_BYTES = 1_000_000_000


def check(**sizes: int) -> None:
    """Refuse an input that has too many rows, columns, cells or bytes."""
    for what, size in sizes.items():
        if size > MOST[what]:
            raise InputError(
                f"The input is over the limit of {MOST[what]:,} {what} (once unpacked). "
                "Keep fewer learners, or only the columns that are needed."
            )


def check_table(rows: int, columns: int) -> None:
    """Refuse a table of this shape if it is too large."""
    check(rows=rows, columns=columns, cells=rows * columns)


def check_collection(size: int) -> None:
    """Refuse an Anki collection of this many bytes if it is too large."""
    check(bytes=size)
    if size > MOST_COLLECTION_BYTES:
        raise InputError(
            f"The Anki collection is over the limit of {MOST_COLLECTION_BYTES:,} bytes (once "
            "unpacked, without media). Export one deck at a time."
        )


def check_archive(path: Path) -> None:
    """Refuse a zip archive that would unpack to too many bytes."""
    with zipfile.ZipFile(path) as archive:
        check(bytes=sum(member.file_size for member in archive.infolist()))
