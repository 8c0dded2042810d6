"""Anki's collections (.anki2) and packages (.apkg, .colpkg), and what its review log holds."""

import json
import locale
import os
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO

import pandas as pd
import zstandard

from teachenv.logs import limits
from teachenv.logs.rows import Rows
from teachenv.support.errors import InputError
from teachenv.support.terminal import counted

#: Newest first: beside a newer one, collection.anki2 only asks the user to update Anki.
_COLLECTIONS = ("collection.anki21b", "collection.anki21", "collection.anki2")
_SQLITE = b"SQLite format 3\0"
_ZSTD = b"\x28\xb5\x2f\xfd"
#: Two types of row in the review log, and a card's queue.
_FILTERED = 3
_MANUAL = 4
_SUSPENDED = -1
_DAY_SETTINGS = ("schedVer", "rollover", "localOffset", "creationOffset")
_DEFAULT_ROLLOVER = 4


def is_anki(path: Path) -> bool:
    """Say whether a file is an Anki collection or package, by its first bytes."""
    with path.open("rb") as file:
        start = file.read(len(_SQLITE))
    if start.startswith(b"PK\3\4"):
        return _packed_collection(path) is not None
    return start == _SQLITE or (start.startswith(_ZSTD) and path.suffix == ".anki21b")


def path_of(source: object) -> Path | None:
    """Return the path of a source that is one of Anki's own files, or else None."""
    if not isinstance(source, str | os.PathLike):
        return None
    path = Path(source).expanduser()
    return path if is_anki(path) else None


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a copy of a collection, so that one which Anki has open is not locked or changed."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "collection"
        member = _packed_collection(path)
        if member:
            with zipfile.ZipFile(path) as archive, archive.open(member) as file:
                _unpack(file, copy)
        else:
            for ending in ("", "-wal"):  # An open collection's latest reviews are in the second.
                part = Path(f"{path}{ending}")
                if part.exists():
                    with part.open("rb") as file:
                        _unpack(file, Path(f"{copy}{ending}"))
        with closing(sqlite3.connect(copy)) as database:
            # SQLite reads some tables only if it knows Anki's order of names, which is not used.
            database.create_collation("unicase", locale.strcoll)
            yield database


def has_table(database: sqlite3.Connection, table: str) -> bool:
    """Say whether a collection has a table. Its layout has changed over Anki's versions."""
    tables = database.execute("select name from sqlite_master where type = 'table'")
    return (table,) in tables.fetchall()


def require_table(database: sqlite3.Connection, table: str, path: Path) -> None:
    """Refuse a database that is not Anki's."""
    if not has_table(database, table):
        raise InputError(
            f"{path} is a database without Anki's table {table!r}. Export its rows as CSV."
        )


def read_reviews(path: Path) -> pd.DataFrame:
    """Return a collection's review log."""
    with opened(path) as database:
        require_table(database, "revlog", path)
        limits.check(rows=database.execute("select count(*) from revlog").fetchone()[0])
        return pd.read_sql("select * from revlog", database)


def active_cards(database: sqlite3.Connection) -> set[str] | None:
    """Return the ids of the cards that are not suspended, or None if there is no list of cards."""
    with suppress(sqlite3.Error):  # A database may hold the reviews alone.
        cards = database.execute("select id from cards where queue != ?", [_SUSPENDED])
        return {str(card) for (card,) in cards}
    return None


def rollover_hour(database: sqlite3.Connection) -> float | None:
    """Return the hour in UTC at which Anki starts this collection's day, if it says."""
    with suppress(sqlite3.Error, ValueError, TypeError):  # A database may hold the reviews alone.
        created, legacy_settings = database.execute("select crt, conf from col").fetchone()
        settings = dict(json.loads(legacy_settings or "{}"))
        if has_table(database, "config"):
            rows = database.execute("select key, val from config")
            settings |= {name: json.loads(value) for name, value in rows if name in _DAY_SETTINGS}
        minutes_west = settings.get("localOffset", settings.get("creationOffset"))
        if settings.get("schedVer", 1) == 1 or minutes_west is None:
            # A collection is dated to the start of the day on which it was created.
            return float(created / 3600 % 24)
        return float((settings.get("rollover", _DEFAULT_ROLLOVER) + minutes_west / 60) % 24)
    return None


def reviews(rows: Rows) -> None:
    """Remark on the reviews that Anki's scheduler ignores. They are kept: a memory does not."""
    kind = rows.number("type")
    moment = rows.number("id")
    is_review = rows.number("ease") > 0
    crammed = int((is_review & (kind == _FILTERED)).sum())
    if crammed:
        rows.remarks.append(f"Kept {counted(crammed, 'cram review')}, as real practice.")
    is_reset = (kind == _MANUAL) & rows.other("factor").isin(("0", "0.0"))
    last_reset = moment.where(is_reset).groupby(rows.left["item"]).transform("max")
    earlier = int((is_review & (moment < last_reset)).sum())
    if earlier:
        rows.remarks.append(
            f"Kept {counted(earlier, 'review')} from before a reset, as real practice."
        )


def _packed_collection(path: Path) -> str | None:
    """Return the name of the collection in a package, or None if the file has none."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return None
    with zipfile.ZipFile(path) as archive:
        return next((name for name in _COLLECTIONS if name in archive.namelist()), None)


def _unpack(file: IO[bytes], target: Path) -> None:
    """Copy a collection, decompressing it and counting its bytes, which an archive may misstate."""
    is_packed = file.read(len(_ZSTD)) == _ZSTD
    file.seek(0)
    source = zstandard.ZstdDecompressor().stream_reader(file) if is_packed else file
    with target.open("wb") as copy:
        while block := source.read(1 << 22):
            limits.check_collection(copy.tell() + len(block))
            copy.write(block)
