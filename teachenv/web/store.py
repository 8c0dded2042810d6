"""A study's SQLite file, open for writing. What a transaction wrote is on the disk when it ends."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib import metadata
from pathlib import Path

from teachenv.support.errors import InputError
from teachenv.support.storage import require_unused
from teachenv.web import queries
from teachenv.web.deck import WebCard
from teachenv.web.design import StudyDesign
from teachenv.web.schema import (
    BUSY_SECONDS,
    STORE_FILE,
    bring_up_to_date,
    connect,
    explaining_errors,
)

#: How a message names the parts of a design that are not keys of the study's file.
_DESIGN_PARTS = {"deck": "the deck's cards or pictures", "teacher_files": "a teacher's files"}
_SECONDS_BETWEEN_WIPES = 0.5


class Store:
    """The store of one study, which threads may share. The caller must own the `folder`."""

    def __init__(self, folder: Path, design: StudyDesign) -> None:
        self.folder = folder
        self.warnings: list[str] = []
        #: Whether the files may still hold copies of deleted data, because someone is reading them.
        self.holds_deleted_data = False
        self._lock = threading.Lock()
        self._is_closing = threading.Event()
        file = folder / STORE_FILE
        if not file.exists():
            require_unused(folder, "Choose another folder with --out")
            folder.mkdir(parents=True, exist_ok=True)
            file.touch(0o600)
        with explaining_errors(file):
            self._database = connect(file, "rw")
            try:
                self._open(file, design)
            except BaseException:
                self._database.close()
                if not file.stat().st_size:
                    file.unlink()
                raise

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Give one thread the database. All that it writes is kept, or nothing if it raises."""
        with self._lock, self._database as database:
            database.execute("begin immediate")
            yield database

    def delete(self, number: int) -> bool:
        """Erase all that a participant did. Return False if there is no such participant."""
        with self.transaction() as database:
            database.execute("delete from trials where participant = ?", [number])
            blanked = database.execute(
                """update participants
                set id = null, browser = null, cards = null, seed = null, began = null
                where number = ? and began is not null""",
                [number],
            ).rowcount
        if blanked:
            self._wipe()
        return bool(blanked)

    def close(self) -> None:
        """Close the store. Unless someone is reading it, that leaves one file, ready to copy."""
        self._is_closing.set()
        with self._lock, closing(self._database):
            if self.holds_deleted_data:
                self._empty_log()
            with self._without_waiting():
                self._database.execute("pragma journal_mode = delete")

    def _open(self, file: Path, design: StudyDesign) -> None:
        """Make the file ready for this design, or leave it as it is and raise an error."""
        with self.transaction() as database:
            bring_up_to_date(database, file)
            deleted = database.execute("select 1 from participants where began is null").fetchone()
            if queries.count_begun(database):
                self._go_on_with(database, design)
            else:
                _start_afresh(database, design)
            database.execute("update design set places = ?", [design.settings.participants])
        self._database.execute("pragma journal_mode = wal")
        if deleted:  # The last server may have stopped before it could finish.
            self._wipe()

    def _go_on_with(self, database: sqlite3.Connection, design: StudyDesign) -> None:
        """Hold a design to the one under which people began, or refuse it."""
        stored = database.execute("select record, teachenv from design").fetchone()
        earlier = json.loads(stored["record"])
        # An Anki file may give other cards without anyone's editing them: some were suspended, say.
        if design.deck.is_from_anki and design.record["deck"] != earlier["deck"]:
            design.deck.cards[:] = map(WebCard.from_record, earlier["deck"])
            self.warnings.append(
                f"The Anki file now gives other cards. The study goes on with the "
                f"{len(earlier['deck']):,} that it began with."
            )
        record = design.record
        changed = [key for key in earlier | record if record.get(key) != earlier.get(key)]
        if "arms" in changed and "teacher_files" in changed:
            changed.remove("teacher_files")
        if changed:
            parts = ", ".join(_DESIGN_PARTS.get(key, key) for key in changed)
            raise InputError(
                f"People have begun the study in {self.folder}, and its design has changed since: "
                f"{parts}. Undo the change, or start a new study with another --out."
            )
        version = metadata.version("teachenv")
        if version != stored["teachenv"]:
            self.warnings.append(
                f"This study began under teachenv {stored['teachenv']}, and this is {version}, "
                "whose teachers may choose differently."
            )

    def _wipe(self) -> None:
        """Overwrite the copies of deleted rows in free space and in the write-ahead log.

        SQLite keeps the old pages for as long as another program is reading them. Waiting for that
        would hold up every participant, so a thread of its own tries again until it succeeds.
        """
        with self._lock:
            is_being_retried = self.holds_deleted_data
            self._database.execute("vacuum")
            self._empty_log()
            if self.holds_deleted_data and not is_being_retried:
                threading.Thread(target=self._keep_emptying_log, daemon=True).start()

    def _keep_emptying_log(self) -> None:
        while not self._is_closing.wait(_SECONDS_BETWEEN_WIPES):
            with self._lock:
                if self._is_closing.is_set() or not self.holds_deleted_data:
                    return
                self._empty_log()

    def _empty_log(self) -> None:
        """Try once to move the write-ahead log into the file and cut it. Call this locked."""
        is_blocked = True
        with self._without_waiting():
            is_blocked = self._database.execute("pragma wal_checkpoint(truncate)").fetchone()[0]
        self.holds_deleted_data = bool(is_blocked)

    @contextmanager
    def _without_waiting(self) -> Iterator[None]:
        """Give up at once on a statement that another program's reading holds up."""
        self._database.execute("pragma busy_timeout = 0")
        with suppress(sqlite3.OperationalError):
            yield
        self._database.execute(f"pragma busy_timeout = {1000 * BUSY_SECONDS}")


def _start_afresh(database: sqlite3.Connection, design: StudyDesign) -> None:
    """Give a store without participants this design. Numbers that were used stay used."""
    database.execute("delete from participants")
    database.execute("delete from pictures")
    database.executemany("insert into pictures values (?, ?)", design.deck.pictures())
    database.execute(
        "update design set record = ?, teachenv = ?",
        [json.dumps(design.record), metadata.version("teachenv")],
    )
