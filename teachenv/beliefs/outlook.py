"""A skill's *outlook* is what it is believed to score at the tests after 0, 1, 2... more reviews.

The reviews are spread evenly over the occasions that the learner has left. Where an exam comes
before the course ends, each number of reviews is split around it in the way that does best.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from teachenv.beliefs.belief import Belief
from teachenv.beliefs.posterior import Logits
from teachenv.beliefs.projection import KeptProjection, Timetables
from teachenv.beliefs.trace_projection import projector_for
from teachenv.scenarios.scenario import Scenario
from teachenv.students.log_recall import LOG_RECALL, log_recall
from teachenv.support.arrays import Floats, Ints

#: The outlook goes up to so many further reviews of a skill.
MOST_REVIEWS = 7
#: At most so many of them are planned for after the next exam.
_MOST_AFTER_EXAM = 3
#: More tests than this are a period, and not exams. So many days then stand for all of them.
_MOST_EXAMS = 4
#: Each review lies this far through its equal share of the occasions.
_PLACE_IN_SHARE = 0.5
#: The rows of a projection from the present: no review, a right answer now, and a wrong one.
_NOTHING, _RIGHT, _WRONG = range(3)


@dataclass(frozen=True, eq=False)
class Horizon:
    """The days that matter to an outlook, which are the same for all learners."""

    #: The day of each occasion for a review, in order. A sitting repeats its day.
    occasions: Floats
    #: The days on which recall counts, and whether its logarithm counts in its place.
    tests: Floats
    is_log_recall: bool
    #: Whether a test comes before the reviews of the same day.
    reads_first: bool
    answers_are_drawn: bool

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

    @cached_property
    def occasions_before(self) -> Ints:
        """For each test, the number of occasions that come before it."""
        return self.occasions.searchsorted(self.tests, "left" if self.reads_first else "right")

    @cached_property
    def has_early_exam(self) -> bool:
        """Whether the tests are a few exams, with occasions for reviews between them."""
        first, last = self.occasions_before[[0, -1]]
        return len(self.tests) <= _MOST_EXAMS and bool(first < last)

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
        total = len(self.tests)
        groups = min(total, _MOST_EXAMS)
        passed = self.tests_before(today)[:, None]
        edges = passed + (total - passed) * np.arange(groups + 1) // groups
        middles = np.minimum((edges[:, :-1] + edges[:, 1:]) // 2, total - 1)
        return self.tests[middles], (edges[:, 1:] - edges[:, :-1]) / total


class Present(NamedTuple):
    """Where each skill stands, and what one answer now would do. Arrays are (learners, skills)."""

    #: The logit of a right answer now, and its chance.
    logits: Logits
    recall: Floats
    #: The score at the coming tests if nothing more is reviewed.
    retention: Floats
    #: What a right and a wrong answer now would add to that.
    win_gain: Floats
    failure_gain: Floats
    #: The mean logit at the last test, and what a right answer now would add to it.
    exam_logit: Floats
    lift: Floats

    @property
    def expected_gain(self) -> Floats:
        """What an answer now would add to `retention`, weighted by the chance of each outcome."""
        return self.failure_gain + self.recall * (self.win_gain - self.failure_gain)


class Future(NamedTuple):
    """What 0 to MOST_REVIEWS further reviews would do. Arrays are (learners, reviews, skills)."""

    #: What they add to the score at the coming tests.
    gains: Floats
    #: How many of them are expected to be wrong, if the outlook counts that, and else 0.
    misses: Floats
    #: How many of them come before the next exam.
    before_exam: Ints


class Outlook:
    """Follows a belief, and works out again only what an answer or the clock has changed.

    Every `today` and `next_occasion` has one entry for all the learners, or one for each.

    Args:
        belief: what is known. Call `note` whenever it has taken in more practice.
        counts_misses: whether to work out `Future.misses`.
    """

    def __init__(self, belief: Belief, horizon: Horizon, counts_misses: bool = False) -> None:
        self.belief = belief
        self.horizon = horizon
        self._counts_misses = counts_misses
        self._projector = projector_for(belief, horizon.reads_first, horizon.answers_are_drawn)
        self._shape = belief.learners, belief.skills
        self._idle = KeptProjection(self._projector)
        self._present = KeptProjection(self._projector)
        self._future = KeptProjection(self._projector, counts_misses)
        self._tries = KeptProjection(self._projector, wants_chances=True)
        # Each schedule is a number of reviews before the next exam, and a number after it.
        most_after = _MOST_AFTER_EXAM if horizon.has_early_exam else 0
        splits = [
            (reviews - after, after)
            for reviews in range(MOST_REVIEWS + 1)
            for after in range(min(reviews, most_after) + 1)
        ]
        self._before, self._after = np.array(splits).T

    def note(self, cells: Ints) -> None:
        """Take note that the belief has had practice on some cells."""
        self._projector.refresh()
        for kept in (self._idle, self._present, self._future, self._tries):
            kept.forget(cells)

    def objective(self, today: Floats) -> Floats:
        """Return each learner's believed objective, if nothing more is reviewed.

        It counts every test on which a review `today` has an effect, and takes the others as 0.
        """
        horizon = self.horizon
        count = len(today)
        tests = np.tile(horizon.tests, (count, 1))
        timetables = Timetables(today, np.empty((count, 1, 0)), tests, np.zeros(1))
        terms, _ = self._idle.at(timetables, np.zeros(count))
        is_coming = np.arange(len(horizon.tests)) >= horizon.tests_before(today)[:, None]
        (scores,) = self._scores(self._projector.recall(terms), is_coming / len(horizon.tests))
        # Unlike `sum`, `cumsum` adds in one order whatever the size of the batch.
        total: Floats = scores.cumsum(axis=1)[:, -1]
        return total / self.belief.skills

    def present(self, today: Floats) -> Present:
        """Return where each skill stands `today`."""
        tests, weights = self.horizon.coming_tests(today)
        days = np.full((len(today), 3, 1), np.inf)
        days[:, _RIGHT:, 0] = today[:, None]
        outcomes = np.array([0.0, 1.0, 0.0])
        timetables = Timetables(today, days, np.column_stack([today, tests]), outcomes)
        terms, _ = self._present.at(timetables, today)

        projector = self._projector
        mean, variance = projector.logits(terms[_NOTHING, 0])
        recall = projector.recall(terms[_NOTHING, 0]) * ~projector.is_unseen
        scores = self._scores(projector.recall(terms[:, 1:]), weights)
        at_exam = projector.logits(terms[:_WRONG, -1]).mean.reshape(-1, *self._shape)
        return Present(
            logits=Logits(mean.reshape(self._shape), variance.reshape(self._shape)),
            recall=recall.reshape(self._shape),
            retention=scores[_NOTHING],
            win_gain=scores[_RIGHT] - scores[_NOTHING],
            failure_gain=scores[_WRONG] - scores[_NOTHING],
            exam_logit=at_exam[_NOTHING],
            lift=at_exam[_RIGHT] - at_exam[_NOTHING],
        )

    def future(self, today: Floats, next_occasion: Ints) -> Future:
        """Return what further reviews would do, on the occasions from `next_occasion` on."""
        horizon = self.horizon
        tests, weights = horizon.coming_tests(today)
        days = self._schedules(today, next_occasion)
        timetables = Timetables(today, days, tests, np.full(days.shape[1], np.nan))
        moments = next_occasion + horizon.tests_before(today)  # Neither ever falls.
        terms, chances = self._future.at(timetables, moments)

        scores = self._scores(self._projector.recall(terms), weights)
        misses = np.zeros(scores.shape)
        if self._counts_misses:
            planned = np.isfinite(days).sum(axis=2).T[:, :, None]
            misses = planned - chances.sum(axis=1).reshape(scores.shape)
        gains = scores - scores[0]
        before_exam = np.broadcast_to(self._before[:, None, None], scores.shape)
        if horizon.has_early_exam:
            best = self._best_splits(scores)
            gains = np.take_along_axis(gains, best, 0)
            misses = np.take_along_axis(misses, best, 0)
            before_exam = self._before[best]
        return Future(gains.swapaxes(0, 1), misses.swapaxes(0, 1), before_exam.swapaxes(0, 1))

    def tries(self, today: Floats, next_occasion: Ints) -> Floats:
        """Return the reviews expected until a right answer, if a skill took every next occasion.

        It is an array of (learners, skills), and at most MOST_REVIEWS.
        """
        occasions = np.append(self.horizon.occasions, np.inf)
        coming = next_occasion[:, None, None] + np.arange(MOST_REVIEWS - 1)
        days = np.maximum(occasions.take(coming, mode="clip"), today[:, None, None])
        timetables = Timetables(today, days, np.empty((len(today), 0)), np.zeros(1))
        _, (chances,) = self._tries.at(timetables, next_occasion)
        tries: Floats = 1 + (1 - chances).cumprod(axis=0).sum(axis=0)
        return tries.reshape(self._shape)

    def _schedules(self, today: Floats, next_occasion: Ints) -> Floats:
        """Return the days of each schedule. Where the occasions run out, it has fewer reviews."""
        horizon = self.horizon
        first = next_occasion[:, None, None]
        middle = np.maximum(horizon.occasions_before[horizon.next_exam(today), None, None], first)
        end = np.maximum(horizon.occasions_before[-1], middle)
        before = np.minimum(self._before[:, None], middle - first)
        after = np.minimum(self._after[:, None], end - middle)
        review = np.arange(MOST_REVIEWS)
        place = review + _PLACE_IN_SHARE
        early = first + place * (middle - first) / np.maximum(before, 1)
        late = middle + (place - before) * (end - middle) / np.maximum(after, 1)
        chosen = np.where(review < before, early, late).astype(np.int64)
        days = np.append(horizon.occasions, np.inf).take(chosen, mode="clip")
        return np.where(review < before + after, np.maximum(days, today[:, None, None]), np.inf)

    def _best_splits(self, scores: Floats) -> Ints:
        """Return the best schedule with each number of reviews, for each learner and skill."""
        best = []
        for reviews in range(MOST_REVIEWS + 1):
            schedules = np.flatnonzero(self._before + self._after == reviews)
            best.append(schedules[scores[schedules].argmax(axis=0)])
        return np.array(best)

    def _scores(self, recall: Floats, weights: Floats) -> Floats:
        """Weigh (schedules, tests, cells) of recall into scores of (schedules, learners, skills).

        The first schedule must be the one with no reviews.
        """
        recall[0] *= ~self._projector.is_unseen
        counted = log_recall(recall) if self.horizon.is_log_recall else recall
        counted = counted.reshape(*counted.shape[:2], *self._shape)
        scores = counted[:, 0] * weights[:, :1]
        for test in range(1, counted.shape[1]):
            scores += counted[:, test] * weights[:, test, None]
        return scores
