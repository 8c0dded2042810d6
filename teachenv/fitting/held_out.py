"""A kind of student fitted without each fold in turn, and its chances for that fold."""

from collections.abc import Callable

import numpy as np

from teachenv.beliefs.prior import course_prior
from teachenv.beliefs.scoring import chances_along
from teachenv.fitting.course import parameter_settings
from teachenv.fitting.design import Design
from teachenv.fitting.estimate import Estimate
from teachenv.fitting.solver import solve
from teachenv.scenarios.population import Population
from teachenv.students.practices import UNKNOWN_ITEM
from teachenv.support.arrays import Flags, Floats, Ints

#: A fit that is only scored may stop sooner than one that is kept, and a baseline sooner still.
_ROUGH = 10.0
_ROUGHER = 100.0


def held_out(
    design: Design, fold: Ints, advance: Callable[[int], None], like: list[Estimate] | None = None
) -> tuple[Floats, list[Estimate]]:
    """(N,) each row's chance by a fit to the other folds, NaN in fold -1; and those fits.

    A baseline starts from the fits that it is `like`, each made without the same fold.
    """
    chances = np.full(len(fold), np.nan)
    estimates = []
    for number in range(fold.max() + 1):
        is_fitted = fold != number
        start = Estimate.start(design, like[number] if like else None)
        estimates.append(solve(start, 1.0 * is_fitted, _ROUGHER if like else _ROUGH))
        chances[~is_fitted] = chances_by(estimates[-1], is_fitted)[~is_fitted]
        advance(1)
    return chances, estimates


def chances_by(estimate: Estimate, is_fitted: Flags) -> Floats:
    """Return each row's chance as `predict` would give it, from a fit to the rows `is_fitted`."""
    log = estimate.design.answers
    settings = parameter_settings(estimate)
    # Items that the fit never saw are left out of its course, and so are new to it.
    seen = np.unique(log.item[is_fitted & (log.item >= 0)])
    if estimate.design.kind.combines == "logits":
        settings["difficulty"] = np.array(settings["difficulty"])[seen]
    items = np.where(np.isin(log.item, seen), seen.searchsorted(log.item), UNKNOWN_ITEM)
    skills = len(log.skill_names)
    prior = course_prior(Population(estimate.design.kind, settings, {}), skills, len(seen))
    return chances_along(prior, log, np.arange(skills), items)
