"""The store's three tables, and what their rows hold."""

import hashlib
from typing import NamedTuple

import sqlalchemy as sql
from pydantic import BaseModel, ConfigDict

from teachenv.support.units import INSTANT, SECONDS_IN_DAY

#: Versions 1 and 2 were files that only `Tutor.save` wrote. See old_saves.py.
FORMAT_VERSION = 3
#: A row is a wrong or a right answer, an item that was studied without an answer, or a skill's
#: introduction, which is also called its lesson.
WRONG, RIGHT, STUDIED, INTRODUCED = range(4)
#: Saves of the first two formats kept no name for an item that their course lacked.
UNNAMED_ITEM = "unnamed item"

_Id = sql.BigInteger().with_variant(sql.Integer(), "sqlite")
TABLES = sql.MetaData()
#: It has one row.
COURSE = sql.Table(
    "teachenv_course",
    TABLES,
    sql.Column("format_version", sql.Integer, nullable=False),
    # It is drawn anew when the catalogue changes or rows are deleted, which outdates every cache.
    sql.Column("revision", sql.BigInteger, nullable=False),
    sql.Column("checksum", sql.BigInteger, nullable=False),
    sql.Column("catalogue", sql.Text, nullable=False),  # A `Catalogue` in JSON.
)
LEARNERS = sql.Table(
    "teachenv_learners",
    TABLES,
    sql.Column("id", _Id, primary_key=True),
    sql.Column("name", sql.Text, nullable=False, unique=True),
    # Raising this locks the row, so a learner's answers become visible in the order of `number`.
    sql.Column("last_number", sql.BigInteger, nullable=False),
    sql.Column("arm", sql.Text),
    sql.Column("profile", sql.Text),
)
ANSWERS = sql.Table(
    "teachenv_answers",
    TABLES,
    sql.Column("learner", sql.BigInteger, primary_key=True),
    sql.Column("number", sql.BigInteger, primary_key=True),
    sql.Column("fingerprint", sql.BigInteger, nullable=False),
    sql.Column("time", sql.Double, nullable=False),
    sql.Column("item", sql.Text, nullable=False),
    sql.Column("outcome", sql.SmallInteger, nullable=False),
    sql.Column("attempt", sql.BigInteger, nullable=False),
    sql.Column("skills", sql.Text),  # A list in JSON.
    sql.Column("grade", sql.Double),
    sql.Column("seconds", sql.Double),
    sql.UniqueConstraint("learner", "fingerprint"),
    sqlite_with_rowid=False,  # This keeps a learner's rows together on the disk.
)


class StoredRow(NamedTuple):
    """One of a learner's answers, studies or lessons."""

    #: In seconds, as in `Log.answers`.
    time: float
    item: str
    outcome: int
    #: Tells apart answers that are the same in every other way.
    attempt: int = 0
    #: Empty if they are the item's, whichever those are under the model in use.
    skills: tuple[str, ...] = ()
    grade: float | None = None
    seconds: float | None = None

    @property
    def microseconds(self) -> int:
        return round(1e6 * self.time)

    @property
    def fingerprint(self) -> int:
        """A number that two of a learner's rows share if they are one row given twice.

        Stores hold these numbers, so the way in which they are made must never change.
        """
        key = f"{self.microseconds} {self.outcome} {self.attempt} {self.item}"
        if self.outcome == INTRODUCED or self.item == UNNAMED_ITEM:
            key = "\n".join([key, *sorted(self.skills)])
        digest = hashlib.blake2b(key.encode(), digest_size=8).digest()
        return int.from_bytes(digest, "big", signed=True)


class StoredLearner(NamedTuple):
    """A row of LEARNERS."""

    id: int
    name: str
    last_number: int
    arm: str | None
    #: A `Profile` in JSON, or None for an empty one.
    profile: str | None


class _Document(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")


class Summary(_Document):
    """What a save of the first format kept in place of a learner's older rows. See summaries.py."""

    #: The number of rows that it sums up, and the time of the last.
    practices: int
    last_time: float
    #: The shape and the numbers of five arrays about each skill, and then of five for the Tutor's
    #: belief and five for any of its teacher.
    arrays: list[tuple[list[int], list[float]]]
    #: The arrays hold only for a course with these first skills, this day 0 and these models.
    skills: list[str]
    start_time: float
    #: The sum of the parameters of each.
    models: list[float]

    def covers(self, time: float) -> bool:
        """Return whether a row at this time would be among those that are summed up."""
        return time <= self.last_time + SECONDS_IN_DAY * INSTANT / 2


class Profile(_Document):
    """What is kept of a learner besides their rows."""

    #: The hour at which their day begins, if their log says.
    rollover_hour: float | None = None
    #: The items that they have deleted or suspended.
    retired: list[str] = []
    summary: Summary | None = None


class SavedSettings(_Document):
    """The arguments of the Tutor that last saved itself here, for `Tutor.load`."""

    #: As a scenario's file holds it.
    scenario: str
    #: How many of its last items were added by hand. Only the first two formats had those there.
    added: int = 0
    #: The spec of the teacher or of each arm's, with None for the default.
    teacher: str | dict[str, str | None] | None
    #: Whether a teacher was the user's own code, which a file never runs.
    needs_code: bool
    objective: str | None
    seed: int
    #: A day of the scenario.
    exam: float | None
    notes: list[str]


class Catalogue(_Document):
    """What is kept of the course, whatever its model."""

    has_dates: bool
    #: Whether the answers' times are real, and not only their order.
    has_times: bool = True
    #: The skills of every item that a scenario has had, or that was added by hand.
    items: dict[str, list[str]] = {}
    #: What advice shows beside an item's name.
    texts: dict[str, str] = {}
    #: The names of the teachers that are being compared, if any are.
    arms: list[str] = []
    saved: SavedSettings | None = None
