"""A Gaussian belief about a learner's hidden ability and levels, updated after each answer.

Given the ability, the levels are taken to be independent, each with a mean that is linear in the
ability. That is exact for items with one skill, and costs only the skills of the item.

`abilities` (L, 2) holds a MEAN and a VARIANCE for each learner. `levels` (C, 3) holds, for each
learner and skill, its MEAN at an ability of 0, its VARIANCE given the ability, and its SLOPE.
Both are departures from the population's means.
"""

import math

import numpy as np

from teachenv.students.memory import Memory
from teachenv.students.students import Students
from teachenv.support.arrays import Counts, Flags, Floats, Ints
from teachenv.support.compiled import kernel

MEAN = 0
VARIANCE = 1
SLOPE = 2
#: The mean of sigmoid(x), for x ~ N(m, v), is very near sigmoid(m / sqrt(1 + PROBIT * v)).
PROBIT = math.pi / 8


class Posterior:
    """That of a batch of students. It keeps a Memory at its means."""

    def __init__(self, students: Students) -> None:
        assert students.uncertainty
        ability, level, self._item_variance = students.uncertainty
        self._shape = len(students.run), students.skills
        self._abilities = prior(np.full(len(students.run), ability), 2)
        self._levels = prior(np.full(self._shape, level), 3)
        if past := students.past:
            self._abilities = past.abilities.copy()
            self._levels = past.levels.copy()

    def means(self) -> tuple[Floats, Floats]:
        """(B,) of the abilities, and (B, K) of the levels."""
        ability = self._abilities[:, MEAN].copy()
        levels = self._levels.reshape(*self._shape, 3)
        return ability, levels[..., MEAN] + levels[..., SLOPE] * ability[:, None]

    def spread(self) -> Floats:
        """(B, K) the standard deviation of ability plus level."""
        levels = self._levels.reshape(*self._shape, 3)
        of_ability = (1 + levels[..., SLOPE]) ** 2 * self._abilities[:, VARIANCE, None]
        return np.sqrt(levels[..., VARIANCE] + of_ability)

    def learn(self, memory: Memory, skills: Counts, offset: Floats, correct: Flags) -> None:
        """From an answer that is not yet practised.

        `offset` (B,) is the ability first believed, minus the item's difficulty.
        """
        ability, levels = self.means()
        students, places = np.nonzero(skills >= 0)
        cells = students * self._shape[1] + skills[students, places]
        count = len(skills)
        logit = offset + np.bincount(
            students, memory.strength.take(cells) - levels.take(cells), count
        )
        starts = students.searchsorted(np.arange(count + 1))
        ones = np.ones(count)
        observe(
            self._abilities,
            self._levels,
            np.arange(count),
            logit,
            self._item_variance * ones,
            np.where(skills[:, 0] >= 0, correct, np.nan),
            ones,
            starts,
            cells,
            np.ones(len(cells)),
        )
        new_ability, new_levels = self.means()
        memory.shift(new_ability - ability, new_levels - levels)


def prior(variances: Floats, columns: int) -> Floats:
    """`abilities` for 2 columns, and `levels` for 3."""
    belief = np.zeros((variances.size, columns))
    belief[:, VARIANCE] = variances.ravel()
    return belief


@kernel
def observe(
    abilities: Floats,
    levels: Floats,
    learner: Ints,
    logit: Floats,
    noise: Floats,
    score: Floats,
    by_ability: Floats,
    starts: Ints,
    cell: Ints,
    by_level: Floats,
) -> Floats:
    """(N,) the chance of each of N answers given those before it. A NaN `score` teaches nothing.

    `logit` is that of an average learner, and `noise` the variance of what else is unknown.
    Answer n has the skills `cell[starts[n] : starts[n + 1]]`. `by_ability` (N,) and `by_level`
    say how far the logit moves with each.
    """
    chances = np.empty(len(learner))
    for n in range(len(learner)):
        ability, variance = abilities[learner[n]]
        mean = logit[n]
        slope = by_ability[n]
        rest = noise[n]
        for e in range(starts[n], starts[n + 1]):
            mean += by_level[e] * levels[cell[e], MEAN]
            slope += by_level[e] * levels[cell[e], SLOPE]
            rest += by_level[e] ** 2 * levels[cell[e], VARIANCE]
        shrink = 1 / math.sqrt(1 + PROBIT * (rest + slope**2 * variance))
        chance = chances[n] = 1 / (1 + math.exp(-shrink * (mean + slope * ability)))
        if math.isnan(score[n]):
            continue
        pull = shrink * (score[n] - chance)
        curvature = shrink**2 * chance * (1 - chance)
        abilities[learner[n], MEAN] += slope * variance * pull
        abilities[learner[n], VARIANCE] -= (slope * variance) ** 2 * curvature
        given_ability = 1 / (1 - curvature * slope**2 * variance)
        for e in range(starts[n], starts[n + 1]):
            spread = by_level[e] * levels[cell[e], VARIANCE]
            levels[cell[e], MEAN] += spread * given_ability * (pull + curvature * slope * ability)
            levels[cell[e], SLOPE] -= spread * given_ability * curvature * slope
            levels[cell[e], VARIANCE] -= spread**2 * given_ability * curvature
    return chances
