"""A study's SQLite file. Whatever a transaction wrote is on the disk when it ends."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from teachenv.support.errors import InputError
from teachenv.support.storage import check_version, require_unused
from teachenv.web.design import StudyDesign

FORMAT_VERSION = 1
STORE_FILE = "study.sqlite"
# Times are seconds from 1970. Of a deleted participant, only the number and the arm remain.
_SCHEMA = (
    "create table design (record text not null, teachenv text not null)",
    "create table pictures (digest text primary key, content blob not null)",
    """create table participants (
        number integer primary key, arm text not null, id text unique, browser text,
        cards text, seed integer, began real)""",
    "create index by_browser on participants (browser)",
    """create table trials (
        participant integer not null references participants, trial integer not null,
        arm text not null, phase text not null, card text not null,
        shown real not null, clock_started real not null, restarts integer not null default 0,
        answered real, typed text, correct integer, timed_out integer,
        primary key (participant, trial)) without rowid""",
    f"pragma user_version = {FORMAT_VERSION}",
)
_DESIGN = "select record, teachenv from design"
_CHANGED = {"deck": "the deck's cards or pictures", "teacher_files": "a teacher's files"}


class Store:
    """Open for writing. The caller owns the `folder`."""

    def __init__(self, folder: Path, design: StudyDesign) -> None:
        self.folder = folder
        self._lock = threading.Lock()
        file = folder / STORE_FILE
        self.warnings: list[str] = []
        if not file.exists():
            require_unused(folder, "Choose another folder with --out")
            folder.mkdir(parents=True, exist_ok=True)
            file.touch(0o600)
        with _readable(file):
            self._database = _connect(file, "rw")
            try:
                self._adopt(design)
                self._database.execute("pragma journal_mode = wal")
            except BaseException:
                self._database.close()
                if not file.stat().st_size:
                    file.unlink()
                raise

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._database as database:
            database.execute("begin immediate")
            yield database

    def delete(self, number: int) -> bool:
        """Overwrites all that a participant did. False if there is no such participant."""
        with self.transaction() as database:
            database.execute("delete from trials where participant = ?", [number])
            blanked = database.execute(
                """update participants set id = null, browser = null, cards = null, seed = null,
                began = null where number = ? and began is not null""",
                [number],
            ).rowcount
        with self._lock:  # Copies may lie in the free space of pages, and in the write-ahead log.
            self._database.execute("vacuum")
            self._database.execute("pragma wal_checkpoint(truncate)")
        return bool(blanked)

    def close(self) -> None:
        """Leaves one file, which can be copied or made read-only."""
        with self._lock, closing(self._database):
            self._database.execute("pragma busy_timeout = 0")
            with suppress(sqlite3.OperationalError):  # A report is reading it.
                self._database.execute("pragma journal_mode = delete")

    def _adopt(self, design: StudyDesign) -> None:
        record = design.record
        version = metadata.version("teachenv")
        with self.transaction() as database:
            if not database.execute("select 1 from sqlite_master").fetchone():
                for statement in _SCHEMA:
                    database.execute(statement)
            _check_version(database, self.folder / STORE_FILE)
            if database.execute("select 1 from participants where began is not null").fetchone():
                self._require_same(record, version, *database.execute(_DESIGN).fetchone())
                return
            for table in ("design", "pictures", "participants"):
                database.execute(f"delete from {table}")
            database.execute("insert into design values (?, ?)", [json.dumps(record), version])
            database.executemany("insert into pictures values (?, ?)", design.deck.pictures())

    def _require_same(self, record: dict[str, Any], version: str, stored: str, first: str) -> None:
        earlier = json.loads(stored)
        changed = [key for key in earlier if record.get(key) != earlier[key]]
        if "arms" in changed and "teacher_files" in changed:
            changed.remove("teacher_files")
        if changed:
            raise InputError(
                f"People have begun the study in {self.folder}, and its design has changed since: "
                f"{', '.join(_CHANGED.get(key, key) for key in changed)}. Undo the change, or "
                "start a new study with another --out."
            )
        if version != first:
            self.warnings.append(
                f"This study began under teachenv {first}, and this is {version}, whose teachers "
                "may choose differently."
            )


class Records(NamedTuple):
    """A study as it stood at one moment."""

    #: As `StudyDesign.record`.
    design: dict[str, Any]
    teachenv: str
    participants: pd.DataFrame
    trials: pd.DataFrame


def read_records(folder: Path) -> Records:
    """Also while the study is being served."""
    file = folder / STORE_FILE
    with _readable(file), closing(_connect(file, "ro")) as database:
        _check_version(database, file)
        database.execute("begin")
        record, version = database.execute(_DESIGN).fetchone()
        database.row_factory = None
        people = "select number as participant, arm, id, began from participants order by number"
        trials = "select * from trials order by participant, trial"
        times = dict.fromkeys(("shown", "clock_started", "answered", "correct", "timed_out"), float)
        return Records(
            json.loads(record),
            version,
            pd.read_sql(people, database, dtype={"participant": int, "began": float}),
            pd.read_sql(trials, database, dtype={"participant": int, "restarts": int, **times}),
        )


def _connect(file: Path, mode: str) -> sqlite3.Connection:
    database = sqlite3.connect(
        f"{file.resolve().as_uri()}?mode={mode}",
        timeout=30,
        uri=True,
        isolation_level=None,
        check_same_thread=False,
    )
    database.row_factory = sqlite3.Row
    for setting in ("synchronous = full", "trusted_schema = off"):
        database.execute(f"pragma {setting}")
    return database


def _check_version(database: sqlite3.Connection, file: Path) -> None:
    check_version(file, database.execute("pragma user_version").fetchone()[0], FORMAT_VERSION)


@contextmanager
def _readable(file: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, pd.errors.DatabaseError) as error:
        raise InputError(f"Cannot use {file} ({error}). Restore it from a copy.") from None
