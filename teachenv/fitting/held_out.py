"""This module fits a model without each fold of a log in turn, and predicts that fold."""

from collections.abc import Callable

import numpy as np

from teachenv.beliefs.prior import course_prior
from teachenv.beliefs.scoring import chances_along
from teachenv.fitting.design import Design
from teachenv.fitting.estimate import Estimate
from teachenv.fitting.fitted_student import parameter_settings
from teachenv.fitting.solver import solve
from teachenv.scenarios.population import Population
from teachenv.students.practices import UNKNOWN_ITEM
from teachenv.support.arrays import Flags, Floats, Ints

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
        chances[~is_fitted] = _chances_by(estimate, is_fitted)[~is_fitted]
        estimates.append(estimate)
        advance(1)
    return chances, estimates


def _chances_by(estimate: Estimate, is_fitted: Flags) -> Floats:
    """Return each row's chance as `predict` would give it, from a fit to the rows `is_fitted`."""
    design = estimate.design
    log = design.log
    settings = parameter_settings(estimate)
    # Items that the fit never saw are left out of its course, and so are new to it.
    seen = np.unique(log.item[is_fitted & (log.item >= 0)])
    if design.adds_logits:
        settings["difficulty"] = np.array(settings["difficulty"])[seen]
    items = np.where(np.isin(log.item, seen), seen.searchsorted(log.item), UNKNOWN_ITEM)
    skills = len(log.skill_names)
    prior = course_prior(Population(design.kind, settings, {}), skills, len(seen))
    return chances_along(prior, log, np.arange(skills), items)
