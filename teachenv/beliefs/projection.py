"""Runs believed memories through schedules of reviews, for any kind of student.

A *cell* is one skill of one learner, and a *term* is what it brings to an item's chance, as in
belief.py. A planned review is on the cell's skill alone, and as hard as that skill's items are on
average. Its answer is only supposed: it is right and wrong in proportion to their chances, and says
nothing of the learner.
"""

import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from teachenv.beliefs.belief import Belief
from teachenv.beliefs.evidence import Questions, linearise
from teachenv.beliefs.posterior import Logits
from teachenv.students.equations import widened
from teachenv.students.replay import Memories
from teachenv.support.arrays import Array, Flags, Floats, Ints

EVERY_CELL = slice(None)


class Timetables(NamedTuple):
    """Each of N timetables has some schedules of reviews, and the days on which recall is read."""

    #: (N,) the day from which it starts. A cell that was practised later starts from then, and
    #: any review or test before a cell's start is moved to it.
    today: Floats
    #: (N, schedules, reviews) the days of the reviews in order, padded at the end with inf.
    days: Floats
    #: (N, tests) the days of the tests.
    tests: Floats
    #: (schedules,) 1 if a schedule's answers are right, 0 if wrong, and NaN if left to chance.
    outcomes: Floats


class Projection(NamedTuple):
    """Where the schedules of a timetable lead some cells."""

    #: (schedules, tests, cells, ...) the term at each test, in a form that its projector reads.
    terms: Array
    #: (schedules, reviews, cells) the chance of a right answer at each review, or 0 for none.
    chances: Array


class Projector:
    """Works out where schedules lead the cells of a belief, by the equations of its model.

    Args:
        belief: what is known. Call `refresh` whenever it has taken in more answers.
        reads_first: whether a test comes before the reviews of the same day.
        answers_are_drawn: if not, a planned answer is the likelier one.
    """

    def __init__(self, belief: Belief, reads_first: bool, answers_are_drawn: bool) -> None:
        self.belief = belief
        self.reads_first = reads_first
        self.answers_are_drawn = answers_are_drawn
        self.every_cell = np.arange(belief.learners * belief.skills)
        self._adds_logits = belief.prior.average.model.combines == "logits"
        self._at_zero: Logits | None = None
        self.refresh()

    def refresh(self) -> None:
        """Forget what was worked out before the belief's latest practice."""
        belief = self.belief
        #: Whether each cell has no recall at all, until its first practice.
        self.is_unseen: Flags = ~belief._has_recall(belief.memories)
        if belief.prior.hidden:
            self._at_zero = None

    def project(
        self, cells: Ints, timetables: Timetables, timetable_of_cell: Ints, wants_chances: bool
    ) -> Projection:
        """Run each of `cells` through its timetable. Unless wanted, the chances may be left out.

        A cell may come several times. `timetable_of_cell` must never fall.
        """
        last_practised = self.belief.memories.last_practised[cells]
        start = np.maximum(timetables.today[timetable_of_cell], last_practised)[:, None]
        tests = np.maximum(timetables.tests[timetable_of_cell], start)
        followed = []
        for schedule, outcome in enumerate(timetables.outcomes):
            days = np.maximum(timetables.days[timetable_of_cell, schedule], start)
            followed.append(self._follow(cells, days, tests, outcome))
        terms, chances = zip(*followed, strict=True)
        return Projection(np.stack(terms), np.stack(chances))

    def logits(self, terms: Array, cells: Ints | slice = EVERY_CELL) -> Logits:
        """Return the logits at a test, given a projection's terms or a part of them.

        The variances may leave out the leading axes, where they are the same along them.
        """
        if terms.shape[-1] > 1 or not self._adds_logits:
            return self._predicted(terms, self.every_cell[cells])
        # All that is hidden simply adds to the logit, so one prediction serves for every term.
        if self._at_zero is None:
            self._at_zero = self._predicted(np.zeros((len(self.every_cell), 1)), self.every_cell)
        return Logits(terms[..., 0] + self._at_zero.mean[cells], self._at_zero.variance[cells])

    def recall(self, terms: Array, cells: Ints | slice = EVERY_CELL) -> Array:
        """Return the recall at a test in a new array, given terms as for `logits`."""
        if not self._adds_logits and not self.belief.prior.hidden:
            return terms[..., 0].copy()
        return self.logits(terms, cells).chance()

    def chance(self, terms: Array, cells: Ints | slice = EVERY_CELL) -> Array:
        """Return the chances of a right answer at a review, given terms as for `logits`."""
        if self._adds_logits:
            mean, variance = self.logits(terms, cells)
            recall = Logits(mean + self._review_ease[cells], variance).chance()
        else:
            recall = self.recall(terms, cells)
        return self.belief.prior.average.with_guessing(recall)

    @cached_property
    def _review_ease(self) -> Floats:
        """For each cell, how much higher the logit is on its skill's items than at a test."""
        belief = self.belief
        average = belief.prior.average
        runs = max(len(belief.item_skills), len(average.item_difficulty))
        item_skills = np.broadcast_to(belief.item_skills, (runs, *belief.item_skills.shape[1:]))
        difficulty = np.broadcast_to(average.item_difficulty, item_skills.shape[:2])
        run, item, place = np.nonzero(item_skills >= 0)
        owner = run * belief.skills + item_skills[run, item, place]
        ease = belief.prior.test_difficulty - difficulty[run, item]
        counts = np.bincount(owner, minlength=runs * belief.skills)
        means = np.bincount(owner, ease, len(counts)) / np.maximum(counts, 1)
        return means.reshape(runs, -1).take(average.run, axis=0, mode="clip").ravel()

    def _predicted(self, terms: Floats, cells: Ints) -> Logits:
        prior = self.belief.prior
        shape = terms.shape[:-1]
        cells = np.broadcast_to(cells, shape).flatten()
        learners = cells // self.belief.skills
        item_logit = prior.average.ability[learners] - prior.test_difficulty
        rows = np.arange(len(cells))
        questions = Questions(learners, item_logit, np.zeros(len(cells)), rows, cells)
        evidence = linearise(prior, questions, terms.reshape(-1, terms.shape[-1]))
        mean, variance = self.belief.posterior.predict(evidence)
        return Logits(mean.reshape(shape), variance.reshape(shape))

    def _follow(self, cells: Ints, days: Floats, tests: Floats, outcome: float) -> Projection:
        """Run cells through one schedule. `days` and `tests` have a row for each cell."""
        belief = self.belief
        memories = belief.memories_of(cells)
        terms = np.zeros((tests.shape[1], len(cells), memories.state.shape[1]))
        chances = np.zeros(days.T.shape)
        is_before = np.less if self.reads_first else np.less_equal
        reviews_before = is_before(days[:, None, :], tests[:, :, None]).sum(axis=2)
        for review in range(days.shape[1] + 1):
            rows, due = np.nonzero(reviews_before == review)
            if len(rows):
                terms[due, rows] = belief._terms(cells[rows], memories.take(rows), tests[rows, due])
            rows = np.flatnonzero(np.isfinite(days[:, review : review + 1]))
            if not len(rows):
                break
            at = days[rows, review]
            chance = self.chance(belief._terms(cells[rows], memories.take(rows), at), cells[rows])
            chance[self.is_unseen[cells[rows]] & (review == 0)] = 0
            chances[review, rows] = chance
            after = self._answered(cells[rows], memories.take(rows), at, chance, outcome)
            memories = memories.with_rows(rows, after)
        return Projection(terms, chances)

    def _answered(
        self, cells: Ints, memories: Memories, days: Floats, chances: Floats, outcome: float
    ) -> Memories:
        """Return some memories after a supposed answer."""
        if np.isnan(outcome) and self.answers_are_drawn:
            is_right = np.ones(len(cells), np.bool_)
            if_right = self.belief.practised(cells, copy.deepcopy(memories), days, is_right)
            if_wrong = self.belief.practised(cells, memories, days, ~is_right)
            return mixed(if_right, if_wrong, chances)
        correct = chances > 0.5 if np.isnan(outcome) else np.full(len(cells), bool(outcome))
        return self.belief.practised(cells, memories, days, correct)


