"""A skill's *outlook* is what it is believed to score at the tests after 0, 1, 2... more reviews.

The reviews are spread evenly over the occasions that the learner has left. Where an exam comes
before the course ends, each number of reviews is split around it in the way that does best.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from teachenv.beliefs.belief import Belief
from teachenv.beliefs.horizon import Horizon
from teachenv.beliefs.posterior import Logits
from teachenv.beliefs.projection import KeptProjection, Timetables
from teachenv.beliefs.trace_projection import projector_for
from teachenv.students.practices import Practices
from teachenv.support.arrays import Array, Features, Floats, Ints, ordered_mean
from teachenv.support.compiled import leaf

#: The outlook goes up to so many further reviews of a skill.
MOST_REVIEWS = 7
#: At most so many of them are planned for after the next exam.
_MOST_AFTER_EXAM = 3
#: This bounds the tries expected of a hopeless skill.
_LEAST_CHANCE = 0.02
#: The schedules of a projection from the present: no review, a right answer now, and a wrong one.
_NOTHING, _RIGHT, _WRONG = range(3)
_WAITS = np.array([np.inf, 0, 0])[:, None]
_OUTCOMES = np.array([0.0, 1.0, 0.0])


class Present(NamedTuple):
    """Where each skill stands, and what one answer now would do. Arrays are (learners, skills)."""

    #: The logit of recall now, and its chance.
    logits: Logits
    recall: Array
    #: The chance of a right answer at a review now.
    chance: Array
    #: The score at the coming tests if nothing more is reviewed.
    retention: Array
    #: What a right and a wrong answer now would add to that.
    win_gain: Array
    failure_gain: Array
    #: The mean logit at the last test, and what a right answer now would add to it.
    exam_logit: Array
    lift: Array

    @property
    def expected_gain(self) -> Array:
        """What an answer now would add to `retention`, weighted by the chance of each outcome."""
        gain: Array = self.failure_gain + self.chance * (self.win_gain - self.failure_gain)
        return gain


class Future(NamedTuple):
    """What 0 to MOST_REVIEWS further reviews would do. Arrays are (reviews, learners, skills)."""

    #: What they add to the score at the coming tests.
    gains: Features
    #: How many of them are expected not to be right. It is None unless the outlook counts that.
    misses: Features | None
    #: How many of them come before the next exam. It is None if they all do.
    before_exam: Ints | None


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
        self.projector = projector_for(belief, horizon.reads_first, horizon.answers_are_drawn)
        self._counts_misses = counts_misses
        self._shape = belief.learners, belief.skills
        self._idle = KeptProjection(self.projector)
        self._present = KeptProjection(self.projector)
        self._future = KeptProjection(self.projector, counts_misses)
        self._tries = KeptProjection(self.projector, wants_chances=True)
        most_after = _MOST_AFTER_EXAM if horizon.has_early_exam else 0
        #: For each schedule, the number of reviews before the next exam, and the number after it.
        self._splits = np.array(
            [
                (reviews - after, after)
                for reviews in range(MOST_REVIEWS + 1)
                for after in range(min(reviews, most_after) + 1)
            ]
        )

    def note(self, practices: Practices) -> None:
        """Take note that the belief has just observed some practices."""
        cells = practices.learner[practices.row] * self.belief.skills + practices.skill
        self.projector.refresh()
        for kept in (self._idle, self._present, self._future, self._tries):
            kept.forget(cells)

    def objective(self, today: Floats) -> Floats:
        """Return each learner's believed objective, if nothing more is reviewed.

        It counts every test on which a review `today` has an effect, and takes the others as 0.
        """
        tests = self.horizon.tests
        never = np.zeros(1)
        timetables = Timetables(never, np.empty((1, 1, 0)), tests[None].copy(), never)
        terms, _ = self._idle.at(timetables, never)
        is_coming = np.arange(len(tests)) >= self.horizon.tests_before(today)[:, None]
        (scores,) = self._scores(terms, is_coming / len(tests))
        return ordered_mean(scores.astype(np.float64))

    def present(self, today: Floats) -> Present:
        """Return where each skill stands `today`."""
        tests, weights = self.horizon.coming_tests(today)
        readings = np.concatenate([today[:, None], tests], axis=1)
        timetables = Timetables(today, today[:, None, None] + _WAITS, readings, _OUTCOMES)
        terms, _ = self._present.at(timetables, today)

        projector = self.projector
        mean, variance = projector.logits(terms[_NOTHING, 0])
        is_seen = ~projector.is_unseen
        recall = projector.recall(terms[_NOTHING, 0]) * is_seen
        chance = projector.chance(terms[_NOTHING, 0]) * is_seen
        scores = self._scores(terms[:, 1:], weights)
        at_exam = projector.logits(terms[:_WRONG, -1]).mean.reshape(-1, *self._shape)
        return Present(
            logits=Logits(mean.reshape(self._shape), variance.reshape(self._shape)),
            recall=recall.reshape(self._shape),
            chance=chance.reshape(self._shape),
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
        days = horizon.even_schedules(today, next_occasion, self._splits)
        since = np.minimum(today, horizon.day_of(next_occasion))
        timetables = Timetables(since, days, tests, np.full(len(self._splits), np.nan))
        moments = next_occasion + horizon.tests_before(today)  # Neither ever falls.
        terms, chances = self._future.at(timetables, moments)

        scores = self._scores(terms, weights)
        gains = (scores - scores[0]).astype(np.float32, copy=False)
        misses = None
        if self._counts_misses:
            planned = np.isfinite(days).sum(axis=2).T[:, :, None]
            misses = (planned - chances.sum(axis=1).reshape(gains.shape)).astype(np.float32)
        if not horizon.has_early_exam:
            return Future(gains, misses, None)
        best = np.empty((MOST_REVIEWS + 1, *self._shape), np.int64)
        best_gains = np.full(best.shape, -np.inf, np.float32)
        _find_best_splits(gains, self._splits, best, best_gains)
        misses = None if misses is None else np.take_along_axis(misses, best, 0)
        return Future(best_gains, misses, self._splits[:, 0].take(best))

    def now_or_not(self, today: Floats, next_occasion: Ints) -> tuple[Array, Array]:
        """Return the scores with a review on the next occasion, and with none on it.

        Both are (reviews, learners, skills), for 0 to MOST_REVIEWS - 1 reviews on later occasions.
        """
        tests, weights = self.horizon.coming_tests(today)
        splits = self._splits[self._splits.sum(axis=1) < MOST_REVIEWS]
        later = replace(self.horizon, lateness=0.5).even_schedules(today, next_occasion + 1, splits)
        now = np.broadcast_to(today[:, None, None], (*later.shape[:2], 1))
        days = np.hstack([np.dstack([later, now + np.inf]), np.dstack([now, later])])
        timetables = Timetables(today, days, tests, np.full(days.shape[1], np.nan))
        terms, _ = KeptProjection(self.projector).at(timetables, next_occasion)

        best = []
        for scores in np.split(self._scores(terms, weights).astype(np.float32), 2):
            best.append(np.full((MOST_REVIEWS, *self._shape), -np.inf, np.float32))
            _find_best_splits(scores, splits, np.empty(best[-1].shape, np.int64), best[-1])
        without, with_review = best
        return with_review, without

    def chance_next_sitting(self, today: Floats) -> Array:
        """Return each skill's chance of a right answer at the next sitting, if left until then."""
        day = self.horizon.day_of(self.horizon.occasions.searchsorted(today, "right"))
        day = np.minimum(day, self.horizon.tests[-1])  # After the last sitting comes the test.
        timetables = Timetables(today, day[:, None, None], np.empty((len(today), 0)), np.zeros(1))
        _, chances = KeptProjection(self.projector, wants_chances=True).at(timetables, today)
        return chances.reshape(self._shape)

    def tries(self, today: Floats, next_occasion: Ints) -> Array:
        """Return the reviews expected until a right answer, if a skill took every next occasion.

        It is an array of (learners, skills). The chance stays as it is after the first few tries.
        """
        days = self.horizon.day_of(next_occasion[:, None, None] + np.arange(MOST_REVIEWS - 1))
        since = np.minimum(today, days[:, 0, 0])
        timetables = Timetables(since, days, np.empty((len(today), 0)), np.zeros(1))
        _, (chances,) = self._tries.at(timetables, next_occasion)
        tries: Array = 1 / np.maximum(chances[-1], _LEAST_CHANCE)
        for chance in chances[-2::-1]:
            tries = 1 + (1 - chance) * tries
        return tries.reshape(self._shape)

    def _scores(self, terms: Array, weights: Floats) -> Array:
        """Return the scores of a projection of every cell, as (schedules, learners, skills).

        The first schedule must be the one with no reviews.
        """
        recall = self.projector.recall(terms)
        recall[0] *= ~self.projector.is_unseen
        return self.horizon.score(recall.reshape(*recall.shape[:2], *self._shape), weights)


@leaf
def _find_best_splits(gains: Features, splits: Ints, best: Ints, best_gains: Features) -> None:
    """Fill in each cell's best schedule with each number of reviews, and what it gains."""
    for schedule in range(len(splits)):
        reviews = splits[schedule, 0] + splits[schedule, 1]
        gain = gains[schedule].reshape(-1)
        chosen = best[reviews].reshape(-1)
        highest = best_gains[reviews].reshape(-1)
        for cell in range(len(gain)):
            chosen[cell] = schedule if gain[cell] > highest[cell] else chosen[cell]
            highest[cell] = max(gain[cell], highest[cell])
