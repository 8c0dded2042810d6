"""This module fits a model without each fold of a log in turn, and predicts that fold."""

from collections.abc import Callable

import numpy as np

from teachenv.fitting.chances import chances_by, drift_settings
from teachenv.fitting.design import Design
from teachenv.fitting.estimate import Estimate
from teachenv.fitting.solver import solve
from teachenv.support.arrays import Floats, Ints

#: A fit that is only scored may stop sooner than one that is kept, and a baseline sooner still.
_ROUGHNESS = 10.0
_BASELINE_ROUGHNESS = 100.0


def held_out(
    design: Design, fold: Ints, advance: Callable[[int], None], like: list[Estimate] | None = None
) -> tuple[Floats, list[Estimate]]:
    """Return each row's chance by a fit to the other folds, and those fits.

    Args:
        fold: that of each row. A row of fold -1 is never held out, and its chance is NaN.
        advance: moves the progress bar.
        like: for a baseline, the model's own fits, which it starts from fold by fold.
    """
    roughness = _BASELINE_ROUGHNESS if like else _ROUGHNESS
    chances = np.full(len(fold), np.nan)
    estimates = []
    for number in range(fold.max() + 1):
        is_fitted = fold != number
        start = Estimate.start(design, like[number] if like else None)
        estimate = solve(start, is_fitted.astype(np.float64), roughness)
        drift = drift_settings(estimate, is_fitted)
        chances[~is_fitted] = chances_by(estimate, is_fitted, drift)[~is_fitted]
        estimates.append(estimate)
        advance(1)
    return chances, estimates
