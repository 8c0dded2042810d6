"""The tables of a study's SQLite file, their earlier versions, and how the file is opened."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from teachenv.support.errors import InputError
from teachenv.support.storage import check_version

FORMAT_VERSION = 2
STORE_FILE = "study.sqlite"
#: How long to wait for another program that has locked the file.
BUSY_SECONDS = 30

# Times are seconds from 1970. Of a deleted participant, only the number and the arm remain.
_TABLES = (
    """create table design (
        record text not null,
        teachenv text not null,
        places integer,
        numbers_used integer not null default 0
    )""",
    "create table pictures (digest text primary key, content blob not null)",
    """create table participants (
        number integer primary key,
        arm text not null,
        id text unique,
        browser text,
        cards text,
        seed integer,
        began real
    )""",
    "create index by_browser on participants (browser)",
    """create table trials (
        participant integer not null references participants,
        trial integer not null,
        arm text not null,
        phase text not null,
        card text not null,
        shown real not null,
        clock_started real not null,
        restarts integer not null default 0,
        answered real,
        typed text,
        correct integer,
        timed_out integer,
        response_seconds real,
        unfair text,
        primary key (participant, trial)
    ) without rowid""",
    "insert into design (record, teachenv) values ('{}', '')",
)
_FROM_VERSION_1 = (
    "alter table design add column places integer",
    "alter table design add column numbers_used integer not null default 0",
    "update design set numbers_used = (select coalesce(max(number), 0) from participants)",
    "alter table trials add column response_seconds real",
    "alter table trials add column unfair text",
    "update trials set response_seconds = answered - clock_started",
)


def connect(file: Path, mode: str) -> sqlite3.Connection:
    """Open an existing store, with the `mode` "ro" for reading or "rw" for writing too."""
    database = sqlite3.connect(
        f"{file.resolve().as_uri()}?mode={mode}",
        timeout=BUSY_SECONDS,
        uri=True,
        isolation_level=None,
        check_same_thread=False,
    )
    database.row_factory = sqlite3.Row
    database.execute("pragma synchronous = full")
    database.execute("pragma trusted_schema = off")
    return database


def stored_version(database: sqlite3.Connection, file: Path) -> int:
    """Return the version of a store's format, and refuse one that this teachenv does not know."""
    (version,) = database.execute("pragma user_version").fetchone()
    check_version(file, version, FORMAT_VERSION)
    return int(version)


def bring_up_to_date(database: sqlite3.Connection, file: Path) -> None:
    """Create the tables in an empty file, or migrate those of an earlier version."""
    statements: tuple[str, ...]
    if not database.execute("select 1 from sqlite_master").fetchone():
        statements = _TABLES
    elif stored_version(database, file) == 1:
        statements = _FROM_VERSION_1
    else:
        return
    for statement in statements:
        database.execute(statement)
    database.execute(f"pragma user_version = {FORMAT_VERSION}")


@contextmanager
def explaining_errors(file: Path) -> Iterator[None]:
    """Turn SQLite's errors into a message that says what to do about the file."""
    try:
        yield
    except (sqlite3.Error, pd.errors.DatabaseError) as error:
        is_locked = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
        fix = "Close the program that has it open" if is_locked else "Restore it from a copy"
        raise InputError(f"Cannot use {file} ({error}). {fix}.") from None
