"""This module gives a fit's chances for the rows of its log, and finds its `level_drift`.

The solver takes a learner's level at a card to be fixed. A real one wanders: the learner finds a
mnemonic, or meets a card that is easily confused with it. So the drift is found afterwards, as that
with which the belief best predicts each fitted answer from those before it.
"""

import numpy as np

from teachenv.beliefs.prior import course_prior
from teachenv.beliefs.scoring import chances_along
from teachenv.fitting.estimate import Estimate
from teachenv.fitting.fitted_student import parameter_settings
from teachenv.fitting.validation import log_losses
from teachenv.scenarios.population import Population
from teachenv.students.practices import UNKNOWN_ITEM
from teachenv.students.quirks import quirks_of
from teachenv.support.arrays import Flags, Floats

_DRIFTS = (0.005, 0.01, 0.015, 0.025, 0.05, 0.1)
#: In log likelihood. A drift that gains less than this could be chance.
_LEAST_GAIN = 2.0


def drift_settings(estimate: Estimate, is_fitted: Flags) -> dict[str, float]:
    """Return the key `level_drift`, or nothing if the rows `is_fitted` show no drift."""
    design = estimate.design
    best: dict[str, float] = {}
    if not quirks_of(design.kind).fits_level_drift:
        return best
    judged = is_fitted & design.scored

    def loss_with(drift: dict[str, float]) -> float:
        chances = chances_by(estimate, is_fitted, drift)
        return float(log_losses(design.log.score, chances)[judged].sum())

    losses = [loss_with({})]
    for drift in _DRIFTS:
        loss = loss_with({"level_drift": drift})
        if loss >= losses[-1]:
            break
        losses.append(loss)
        best = {"level_drift": drift}
    return best if losses[0] - losses[-1] > _LEAST_GAIN else {}


def chances_by(estimate: Estimate, is_fitted: Flags, drift: dict[str, float]) -> Floats:
    """Return each row's chance as `predict` would give it, from a fit to the rows `is_fitted`."""
    design = estimate.design
    log = design.log
    settings = parameter_settings(estimate) | drift
    # Items that the fit never saw are left out of its course, and so are new to it.
    seen = np.unique(log.item[is_fitted & (log.item >= 0)])
    if design.adds_logits:
        settings["difficulty"] = np.array(settings["difficulty"])[seen]
    items = np.where(np.isin(log.item, seen), seen.searchsorted(log.item), UNKNOWN_ITEM)
    skills = len(log.skill_names)
    prior = course_prior(Population(design.kind, settings, {}), skills, len(seen))
    return chances_along(prior, log, np.arange(skills), items)
