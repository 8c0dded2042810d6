"""A horizon holds the days that matter to an outlook: those of the reviews and of the tests."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from teachenv.scenarios.scenario import Scenario
from teachenv.students.log_recall import LOG_RECALL, log_recall
from teachenv.support.arrays import Array, Floats, Ints
from teachenv.support.compiled import kernel, leaf

#: More tests than this are a period, and not exams. So many days then stand for all of them.
_MOST_EXAMS = 4


@dataclass(frozen=True, eq=False)
class Horizon:
    """The calendar as an outlook needs it, which is the same for all learners.

    Every `today` and `next_occasion` has one entry for all the learners, or one for each.
    """

    #: The day of each occasion for a review, in order. A sitting repeats its day.
    occasions: Floats
    #: The days on which recall counts, and whether its logarithm counts in its place.
    tests: Floats
    is_log_recall: bool
    #: Whether a test comes before the reviews of the same day.
    reads_first: bool
    answers_are_drawn: bool
    #: How far through its share of the occasions each planned review comes, from 0 to below 1.
    lateness: float = 0.5

    @classmethod
    def of(cls, scenario: Scenario) -> "Horizon":
        """Return the horizon of a scenario's own calendar."""
        calendar = scenario.calendar
        return cls(
            occasions=calendar.review_days,
            tests=calendar.readings[scenario.objective],
            is_log_recall=scenario.objective == LOG_RECALL,
            reads_first=calendar.reads_first,
            answers_are_drawn=scenario.rules.answers == "drawn",
        )

    def tests_before(self, days: Floats) -> Ints:
        """Count the tests that come before a review on each of `days`."""
        return self.tests.searchsorted(days, "right" if self.reads_first else "left")

    def day_of(self, occasions: Ints) -> Floats:
        """Return the days of some occasions, and inf for any after the last."""
        return self._occasions_and_never.take(occasions, mode="clip")

    @cached_property
    def occasions_before(self) -> Ints:
        """For each test, the number of occasions that come before it."""
        return self.occasions.searchsorted(self.tests, "left" if self.reads_first else "right")

    @cached_property
    def has_early_exam(self) -> bool:
        """Whether the tests are a few exams, with occasions for reviews between them."""
        return len(self.tests) <= _MOST_EXAMS and self._has_reviews_between_tests

    @property
    def is_tested_throughout(self) -> bool:
        """Whether the tests are a period that begins before the last review."""
        return self._has_reviews_between_tests and not self.has_early_exam

    def next_exam(self, today: Floats) -> Ints:
        """Return the number of the next exam or, where the tests are a period, of the last test."""
        last = len(self.tests) - 1
        if not self.has_early_exam:
            return np.full(len(today), last)
        return np.minimum(self.tests_before(today), last)

    def coming_tests(self, today: Floats) -> tuple[Floats, Floats]:
        """Return a few days that stand for the tests still to come, and their weights.

        Both have a row for each of `today`. A weight is a share of all the course's tests.
        """
        days, weights = self._tests_to_come
        passed = self.tests_before(today)
        return days.take(passed, axis=0), weights.take(passed, axis=0)

    def score(self, recall: Array, weights: Floats) -> Array:
        """Weigh recall of the shape (..., tests, learners, skills) into (..., learners, skills)."""
        counted = log_recall(recall) if self.is_log_recall else recall
        by_test = weights.T[:, :, None].astype(counted.dtype)
        scores: Array = counted[..., 0, :, :] * by_test[0]
        for test in range(1, len(by_test)):
            scores += counted[..., test, :, :] * by_test[test]
        return scores

    def even_schedules(self, today: Floats, next_occasion: Ints, splits: Ints) -> Floats:
        """Return the days of evenly spaced reviews, as (learners, schedules, reviews).

        Each row of `splits` is a schedule's number of reviews before the next exam, and its number
        after. A schedule is padded with inf, and has fewer reviews if the occasions run out.
        """
        exam = self.occasions_before[self.next_exam(today)]
        end = self.occasions_before[-1]
        return _even_schedules(self.occasions, next_occasion, exam, end, splits, self.lateness)

    @property
    def _has_reviews_between_tests(self) -> bool:
        return bool(self.occasions_before[0] < self.occasions_before[-1])

    @cached_property
    def _occasions_and_never(self) -> Floats:
        return np.append(self.occasions, np.inf)

    @cached_property
    def _tests_to_come(self) -> tuple[Floats, Floats]:
        """What `coming_tests` gives, with a row for each number of tests that may have passed."""
        total = len(self.tests)
        groups = min(total, _MOST_EXAMS)
        passed = np.arange(total + 1)[:, None]
        edges = passed + (total - passed) * np.arange(groups + 1) // groups
        middles = np.minimum((edges[:, :-1] + edges[:, 1:]) // 2, total - 1)
        return self.tests[middles], (edges[:, 1:] - edges[:, :-1]) / total


@kernel
def _even_schedules(
    occasions: Floats, first: Ints, exam: Ints, end: int, splits: Ints, lateness: float
) -> Floats:
    days = np.full((len(first), len(splits), splits.sum(axis=1).max()), np.inf)
    for b in range(len(first)):
        middle = max(exam[b], first[b])
        for schedule, (before, after) in enumerate(splits):
            placed = _spread(occasions[first[b] : middle], before, lateness, days[b, schedule])
            _spread(occasions[middle:end], after, lateness, days[b, schedule, placed:])
    return days


@leaf
def _spread(occasions: Floats, wanted: int, lateness: float, days: Floats) -> int:
    """Give each review an equal share of the occasions, and a day in it. Return how many fit."""
    reviews = min(wanted, len(occasions))
    for review in range(reviews):
        days[review] = occasions[int((review + lateness) * len(occasions) / reviews)]
    return reviews
