"""This module fits the keys of `ResponseTimes` to a log, given each answer's fitted chance.

The logarithm of a response time is that of its median, plus the learner's slowness, plus noise.
That is a regression with a random intercept for each learner. It is solved by generalised least
squares, in turns with the estimates of the two spreads.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit

from teachenv.fitting.estimate import Estimate
from teachenv.fitting.trial_lengths import trial_lengths
from teachenv.scenarios.response_times import ResponseTimes
from teachenv.support.arrays import Flags, Floats, Ints

#: With fewer timed answers than this, or trials of one sort, their keys keep their defaults.
_LEAST_TIMED = 30
_LEAST_OF_SORT = 10
#: A time this many times longer or shorter than the log's median is left out, since the learner
#: was away, or hit a key by accident.
_FURTHEST_FROM_MEDIAN = 20.0
_TURNS = 3
#: A scenario takes no longer time, and no wider spread.
_LONGEST = 3600.0
_WIDEST_SPREAD = 3.0
#: The keys that the regression finds, and the highest value of each.
_HIGHEST = {
    "quickest_seconds": _LONGEST,
    "hesitation_seconds": _LONGEST,
    "hesitation_slope": 10.0,
    "wrong_seconds": _LONGEST,
}
_LOWEST = 1e-3


class TimedAnswers(NamedTuple):
    """These are the answers whose response times are fitted, with an entry for each in a field."""

    learner: Ints
    chance: Floats
    correct: Flags
    seconds: Floats
    #: How often the answer counts, which is once unless the log is resampled.
    weight: Floats


def time_settings(estimate: Estimate, weights: Floats) -> dict[str, float]:
    """Return the keys that say how long a deck's trials take, or none if the log cannot tell.

    Args:
        weights: how often each row of the log counts.
    """
    design = estimate.design
    log = design.log
    is_counted = (weights > 0) & ~_is_far_out(log.seconds)
    is_timed = design.scored & (log.seconds > 0) & is_counted
    if is_timed.sum() < _LEAST_TIMED:
        return {}
    coefficients = design.coefficients(estimate.means, estimate.departures).values
    with np.errstate(all="ignore"):  # A first meeting has no chance under some kinds.
        chance = expit(design.values(coefficients).logits(log))
    columns = log.learner, chance, log.correct, log.seconds, weights
    answers = TimedAnswers._make(column[is_timed] for column in columns)
    times, slowness = fit_response_times(answers, log.learners)
    settings = times.model_dump(include={*_HIGHEST, "slowness_spread", "seconds_spread"})

    # What is left of a trial after the mean response is feedback, so that whole trials come out
    # as long as the log's. That includes the typing, and the responses that were not measured.
    mean_factor = np.exp(slowness[log.learner] + times.seconds_spread**2 / 2)
    mean_response = mean_factor * times.median(chance, log.correct, log.is_study)
    lengths = trial_lengths(log, mean_response)
    is_known = np.isfinite(lengths) & is_counted
    sorts = {
        "right_feedback_seconds": is_known & log.correct,
        "wrong_feedback_seconds": is_known & ~log.correct & ~log.is_study,
    }
    for key, rows in sorts.items():
        if rows.sum() >= _LEAST_OF_SORT:
            feedback = np.average((lengths - mean_response)[rows], weights=weights[rows])
            settings[key] = np.clip(feedback, 0, _LONGEST)
    studies = is_known & log.is_study
    if studies.sum() >= _LEAST_OF_SORT:
        study_seconds = np.average((lengths / mean_factor)[studies], weights=weights[studies])
        settings["study_seconds"] = min(study_seconds, _LONGEST)
    return {key: round(float(value), 3) for key, value in settings.items()}


def fit_response_times(answers: TimedAnswers, learners: int) -> tuple[ResponseTimes, Floats]:
    """Return the response times that fit some answers, and each learner's likeliest slowness."""
    median = float(np.median(answers.seconds))
    log_seconds = np.log(answers.seconds)
    no_studies = np.zeros(len(log_seconds), np.bool_)
    groups = _Learners(answers.learner, answers.weight, learners)

    def residuals(values: Floats) -> Floats:
        medians = _with_values(values).median(answers.chance, answers.correct, no_studies)
        return np.asarray(log_seconds - np.log(medians))

    def whitened_residuals(values: Floats) -> Floats:
        return groups.whitened(residuals(values))

    highest = np.array(list(_HIGHEST.values()))
    values = np.clip([median / 2, median / 2, 0.3, 2 * median], _LOWEST, highest)
    for _ in range(_TURNS):
        groups.find_spreads(residuals(values))
        values = least_squares(
            whitened_residuals, values, bounds=(_LOWEST, highest), x_scale=values, ftol=1e-6
        ).x
    groups.find_spreads(residuals(values))
    spreads = {
        "slowness_spread": min(groups.between**0.5, _WIDEST_SPREAD),
        "seconds_spread": min(groups.within**0.5, _WIDEST_SPREAD),
    }
    return _with_values(values).model_copy(update=spreads), groups.slowness(residuals(values))


def _is_far_out(seconds: Floats) -> Flags:
    """Return whether each response time was measured, and is too far from the rest to count."""
    measured = seconds[seconds > 0]
    median = np.median(measured) if len(measured) else np.nan
    is_too_short = (seconds > 0) & (seconds < median / _FURTHEST_FROM_MEDIAN)
    return np.asarray(is_too_short | (seconds > median * _FURTHEST_FROM_MEDIAN))


def _with_values(values: Floats) -> ResponseTimes:
    return ResponseTimes().model_copy(update=dict(zip(_HIGHEST, values.tolist(), strict=True)))


class _Learners:
    """This splits residuals into what each learner's have in common, and the rest."""

    def __init__(self, learner: Ints, weight: Floats, learners: int) -> None:
        self._learner = learner
        self._weight = weight
        self._answers = np.bincount(learner, minlength=learners)
        self._totals = np.bincount(learner, weight, learners)
        #: The variances of ln(time) between learners, and within one.
        self.between = 0.0
        self.within = 0.0

    def find_spreads(self, residuals: Floats) -> None:
        """Estimate the two variances, by an analysis of variance."""
        is_there = self._answers > 0
        answers = self._answers[is_there]
        copies = self._totals[is_there] / answers
        means = self._means(residuals)
        squares = self._weight @ (residuals - means[self._learner]) ** 2
        freedom = copies @ (answers - 1)
        if len(answers) == 1 or not freedom:  # The two spreads cannot be told apart.
            self.within = float(np.average(residuals**2, weights=self._weight))
            return
        self.within = float(squares / freedom)
        excess = means[is_there] ** 2 - self.within / answers
        self.between = max(float(np.average(excess, weights=copies)), 0.0)

    def whitened(self, residuals: Floats) -> Floats:
        """Return residuals whose plain sum of squares is the generalised one."""
        share = 1 - np.sqrt(1 - self._reliability())
        shared = (share * self._means(residuals))[self._learner]
        return np.asarray(np.sqrt(self._weight) * (residuals - shared))

    def slowness(self, residuals: Floats) -> Floats:
        """Return each learner's mean residual, shrunk towards 0 as far as it may be noise."""
        return self._reliability() * self._means(residuals)

    def _reliability(self) -> Floats:
        """Return the share of the variance of each learner's mean that is their slowness."""
        signal = self._answers * self.between
        return np.asarray(signal / np.maximum(signal + self.within, 1e-12))

    def _means(self, residuals: Floats) -> Floats:
        sums = np.bincount(self._learner, self._weight * residuals, len(self._totals))
        return np.asarray(sums / np.maximum(self._totals, 1e-12))
