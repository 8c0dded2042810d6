"""The Store: every learner's answers, in a database that several processes may share."""

import json
import secrets
import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sql
from sqlalchemy.dialects import postgresql, sqlite

from teachenv.support.errors import InputError
from teachenv.support.storage import check_version
from teachenv.tutoring.store.database import DAMAGED, Database, StoreError
from teachenv.tutoring.store.places import Place
from teachenv.tutoring.store.schema import (
    ANSWERS,
    COURSE,
    FORMAT_VERSION,
    LEARNERS,
    TABLES,
    Catalogue,
    Profile,
    StoredLearner,
    StoredRow,
)

#: PostgreSQL's lock of this number, which is arbitrary, lets one process make the tables.
_MAKING_TABLES = 0x7465616368656E76

# The statements of every call are built once.
_REVISION = sql.select(COURSE.c.revision)
_LEARNER = LEARNERS.select().where(LEARNERS.c.name == sql.bindparam("name"))
_ROWS = (
    sql.select(ANSWERS.c.fingerprint, *(ANSWERS.c[name] for name in StoredRow._fields))
    .where(ANSWERS.c.learner == sql.bindparam("id"), ANSWERS.c.number > sql.bindparam("after"))
    .order_by(ANSWERS.c.number)
)


def _inserts(insert: Any) -> tuple[sql.Executable, sql.Executable]:
    """Return the statements that reserve numbers for a learner's new rows, and add those rows."""
    learner = insert(LEARNERS)
    changes = {
        "last_number": LEARNERS.c.last_number + learner.excluded.last_number,
        "arm": sql.func.coalesce(LEARNERS.c.arm, learner.excluded.arm),
    }
    reserve = learner.on_conflict_do_update(index_elements=["name"], set_=changes)
    add = insert(ANSWERS).on_conflict_do_nothing(index_elements=["learner", "fingerprint"])
    return reserve, add.execution_options(preserve_rowcount=True)


_INSERTS = {"sqlite": _inserts(sqlite.insert), "postgresql": _inserts(postgresql.insert)}


