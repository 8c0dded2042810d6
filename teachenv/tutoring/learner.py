"""One learner: every practice of theirs, and a cache of where those leave them."""

import math
from bisect import bisect_left, bisect_right
from operator import attrgetter

from teachenv.support.units import INSTANT
from teachenv.tutoring.course import Course
from teachenv.tutoring.standing import RecordRow, Standing
from teachenv.tutoring.summaries import Summary

_BY_DAY = attrgetter("day")
#: In days: what rounding may do to a time.
_ROUNDING = INSTANT / 100


class Learner:
    """A learner's *record*, which is all their practices in order of time, and their habits.

    What is believed of them is only a cache. It can be worked out again, under any model.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.record: list[RecordRow] = []
        #: Only after loading a file of format 1, which had replaced the oldest practices with this.
        self.summary: Summary | None = None
        #: The hour at which their day begins, if their log says.
        self.rollover_hour: float | None = None
        #: The items that they have deleted or suspended, which are never advised.
        self.retired: set[int] = set()
        self._standing: Standing | None = None
        self._taken = 0

    @property
    def first_open_day(self) -> float:
        """The earliest day on which a practice can be added, or advice given."""
        return self.summary.last_day + INSTANT / 2 if self.summary else -math.inf

    def add(self, practice: RecordRow) -> bool:
        """Put a practice in its place in time. Return False if the record has it already."""
        first = bisect_left(self.record, practice.day - _ROUNDING, key=_BY_DAY)
        simultaneous = self.record[first : self.count_by(practice.day)]
        if any(other.identity == practice.identity for other in simultaneous):
            return False
        place = bisect_right(self.record, practice.day, key=_BY_DAY)
        if place < self._taken:
            self.forget_cache()
        self.record.insert(place, practice)
        return True

    def count_by(self, day: float) -> int:
        """Return how many practices of the record are not later than `day`."""
        return bisect_right(self.record, day + _ROUNDING, key=_BY_DAY)

    def standing(self, course: Course, count: int) -> Standing:
        """Return the standing after the first `count` practices. The next call may change it."""
        standing = self._standing
        taken = self._taken
        self.forget_cache()  # An error midway then leaves nothing half done.
        if standing is None or standing.course is not course or count < taken:
            standing = Standing.new(course, self.rollover_hour)
            taken = 0
            if self.summary:
                self.summary.restore(standing)
        standing.take(self.record[taken:count])
        self._standing = standing
        self._taken = count
        return standing

    def forget_cache(self) -> None:
        self._standing = None
        self._taken = 0