class KeptProjection:
    """A projection of every cell, which is worked out again only where it has gone stale."""

    def __init__(self, projector: Projector, wants_chances: bool = False) -> None:
        self._projector = projector
        self._wants_chances = wants_chances
        self._is_stale = np.ones((projector.belief.learners, projector.belief.skills), np.bool_)
        self._moments: Floats | Ints | float = np.nan
        self._kept: Projection | None = None

    def forget(self, cells: Ints) -> None:
        """Note that some cells have been practised."""
        self._is_stale.reshape(-1)[cells] = True

    def at(self, timetables: Timetables, moments: Floats | Ints) -> Projection:
        """Return the projection, in arrays that a later call may overwrite.

        Args:
            timetables: one for all the learners, or one for each.
            moments: a number for each timetable. When it changes, that timetable's cells are stale.
        """
        self._is_stale |= np.not_equal(moments, self._moments)[:, None]
        self._moments = moments.copy()
        (cells,) = self._is_stale.reshape(-1).nonzero()
        if len(cells):
            timetable_of_cell = cells // (self._is_stale.size // len(moments))
            new = self._projector.project(cells, timetables, timetable_of_cell, self._wants_chances)
            self._store(cells, new)
        assert self._kept is not None
        return self._kept

    def _store(self, cells: Ints, new: Projection) -> None:
        if self._kept is None or len(cells) == self._is_stale.size:
            self._kept = new
        else:
            self._kept.terms[:, :, cells] = new.terms
            if self._wants_chances:
                self._kept.chances[:, :, cells] = new.chances
        self._is_stale[:] = False


def mixed(if_right: Memories, if_wrong: Memories, chances: Floats) -> Memories:
    """Return the mean of the states after a right and a wrong answer, weighted by their chances."""
    right = widened(if_right.state, if_wrong.state.shape[2])
    wrong = widened(if_wrong.state, right.shape[2])
    # A state may hold inf, which has no difference.
    difference = np.subtract(right, wrong, np.zeros(right.shape), where=right != wrong)
    return Memories(wrong + chances[:, None, None] * difference, if_right.last_practised)
