"""One connection to a store, which threads and forks can share, and its errors in plain words."""

import atexit
import math
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from itertools import count
from typing import Any, cast

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DataError, DBAPIError

from teachenv.support.errors import InputError
from teachenv.tutoring.store.places import Place

#: How long a call waits for a lock that another program holds, and for a server to answer.
PATIENCE_SECONDS = 30

_LOCKED = "is locked", "Another program holds it. Try again when that has finished."
_FULL = "is full", "Make room, and try again."
DAMAGED = "is damaged", "Restore it from a copy."
_READ_ONLY = "cannot be written", "Check the permissions."
_OTHERWISE = "cannot be used", "Correct that, and try again."
_TOO_LARGE = "54000"
#: The trouble and its fix, by how the code of SQLite's or PostgreSQL's error begins.
_TROUBLES = {
    "SQLITE_BUSY": _LOCKED,
    "55P03": _LOCKED,
    "SQLITE_FULL": _FULL,
    "53100": _FULL,
    "SQLITE_IOERR": ("cannot be read or written", "Check whether its disk is full or failing."),
    "SQLITE_CORRUPT": DAMAGED,
    "SQLITE_ERROR": DAMAGED,  # A table or a column is missing.
    "42P01": DAMAGED,
    "42703": DAMAGED,
    "XX00": DAMAGED,
    "SQLITE_READONLY": _READ_ONLY,
    "SQLITE_CANTOPEN": ("cannot be opened", "Check the path and the permissions."),
    "42501": _READ_ONLY,
    "25006": _READ_ONLY,
}


class StoreError(InputError, OSError):
    """The store is at fault and not the call, so a service may try the same call again later."""


class Locked(StoreError):
    """Another program holds the store."""


class NotADatabase(StoreError):
    """The file is not SQLite's."""


class Database:
    """A connection that is opened when it is needed, and again after a fork or a failure."""

    def __init__(self, place: Place) -> None:
        self.place = place
        #: Whoever holds this has the connection to themselves.
        self.lock = threading.RLock()
        self._connection: Connection | None = None
        self._is_in_transaction = False
        self._file_id = self._id_of_file()
        with _opening:
            _databases[next(_numbers)] = self

    @contextmanager
    def transaction(self, writes: bool) -> Iterator[Connection]:
        """Give the connection. All that is written is on the disk at the end, or else none of it.

        A transaction that only reads sees one moment. One within another is a part of that.
        """
        with self.lock:
            if self._is_in_transaction:
                yield self._connected()
                return
            with self._guarded():
                connection = self._begin(writes)
                self._is_in_transaction = True
                yield connection
                connection.commit()

    def let_readers_and_writers_overlap(self) -> None:
        """Give a file a write-ahead log, which also spares each answer several disk writes."""
        if self.place.file is None:
            return
        for _ in _attempts():  # For this one statement, SQLite does not wait its turn.
            with suppress(Locked):
                self._run_alone("pragma journal_mode = wal")
                return
        raise self.error(_LOCKED, "it cannot be given a write-ahead log")

    def wipe(self) -> None:
        """Clear what was deleted out of SQLite's free space and write-ahead log."""
        if self.place.url is not None:
            return
        with self.lock:
            self._run_alone("vacuum")
            for _ in _attempts():
                # Writers are held up while this waits for readers, so it waits a little at a time.
                self._run_alone("pragma busy_timeout = 200")
                try:
                    is_held, *_ = self._run_alone("pragma wal_checkpoint(truncate)")[0]
                finally:
                    self._run_alone(f"pragma busy_timeout = {round(1000 * PATIENCE_SECONDS)}")
                if not is_held:
                    return
        raise self.error(_LOCKED, "while it is being read, its log keeps what was deleted")

    def check_pages(self) -> None:
        """Read the whole of a file, and refuse it if it is damaged."""
        (verdict,), *_ = self._run_alone("pragma quick_check(1)")
        if verdict != "ok":
            raise self.error(DAMAGED, verdict)

    def close(self) -> None:
        """Close the connection until it is next needed. Memory has nowhere else to be."""
        with self.lock:
            if self._connection is not None and not self.place.is_memory:
                connection = self._connection
                self._connection = None
                with suppress(DBAPIError):
                    connection.close()

    def error(self, trouble: tuple[str, str], cause: str) -> StoreError:
        """Return the error for some trouble and its fix."""
        cause = " ".join(self.place.without_password(cause).split())[:300]
        kind = Locked if trouble is _LOCKED else StoreError
        return kind(f"The store {self.place.name} {trouble[0]} ({cause}). {trouble[1]}")

    def __getstate__(self) -> tuple[Place, bytes | None]:
        """Return what a pickle or a copy needs: the place and, for memory, all that it holds."""
        with self.lock:
            return self.place, self._sqlite().serialize() if self.place.is_memory else None

    def __setstate__(self, state: tuple[Place, bytes | None]) -> None:
        place, content = state
        Database.__init__(self, place)
        if content is not None:
            self._sqlite().deserialize(content)

    def _sqlite(self) -> sqlite3.Connection:
        return cast(sqlite3.Connection, self._connected().connection.driver_connection)

    def _begin(self, writes: bool) -> Connection:
        if self.place.url is None:
            statement = "begin immediate" if writes else "begin"
        else:
            statement = f"begin isolation level {'read committed' if writes else 'repeatable read'}"
        # SQLite would go on writing to a file that no longer has a name.
        if self._id_of_file() != self._file_id:
            trouble = "is gone", "Put it back, or make a new Tutor."
            raise self.error(trouble, "its file was moved, deleted or replaced")
        try:
            self._connected().exec_driver_sql(statement)
        except DBAPIError as error:
            if not error.connection_invalidated:
                raise
            self.close()  # The server has restarted, or dropped an idle connection.
            self._connected().exec_driver_sql(statement)
        return self._connected()

    def _run_alone(self, statement: str) -> list[Any]:
        """Run a statement that cannot be part of a transaction, and return its rows."""
        with self.lock, self._guarded():
            result = self._connected().exec_driver_sql(statement)
            return list(result) if result.returns_rows else []

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """Undo whatever was begun if anything goes wrong, and reword the database's errors."""
        try:
            yield
        except BaseException as error:
            if self._connection is not None:
                with suppress(DBAPIError):
                    self._connection.rollback()
            if not isinstance(error, DBAPIError):
                raise
            self.close()
            raise self._explained(error) from None
        finally:
            self._is_in_transaction = False

    def _explained(self, error: DBAPIError) -> InputError:
        cause = error.orig
        code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None) or ""
        if code == "SQLITE_NOTADB":
            return NotADatabase(
                f"{self.place.name} is not a store, or is damaged. Choose another file, or restore "
                "it. If an earlier release saved it, use Tutor.load(path, store=NEW_PATH)."
            )
        first_line = str(cause).partition("\n")[0]
        if isinstance(error, DataError) or code == _TOO_LARGE:  # Trying again would not help.
            return InputError(f"The store cannot hold this name or text ({first_line}).")
        troubles = (trouble for start, trouble in _TROUBLES.items() if code.startswith(start))
        trouble = next(troubles, _OTHERWISE)
        if self.place.url is not None and not code:
            trouble = "cannot be reached", "Check the URL, and that the server is running."
        return self.error(trouble, first_line)

    def _connected(self) -> Connection:
        if self._connection is not None and self._connection.invalidated:
            self.close()
        if self._connection is None:
            url = self.place.url
            file = self.place.file
            if url is not None:
                engine = _postgresql_engine(url)
            else:
                engine = _sqlite_engine(f"{file.as_uri()}?mode=rw" if file else ":memory:")
            self._connection = engine.connect()
        return self._connection

    def _id_of_file(self) -> int | None:
        with suppress(OSError):
            return self.place.file.stat().st_ino if self.place.file else None
        return None


