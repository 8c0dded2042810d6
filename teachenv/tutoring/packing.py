"""A standing without the skills that its learner has not met, to be kept between their visits."""

from typing import NamedTuple, Self

import numpy as np

from teachenv.students.equations import widened
from teachenv.support.arrays import Array, Ints
from teachenv.tutoring.course import Course
from teachenv.tutoring.standing import Standing


class PackedStanding(NamedTuple):
    """All that tells a standing from that of a learner who has done nothing yet."""

    course: Course
    #: The skills that the learner has met, and their rows of each of `_by_skill`.
    met: Ints
    by_skill: list[Array]
    by_learner: list[Array]
    #: The width of each belief's memories, which grows with practice in some models.
    widths: list[int]
    answers: int

    @classmethod
    def of(cls, standing: Standing) -> Self:
        is_practised = np.isfinite(standing.tally.last_practised[0])
        met = np.flatnonzero(is_practised | np.isfinite(standing.introduced))
        return cls(
            standing.course,
            met,
            [array[met] for array in _by_skill(standing)],
            _by_learner(standing),
            [belief.memories.state.shape[2] for belief in standing.beliefs.values()],
            standing.answers,
        )

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (self.met, *self.by_skill, *self.by_learner))

    def unpacked(self, rollover_hour: float | None) -> Standing:
        """Return the whole standing again."""
        standing = Standing.new(self.course, rollover_hour)
        standing.answers = self.answers
        for belief, width in zip(standing.beliefs.values(), self.widths, strict=True):
            belief.memories = belief.memories._replace(state=widened(belief.memories.state, width))
            belief.is_new = not len(self.met)
        for array, rows in zip(_by_skill(standing), self.by_skill, strict=True):
            array[self.met] = rows
        for array, values in zip(_by_learner(standing), self.by_learner, strict=True):
            array[:] = values
        return standing


def _by_skill(standing: Standing) -> list[Array]:
    """Return every array of a standing that has a row for each skill."""
    arrays: list[Array] = [
        standing.tally.counts[0],
        standing.tally.last_practised[0],
        standing.last_answered,
        standing.introduced,
        standing.outcomes,
    ]
    for belief in standing.beliefs.values():
        posterior = belief.posterior
        arrays += [*belief.memories, belief.surprise]
        arrays += [posterior.skill_mean, posterior.skill_slope, posterior.skill_covariance]
    return arrays


def _by_learner(standing: Standing) -> list[Array]:
    """Return the arrays about the learner as a whole."""
    posteriors = [belief.posterior for belief in standing.beliefs.values()]
    return [array for each in posteriors for array in (each.learner_mean, each.learner_covariance)]