class Store:
    """Each method is a transaction, or part of that of `reading`, `writing` or `changing`."""

    def __init__(self, place: Place) -> None:
        self.database = Database(place)

    @classmethod
    def open(cls, place: Place, has_dates: bool) -> Self:
        """Return the store at a place, after making an empty one if there is none."""
        if place.file is not None:
            _make_file(place.file, place.name)
        store = cls(place)
        if not store.exists():
            store._make_tables(Catalogue(has_dates=has_dates))
        return store

    def exists(self) -> bool:
        """Return whether a store has been made here. Refuse one that this release cannot use."""
        place = self.database.place
        with self.reading() as connection:
            tables = set(sql.inspect(connection).get_table_names())
            if tables.isdisjoint(TABLES.tables):
                if tables and place.file:
                    raise InputError(
                        f"{place.name} is another program's database. Give the store its own file."
                    )
                return False
            version = connection.scalar(sql.select(COURSE.c.format_version))
        if version is None:
            raise self.database.error(DAMAGED, f"{COURSE.name} is empty")
        check_version(f"The store {place.name}", version, FORMAT_VERSION)
        if missing := TABLES.tables.keys() - tables:
            raise self.database.error(DAMAGED, f"it has no table {min(missing)}")
        return True

    def reading(self) -> AbstractContextManager[sql.Connection]:
        """Begin a transaction that sees the store at one moment."""
        return self.database.transaction(writes=False)

    def writing(self) -> AbstractContextManager[sql.Connection]:
        """Begin a transaction that adds to one learner."""
        return self.database.transaction(writes=True)

    @contextmanager
    def changing(self) -> Iterator[Catalogue]:
        """Begin a transaction that may change anything, including the catalogue that it gives.

        Only one runs at a time, so two cannot each hold a learner that the other waits for.
        """
        with self.writing() as connection:
            connection.execute(_REVISION.with_for_update())
            catalogue = self.catalogue()
            before = catalogue.model_dump_json()
            yield catalogue
            after = catalogue.model_dump_json()
            if after != before:
                self._revise(**_with_checksum(after))

    def revision(self) -> int | None:
        """Return a number that changes whenever more happens than the adding of rows."""
        with self.reading() as connection:
            revision: int | None = connection.scalar(_REVISION)
        return revision

    def catalogue(self) -> Catalogue:
        with self.reading() as connection:
            rows = connection.execute(sql.select(COURSE.c.catalogue, COURSE.c.checksum)).all()
        with self._decoding():
            ((text, checksum),) = rows
            if _with_checksum(text)["checksum"] != checksum:
                raise ValueError("The catalogue does not match its checksum.")
            return Catalogue.model_validate_json(text)

    def learners(self) -> list[StoredLearner]:
        """Return all the learners, in the order in which they came."""
        with self.reading() as connection:
            rows = connection.execute(LEARNERS.select().order_by(LEARNERS.c.id))
            return [StoredLearner(*row) for row in rows]

    def learner(self, name: str) -> StoredLearner | None:
        with self.reading() as connection:
            row = connection.execute(_LEARNER, {"name": name}).first()
        return None if row is None else StoredLearner(*row)

    def profile(self, learner: StoredLearner) -> Profile:
        with self._decoding():
            return Profile.model_validate_json(learner.profile or "{}")

    def rows(self, learner: StoredLearner, after: int = 0) -> list[StoredRow]:
        """Return a learner's rows in the order of arrival, from `after` an earlier last_number."""
        with self.reading() as connection:
            found = connection.execute(_ROWS, {"id": learner.id, "after": after}).all()
        rows = []
        with self._decoding():
            for fingerprint, time, item, outcome, attempt, skills, grade, seconds in found:
                row = StoredRow(time, item, outcome, attempt, _names(skills), grade, seconds)
                if row.fingerprint != fingerprint:
                    raise ValueError("An answer does not match its fingerprint.")
                rows.append(row)
        return rows

    def count_rows(self) -> int:
        with self.reading() as connection:
            return connection.execute(
                sql.select(sql.func.count()).select_from(ANSWERS)
            ).scalar_one()

    def enrol(self, name: str, arm: str | None, rows: int = 0) -> StoredLearner:
        """Return a learner, who is added if new, and gets the `arm` if they have none yet.

        Numbers for so many further `rows` are reserved.
        """
        with self.writing() as connection:
            reserve, _ = _INSERTS[connection.dialect.name]
            connection.execute(reserve, {"name": name, "last_number": rows, "arm": arm})
            # SQLite has RETURNING only from 3.35 on, which some maintained systems still lack.
            return StoredLearner(*connection.execute(_LEARNER, {"name": name}).one())

    def add(self, name: str, arm: str | None, rows: Sequence[StoredRow]) -> int:
        """Enrol a learner, add those of some rows that they lack, and return how many that is."""
        if not rows:
            self.enrol(name, arm)
            return 0
        with self.writing() as connection:
            learner = self.enrol(name, arm, len(rows))
            values = [
                row._asdict()
                | {
                    "learner": learner.id,
                    "number": number,
                    "fingerprint": row.fingerprint,
                    "skills": json.dumps(row.skills) if row.skills else None,
                }
                for number, row in enumerate(rows, learner.last_number - len(rows) + 1)
            ]
            _, add = _INSERTS[connection.dialect.name]
            return connection.execute(add, values).rowcount

    def set_profile(self, learner: StoredLearner, profile: Profile) -> None:
        text = None if profile == Profile() else profile.model_dump_json()
        if text != learner.profile:
            with self.writing() as connection:
                own = LEARNERS.update().where(LEARNERS.c.id == learner.id)
                connection.execute(own.values(profile=text))

    def remove_rows(self, learner: StoredLearner, rows: Sequence[StoredRow]) -> None:
        """Delete some of a learner's rows. Call this within `changing`."""
        if rows:
            statement = ANSWERS.delete().where(
                ANSWERS.c.learner == learner.id, ANSWERS.c.fingerprint == sql.bindparam("which")
            )
            with self.writing() as connection:
                connection.execute(statement, [{"which": row.fingerprint} for row in rows])
                self._revise()

    def remove_learner(self, name: str) -> bool:
        """Delete a learner and their rows, if there is one. Call this within `changing`."""
        with self.writing() as connection:
            learner = self.learner(name)
            if learner is not None:
                connection.execute(LEARNERS.delete().where(LEARNERS.c.id == learner.id))
                connection.execute(ANSWERS.delete().where(ANSWERS.c.learner == learner.id))
                self._revise()
        return learner is not None

    def _revise(self, **changes: object) -> None:
        with self.writing() as connection:
            connection.execute(COURSE.update().values(revision=secrets.randbits(63), **changes))

    def _make_tables(self, catalogue: Catalogue) -> None:
        with self.writing() as connection:
            if connection.dialect.name == "postgresql":
                connection.exec_driver_sql(f"select pg_advisory_xact_lock({_MAKING_TABLES})")
            if not self.exists():  # Another process may have been quicker.
                TABLES.create_all(connection, checkfirst=False)
                row = {
                    "format_version": FORMAT_VERSION,
                    "revision": secrets.randbits(63),
                    **_with_checksum(catalogue.model_dump_json()),
                }
                connection.execute(COURSE.insert(), row)

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, AttributeError, OverflowError):
            raise self.database.error(DAMAGED, "a row is not as it was written") from None


def _with_checksum(catalogue: str) -> dict[str, Any]:
    return {"catalogue": catalogue, "checksum": zlib.crc32(catalogue.encode())}


def _make_file(file: Path, name: str) -> None:
    """Make an empty file if there is none. To open one that exists would undo SQLite's locks."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            file.touch(exist_ok=False)
    except OSError as error:
        raise StoreError(
            f"The store {name} cannot be made ({error.strerror}). Choose another path."
        ) from None


@lru_cache(maxsize=10_000)
def _names(skills: str | None) -> tuple[str, ...]:
    return () if skills is None else tuple(json.loads(skills))
