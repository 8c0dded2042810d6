"""The fast paths of the spaced student. Tests hold them equal to the equations in spaced.py."""

import math

import numpy as np

from teachenv.students.das3h_kernels import to_chances
from teachenv.students.log_recall import log_recall
from teachenv.students.memory import Day, Memory
from teachenv.students.model import Parameters
from teachenv.students.practices import Practices
from teachenv.students.spaced import TIME_SCALES, Spaced
from teachenv.students.students import Students
from teachenv.support.arrays import Counts, Flags, Floats, Ints
from teachenv.support.compiled import inlined, kernel, leaf

_TRACES = len(TIME_SCALES)


class SpacedMemory(Memory):
    """Keeps each trace as it is now. All those on one clock fade by the same factors."""

    _adds_logits = True

    def __init__(self, students: Students, practice_days: int, most_attempts: int) -> None:
        assert isinstance(students.model, Spaced)
        self._rates = students.model.saturation, students.model.spacing
        self._weights = students.model.weights
        self.model = students.model
        self._ability = students.ability
        self._strength = students.each("easiness") + students.each("level")
        self._shape = len(students.run), students.skills
        self._base = self._strength.flatten()
        self._learnability = students.each("learnability").ravel()
        self._traces = np.zeros((len(self._base), _TRACES))
        self._day = -math.inf

    def resume(self, state: Floats, last_practised: Floats, day: Day) -> None:
        elapsed = self._of_cells(day, np.arange(len(state))) - last_practised
        self._traces = state * np.exp(-elapsed[:, None] / TIME_SCALES)
        self._day = day
        self._strength = self._strengths(self._weights[None, None])[0]

    def advance(self, day: Day) -> None:
        if not self._is_now(day):
            fading = np.exp(np.reshape(self._day - day, (-1, 1)) / TIME_SCALES)
            strength = _fade(self._traces, self._base, self._learnability, self._weights, fading)
            self._strength = strength.reshape(self._shape)
            self._day = day

    def practise(
        self,
        skills: Counts,
        correct: Flags,
        is_past: bool = False,
        is_study: bool | Flags = False,
        seconds: Floats | None = None,
    ) -> None:
        self._add(*self._gains(skills))

    def _add(self, cells: Ints, gains: Floats) -> None:
        """Add to each trace of some cells."""
        _practise(
            self._traces,
            self._base,
            self._learnability,
            self._weights,
            cells,
            gains,
            self._strength.reshape(-1),
        )

    def shift(self, ability: Floats, levels: Floats, level_name: str | None) -> None:
        self._ability = self._ability + ability
        self._base += levels.ravel()
        self._strength += levels

    def p_correct(self, skills: Counts, difficulty: Floats) -> Floats:
        logits = self._ability - difficulty
        _add_strengths(self._strength, skills, logits)
        return _to_chances(logits)

    def recall(self, days: Floats, difficulty: Floats) -> Floats:
        is_now = len(days) == 1 and self._is_now(days[0])
        strengths = self._strength[None] if is_now else self._strengths(self._readouts(days))
        return self._chance(strengths, difficulty)

    def forecast(
        self,
        days: Floats,
        weight: float,
        difficulty: Floats,
        skills: Counts,
        out: Floats,
        present: Floats,
        is_log_recall: bool = False,
    ) -> None:
        self._forecast(*self._gains(skills), days, weight, difficulty, out, present, is_log_recall)

    def _forecast(
        self,
        cells: Ints,
        gains: Floats,
        days: Floats,
        weight: float,
        difficulty: Floats,
        out: Floats,
        present: Floats,
        is_log_recall: bool,
    ) -> None:
        """Do what `forecast` does, for an answer that adds `gains` to the traces of `cells`."""
        logits = np.empty((1 + 2 * len(days), len(cells)))
        _coming_logits(
            self._traces,
            self._base,
            self._learnability,
            self._readouts(days),
            cells,
            gains,
            self._ability - difficulty,
            self._strength,
            logits,
        )
        chances = _to_chances(logits)
        if is_log_recall:
            chances[1:] = log_recall(chances[1:])
        _store_forecast(chances, cells, weight, out.reshape(-1, 3), present.reshape(-1))

    def _gains(self, skills: Counts) -> tuple[Ints, Floats]:
        """Return the listed cells, and what a practice now would add to each of their traces."""
        cells = np.empty(skills.size, np.int64)
        exponents = np.empty((skills.size, _TRACES))
        count = _list_exponents(self._traces, *self._rates, skills, cells, exponents)
        return cells[:count], np.exp(exponents[:count], out=exponents[:count])

    def _chance(self, terms: Floats, difficulty: Floats) -> Floats:
        return _to_chances((self._ability - difficulty)[:, None] + terms)

    def _terms_now(self) -> Floats:
        return self._strength

    def _readouts(self, days: Floats) -> Floats:
        """Return what a unit of each trace now will add to the logit, as (days, clocks, traces)."""
        waits = (days if days.ndim == 2 else days[:, None]) - self._day
        return self._weights * np.exp(-waits[..., None] / TIME_SCALES)

    def _strengths(self, readouts: Floats) -> Floats:
        strengths = np.empty((len(readouts), len(self._base)))
        _fill_strengths(self._traces, self._base, self._learnability, readouts, strengths)
        return strengths.reshape(len(readouts), *self._strength.shape)


