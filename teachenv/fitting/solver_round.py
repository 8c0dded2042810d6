"""A round of the solver lowers the objective that solver.py states, by one Gauss-Newton step."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize

from teachenv.beliefs.posterior import PROBIT
from teachenv.fitting.design import Coefficients, Linearisation
from teachenv.fitting.estimate import Estimate
from teachenv.support.arrays import Flags, Floats
from teachenv.support.errors import InputError

_MOST_ITERATIONS = 30
_HALVINGS = 6
#: The prior's spread of a mean about its start, in scales. It settles what the log leaves open.
_VAGUENESS = 3.0
#: An item is rare if its answers leave the curvature below this multiple of the prior's.
_RARE = 1.5


class Outcome(NamedTuple):
    """This is what a round achieved."""

    estimate: Estimate
    #: How far the objective fell.
    gain: float
    #: If no step could be taken, how far the slopes said that it would fall. Otherwise 0.
    missed_gain: float = 0.0


class Round:
    """A round holds the objective near one estimate, at that estimate's variances and spreads.

    It makes the logits linear in the coefficients, lets SciPy's L-BFGS-B minimise the objective
    with those, and steps towards the result. A *point* is the means followed by the departures.

    Args:
        weights: how often each row of the log counts.
        copies: how often each coefficient counts.
    """

    def __init__(self, estimate: Estimate, weights: Floats, copies: Floats) -> None:
        design = estimate.design
        self._estimate = estimate
        self._design = design
        self._copies = copies
        # From here on, an array by row has only the rows that count.
        self._rows = np.flatnonzero(weights)
        self._weights = weights[self._rows]
        self._score = design.log.score[self._rows]

        self.start = np.concatenate([estimate.means, estimate.departures])
        self._start_coefficients = self._coefficients_at(self.start)
        of_all_rows = design.linearised(self._start_coefficients.values)
        self._linear = Linearisation(*(part[self._rows] for part in of_all_rows))
        #: The objective's k: how far what is hidden about the learner flattens each row's chance.
        self._shrink = 1 / np.sqrt(1 + PROBIT * self._logit_variances())

        precision_of_means = (_VAGUENESS * design.each("scale")) ** -2.0
        precision_of_departures = copies / estimate.spreads[design.owner] ** 2
        self._prior_precision = np.concatenate([precision_of_means, precision_of_departures])
        self._prior_centre = np.concatenate([design.each("start"), np.zeros(len(copies))])

    def result(self) -> Outcome:
        """Return a better estimate, and by how much it lowers the objective.

        The step is halved until the model's own equations, and not only their slopes, show a gain.
        """
        before, chance = self._objective(self.start, self._linear.logit)
        full_step = self._step(chance)
        for halvings in range(_HALVINGS):
            point = self.start + full_step / 2**halvings
            after, new_chance = self._exact_objective(point)
            if after < before:
                return Outcome(self._estimate_at(point, new_chance), before - after)
        promised, _ = self.linear_objective(self.start + full_step)
        return Outcome(self._estimate_at(self.start, chance), 0.0, before - promised)

    def linear_objective(self, point: Floats) -> tuple[float, Floats]:
        """Return the objective and its gradient, were the logits linear in the coefficients."""
        coefficients = self._coefficients_at(point)
        slopes = self._linear.slopes
        movement = coefficients.values - self._start_coefficients.values
        objective, chance = self._objective(point, self._linear.logit + slopes @ movement)

        by_coefficient = slopes.T @ (self._weights * (chance - self._score))
        by_mean = np.bincount(self._design.owner, by_coefficient * coefficients.slope_in_mean)
        by_departure = by_coefficient * coefficients.slope_in_departure
        of_prior = self._prior_precision * (point - self._prior_centre)
        return objective, np.concatenate([by_mean, by_departure]) + of_prior

    def _exact_objective(self, point: Floats) -> tuple[float, Floats]:
        """Return what `_objective` does, with the logits from the model's own equations."""
        try:
            values = self._design.values(self._coefficients_at(point).values)
            logit = values.logits(self._design.log)[self._rows]
        except InputError:  # The point is outside the range in which the equations hold.
            return math.inf, np.empty(0)
        return self._objective(point, logit)

    def _objective(self, point: Floats, logit: Floats) -> tuple[float, Floats]:
        """Return the objective, and each row's chance averaged over what is hidden."""
        tempered = self._shrink * logit
        # The softplus and the sigmoid share one exponential, which cannot overflow.
        tail = np.exp(-np.abs(tempered))
        softplus = np.maximum(tempered, 0) + np.log1p(tail)
        chance = np.where(tempered > 0, 1, tail) / (1 + tail)

        log_loss = softplus / self._shrink - self._score * logit
        prior = self._prior_precision @ (point - self._prior_centre) ** 2 / 2
        return float(self._weights @ log_loss + prior), chance

    def _logit_variances(self) -> Floats:
        """Return the variance that what is hidden about its learner gives each row's logit."""
        design = self._design
        slope_in_departure = self._start_coefficients.slope_in_departure
        variances, slope_in_ability = self._estimate.uncertainty()

        # Given the ability, all else that is hidden is independent, so its variances add up.
        is_other = design.is_hidden & ~design.is_ability
        of_others = np.where(is_other, variances * slope_in_departure**2, 0.0)
        by_row: Floats = self._linear.squared_slopes @ of_others
        if design.is_ability.any():
            # The ability moves a logit both directly and through the levels.
            total_slope = self._linear.slopes @ (slope_in_ability * slope_in_departure)
            of_ability = variances[design.is_ability][design.log.learner[self._rows]]
            by_row += total_slope**2 * of_ability
        return by_row

    def _step(self, chance: Floats) -> Floats:
        """Return the step from the start to about where `linear_objective` is least."""
        curvature = self._curvature(chance)
        # A course may have as many items as answers. Rare ones hardly bear on the rest, so they are
        # left out of the search, and then take a Newton step of their own.
        is_item = np.pad(self._design.scope == "item", (len(self._design.unknowns), 0))
        is_rare = is_item & (curvature < _RARE * self._prior_precision)
        point = self._search(~is_rare, curvature)
        _, gradient = self.linear_objective(point)
        point[is_rare] -= (gradient / curvature)[is_rare]
        return np.asarray(point - self.start)

    def _search(self, is_free: Flags, curvature: Floats) -> Floats:
        """Return the point that L-BFGS-B reaches by moving only what `is_free`.

        It searches in units in which every curvature is 1, which saves most of its iterations.
        """
        free = np.flatnonzero(is_free)
        unit = curvature[free] ** -0.5
        low, high = self._limits()
        point = self.start.copy()

        def objective_in_units(position: Floats) -> tuple[float, Floats]:
            point[free] = position * unit
            objective, gradient = self.linear_objective(point)
            return objective, gradient[free] * unit

        found = minimize(
            objective_in_units,
            point[free] / unit,
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(low[free] / unit, high[free] / unit),
            options={"maxiter": _MOST_ITERATIONS, "maxcor": 5, "ftol": 1e-9},
        )
        point[free] = (unit * found.x).clip(low[free], high[free])
        return point

    def _limits(self) -> tuple[Floats, Floats]:
        """Return the lowest and highest point. A mean moves by at most its scale in one round."""
        design = self._design
        means = self._estimate.means
        low = np.maximum(design.each("low"), means - design.each("scale"))
        high = np.minimum(design.each("high"), means + design.each("scale"))
        unlimited = np.full(len(design.owner), np.inf)
        return np.concatenate([low, -unlimited]), np.concatenate([high, unlimited])

    def _curvature(self, chance: Floats) -> Floats:
        """Return roughly the objective's second derivative in each entry of the start."""
        coefficients = self._start_coefficients
        in_coefficient = self._linear.squared_slopes.T @ self._curvature_in_logits(chance)
        in_mean = np.bincount(self._design.owner, in_coefficient * coefficients.slope_in_mean**2)
        in_departure = in_coefficient * coefficients.slope_in_departure**2
        return np.asarray(np.concatenate([in_mean, in_departure]) + self._prior_precision)

    def _curvature_in_logits(self, chance: Floats) -> Floats:
        """Return the objective's second derivative in each row's logit."""
        return np.asarray(self._weights * self._shrink * chance * (1 - chance))

    def _estimate_at(self, point: Floats, chance: Floats) -> Estimate:
        """Return the estimate at a point, whose posterior's precision is the curvature there."""
        design = self._design
        slopes = self._linear.slopes
        in_logit = self._curvature_in_logits(chance)
        slope_in_departure = self._coefficients_at(point).slope_in_departure
        information = self._linear.squared_slopes.T @ in_logit * slope_in_departure**2

        # The posterior leaves out how the levels on one item are tied to each other. Sharing each
        # row's coupling out among its skills keeps the precision positive definite all the same.
        skills_in_row = np.diff(design.log.row_starts)[self._rows]
        slope_in_ability = slopes @ np.where(design.is_ability, slope_in_departure, 0.0)
        shared_slope = slope_in_ability / np.sqrt(skills_in_row)
        coupling = slopes.T @ (in_logit * shared_slope) * slope_in_departure

        count = len(design.unknowns)
        return replace(
            self._estimate,
            means=point[:count].clip(design.each("low"), design.each("high")),
            departures=point[count:],
            information=information / self._copies,
            coupling=np.where(design.is_level, coupling, 0.0) / self._copies,
        )

    def _coefficients_at(self, point: Floats) -> Coefficients:
        count = len(self._design.unknowns)
        return self._design.coefficients(means=point[:count], departures=point[count:])
