"""How well a model predicts answers that it was not fitted to, and what that says of the data."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from teachenv.fitting.numbered_log import NumberedLog
from teachenv.support.arrays import Flags, Floats, Ints

FOLDS = 5
_LATER_SHARE = 0.2
_LEAST_RETURNS = 1000


def split(answers: NumberedLog, scored: Flags, seed: int) -> tuple[Ints, str]:
    """(N,) the fold in which each row is held out (-1 for none), and a description."""
    if answers.learners == 1:
        cut = np.flatnonzero(scored)[int((1 - _LATER_SHARE) * scored.sum())]
        return np.where(np.arange(len(scored)) >= cut, 0, -1), "the last 20% of the answers"
    folds = min(FOLDS, answers.learners)
    by_learner = np.random.default_rng(seed).permutation(answers.learners) % folds
    return by_learner[answers.learner], f"{folds} folds by learner"


def constant_predictions(correct: Floats, scored: Flags, fold: Ints) -> Floats:
    """(N,) the rate of right answers outside each row's fold."""
    others = [correct[scored & (fold != number)] for number in range(fold.max() + 1)]
    return np.array([(other.sum() + 1) / (len(other) + 2) for other in others])[fold]


def log_losses(score: Floats | Flags, chance: Floats) -> Floats:
    """`score` is the outcome, or the share of right answers."""
    right = np.log(chance.clip(1e-15))
    wrong = np.log((1 - chance).clip(1e-15))
    return np.asarray(-(score * right + (1 - score) * wrong))


def auc(correct: Flags, chance: Floats) -> float | None:
    """The chance that a right answer outranks a wrong one; None without both."""
    right = int(correct.sum())
    wrong = int((~correct).sum())
    if not right or not wrong:
        return None
    return float((rankdata(chance)[correct].sum() - right * (right + 1) / 2) / (right * wrong))


def calibration(correct: Floats, chance: Floats) -> pd.DataFrame:
    """Predicted against observed rates, in ten groups of equal size."""
    group = np.argsort(np.argsort(chance, kind="stable")) * 10 // len(chance)
    groups = pd.DataFrame({"predicted": chance, "observed": correct}).groupby(group)
    return groups.mean().assign(answers=groups.size()).reset_index(drop=True)


def is_clearly_positive(values: Floats, learner: Ints) -> bool:
    """By two standard errors, with each learner as one sample if there are enough of them."""
    if len(np.unique(learner)) >= 2 * FOLDS:
        values = np.asarray(pd.Series(values).groupby(learner).sum(), np.float64)
    return bool(values.mean() > 2 * values.std() / np.sqrt(len(values)) + 1e-9)


def learning_curve(answers: NumberedLog, scored: Flags, simulated: Floats) -> pd.DataFrame:
    """The share of right answers by the number of earlier practices of a skill, in wider bins."""
    earlier = np.arange(len(answers.row)) - answers.firsts[answers.history]
    edges = np.r_[0:8, 2 ** np.arange(3, 30)]
    pairs = pd.DataFrame(
        {
            "practices": edges[edges.searchsorted(earlier, side="right") - 1],
            "observed": answers.score[answers.row],
            "simulated": simulated[answers.row],
        }
    )
    groups = pairs[scored[answers.row]].groupby("practices")
    return groups.mean().assign(answers=groups.size()).reset_index()


def thinness(answers: NumberedLog) -> list[str]:
    """A sentence if the data is too thin to trust."""
    if (returns := int(answers.is_return.sum())) >= _LEAST_RETURNS:
        return []
    return [
        f"The data is too thin: only {returns:,} times does a learner return to a skill, "
        f"and a memory model needs {_LEAST_RETURNS:,} or more."
    ]
