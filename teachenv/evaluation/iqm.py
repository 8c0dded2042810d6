"""The interquartile mean (IQM) sums up a teacher's scores on several tasks in one number."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from teachenv.support.arrays import Floats

DRAWS = 20_000
#: Twelve equally likely values stand for a normal distribution. Their number divides by four.
_NORMAL_POINTS = ndtri((np.arange(12) + 0.5) / 12)


class TaskScores(NamedTuple):
    """These are a teacher's scores on one task."""

    by_seed: Floats
    #: The standard error of their mean that comes from the choice of test runs, and how many
    #: runs there were.
    run_error: float
    runs: int


def iqm(tasks: Sequence[TaskScores]) -> float:
    """Return the mean of the middle half of the scores, with every task weighing the same.

    A task's seeds share its weight. A score that straddles a quartile counts in part.
    """
    scores = np.concatenate([task.by_seed for task in tasks])
    seeds = [len(task.by_seed) for task in tasks]
    weights = np.repeat(1 / np.array(seeds), seeds) / len(tasks)
    order = np.argsort(scores)
    edges = np.append(0, weights[order].cumsum())
    in_the_middle = np.diff(edges.clip(0.25, 0.75))
    return float(np.average(scores[order], weights=in_the_middle))


def iqm_interval(tasks: Sequence[TaskScores]) -> tuple[float, float]:
    """Return a 95% interval for the IQM that endless seeds and test runs would give.

    A bootstrap of two or three seeds is far too narrow. So each task's true mean and spread are
    drawn as a t interval would have them, and the interval spans the IQMs of those draws.

    A seed's luck may be its own on each task, or be shared, as when one network takes them all.
    The interval spans both cases. A task with one seed adds only the error of its runs.
    """
    ends = [iqm(tasks)]
    for is_shared in (False, True):
        ends += np.quantile(_drawn_iqms(tasks, is_shared), [0.025, 0.975]).tolist()
    return float(np.min(ends)), float(np.max(ends))


def _drawn_iqms(tasks: Sequence[TaskScores], is_shared: bool) -> Floats:
    """Return IQMs that the scores make plausible."""
    points = []
    for number, task in enumerate(tasks):
        seed_luck = np.random.default_rng([0, 0 if is_shared else number])
        run_luck = np.random.default_rng([1, number])
        mean, spread = _drawn_mean_and_spread(task.by_seed, seed_luck)
        mean += task.run_error * run_luck.standard_t(max(task.runs - 1, 1), DRAWS)
        points.append(mean[:, None] + spread[:, None] * _NORMAL_POINTS)
    ordered = np.sort(np.hstack(points), axis=1)
    quarter = ordered.shape[1] // 4
    return np.asarray(ordered[:, quarter:-quarter].mean(axis=1))


def _drawn_mean_and_spread(scores: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Draw the mean and standard deviation of the normal distribution behind a few scores."""
    seeds = len(scores)
    if seeds == 1:
        return np.full(DRAWS, scores[0]), np.zeros(DRAWS)
    # The numbers go seed by seed, so that tasks whose seeds share their luck move together.
    weights, noise = rng.normal(size=(seeds, 2, DRAWS)).swapaxes(0, 1)
    error = (scores - scores.mean()) @ weights / np.sqrt(seeds * (seeds - 1))
    # A few scores can understate their spread by any factor, which follows from a chi-squared.
    chi_squared = (noise[: seeds - 1] ** 2).sum(axis=0)
    factor = np.sqrt((seeds - 1) / chi_squared)
    return scores.mean() + factor * error, factor * scores.std(ddof=1)
