"""What reviews are worth: copies of the believed memories are run through them and the tests."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from teachenv.beliefs.projection import mixed
from teachenv.plans.problem import Problem
from teachenv.students.log_recall import log_recall
from teachenv.students.replay import Memories
from teachenv.support.arrays import Counts, Flags, Floats, Ints
from teachenv.support.compiled import kernel

#: Recall is read in pieces of about this size, which bounds the space and suits the processor.
_READINGS_AT_ONCE = 16_384
#: A plan counts on a prerequisite once the chance that it is still unmet is below this.
_RISK = 0.5


@dataclass
class Rehearsal:
    """Some memories on their way through the rest of a course. Each row goes at its own pace.

    It starts with a row for each of the belief's cells, a cell being one skill of one learner.
    """

    problem: Problem
    #: Each row's cell, and what it remembers.
    cells: Ints
    memories: Memories
    #: The chance that each row has not yet had a right answer.
    never_right: Floats
    #: How many of the tests each row has passed, and the sum of its scores on them.
    tests_read: Ints
    total: Floats

    @classmethod
    def start(cls, problem: Problem) -> Self:
        """Return every cell as it is before its next review, and so after a lesson yet to come."""
        belief = problem.belief
        cells = np.arange(belief.learners * belief.skills)
        rehearsal = cls(
            problem,
            cells,
            belief.memories_of(cells),
            never_right=np.where(problem.has_won.ravel(), 0.0, 1.0),
            tests_read=problem.tests_before(np.full(len(cells), problem.today)),
            total=np.zeros(len(cells)),
        )
        lesson_days = np.tile(problem.introduction_days, belief.learners)
        taught = np.flatnonzero(lesson_days > problem.today)
        if problem.introductions_are_attempts and len(taught):
            days = lesson_days[taught]
            rehearsal._read_tests(taught, problem.tests_before(days))
            after = rehearsal._after(taught, days, False, is_study=True)
            rehearsal.memories = rehearsal.memories.with_rows(taught, after)
        return rehearsal

    @property
    def has_won(self) -> Flags:
        """Whether each of the (B, K) cells can be counted on to have had a right answer."""
        return (self.never_right < _RISK).reshape(self.problem.has_won.shape)

    def branch(self, rows: Ints) -> Self:
        """Return a copy of some rows, which goes on by itself. A row may be listed twice."""
        return replace(
            self,
            cells=self.cells[rows],
            memories=self.memories.take(rows),
            never_right=self.never_right[rows],
            tests_read=self.tests_read[rows],
            total=self.total[rows],
        )

    def review_skills(self, rows: Ints, days: Floats) -> None:
        """Give each of some rows a review on a typical item of its one skill."""
        problem = self.problem
        self._read_tests(rows, problem.tests_before(days))
        chances = np.ones(len(rows))
        if problem.answers_matter.any():
            chances = problem.belief.recall_given(self.cells[rows], self.memories.take(rows), days)
        self._practise(rows, days, chances)

    def review_items(self, learners: Ints, items: Ints, days: Floats) -> None:
        """Give some learners an item each. No cell may come twice, and each must be its own row."""
        problem = self.problem
        review, cells = problem.belief.cells_of(learners, items)
        days = days[review]
        self._read_tests(cells, problem.tests_before(days))
        chances = np.ones(len(items))
        if problem.answers_matter.any() or self._may_open_others(cells):
            memories = self.memories.take(cells)
            chances = problem.belief.chance_given(learners, items, (review, cells), memories, days)
        self._practise(cells, days, chances[review])

    def finish(self, rows: Ints) -> Floats:
        """Read the remaining tests of some rows, and return each one's part in the objective."""
        tests = len(self.problem.tests)
        self._read_tests(rows, np.full(len(rows), tests))
        return self.total[rows] / tests

    def value(self, plan: Ints, wanted: Flags) -> Floats:
        """Return each of the (B, K) skills' part in the objective, if `plan` is followed from here.

        Only the `wanted` skills are worked out, which must be whole groups, and the others get 0.
        An item whose prerequisites are not met wastes its review.
        """
        problem = self.problem
        trial = self.branch(self.cells)
        waves = _waves(plan, problem.item_skills, problem.groups, wanted)
        for wave in range(waves.max(initial=-1) + 1):
            learners, occasions = np.divmod(np.flatnonzero(waves == wave), plan.shape[1])
            items = plan[learners, occasions]
            is_given = trial._is_unlocked(learners, items)
            trial.review_items(
                learners[is_given], items[is_given], problem.days[occasions[is_given]]
            )
        values = np.zeros(wanted.shape)
        values[wanted] = trial.finish(np.flatnonzero(wanted))
        return values

    def _may_open_others(self, cells: Ints) -> bool:
        """Return whether some skill waits for an uncertain right answer on one of these cells."""
        problem = self.problem
        if problem.answers == "right" or not problem.has_prerequisites:
            return False
        return bool((self.never_right[cells] >= _RISK).any())

    def _is_unlocked(self, learners: Ints, items: Ints) -> Flags | slice:
        """Return an index of those among some learners' items whose prerequisites are met."""
        problem = self.problem
        if not problem.has_prerequisites:
            return slice(None)
        is_open = problem.prerequisites.open_skills(self.has_won)
        skills = problem.item_skills[learners, items]
        return np.asarray((is_open[learners[:, None], skills] | (skills < 0)).all(axis=1))

    def _practise(self, rows: Ints, days: Floats, chances: Floats) -> None:
        """Give some rows an answer each, which has these chances of being right."""
        if not len(rows):
            return
        problem = self.problem
        is_likely = chances > 0.5
        if problem.answers == "drawn" and problem.answers_matter.any():
            after = mixed(self._after(rows, days, True), self._after(rows, days, False), chances)
        else:
            after = self._after(rows, days, is_likely)
        self.memories = self.memories.with_rows(rows, after)
        self.never_right[rows] *= 1 - chances if problem.answers == "drawn" else ~is_likely

    def _after(
        self, rows: Ints, days: Floats, correct: Flags | bool, is_study: bool = False
    ) -> Memories:
        outcomes = np.full(len(rows), correct)
        memories = self.memories.take(rows)
        return self.problem.belief.practised(self.cells[rows], memories, days, outcomes, is_study)

    def _read_tests(self, rows: Ints, until: Ints) -> None:
        """Add to the total of some rows their scores on all unread tests before number `until`."""
        due = until - self.tests_read[rows]
        if not due.any():
            return
        problem = self.problem
        rows_at_once = max(len(rows) * _READINGS_AT_ONCE // due.sum(), 1)
        for first in range(0, len(rows), rows_at_once):
            piece = slice(first, first + rows_at_once)
            counts = due[piece]
            place = np.arange(len(counts)).repeat(counts)
            tests = np.arange(len(place)) + (until[piece] - counts.cumsum())[place]
            read = rows[piece][place]
            memories = self.memories.take(read)
            recall = problem.belief.recall_given(self.cells[read], memories, problem.tests[tests])
            scores = log_recall(recall) if problem.is_log_recall else recall
            self.total[rows[piece]] += np.bincount(place, scores, len(counts))
        self.tests_read[rows] = until


@kernel
def _waves(plan: Ints, item_skills: Counts, groups: Ints, wanted: Flags) -> Ints:
    """Number a plan's reviews so that those with the same number can be rehearsed at once.

    Each comes after the earlier ones in its skills' groups. One on no wanted skill gets -1.
    """
    waves = np.full(plan.shape, -1)
    for learner in range(len(plan)):
        next_wave = np.zeros(groups.shape[1], np.int64)  # For each group.
        for occasion, item in enumerate(plan[learner]):
            if item < 0:
                continue
            wave = 0
            is_wanted = False
            for skill in item_skills[learner, item]:
                if skill >= 0:
                    wave = max(wave, next_wave[groups[learner, skill]])
                    is_wanted |= wanted[learner, skill]
            if is_wanted:
                waves[learner, occasion] = wave
                for skill in item_skills[learner, item]:
                    if skill >= 0:
                        next_wave[groups[learner, skill]] = wave + 1
    return waves
