"""DAS3H (Choffin et al.): a logistic model over counts of attempts and wins in time windows.

logit = ability - difficulty + sum over the item's skills of strength
strength = easiness + sum over windows of
           win_weight * ln(1 + wins) + attempt_weight * ln(1 + attempts)
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from teachenv.students.memory import Memory
from teachenv.support.arrays import Counts, Flags, Floats, Ints
from teachenv.support.compiled import inlined, kernel, leaf

# An event leaves a window when its age equals it, even if 8.2 - 1.2 rounds below 7.
AGE_TOLERANCE = 1e-9
WIN, ATTEMPT = 0, 1


class Das3hParameters(NamedTuple):
    ability: Floats  # (B,) alpha
    run: Ints  # (B,) each student's row in the arrays below
    easiness: Floats  # (R, K) beta
    weights: Floats  # (R, K, W, 2) theta, for WIN and ATTEMPT
    windows: Floats  # (W,) in days


class Das3h(Memory):
    """Keeps running totals for each day with practice, so a window's count is a difference."""

    def __init__(self, parameters: Das3hParameters, practice_days: int, most_attempts: int) -> None:
        self.parameters = parameters
        self._strength = parameters.easiness[parameters.run]
        # Row d holds the totals before practice day d; row `_days_used` holds those of now.
        self._totals = np.zeros((practice_days + 1, *self._strength.shape, 2), np.int32)
        self._days = np.empty(practice_days)
        self._days_used = 0
        self._day = -math.inf
        self._starts = np.zeros(len(parameters.windows), np.int64)
        self._scratch = np.empty((1, len(parameters.windows) + 1), np.int64)
        self._log1p = np.log1p(np.arange(most_attempts + 2))
        self._strength_is_stale = False
        self._has_practised_today = False

    def advance(self, day: float) -> None:
        if day != self._day:
            self._day = day
            self._strength_is_stale = True
            self._has_practised_today = False

    def practise(self, skills: Counts, correct: Flags) -> None:
        used = self._days_used
        if not self._has_practised_today:
            self._has_practised_today = True
            self._days[used] = self._day
            self._totals[used + 1] = self._totals[used]
            self._days_used = used = used + 1
        _, run, easiness, weights, _ = self.parameters
        _practise(
            run, easiness, weights, self._totals, used, self._log1p, self._starts,
            skills, correct, self._strength,
        )  # fmt: skip

    def p_correct(self, skills: Counts, difficulty: Floats) -> Floats:
        chance = np.empty(len(skills))
        _p_correct(self.parameters.ability, difficulty, self.strength, skills, chance)
        return chance

    def chance(self, strength: Floats, difficulty: Floats) -> Floats:
        chance: Floats = expit((self.parameters.ability - difficulty)[:, None] + strength)
        return chance

    def recall_now(self, difficulty: Floats) -> Floats:
        recall = np.empty(self._strength.shape)
        _recall_now(self.parameters.ability, difficulty, self.strength, recall)
        return recall

    def recall(self, days: Floats, difficulty: Floats) -> Floats:
        recall = np.empty((len(difficulty), len(days), self._strength.shape[1]))
        _recall(
            *self.parameters, self._totals, self._days, self._days_used, self._log1p,
            days, difficulty, self._scratch[0], recall,
        )  # fmt: skip
        return recall

    def forecast(
        self, days: Floats, weight: float, difficulty: Floats, skills: Counts, out: Floats
    ) -> None:
        if len(days) > len(self._scratch):
            self._scratch = np.empty((len(days), self._scratch.shape[1]), np.int64)
        _forecast(
            *self.parameters, self._totals, self._days, self._days_used, self._log1p,
            self._day, days, weight, difficulty, skills, self._scratch, out,
        )  # fmt: skip

    def window_counts(self, student: int, days: Floats) -> Counts:
        """(K, T, W, 2) wins and attempts that each window will hold on each coming day."""
        ages = days[:, None] - self._days[: self._days_used]
        starts = (~inside_windows(ages, self.parameters.windows)).sum(axis=1)
        counts = self._totals[self._days_used, student] - self._totals[starts, student]
        return np.ascontiguousarray(counts.transpose(2, 0, 1, 3))

    @property
    def strength(self) -> Floats:
        if self._strength_is_stale:
            _, run, easiness, weights, windows = self.parameters
            _refresh_strength(
                run, easiness, weights, windows, self._totals, self._days, self._days_used,
                self._log1p, self._day, self._starts, self._strength,
            )  # fmt: skip
            self._strength_is_stale = False
        return self._strength

    @property
    def ability(self) -> Floats:
        return self.parameters.ability

    @property
    def skill_parameters(self) -> Floats:
        _, run, easiness, weights, _ = self.parameters
        parts = (easiness[..., None], weights[..., WIN], weights[..., ATTEMPT])
        return np.concatenate(parts, axis=2)[run]


