"""The solver fits any kind of student as a hierarchical model, by Gaussian variational Bayes.

**The model.** Unknown u has a mean m_u and a spread s_u. Each of its coefficients j departs from
the mean by d_j ~ N(0, s_u^2). The student model's equations turn the coefficients into a logit z_n
for each answer n, which is right with the chance sigmoid(z_n).

**The objective.** Over the means, within their bounds, and the departures, the solver minimises

    sum_n w_n [ln(1 + exp(k_n z_n)) / k_n - y_n z_n]     the expected log loss
    + sum_j c_j d_j^2 / (2 s_u^2)                        the prior on the departures
    + sum_u (m_u - start_u)^2 / (2 (3 scale_u)^2)        a vague prior on the means

where y_n is the outcome, and k_n = 1 / sqrt(1 + pi v_n / 8). The weights w_n and c_j say how often
an answer and a coefficient count, which is once unless the log is split or resampled.

Skills and items get their likeliest departures. Those of learners keep a Gaussian posterior, which
gives z_n the variance v_n, and the first sum is close to the log loss averaged over it. That is
what stops a weak learner's failures being put down to their extra practice. The objective is thus
the negative of the evidence lower bound, less the terms that hold only variances and spreads.

**The method.** Each round takes three steps:

1. With the variances and spreads fixed, it lowers the objective (`Round`, in solver_round.py).
2. It sets the posterior's precision to the objective's curvature at the new point.
3. It moves the spreads towards those that make the answers likeliest (`Estimate.spread_changes`).

**Convergence.** A fit has converged when a round gains less than 2e-5 for each answer, or 0.1 in
all. That is a local optimum, since most models are not linear. It has not converged if it is still
gaining after 40 rounds, or if it is stuck: the slopes promise a large gain, but no step gives any.
"""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from teachenv.fitting.estimate import Estimate
from teachenv.fitting.solver_round import Round
from teachenv.fitting.unknowns import HIDDEN_SCOPES
from teachenv.support.arrays import Floats

_MOST_ROUNDS = 40
#: A round that gains less than either of these is the last.
_LEAST_GAIN_PER_ANSWER = 2e-5
_LEAST_GAIN = 0.1
#: A kink in a model's equations may hide a little gain. So many times the least is too much.
_STUCK = 50
#: A spread moves by its update times a pace, which starts at the first and stays below the second.
_FIRST_PACE = 1.5
_FASTEST_PACE = 2


def solve(
    estimate: Estimate, weights: Floats, roughness: float = 1.0, is_resample: bool = False
) -> Estimate:
    """Return the estimate that rounds of improvement lead to. It says whether it `has_converged`.

    Args:
        estimate: where to start.
        weights: how often each row of the log counts.
        roughness: multiplies the least gain, so a larger one stops sooner.
        is_resample: keep the spreads of skills and items, which repeated rows would inflate.
    """
    design = estimate.design
    copies = design.copies(weights)
    weights = weights * design.scored
    fits_spread = np.isin(design.each("scope"), HIDDEN_SCOPES) | (not is_resample)
    least_gain = roughness * max(_LEAST_GAIN_PER_ANSWER * weights.sum(), _LEAST_GAIN)
    pace = np.full(len(design.unknowns), _FIRST_PACE)
    last_changes = np.zeros(len(design.unknowns))

    # One thread is faster at this size, and keeps the sums in one order. A trial step may
    # overflow a model's equations, and is then halved.
    with threadpool_limits(1), np.errstate(all="ignore"):
        if not estimate.information.any():  # One round from afar says little about the spreads.
            estimate = Round(estimate, weights, copies).result().estimate
        for _ in range(_MOST_ROUNDS):
            estimate, gain, missed_gain = Round(estimate, weights, copies).result()

            changes, gains_of_spreads = estimate.spread_changes(copies)
            # The update tends either to creep or to swing, so the pace adapts.
            has_swung = changes * last_changes < 0
            pace = np.where(has_swung, pace / 2, np.minimum(1.1 * pace, _FASTEST_PACE))
            factors = np.where(fits_spread, np.exp(pace * changes), 1.0)
            estimate = replace(estimate, spreads=estimate.spreads * factors)
            last_changes = changes

            if gain + gains_of_spreads[fits_spread].sum() < least_gain:
                return replace(estimate, has_converged=bool(missed_gain < _STUCK * least_gain))
    return replace(estimate, has_converged=False)