def _attempts() -> Iterator[None]:
    """Yield again and again, with pauses between, until patience runs out."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(0.1)


@lru_cache(maxsize=16)  # An engine holds no connection here, only the statements that it compiled.
def _sqlite_engine(address: str) -> Engine:
    engine = create_engine(
        "sqlite://", creator=partial(_connect_to_sqlite, address), poolclass=NullPool
    )

    @event.listens_for(engine, "handle_error")
    def stay_connected(context: ExceptionContext) -> None:
        context.is_disconnect = False  # Or Ctrl-C would empty a store in memory.

    return engine


def _connect_to_sqlite(address: str) -> sqlite3.Connection:
    connection = sqlite3.connect(
        address, PATIENCE_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )
    try:
        connection.executescript(
            "pragma synchronous = extra; pragma fullfsync = on; pragma secure_delete = on"
        )
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _postgresql_engine(url: URL) -> Engine:
    patience = {
        "connect_timeout": str(math.ceil(PATIENCE_SECONDS)),
        "tcp_user_timeout": str(round(1000 * PATIENCE_SECONDS)),
    }
    try:
        engine = create_engine(
            url.set(query=patience | dict(url.query)),
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",  # `_begin` starts the transactions.
        )
    except ImportError:
        raise InputError(
            "A store on PostgreSQL needs its driver. Run: pip install 'teachenv[postgresql]'"
        ) from None

    @event.listens_for(engine, "connect")
    def set_up(connection: Any, _: Any) -> None:
        connection.execute(f"set lock_timeout = {round(1000 * PATIENCE_SECONDS)}")
        connection.execute(
            "select set_config('synchronous_commit', 'on', false) "
            "where current_setting('synchronous_commit') = 'off'"
        )
        connection.commit()

    return engine


# No connection may cross a fork: the child would share PostgreSQL's socket, and believe that it
# held SQLite's locks. Nor may a call that another thread has half made.
_databases: weakref.WeakValueDictionary[int, Database] = weakref.WeakValueDictionary()
_numbers = count()
_opening = threading.RLock()
_held = threading.local()


def _close_all() -> None:
    """Wait for every database to be idle, close it, and keep it so until `_release_all`."""
    _held.locks = []
    closed: set[int] = set()
    while True:
        _opening.acquire()
        # The oldest comes first, which is the order in which a thread takes two.
        others = {n: database for n, database in _databases.items() if n not in closed}
        if not others:
            _held.locks.append(_opening)
            return
        _opening.release()
        closed.update(others)
        for database in others.values():
            database.lock.acquire()
            _held.locks.append(database.lock)
            database.close()


def _release_all() -> None:
    for lock in _held.locks:
        lock.release()


@atexit.register
def _leave_files_whole() -> None:
    """Close every database, upon which the last process moves SQLite's log into its file."""
    _close_all()
    _release_all()


if os.name == "posix":
    os.register_at_fork(
        before=_close_all, after_in_parent=_release_all, after_in_child=_release_all
    )