def inside_windows(ages: Floats, windows: Floats) -> Flags:
    """(..., W) whether an event of each age counts in each window."""
    return ages[..., None] < windows - AGE_TOLERANCE


@inlined
def _sigmoid(logit: float) -> float:
    return 1.0 / (1.0 + math.exp(-logit))


@inlined
def _window_starts(windows: Floats, days: Floats, used: int, day: float, out: Ints) -> None:
    """For each window, the first practice day that it still holds on `day`."""
    for w in range(len(windows)):
        low, high = 0, used
        while low < high:
            middle = (low + high) // 2
            if day - days[middle] < windows[w] - AGE_TOLERANCE:
                high = middle
            else:
                low = middle + 1
        out[w] = low


@inlined
def _trace(
    weights: Floats, totals: Counts, used: int, log1p: Floats, starts: Ints, b: int, r: int, k: int
) -> float:
    """What practice adds to the strength of skill k (the paper's h)."""
    trace = 0.0
    wins, attempts = totals[used, b, k, WIN], totals[used, b, k, ATTEMPT]
    for w in range(weights.shape[2]):
        start = np.uint64(starts[w])
        if starts[w] < used:
            trace += weights[r, k, w, WIN] * log1p[np.uint64(wins - totals[start, b, k, WIN])]
            trace += (
                weights[r, k, w, ATTEMPT]
                * log1p[np.uint64(attempts - totals[start, b, k, ATTEMPT])]
            )
    return trace


@kernel
def counts_before(starts_history: Flags, days: Floats, correct: Flags, windows: Floats) -> Counts:
    """(E, W, 2) what each window held just before each of E logged answers, for fitting.

    The answers are in order of time within each learner's history of a skill.
    """
    counts = np.empty((len(days), len(windows), 2), np.int32)
    wins, starts = np.zeros(len(days) + 1, np.int32), np.empty(len(windows), np.int64)
    first = 0
    for e in range(len(days)):
        first = e if starts_history[e] else first
        _window_starts(windows, days[first:], e - first, days[e], starts)
        for w in range(len(windows)):
            counts[e, w, WIN] = wins[e] - wins[first + starts[w]]
            counts[e, w, ATTEMPT] = e - first - starts[w]
        wins[e + 1] = wins[e] + correct[e]
    return counts


@leaf
def _refresh_strength(
    run: Ints, easiness: Floats, weights: Floats, windows: Floats, totals: Counts, days: Floats,
    used: int, log1p: Floats, day: float, starts: Ints, strength: Floats,
) -> None:  # fmt: skip
    _window_starts(windows, days, used, day, starts)
    for b in range(len(run)):
        r = run[b]
        for k in range(easiness.shape[1]):
            strength[b, k] = easiness[r, k] + _trace(weights, totals, used, log1p, starts, b, r, k)


@leaf
def _practise(
    run: Ints, easiness: Floats, weights: Floats, totals: Counts, used: int, log1p: Floats,
    starts: Ints, skills: Counts, correct: Flags, strength: Floats,
) -> None:  # fmt: skip
    for b in range(len(run)):
        r = run[b]
        for m in range(skills.shape[1]):
            k = skills[b, m]
            if k < 0:
                break
            totals[used, b, k, WIN] += correct[b]
            totals[used, b, k, ATTEMPT] += 1
            strength[b, k] = easiness[r, k] + _trace(weights, totals, used, log1p, starts, b, r, k)


