"""This module splits a log into folds, and measures how well held-out answers are predicted."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from teachenv.fitting.numbered_log import NumberedLog
from teachenv.support.arrays import Flags, Floats, Ints

FOLDS = 5
#: The share of a lone learner's answers that is held out.
_LATER_SHARE = 0.2
_LEAST_RETURNS = 1000
_CALIBRATION_GROUPS = 10
#: The learning curve has a bin for each count of practices up to 7, and then bins that double.
_BIN_STARTS = np.concatenate([np.arange(8), 2 ** np.arange(3, 30)])


def split(log: NumberedLog, scored: Flags, seed: int) -> tuple[Ints, str]:
    """Return the fold in which each row is held out, or -1 for none, and the split in words."""
    if log.learners == 1:
        first_held_out = np.flatnonzero(scored)[int((1 - _LATER_SHARE) * scored.sum())]
        fold = np.where(np.arange(len(scored)) >= first_held_out, 0, -1)
        return fold, "the last 20% of the answers"
    folds = min(FOLDS, log.learners)
    fold_of_learner = np.random.default_rng(seed).permutation(log.learners) % folds
    return fold_of_learner[log.learner], f"{folds} folds by learner"


def constant_predictions(score: Floats, scored: Flags, fold: Ints) -> Floats:
    """Return for each row the rate of right answers outside its fold, by Laplace's rule."""
    rates = []
    for number in range(fold.max() + 1):
        others = score[scored & (fold != number)]
        rates.append((others.sum() + 1) / (len(others) + 2))
    return np.array(rates)[fold]


def log_losses(score: Floats | Flags, chance: Floats) -> Floats:
    """Return each row's log loss. Its `score` is its outcome, or its share of right answers."""
    right = np.log(chance.clip(1e-15))
    wrong = np.log((1 - chance).clip(1e-15))
    return np.asarray(-(score * right + (1 - score) * wrong))


def auc(correct: Flags, chance: Floats) -> float | None:
    """Return how often a right answer outranks a wrong one, or None unless there are both."""
    right = int(correct.sum())
    wrong = int((~correct).sum())
    if not right or not wrong:
        return None
    mann_whitney_u = rankdata(chance)[correct].sum() - right * (right + 1) / 2
    return float(mann_whitney_u / (right * wrong))


def calibration(score: Floats, chance: Floats) -> pd.DataFrame:
    """Return the predicted and the observed rate of right answers, in groups of equal size."""
    rank = np.argsort(np.argsort(chance, kind="stable"))
    group = rank * _CALIBRATION_GROUPS // len(chance)
    groups = pd.DataFrame({"predicted": chance, "observed": score}).groupby(group)
    return groups.mean().assign(answers=groups.size()).reset_index(drop=True)


def is_clearly_positive(values: Floats, learner: Ints) -> bool:
    """Return whether the mean of `values` is above 0 by two standard errors.

    A learner's answers are not independent, so each learner is one sample if there are enough.
    """
    if len(np.unique(learner)) >= 2 * FOLDS:
        values = np.asarray(pd.Series(values).groupby(learner).sum(), np.float64)
    standard_error = values.std() / np.sqrt(len(values))
    return bool(values.mean() > 2 * standard_error + 1e-9)


def learning_curve(log: NumberedLog, scored: Flags, simulated: Floats) -> pd.DataFrame:
    """Return the observed and simulated rates of right answers, by a skill's earlier practices."""
    earlier = np.arange(len(log.row)) - log.firsts[log.history]
    pairs = pd.DataFrame(
        {
            "practices": _BIN_STARTS[_BIN_STARTS.searchsorted(earlier, side="right") - 1],
            "observed": log.score[log.row],
            "simulated": simulated[log.row],
        }
    )
    groups = pairs[scored[log.row]].groupby("practices")
    return groups.mean().assign(answers=groups.size()).reset_index()


def thinness(log: NumberedLog) -> list[str]:
    """Return a warning if the log is too thin to trust, and otherwise none."""
    returns = int(log.is_return.sum())
    if returns >= _LEAST_RETURNS:
        return []
    return [
        f"The data is too thin: only {returns:,} times does a learner return to a skill, "
        f"and a memory model needs {_LEAST_RETURNS:,} or more."
    ]
