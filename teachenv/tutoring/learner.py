"""One learner under one course: every practice of theirs, and where those leave them."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from operator import attrgetter

import numpy as np

from teachenv.support.units import INSTANT
from teachenv.tutoring import summaries
from teachenv.tutoring.clock import Clock
from teachenv.tutoring.course import Course
from teachenv.tutoring.packing import PackedStanding
from teachenv.tutoring.standing import RecordRow, Standing
from teachenv.tutoring.store.schema import INTRODUCED, Profile, StoredRow

_BY_DAY = attrgetter("day")
#: In days: what rounding may do to a time.
_ROUNDING = INSTANT / 100
#: About how much memory a row of the record takes, and a learner apart from rows and arrays.
_BYTES_IN_ROW = 200
_BYTES_IN_LEARNER = 5000


class Learner:
    """A learner's *record* is their stored rows that the course can use, in order of time.

    The record and the standing are only a cache. They can be worked out again, under any model.
    """

    def __init__(self, name: str, course: Course, profile: Profile) -> None:
        self.name = name
        self.course = course
        self.profile = profile
        self.record: list[RecordRow] = []
        #: The items that they have deleted or suspended, which are never advised.
        self.retired = sorted(set(map(course.find_item, profile.retired)) - {-1})
        self._standing: Standing | PackedStanding | None = None
        #: How many rows of the record the standing has taken in.
        self._taken = 0

    def extend(self, rows: Iterable[StoredRow], clock: Clock) -> None:
        """Put further rows in their places in time. Of simultaneous ones, the first stay first."""
        further = _on_course(rows, self.course, clock)
        if not further:
            return
        place = bisect_right(self.record, min(map(_BY_DAY, further)), key=_BY_DAY)
        if place < self._taken:
            self._forget_standing()
        self.record[place:] = sorted(self.record[place:] + further, key=_BY_DAY)

    def count_by(self, day: float) -> int:
        """Return how many practices of the record are not later than `day`."""
        return bisect_right(self.record, day + _ROUNDING, key=_BY_DAY)

    def standing(self, course: Course, count: int) -> Standing:
        """Return the standing after the first `count` practices. The next call may change it."""
        standing = self._standing
        taken = self._taken
        self._forget_standing()  # An error midway then leaves nothing half done.
        if standing is None or standing.course is not course or count < taken:
            standing = Standing.new(course, self.profile.rollover_hour)
            taken = 0
            summary = self.profile.summary
            if summary and summaries.holds_for(summary, course):
                summaries.restore(summary, standing)
        elif isinstance(standing, PackedStanding):
            standing = standing.unpacked(self.profile.rollover_hour)
        standing.take(self.record[taken:count])
        self._standing = standing
        self._taken = count
        return standing

    def pack(self) -> int:
        """Keep only what concerns the skills that they have met. Return about how many bytes."""
        if isinstance(self._standing, Standing):
            self._standing = PackedStanding.of(self._standing)
        arrays = 0 if self._standing is None else self._standing.nbytes
        return _BYTES_IN_LEARNER + _BYTES_IN_ROW * len(self.record) + arrays

    def _forget_standing(self) -> None:
        self._standing = None
        self._taken = 0


def _on_course(rows: Iterable[StoredRow], course: Course, clock: Clock) -> list[RecordRow]:
    """Return the rows that are on a course's skills, in its days and numbers.

    A row counts for its own skills or, if the course has none of those, for its item's.
    """
    times = []
    fields = []
    for row in rows:
        item = -1 if row.outcome == INTRODUCED else course.find_item(row.item)
        skills = course.find_skills(row.skills) if row.skills else ()
        if not skills and item >= 0:
            skills = course.skills_of(item)
        if skills:
            times.append(row.time)
            fields.append((item, row.outcome, skills, _or_nan(row.grade), _or_nan(row.seconds)))
    days = clock.days(np.array(times, np.float64)).tolist()
    return [RecordRow(day, *rest) for day, rest in zip(days, fields, strict=True)]


def _or_nan(value: float | None) -> float:
    return math.nan if value is None else value
