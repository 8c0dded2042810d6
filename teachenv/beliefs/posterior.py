"""A Gaussian belief about the hidden numbers of some learners, updated after each answer.

A learner has P numbers of their own, such as an ability, and Q for each skill, such as a level.
Given the learner's own, the skills' are taken to be independent, each with a mean that is linear in
them. That is exact for items with one skill, and an answer then costs only the skills of its item.
The update is assumed density filtering, with the sigmoid taken for a probit.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from teachenv.beliefs.evidence import Evidence
from teachenv.beliefs.prior import Prior
from teachenv.support.arrays import Floats, Ints
from teachenv.support.compiled import inlined, kernel

#: The mean of sigmoid(x), for x ~ N(m, v), is very near sigmoid(m / sqrt(1 + PROBIT * v)).
PROBIT = math.pi / 8


class Logits(NamedTuple):
    """What is believed of some logits."""

    mean: Floats
    variance: Floats

    def chance(self) -> Floats:
        """Return the chance of a right answer, averaged over what each logit could be."""
        chance: Floats = expit(self.mean / np.sqrt(1 + PROBIT * self.variance))
        return chance


class Posterior(NamedTuple):
    """It covers L learners and C cells, where a cell is one skill of one learner."""

    learner_mean: Floats  # (L, P)
    learner_covariance: Floats  # (L, P, P)
    skill_mean: Floats  # (C, Q) if the learner's own numbers were all 0
    skill_slope: Floats  # (C, Q, P) how that mean moves with them
    skill_covariance: Floats  # (C, Q, Q) given them
    offsets: Floats  # (P + Q,) as in the prior

    @classmethod
    def start(cls, prior: Prior, learners: int, cells: int) -> "Posterior":
        """Return the belief before any answer."""
        p = len(prior.of_learner)
        q = len(prior.of_skill)
        return cls(
            learner_mean=np.zeros((learners, p)),
            learner_covariance=np.eye(p)[None].repeat(learners, axis=0),
            skill_mean=np.zeros((cells, q)),
            skill_slope=np.zeros((cells, q, p)),
            skill_covariance=np.eye(q)[None].repeat(cells, axis=0),
            offsets=prior.offsets,
        )

    def copy(self) -> "Posterior":
        return Posterior(*(array.copy() for array in self))

    def learn(self, evidence: Evidence, scores: Floats) -> Logits:
        """Update from each answer in turn, and return what was believed just before each.

        A score is 1 for a right answer and 0 for a wrong one. NaN teaches nothing.
        """
        asked = evidence.questions
        found = _filter(
            *self,
            asked.learner,
            asked.row,
            asked.cell,
            evidence.logit,
            asked.item_variance,
            evidence.slopes,
            scores,
            evidence.guess,
            evidence.level_drift,
        )
        return Logits(*found)

    def predict(self, evidence: Evidence) -> Logits:
        """Return what is believed of the logits of some questions."""
        return self.learn(evidence, np.full(len(evidence.logit), np.nan))

    def means(self) -> tuple[Floats, Floats]:
        """Return the means, as (L, P) and (L, skills, Q), if every learner has all the skills."""
        learners, p = self.learner_mean.shape
        cells, q = self.skill_mean.shape
        shape = learners, cells // learners, q
        by_learner = self.skill_slope.reshape(*shape, p) * self.learner_mean[:, None, None]
        return self.learner_mean.copy(), self.skill_mean.reshape(shape) + by_learner.sum(axis=3)

    def mean_offsets(self) -> tuple[Floats, Floats]:
        """Return what the means add to each learner's logits, as (L,), and to each skill's too."""
        return _mean_offsets(self.learner_mean, self.skill_mean, self.skill_slope, self.offsets)


@kernel
def _mean_offsets(
    learner_mean: Floats, skill_mean: Floats, skill_slope: Floats, offsets: Floats
) -> tuple[Floats, Floats]:
    """Do it in one call, since the simulator asks after every answer."""
    cells, q, p = skill_slope.shape
    learners = len(learner_mean)
    skills = cells // learners
    abilities = np.zeros(learners)
    levels = np.zeros((learners, skills))
    for learner in range(learners):
        for i in range(p):
            abilities[learner] += offsets[i] * learner_mean[learner, i]
        for skill in range(skills):
            cell = learner * skills + skill
            for j in range(q):
                mean = skill_mean[cell, j]
                for i in range(p):
                    mean += skill_slope[cell, j, i] * learner_mean[learner, i]
                levels[learner, skill] += offsets[p + j] * mean
    return abilities, levels


@kernel
def _filter(
    learner_mean: Floats,
    learner_covariance: Floats,
    skill_mean: Floats,
    skill_slope: Floats,
    skill_covariance: Floats,
    offsets: Floats,
    learners: Ints,
    rows: Ints,
    cells: Ints,
    logits: Floats,
    item_variances: Floats,
    slopes: Floats,
    scores: Floats,
    guess: float,
    level_drift: float,
) -> tuple[Floats, Floats]:
    _, q, p = skill_slope.shape
    means = np.empty(len(learners))
    variances = np.empty(len(learners))
    by_learner = np.empty(p)  # The logit's slope in the learner's numbers, through the skills' too.
    with_learner = np.empty(p)  # Its covariance with them.
    with_skill = np.empty(q)  # Its covariance with a skill's numbers, given the learner's.
    end = 0
    for n, learner in enumerate(learners):
        start = end
        while end < len(rows) and rows[end] == n:
            end += 1

        # Predict the logit.
        mean = logits[n]
        variance = item_variances[n]
        for i in range(p):
            by_learner[i] = offsets[i]
        for pair in range(start, end):
            cell = cells[pair]
            for i in range(p):
                by_learner[i] += slopes[pair, i]
            for j in range(q):
                slope = offsets[p + j] + slopes[pair, p + j]
                mean += slope * skill_mean[cell, j]
                for i in range(p):
                    by_learner[i] += slope * skill_slope[cell, j, i]
                for k in range(q):
                    other_slope = offsets[p + k] + slopes[pair, p + k]
                    variance += slope * skill_covariance[cell, j, k] * other_slope
        learner_part = 0.0
        learner_variance = 0.0
        for i in range(p):
            with_learner[i] = 0.0
            for k in range(p):
                with_learner[i] += learner_covariance[learner, i, k] * by_learner[k]
            learner_part += by_learner[i] * learner_mean[learner, i]
            learner_variance += by_learner[i] * with_learner[i]
        means[n] = mean + learner_part
        variances[n] = variance + learner_variance
        if math.isnan(scores[n]):
            continue

        # Find the slope and the curvature of the answer's log likelihood in the logit's mean.
        shrink = 1 / math.sqrt(1 + PROBIT * variances[n])
        chance = 1 / (1 + math.exp(-shrink * means[n]))
        pull = shrink * (scores[n] - chance)
        curvature = shrink**2 * chance * (1 - chance)
        if guess > 0:  # A right answer then counts only as far as it was recalled.
            was_recalled = chance / (guess + (1 - guess) * chance)
            if_right = (1 - guess) * was_recalled * (1 - chance)
            pull = shrink * (scores[n] * if_right - (1 - scores[n]) * chance)
            curvature *= (1 - guess) * was_recalled

        # Update the learner's numbers, and then each skill's given those.
        for i in range(p):
            learner_mean[learner, i] += with_learner[i] * pull
            for k in range(p):
                learner_covariance[learner, i, k] -= with_learner[i] * with_learner[k] * curvature
        given_learner = 1 / (1 - curvature * learner_variance)
        for pair in range(start, end):
            cell = cells[pair]
            for j in range(q):
                with_skill[j] = 0.0
                for k in range(q):
                    slope = offsets[p + k] + slopes[pair, p + k]
                    with_skill[j] += skill_covariance[cell, j, k] * slope
            for j in range(q):
                gain = with_skill[j] * given_learner
                skill_mean[cell, j] += gain * (pull + curvature * learner_part)
                for i in range(p):
                    skill_slope[cell, j, i] -= gain * curvature * by_learner[i]
                for k in range(q):
                    skill_covariance[cell, j, k] -= gain * curvature * with_skill[k]
            if level_drift > 0:
                _drift(skill_mean[cell], skill_slope[cell], skill_covariance[cell], 1 - level_drift)
    return means, variances


@inlined
def _drift(mean: Floats, slope: Floats, covariance: Floats, kept: float) -> None:
    """Move a skill's first number, which is its level, part of the way back to the prior."""
    mean[0] *= kept
    for i in range(slope.shape[1]):
        slope[0, i] *= kept
    for j in range(len(mean)):
        covariance[0, j] *= kept
        covariance[j, 0] *= kept
    covariance[0, 0] += 1 - kept**2
