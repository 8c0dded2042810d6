"""The Belief: what some learners know, given their answers, and what more reviews would do."""

import copy
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from teachenv.beliefs.evidence import LEAST_CHANCE, Questions, linearise
from teachenv.beliefs.posterior import Logits, Posterior
from teachenv.beliefs.prior import Prior
from teachenv.students.answer import Answer
from teachenv.students.equations import reads_answers, state_after, terms_of, widened
from teachenv.students.practices import Practices
from teachenv.students.replay import Memories, replay
from teachenv.support.arrays import Counts, Flags, Floats, Ints
from teachenv.support.errors import InputError

#: A logit whose chance is as good as 0.
_NEVER_RECALLED = -100.0


class Belief:
    """What is known of B learners and their K skills. Each learner has a clock of their own.

    It has two parts. `memories` is what the average learner would remember after these learners'
    practices, and `posterior` is how each learner departs from the average one.

    - A *cell* is one skill of one learner. That of learner b and skill k is number b * K + k.
    - A *variant* is the average learner with one hidden number nudged a little, from which comes
      the slope in that number. `memories` follows the average learner first, and then each variant.
    - A *term* is what a skill brings to an item: its logit or, where chances multiply, its recall.
    - A *pair* is one practice together with one of its skills.

    Args:
        prior: what is believed before the first answer.
        item_skills: (1 or runs, items, M) each item's skills, padded with -1.
        keeps_surprise: whether to keep up `surprise`, which only observations show.
    """

    def __init__(self, prior: Prior, item_skills: Counts, keeps_surprise: bool = False) -> None:
        self.prior = prior
        self.item_skills = item_skills
        self.learners = len(prior.average.run)
        self.skills = prior.average.skills
        #: Whether nothing has been practised yet. The arrays below are made when first needed.
        self.is_new = True
        self._keeps_surprise = keeps_surprise

    @cached_property
    def memories(self) -> Memories:
        cells = self.learners * self.skills
        shape = cells, 1 + len(self.prior.varied), self.prior.average.model.state_size
        return Memories(np.zeros(shape), np.full(cells, -np.inf))

    @cached_property
    def posterior(self) -> Posterior:
        return Posterior.start(self.prior, self.learners, self.learners * self.skills)

    @cached_property
    def surprise(self) -> Floats:
        """Each cell's outcomes minus the chances that the mean student gave them, summed."""
        return np.zeros(self.learners * self.skills)

    def observe(self, practices: Practices) -> None:
        """Take in practices, each of which is no earlier than the last on the same skills."""
        if len(practices.row):
            self._take_in(practices, bool(self.prior.hidden) or self._keeps_surprise)

    def predict_and_observe(self, practices: Practices) -> Floats:
        """Take in practices as `observe` does, and return the chance that each was given before.

        It is the chance of a right answer, and so 0 for a study.
        """
        logits = self._take_in(practices, is_informative=True) if len(practices.row) else None
        if logits is None:
            return np.zeros(len(practices.day))
        return np.where(practices.is_study, 0.0, self.prior.average.with_guessing(logits.chance()))

    def chance(self, items: ArrayLike, at: ArrayLike) -> Floats:
        """Return each learner's chance of a right answer, averaged over what is not known of them.

        Args:
            items: an item for each learner, or a row of items for each. -1 has a chance of 0.
            at: the day, for all or for each learner.
        """
        items = self._checked_items(items)
        learners = np.arange(self.learners).repeat(items.size // self.learners)
        row, cells = self.cells_of(learners, items.ravel())
        days = self._checked_days(at)[learners[row]]
        memories = self.memories_of(cells)
        chance = self.chance_given(learners, items.ravel(), (row, cells), memories, days)
        return np.where(items < 0, 0.0, chance.reshape(items.shape))

    def recall(self, at: ArrayLike) -> Floats:
        """Return the chance on day `at` on a typical item of each skill, as (learners, skills)."""
        has_recall = self._has_recall(self.memories)
        return np.where(has_recall.reshape(-1, self.skills), self.logits(at).chance(), 0.0)

    def uncertainty(self, at: ArrayLike) -> Floats:
        """Return the standard deviation of the logit of each of those chances."""
        return np.sqrt(self.logits(at).variance)

    def after(self, items: ArrayLike, at: ArrayLike, correct: ArrayLike = True) -> "Belief":
        """Return a copy in which each learner has had one further review.

        The answers are only supposed, so they change memory and say nothing about the learner.

        Args:
            items: an item for each learner, or -1 for no review.
            at, correct: the day and the outcome, for all or for each learner.
        """
        items = self._checked_items(items)
        if items.ndim != 1:
            raise InputError("after takes one item for each learner. Call it again for the next.")
        learners, cells = self.cells_of(np.arange(self.learners), items)
        outcomes = np.broadcast_to(np.asarray(correct, np.bool_), items.shape)
        later = self.copy()
        later.suppose(cells, self._checked_days(at)[learners], outcomes[learners])
        return later

    def copy(self) -> "Belief":
        """Return a belief that goes on by itself. The prior, which never changes, is shared."""
        twin = copy.copy(self)
        twin.memories = Memories(*(array.copy() for array in self.memories))
        twin.posterior = self.posterior.copy()
        twin.surprise = self.surprise.copy()
        return twin

    def suppose(self, cells: Ints, days: Floats, correct: Flags, is_study: bool = False) -> None:
        """Give each of `cells` a practice that says nothing about its learner."""
        if len(cells):
            after = self.practised(cells, self.memories_of(cells), days, correct, is_study)
            self._store(cells, self.shortened(after))

    def logits(self, at: ArrayLike) -> Logits:
        """Return the logits behind `recall`."""
        cells = np.arange(self.learners * self.skills)
        days = self._checked_days(at).repeat(self.skills)
        mean, variance = self._test_logits(cells, self.memories_of(cells), days)
        return Logits(mean.reshape(-1, self.skills), variance.reshape(-1, self.skills))

    def logits_after(self, cells: Ints, days: Floats, correct: Flags, tests: Floats) -> Logits:
        """Return the logits that several schedules lead to, as (tests, schedules).

        Args:
            cells: the cell of each schedule. Several may be of the same cell.
            days: (schedules, n) the days of each one's reviews, in order, with inf for none.
            correct: the outcome of all of a schedule's reviews.
            tests: the days on which the logits are read.
        """
        state, last_practised = self.memories_of(cells)
        for column in days.T:
            (rows,) = (column < np.inf).nonzero()
            if len(rows):
                before = Memories(state[rows], last_practised[rows])
                after = self.practised(cells[rows], before, column[rows], correct[rows])
                state = widened(state, after.state.shape[2])
                state[rows] = after.state
                last_practised[rows] = after.last_practised
        rows = np.arange(len(tests) * len(cells)) % len(cells)
        memories = Memories(state.take(rows, axis=0), last_practised[rows])
        mean, variance = self._test_logits(cells[rows], memories, tests.repeat(len(cells)))
        return Logits(mean.reshape(len(tests), -1), variance.reshape(len(tests), -1))

    def cells_of(self, learners: Ints, items: Ints) -> tuple[Ints, Ints]:
        """Return, for each pair of an item and one of its skills, the item's place and the cell."""
        runs = self.prior.average.run[learners] if len(self.item_skills) > 1 else 0
        skills = self.item_skills[runs, items]
        row, place = np.nonzero((skills >= 0) & (items >= 0)[:, None])
        return row.copy(), learners[row] * self.skills + skills[row, place]

    def memories_of(self, cells: Ints) -> Memories:
        """Return a copy of some cells' memories, for the methods below to work on."""
        return self.memories.take(cells)

    def practised(
        self, cells: Ints, memories: Memories, days: Floats, correct: Flags, is_study: bool = False
    ) -> Memories:
        """Return some cells' memories after one more practice. It may overwrite `memories`."""
        average = self.prior.average
        count, variants, _ = memories.state.shape
        state, elapsed, parameters = self._as_rows(cells, memories, days)
        studied = is_study | (average.studies_first & np.isinf(memories.last_practised))
        outcomes = (correct & ~studied).repeat(variants)
        answer: Answer | Flags = outcomes
        if reads_answers(type(average.model)):
            days_by_row = days.repeat(variants)
            studies = studied.repeat(variants)
            answer = Answer.simulated(outcomes, days_by_row, average.rollover_hour, studies)
        after = state_after(average.model, state, elapsed, answer, parameters)
        return Memories(after.reshape(count, variants, -1), days)

    def shortened(self, memories: Memories) -> Memories:
        """Return equivalent memories whose states, where the model allows it, stop growing."""
        state = memories.state
        rows = self.prior.average.model._shortened(state.reshape(-1, state.shape[2]))
        return Memories(rows.reshape(state.shape), memories.last_practised)

    def chance_given(
        self,
        learners: Ints,
        items: Ints,
        pairs: tuple[Ints, Ints],
        memories: Memories,
        days: Floats,
    ) -> Floats:
        """Return the chances on some items, if their skills had these memories on these days.

        `pairs` is what `cells_of` gives, and `memories` and `days` have a row for each pair.
        """
        questions = Questions(learners, *self.prior.item_logits(learners, items), *pairs)
        terms = self._terms(questions.cell, memories, days)
        recall = self.posterior.predict(linearise(self.prior, questions, terms)).chance()
        chance = self.prior.average.with_guessing(recall)
        if self.prior.average.studies_first:  # A study is no right answer.
            chance[questions.row[~self._has_recall(memories)]] = 0
        return chance

    def recall_given(self, cells: Ints, memories: Memories, days: Floats) -> Floats:
        """Return some cells' chances on a typical item, with these memories on these days."""
        if self.prior.hidden or self.prior.average.studies_first:
            has_recall = self._has_recall(memories)
            return np.where(has_recall, self._test_logits(cells, memories, days).chance(), 0.0)
        # With nothing to average over, the model's own chances are several times faster.
        terms = self._terms(cells, memories, days)[:, 0]
        if not self._adds_logits:
            return terms
        ability = self.prior.average.ability[cells // self.skills]
        return np.asarray(expit(ability - self.prior.test_difficulty + terms))

    def _take_in(self, practices: Practices, is_informative: bool) -> Logits | None:
        """Update the memories and, if it `is_informative`, the rest from each row's logit."""
        cells = practices.learner[practices.row] * self.skills + practices.skill
        practised = cells[practices.firsts]
        model = self.prior.average.model
        parameters = self._parameters_of(practised)
        before = self.memories_of(practised)
        terms, after = replay(model, practices, parameters, before, is_informative)
        assert after is not None
        self._store(practised, after)
        if not is_informative:
            return None
        logits = learn(self.prior, self.posterior, practices, terms, practices.item, cells)
        if self._keeps_surprise:
            recall = self._unbounded(logits.mean)
            missed_by = practices.score - self.prior.average.with_guessing(recall)
            missed_by[practices.is_study] = 0
            np.add.at(self.surprise, cells, missed_by[practices.row])
        return logits

    @property
    def _adds_logits(self) -> bool:
        return self.prior.average.model.combines == "logits"

    def _has_recall(self, memories: Memories) -> Flags:
        """Say which memories can be recalled at all: those practised, or else any with a logit."""
        starts_known = self._adds_logits and not self.prior.average.studies_first
        return np.asarray(np.isfinite(memories.last_practised) | starts_known)

    def _unbounded(self, logits: Floats) -> Floats:
        """Return the model's own chances, which unlike a belief's may be 0 or 1."""
        chance: Floats = expit(logits)
        return chance if self._adds_logits else (chance - LEAST_CHANCE) / (1 - 2 * LEAST_CHANCE)

    def _parameters_of(self, cells: Ints) -> dict[str, Floats]:
        return {name: values.take(cells, 0) for name, values in self.prior.cell_parameters.items()}

    def _store(self, cells: Ints, memories: Memories) -> None:
        self.memories = self.memories.with_rows(cells, memories)
        self.is_new = False

    def _as_rows(
        self, cells: Ints, memories: Memories, days: Floats
    ) -> tuple[Floats, Floats, dict[str, Floats]]:
        """Return the state, the days elapsed and the parameters, with a row for each variant."""
        count, variants, width = memories.state.shape
        elapsed = days - memories.last_practised
        parameters = {
            name: values.reshape(count * variants, *values.shape[2:])
            for name, values in self._parameters_of(cells).items()
        }
        return memories.state.reshape(-1, width), elapsed.repeat(variants), parameters

    def _terms(self, cells: Ints, memories: Memories, days: Floats) -> Floats:
        """Return each skill's term in the logit, as an array of (cells, variants)."""
        terms = terms_of(self.prior.average.model, *self._as_rows(cells, memories, days))
        return terms.reshape(memories.state.shape[:2])

    def _test_logits(self, cells: Ints, memories: Memories, days: Floats) -> Logits:
        """Return each cell's logit on a one-skill item of the test's difficulty."""
        learners = cells // self.skills
        item_logit = self.prior.average.ability[learners] - self.prior.test_difficulty
        if self.prior.average.studies_first:
            item_logit = np.where(self._has_recall(memories), item_logit, _NEVER_RECALLED)
        terms = self._terms(cells, memories, days)
        if self._adds_logits and not self.prior.hidden:
            return Logits(item_logit + terms[:, 0], np.zeros(len(cells)))
        rows = np.arange(len(cells))
        questions = Questions(learners, item_logit, np.zeros(len(cells)), rows, cells)
        return self.posterior.predict(linearise(self.prior, questions, terms))

    def _checked_items(self, items: ArrayLike) -> Ints:
        numbers = np.asarray(items)
        count = self.item_skills.shape[1]
        if numbers.ndim == 0:
            numbers = np.full(self.learners, numbers)
        is_valid = numbers.dtype.kind in "iu" and ((numbers >= -1) & (numbers < count)).all()
        if len(numbers) != self.learners or not is_valid:
            raise InputError(
                f"Give items as whole numbers from -1 to {count - 1}, in an array with a row for "
                f"each of the {self.learners} students."
            )
        return numbers.astype(np.int64)

    def _checked_days(self, at: ArrayLike) -> Floats:
        days = np.asarray(at, np.float64)
        if days.shape not in ((), (self.learners,), (self.learners, 1)):
            raise InputError(f"Give one day, or one for each of the {self.learners} students.")
        days = days.repeat(self.learners) if days.ndim == 0 else days.ravel()
        last_practised = self.memories.last_practised.reshape(-1, self.skills)
        if not np.isfinite(days).all() or (last_practised > days[:, None]).any():
            raise InputError("Give a day that is not before the student's last practice.")
        return days


def learn(
    prior: Prior,
    posterior: Posterior,
    practices: Practices,
    terms: Floats,
    items: Ints,
    cells: Ints,
) -> Logits:
    """Update a posterior from the answers among some practices, in their order.

    Return what was believed of each row's logit just before it.

    Args:
        terms, cells: each pair's term before its practice, as (pairs, variants), and its cell.
        items: each row's item in the prior's course.
    """
    pairs = practices.in_order_of_rows
    # A prior about one learner serves for any number of them.
    students = np.minimum(practices.learner, len(prior.average.run) - 1)
    item_logit, item_variance = prior.item_logits(students, items)
    questions = Questions(
        practices.learner, item_logit, item_variance, practices.row[pairs], cells[pairs]
    )
    evidence = linearise(prior, questions, terms[pairs])
    return posterior.learn(evidence, np.where(practices.is_study, np.nan, practices.score))
