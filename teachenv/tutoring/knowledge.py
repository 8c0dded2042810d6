"""What one model makes of one learner's answers, kept up answer by answer."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from teachenv.fitting.replay import LEAST_CHANCE
from teachenv.students import posterior
from teachenv.students.memory import checked_state, checked_terms
from teachenv.students.model import Parameters
from teachenv.students.posterior import MEAN, PROBIT, SLOPE, VARIANCE
from teachenv.students.students import Remembered, Students, Uncertainty
from teachenv.support.arrays import Floats, Ints

_DIFFERENCE = 1e-5
_Z_95 = 1.96


@dataclass
class Knowledge:
    """Its size depends on the skills, and not on the answers. See `Remembered`."""

    state: Floats  # (K, P, S) for each of the Estimator's P variants
    last_practised: Floats
    abilities: Floats
    levels: Floats
    surprise: Floats


class Estimator:
    """Reads answers as `predict` and a Belief do. `students` is the average learner.

    Where chances multiply there is no ability or level. The parameters in `spreads` stand in for
    them, through two more variants of the learner, in which they are slightly higher.
    `item_variance` (J + 1,) ends with that of an item which the course lacks.
    """

    def __init__(
        self,
        students: Students,
        test_difficulty: float,
        item_variance: Floats,
        spreads: dict[str, float] | None = None,
        keeps_surprise: bool = False,
    ) -> None:
        self.keeps_surprise = keeps_surprise
        self.students = students
        self._model = students.model
        spreads = spreads or {}
        self._adds_logits = self._model.combines == "logits"
        self._variants = 3 if spreads else 1
        self._parameters = {}
        for name in students.parameters:
            values = students.each(name)[0, :, None].repeat(self._variants, axis=1)
            if name in spreads:
                variant = 1 if name in self._model.student_parameters else 2
                values[:, variant] += _DIFFERENCE * spreads[name]
            self._parameters[name] = values
        unit = float(bool(spreads))
        self._prior = students.uncertainty or Uncertainty(unit, unit, 0.0)
        difficulty = students.item_difficulty[0]
        self._offsets = students.ability[0] - np.append(difficulty, difficulty.mean())
        self._test_offset = students.ability[0] - test_difficulty
        self._noise = item_variance

    def newcomer(self) -> Knowledge:
        skills = self.students.skills
        return Knowledge(
            np.zeros((skills, self._variants, self._model.state_size)),
            np.full(skills, -np.inf),
            posterior.prior(np.array(self._prior.ability), 2),
            posterior.prior(np.full(skills, self._prior.level), 3),
            np.zeros(skills),
        )

    def practise(self, known: Knowledge, skills: Ints, day: float | Floats, correct: bool) -> None:
        state, elapsed, parameters = self._memories(known, skills, day)
        after = checked_state(self._model, state, elapsed, np.full(len(state), correct), parameters)
        known.state = _widened(known.state, after.shape[1])
        known.state[skills] = self._model._shortened(after).reshape(len(skills), self._variants, -1)
        known.last_practised[skills] = day

    def learn(self, known: Knowledge, skills: Ints, item: int, day: float, correct: bool) -> None:
        """From an answer that is not yet practised."""
        if self.students.uncertainty is None and self._variants == 1 and not self.keeps_surprise:
            return
        starts = np.array([0, len(skills)])
        terms = self._terms(*self._memories(known, skills, day))
        linear = self._linear(terms, starts, self._offsets[item : item + 1 or None])
        if self.keeps_surprise:
            ability = known.abilities[0, MEAN]
            levels = known.levels[skills]
            logit = linear[0][0] + ability + (levels[:, MEAN] + ability * levels[:, SLOPE]).sum()
            known.surprise[skills] += correct - (
                expit(logit) if self._adds_logits else terms.prod()
            )
        score = float(correct) if self._adds_logits or terms[:, 0].all() else np.nan
        self._observe(known, skills, starts, np.array([item]), np.array([score]), *linear)

    def chances(self, known: Knowledge, items: Ints, skills: Ints, day: float) -> Floats:
        """(n,) for items with these (n, M) skills, padded with -1."""
        is_listed = skills >= 0
        starts = np.concatenate([[0], is_listed.sum(axis=1).cumsum()])
        skills = skills[is_listed]
        terms = self._terms(*self._memories(known, skills, day))
        linear = self._linear(terms, starts, self._offsets[items])
        return self._observe(known, skills, starts, items, np.full(len(items), np.nan), *linear)

    def logits(self, known: Knowledge, day: float) -> tuple[Floats, Floats]:
        """(K,) the mean and the variance of each skill's logit at the test's difficulty."""
        skills = np.arange(self.students.skills)
        return self._moments(known, skills, self._terms(*self._memories(known, skills, day)))

    def logits_after(
        self, known: Knowledge, skills: Ints, days: Floats, test: float
    ) -> tuple[Floats, Floats]:
        """(m,) the same at a `test`, after right answers on the (m, n) `days` that are finite."""
        state, _, parameters = self._memories(known, skills, test)
        last = known.last_practised[skills].repeat(self._variants)
        for column in days.repeat(self._variants, axis=0).T:
            rows = np.flatnonzero(column < np.inf)
            own = {name: values[rows] for name, values in parameters.items()}
            elapsed = column[rows] - last[rows]
            correct = np.ones(len(rows), np.bool_)
            after = checked_state(self._model, state[rows], elapsed, correct, own)
            state = _widened(state, after.shape[1])
            state[rows] = self._model._shortened(after)
            last[rows] = column[rows]
        return self._moments(known, skills, self._terms(state, test - last, parameters))

    def mastery(self, known: Knowledge, day: float) -> Floats:
        """(3, K) each skill's recall, and the ends of its 95% interval."""
        mean, variance = self.logits(known, day)
        recall = averaged(mean, variance)
        reach = _Z_95 * np.sqrt(variance)
        low = np.minimum(expit(mean - reach), recall)
        high = np.maximum(expit(mean + reach), recall)
        is_known = np.isfinite(known.last_practised) | self._adds_logits
        return np.where(is_known, [recall, low, high], 0.0)

    def gains(self, known: Knowledge, skills: Ints, day: float, tests: Floats) -> Floats:
        """(2, m) what a wrong and a right answer now add to each skill's recall at the `tests`."""
        size = len(skills) * self._variants
        thrice = np.concatenate([skills] * 3)
        state, elapsed, parameters = self._memories(known, thrice, day)
        correct = np.arange(3 * size) >= 2 * size
        after = checked_state(self._model, state.copy(), elapsed, correct, parameters)
        after[:size] = 0
        elapsed[size:] = 0
        after[:size, : state.shape[1]] = state[:size]
        rows = np.arange(3 * size * len(tests)) % (3 * size)
        waited = (elapsed + (tests - day)[:, None]).ravel()
        terms = self._terms(after[rows], waited, {n: each[rows] for n, each in parameters.items()})
        recall = averaged(*self._moments(known, np.tile(thrice, len(tests)), terms))
        totals = recall.reshape(len(tests), 3, -1).sum(axis=0)
        return np.asarray((totals[1:] - totals[0]) / len(tests))

    def continued(self, known: Knowledge, day: float) -> Students:
        """For a simulation that goes on from `day`."""
        parameters = dict(self.students.parameters)
        ability = known.abilities[0, MEAN]
        if self._adds_logits:
            parameters["ability"] = parameters["ability"] + ability
        if self._adds_logits and "level" in parameters:
            levels = known.levels[:, MEAN] + ability * known.levels[:, SLOPE]
            parameters["level"] = parameters["level"] + levels
        arrays = known.last_practised, known.abilities, known.levels, known.surprise
        past = Remembered(day, known.state[:, 0], *arrays)
        return self.students._replace(parameters=parameters, past=past)

    def _memories(
        self, known: Knowledge, skills: Ints, day: float | Floats
    ) -> tuple[Floats, Floats, Parameters]:
        rows = len(skills) * self._variants
        parameters = {
            name: values.take(skills, axis=0).reshape(rows, *values.shape[2:])
            for name, values in self._parameters.items()
        }
        elapsed = (day - known.last_practised[skills]).repeat(self._variants)
        return known.state.take(skills, axis=0).reshape(rows, -1), elapsed, parameters

    def _terms(self, state: Floats, elapsed: Floats, parameters: Parameters) -> Floats:
        """(m, P) as in Memory."""
        if self._adds_logits:
            return checked_terms(self._model, state, elapsed, parameters)[:, None]
        terms = np.zeros(len(state))
        begun = np.isfinite(elapsed)
        if begun.any():
            own = {name: values[begun] for name, values in parameters.items()}
            terms[begun] = checked_terms(self._model, state[begun], elapsed[begun], own)
        return terms.reshape(-1, self._variants)

    def _linear(self, terms: Floats, starts: Ints, offset: Floats) -> tuple[Floats, Floats, Floats]:
        """(n,) the average learner's logit on each item, and its slopes in ability and levels."""
        if self._adds_logits:
            logit = offset + np.add.reduceat(terms[:, 0], starts[:-1])
            return logit, np.ones(len(logit)), np.ones(len(terms))
        logs = np.log(np.maximum(terms, 1e-300))
        product = (1 - 2 * LEAST_CHANCE) * np.exp(np.add.reduceat(logs[:, 0], starts[:-1]))
        chance = LEAST_CHANCE + product
        by_log = (product / (chance * (1 - chance) * _DIFFERENCE)).repeat(np.diff(starts))
        by_ability, by_level = (by_log * (logs[:, p % self._variants] - logs[:, 0]) for p in (1, 2))
        return np.log(chance / (1 - chance)), np.add.reduceat(by_ability, starts[:-1]), by_level

    def _observe(
        self,
        known: Knowledge,
        skills: Ints,
        starts: Ints,
        items: Ints,
        scores: Floats,
        logit: Floats,
        by_ability: Floats,
        by_level: Floats,
    ) -> Floats:
        return posterior.observe(
            known.abilities,
            known.levels,
            np.zeros(len(items), np.int64),
            logit,
            self._noise[items],
            scores,
            by_ability,
            starts,
            skills,
            by_level,
        )

    def _moments(self, known: Knowledge, skills: Ints, terms: Floats) -> tuple[Floats, Floats]:
        logit, slope, by_level = self._linear(terms, np.arange(len(terms) + 1), self._test_offset)
        ability, variance = known.abilities[0]
        levels = known.levels.take(skills, axis=0)
        slope = slope + by_level * levels[:, SLOPE]
        mean = logit + by_level * levels[:, MEAN] + slope * ability
        return mean, by_level**2 * levels[:, VARIANCE] + slope**2 * variance


def _widened(state: Floats, width: int) -> Floats:
    if width <= state.shape[-1]:
        return state
    return np.concatenate([state, np.zeros((*state.shape[:-1], width - state.shape[-1]))], axis=-1)


def averaged(mean: Floats, variance: Floats) -> Floats:
    chance: Floats = expit(mean / np.sqrt(1 + PROBIT * variance))
    return chance
