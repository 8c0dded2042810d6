"""A kind of student fitted without each fold in turn, and its chances for that fold."""

from collections.abc import Callable

import numpy as np

from teachenv.fitting.chances import given_earlier_answers
from teachenv.fitting.design import Design
from teachenv.fitting.estimate import Estimate
from teachenv.fitting.solver import solve
from teachenv.fitting.unknowns import HIDDEN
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
    """(N,) as `predict` gives them, for a fit to the rows `is_fitted`."""
    design = estimate.design
    item = estimate.design.answers.item
    average = design.values(
        design.numbers(estimate.means, estimate.departures * ~design.is_hidden)[0]
    )
    spreads = {
        unknown.name: spread * (mean if unknown.is_factor else 1)
        for unknown, mean, spread in zip(
            design.unknowns, estimate.means, estimate.spreads, strict=True
        )
        if unknown.scope in HIDDEN and unknown.varies
    }
    seen = np.isin(item, item[is_fitted & (item >= 0)])
    known = average.difficulty[seen][np.unique(item[seen], return_index=True)[1]]
    average.difficulty[~seen] = known.mean()
    return given_earlier_answers(design.replay, average, spreads, known.var() * ~seen)