@leaf
def _p_correct(
    ability: Floats, difficulty: Floats, strength: Floats, skills: Counts, out: Floats
) -> None:
    for b in range(len(ability)):
        logit = ability[b] - difficulty[b]
        for m in range(skills.shape[1]):
            if skills[b, m] >= 0:
                logit += strength[b, skills[b, m]]
        out[b] = _sigmoid(logit)


@leaf
def _recall_now(ability: Floats, difficulty: Floats, strength: Floats, out: Floats) -> None:
    for b in range(len(ability)):
        for k in range(strength.shape[1]):
            out[b, k] = _sigmoid(ability[b] - difficulty[b] + strength[b, k])


@leaf
def _recall(
    ability: Floats, run: Ints, easiness: Floats, weights: Floats, windows: Floats,
    totals: Counts, days: Floats, used: int, log1p: Floats, when: Floats, difficulty: Floats,
    starts: Ints, recall: Floats,
) -> None:  # fmt: skip
    for t in range(len(when)):
        _window_starts(windows, days, used, when[t], starts)
        for b in range(len(run)):
            r = run[b]
            for k in range(easiness.shape[1]):
                strength = easiness[r, k] + _trace(weights, totals, used, log1p, starts, b, r, k)
                recall[b, t, k] = _sigmoid(ability[b] - difficulty[b] + strength)


@leaf
def _distinct_days(
    windows: Floats, days: Floats, used: int, now: float, when: Floats, starts: Ints
) -> int:
    """Group the days on which every window holds the same events, and count the groups.

    Each gets a row of `starts`: its window starts (-1 where the window has lost even an answer
    given now), then its number of days.
    """
    groups = 0
    for t in range(len(when)):
        _window_starts(windows, days, used, when[t], starts[groups])
        starts[groups, len(windows)] = 0
        differs = groups == 0
        for w in range(len(windows)):
            if when[t] - now >= windows[w] - AGE_TOLERANCE:
                starts[groups, w] = -1
            differs = differs or starts[groups, w] != starts[groups - 1, w]
        groups += differs
        starts[groups - 1, len(windows)] += 1
    return groups


@leaf
def _forecast(
    ability: Floats, run: Ints, easiness: Floats, weights: Floats, windows: Floats,
    totals: Counts, days: Floats, used: int, log1p: Floats, now: float, when: Floats,
    weight: float, difficulty: Floats, skills: Counts, starts: Ints, out: Floats,
) -> None:  # fmt: skip
    groups = _distinct_days(windows, days, used, now, when, starts)
    for b in range(len(run)):
        r = run[b]
        for m in range(skills.shape[1]):
            k = skills[b, m]
            if k < 0:
                break
            retention = win_gain = failure_gain = 0.0
            for group in range(groups):
                logit = ability[b] - difficulty[b] + easiness[r, k]
                by_attempt = by_win = 0.0
                for w in range(len(windows)):
                    start = starts[group, w]
                    if start < 0:
                        continue
                    wins = np.uint64(totals[used, b, k, WIN] - totals[start, b, k, WIN])
                    tries = np.uint64(totals[used, b, k, ATTEMPT] - totals[start, b, k, ATTEMPT])
                    win_weight, try_weight = weights[r, k, w, WIN], weights[r, k, w, ATTEMPT]
                    logit += win_weight * log1p[wins] + try_weight * log1p[tries]
                    by_win += win_weight * (log1p[wins + np.uint64(1)] - log1p[wins])
                    by_attempt += try_weight * (log1p[tries + np.uint64(1)] - log1p[tries])
                recall, repeats = _sigmoid(logit), starts[group, len(windows)]
                retention += repeats * recall
                win_gain += repeats * (_sigmoid(logit + by_attempt + by_win) - recall)
                failure_gain += repeats * (_sigmoid(logit + by_attempt) - recall)
            out[b, k, 0] = weight * retention
            out[b, k, 1] = weight * win_gain
            out[b, k, 2] = weight * failure_gain