def terms_along(model: Spaced, practices: Practices, parameters: Parameters) -> Floats:
    """Return each pair's logit just before its practice, given each history's `parameters`."""
    rates = model.saturation, model.spacing
    fading = fading_along(practices)
    traces = practices.kept("traces", rates, lambda: _traces_before(fading, *rates))
    return terms_of_traces(model, traces, practices, parameters)


def fading_along(practices: Practices) -> Floats:
    """Return the share of each trace that is left since the practice before, as (pairs, traces)."""
    return practices.kept("fading", (), lambda: np.exp(-practices.elapsed[:, None] / TIME_SCALES))


def terms_of_traces(
    model: Spaced, traces: Floats, practices: Practices, parameters: Parameters
) -> Floats:
    """Return each pair's logit, given its traces just before its practice."""
    history = practices.history
    fixed = parameters["easiness"] + parameters["level"]
    learnt = parameters["learnability"][history] * (traces @ model.weights)
    return np.asarray(fixed[history] + learnt)


def _to_chances(logits: Floats) -> Floats:
    """Turn logits into chances in place. DAS3H's sigmoid is several times faster than SciPy's."""
    to_chances(logits.reshape(-1))
    return logits


@inlined
def _dot(traces: Floats, weights: Floats) -> float:
    total = 0.0
    for i in range(_TRACES):
        total += traces[i] * weights[i]
    return total


@kernel
def _traces_before(fading: Floats, saturation: float, spacing: float) -> Floats:
    """Return the traces just before each logged practice, as (practices, traces).

    `fading` is the share of each trace left since the practice before, and 0 at a history's start.
    """
    before = np.empty(fading.shape)
    after = np.zeros(_TRACES)
    for e in range(len(fading)):
        faster = 0.0
        for i in range(_TRACES):
            trace = before[e, i] = after[i] * fading[e, i]
            after[i] = trace + math.exp(-saturation * trace - spacing * faster)
            faster += trace
    return before


@leaf
def _fill_strengths(
    traces: Floats, base: Floats, learnability: Floats, readouts: Floats, strengths: Floats
) -> None:
    days, clocks, _ = readouts.shape
    cells_on_clock = len(base) // clocks
    for t in range(days):
        for clock in range(clocks):
            readout = readouts[t, clock]
            for cell in range(clock * cells_on_clock, (clock + 1) * cells_on_clock):
                at = np.uint64(cell)
                strengths[t, at] = base[at] + learnability[at] * _dot(traces[at], readout)


@kernel
def _fade(
    traces: Floats, base: Floats, learnability: Floats, weights: Floats, fading: Floats
) -> Floats:
    """Multiply each cell's traces by its clock's row of `fading`, and return the new strengths."""
    strength = np.empty(len(base))
    cells_on_clock = len(base) // len(fading)
    for clock in range(len(fading)):
        for cell in range(clock * cells_on_clock, (clock + 1) * cells_on_clock):
            at = np.uint64(cell)
            total = 0.0
            for i in range(_TRACES):
                trace = traces[at, i] * fading[clock, i]
                traces[at, i] = trace
                total += trace * weights[i]
            strength[at] = base[at] + learnability[at] * total
    return strength


@leaf
def _list_exponents(
    traces: Floats,
    saturation: float,
    spacing: float,
    skills: Counts,
    cells: Ints,
    exponents: Floats,
) -> int:
    count = 0
    for b in range(len(skills)):
        for k in skills[b]:
            if k >= 0:
                cell = cells[count] = b * (len(traces) // len(skills)) + k
                faster = 0.0
                for i in range(_TRACES):
                    exponents[count, i] = -saturation * traces[cell, i] - spacing * faster
                    faster += traces[cell, i]
                count += 1
    return count


@leaf
def _practise(
    traces: Floats,
    base: Floats,
    learnability: Floats,
    weights: Floats,
    cells: Ints,
    gains: Floats,
    strength: Floats,
) -> None:
    for n, cell in enumerate(cells):
        for i in range(_TRACES):
            traces[cell, i] += gains[n, i]
        strength[cell] = base[cell] + learnability[cell] * _dot(traces[cell], weights)


@leaf
def _add_strengths(strength: Floats, skills: Counts, logits: Floats) -> None:
    for b in range(len(skills)):
        for k in skills[b]:
            logits[b] += strength[b, k] if k >= 0 else 0.0


@leaf
def _coming_logits(
    traces: Floats,
    base: Floats,
    learnability: Floats,
    readouts: Floats,
    cells: Ints,
    gains: Floats,
    offset: Floats,
    strength: Floats,
    logits: Floats,
) -> None:
    """Fill a column of `logits` for each cell.

    Its rows are the present, then each coming day if nothing is practised now, then each if it is.
    """
    days, clocks, _ = readouts.shape
    for n, cell in enumerate(cells):
        b, k = divmod(cell, strength.shape[1])
        logits[0, n] = offset[b] + strength[b, k]
        scale = learnability[cell]
        for t in range(days):
            readout = readouts[t, min(b, clocks - 1)]
            idle = offset[b] + base[cell] + scale * _dot(traces[cell], readout)
            logits[1 + t, n] = idle
            logits[1 + days + t, n] = idle + scale * _dot(gains[n], readout)


@leaf
def _store_forecast(
    chances: Floats, cells: Ints, weight: float, out: Floats, present: Floats
) -> None:
    days = len(chances) // 2
    for n, cell in enumerate(cells):
        idle = chances[1 : 1 + days, n].sum()
        practised = chances[1 + days :, n].sum()
        present[cell] = chances[0, n]
        out[cell, 0] = weight * idle
        out[cell, 1] = out[cell, 2] = weight * (practised - idle)
