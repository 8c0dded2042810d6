"""One way to fit any kind of student: a hierarchical model, solved by variational Bayes.

Each unknown has a mean, and Gaussian departures from it whose spread is fitted too. Departures of
skills and items are set to their likeliest values. Those of learners keep a variance, and the
likelihood is averaged over it: that is what stops a weak learner's failures being put down to
their extra practice.

Each round makes the logits linear in the unknowns, lets SciPy's L-BFGS-B solve that, and then
updates the variances.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.optimize import Bounds, minimize
from threadpoolctl import threadpool_limits

from teachenv.beliefs.posterior import PROBIT
from teachenv.fitting.design import Linear
from teachenv.fitting.estimate import Estimate
from teachenv.fitting.unknowns import HIDDEN
from teachenv.support.arrays import Floats
from teachenv.support.errors import InputError

_MOST_ROUNDS = 40
_STEPS_IN_ROUND = 30
_HALVINGS = 6
#: A round that gains less log likelihood, for each answer or in all, is the last.
_ENOUGH = 2e-5
_LEAST_GAIN = 0.1
#: The prior's spread of a mean about its start, in scales. It settles what the log leaves open.
_VAGUENESS = 3.0


def solve(
    estimate: Estimate, weights: Floats, roughness: float = 1.0, is_resample: bool = False
) -> Estimate:
    """`weights` (N,) says how often each row counts. A `roughness` above 1 stops sooner.

    A resample keeps the spreads of skills and items, which its repeated rows would inflate.
    """
    design = estimate.design
    copies = design.copies(weights)
    weights = weights * design.scored
    is_fitted = np.isin(design.each("scope"), HIDDEN) | (not is_resample)
    enough = roughness * max(_ENOUGH * weights.sum(), _LEAST_GAIN)
    pace = np.full(len(is_fitted), 1.5)
    last_change = np.zeros(len(is_fitted))
    # One thread is faster at this size, and gives the same sums on any machine. A trial step may
    # overflow a model's equations, and is then halved.
    with threadpool_limits(1), np.errstate(all="ignore"):
        if not estimate.information.any():  # One round from afar says little about the spreads.
            estimate, _ = Round(estimate, weights, copies).result()
        for _ in range(_MOST_ROUNDS):
            estimate, gain = Round(estimate, weights, copies).result()
            change, worth = estimate.spread_changes(copies)
            # The update tends either to creep or to swing.
            pace = np.where(change * last_change < 0, pace / 2, np.minimum(1.1 * pace, 2))
            spreads = estimate.spreads * np.exp(pace * change * is_fitted)
            last_change = change
            estimate = replace(estimate, spreads=spreads)
            if gain + worth @ is_fitted < enough:
                return replace(estimate, has_converged=True)
    return replace(estimate, has_converged=False)


class Round:
    """The loss near an estimate, at its variances. A point is the means, then the departures."""

    def __init__(self, estimate: Estimate, weights: Floats, copies: Floats) -> None:
        self._estimate = estimate
        self._design = estimate.design
        self._copies = copies
        design = estimate.design
        self._rows = np.flatnonzero(weights)
        self._weights = weights[self._rows]
        self._score = design.answers.score[self._rows]
        self.start = np.r_[estimate.means, estimate.departures]
        self._numbers, _, by_departure = self._at(self.start)
        self._linear = Linear(*(part[self._rows] for part in design.linear(self._numbers)))
        variances, by_ability = estimate.uncertainty()
        of_levels = variances * by_departure**2 * (design.is_hidden & ~design.is_ability)
        unsure = self._linear.squares @ of_levels
        if design.is_ability.any():
            of_ability = variances[design.is_ability][design.answers.learner[self._rows]]
            unsure += (self._linear.slopes @ (by_ability * by_departure)) ** 2 * of_ability
        self._shrink = 1 / np.sqrt(1 + PROBIT * unsure)
        vague = (_VAGUENESS * design.each("scale")) ** -2.0
        self._precision = np.r_[vague, copies / estimate.spreads[design.owner] ** 2]
        self._centre = np.r_[design.each("start"), np.zeros(len(copies))]

    def result(self) -> tuple[Estimate, float]:
        """A better estimate, and what it gains."""
        before, chance = self._loss(self.start, self._linear.logit)
        step = self._step(chance)
        for _ in range(_HALVINGS):
            with suppress(InputError):  # Outside the range in which the model's equations hold.
                values = self._design.values(self._at(self.start + step)[0])
                logit = values.logits(self._design.answers)[self._rows]
                after, moved = self._loss(self.start + step, logit)
                if after < before:
                    return self._estimate_at(self.start + step, moved), before - after
            step /= 2
        return self._estimate_at(self.start, chance), 0.0

    def linear_loss(self, point: Floats) -> tuple[float, Floats]:
        """With its gradient."""
        numbers, by_mean, by_departure = self._at(point)
        logit, slopes, _ = self._linear
        loss, chance = self._loss(point, logit + slopes @ (numbers - self._numbers))
        slope = slopes.T @ (self._weights * (chance - self._score))
        gradient = np.r_[np.bincount(self._design.owner, slope * by_mean), slope * by_departure]
        return loss, gradient + self._precision * (point - self._centre)

    def _loss(self, point: Floats, logit: Floats) -> tuple[float, Floats]:
        """With the chances, which are averaged over what is hidden."""
        tempered = self._shrink * logit
        tail = np.exp(-np.abs(tempered))
        misfit = (np.maximum(tempered, 0) + np.log1p(tail)) / self._shrink - self._score * logit
        prior = self._precision @ (point - self._centre) ** 2 / 2
        return float(self._weights @ misfit + prior), np.where(tempered > 0, 1, tail) / (1 + tail)

    def _step(self, chance: Floats) -> Floats:
        """Scaling by the curvature saves most of the search."""
        design = self._design
        point = self.start.copy()
        means = self._estimate.means
        _, by_mean, by_departure = self._at(point)
        known = self._linear.squares.T @ self._by_row(chance)
        curvature = np.r_[np.bincount(design.owner, known * by_mean**2), known * by_departure**2]
        curvature += self._precision
        # A course may have as many items as answers. Those that are seen little hardly bear on the
        # rest, so they are left out of the search and take a step of their own.
        is_minor = (curvature < 1.5 * self._precision) & np.pad(
            design.scope == "item", (len(means), 0)
        )
        free = np.flatnonzero(~is_minor)
        scale = curvature[free] ** -0.5
        bounds = np.full((2, len(free)), [[-np.inf], [np.inf]])
        low, high, reach = (design.each(name) for name in ("low", "high", "scale"))
        bounds[:, : len(means)] = np.maximum(low, means - reach), np.minimum(high, means + reach)

        def scaled(moved: Floats) -> tuple[float, Floats]:
            point[free] = moved * scale
            loss, gradient = self.linear_loss(point)
            return loss, gradient[free] * scale

        found = minimize(
            scaled,
            point[free] / scale,
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(*bounds / scale),
            options={"maxiter": _STEPS_IN_ROUND, "maxcor": 5, "ftol": 1e-9},
        )
        point[free] = (scale * found.x).clip(*bounds)
        point[is_minor] -= (self.linear_loss(point)[1] / curvature)[is_minor]
        return np.asarray(point - self.start)

    def _estimate_at(self, point: Floats, chance: Floats) -> Estimate:
        design = self._design
        _, slopes, squares = self._linear
        by_row = self._by_row(chance)
        by_departure = self._at(point)[2]
        means = point[: len(design.unknowns)]
        # The levels on one item are not tied to each other. Sharing its row out keeps that proper.
        sizes = np.diff(design.answers.row_starts)[self._rows]
        shared = slopes @ (design.is_ability * by_departure) / np.sqrt(sizes)
        return replace(
            self._estimate,
            means=means.clip(design.each("low"), design.each("high")),
            departures=point[len(means) :],
            information=squares.T @ by_row * by_departure**2 / self._copies,
            coupling=slopes.T @ (by_row * shared) * by_departure * design.is_level / self._copies,
        )

    def _by_row(self, chance: Floats) -> Floats:
        """The loss's curvature in each logit."""
        return np.asarray(self._weights * self._shrink * chance * (1 - chance))

    def _at(self, point: Floats) -> tuple[Floats, Floats, Floats]:
        count = len(self._design.unknowns)
        return self._design.numbers(point[:count], point[count:])
