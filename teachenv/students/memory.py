"""What a batch of students remembers, by the equations of their StudentModel."""

import math

import numpy as np
from scipy.special import expit

from teachenv.students.log_recall import log_recall
from teachenv.students.model import Parameters, StudentModel
from teachenv.students.students import Students
from teachenv.support.arrays import Counts, Flags, Floats, Ints
from teachenv.support.errors import InputError

_LEAST_RECALL = 1e-300


class Memory:
    """Keeps a cell for each student and skill. All the students share a clock.

    `skills` arguments are (B, M) skill numbers, padded at the end with -1. `difficulty` is
    (B,): that of the item in question. A skill's *term* is its recall where chances multiply,
    and its logit where logits add.
    """

    #: The days after which an answer's effect on recall stops changing.
    settling_time = math.inf

    def __init__(self, students: Students, practice_days: int, most_attempts: int) -> None:
        """The two counts are upper bounds, for a compiled subclass that reserves its space."""
        self._model = students.model
        self._ability = students.ability
        self._adds_logits = self._model.combines == "logits"
        self._shape = len(students.run), students.skills
        each = {name: students.each(name) for name in students.parameters}
        self._parameters = {name: each[name].reshape(-1, *each[name].shape[2:]) for name in each}
        self._state = np.zeros((math.prod(self._shape), self._model.state_size))
        self._last_practised = np.full(len(self._state), -np.inf)
        self._day = -math.inf
        if past := students.past:
            self._state = past.state.copy()
            self._last_practised = past.last_practised.copy()
        self._present: Floats | None = None

    @staticmethod
    def bytes_per_skill(days: int) -> int:
        """About what one cell takes, in a calendar with so many days of practice or reading."""
        return 500

    def advance(self, day: float) -> None:
        """Move the clock forward."""
        if day != self._day:
            self._day = day
            self._present = None

    def practise(self, skills: Counts, correct: Flags, is_past: bool = False) -> None:
        """Record an answer of each student now. If `is_past`, nothing more is read today."""
        students, cells = self._cells(skills)
        if not len(cells):
            return
        state = self._after(cells, correct[students])
        if (growth := state.shape[1] - self._state.shape[1]) > 0:
            self._state = np.pad(self._state, ((0, 0), (0, growth)))
        self._state[cells] = state
        self._last_practised[cells] = self._day
        if self._present is not None and not is_past:
            self._present[cells] = self._terms(cells, self._day)

    def shift(self, ability: Floats, levels: Floats) -> None:
        """Add (B,) to the abilities and (B, K) to the levels, as a belief that learns does."""
        self._ability = self._ability + ability
        self._present = None
        self._parameters["ability"] += ability.repeat(self._shape[1])
        if "level" in self._parameters:
            self._parameters["level"] += levels.ravel()

    def p_correct(self, skills: Counts, difficulty: Floats) -> Floats:
        """(B,) the chance of answering an item with these skills now."""
        terms = np.full(skills.shape, 0.0 if self._adds_logits else 1.0)
        terms[skills >= 0] = self._terms(self._cells(skills)[1], self._day)
        combined = terms.sum(axis=1) if self._adds_logits else terms.prod(axis=1)
        return np.where(skills[:, 0] >= 0, self._chance(combined[:, None], difficulty)[:, 0], 0.0)

    def answer(
        self, skills: Counts, difficulty: Floats, thresholds: Floats, practised: Counts
    ) -> tuple[Floats, Flags]:
        """(B,) an item's chance, and whether it exceeds the threshold. Practises that outcome."""
        chance = self.p_correct(skills, difficulty)
        correct = chance > thresholds
        self.practise(practised, correct)
        return chance, correct

    @property
    def strength(self) -> Floats:
        """(B, K) a number that adds over an item's skills: the logit, or else ln(recall)."""
        terms = self._terms_now()
        return terms if self._adds_logits else np.log(np.maximum(terms, _LEAST_RECALL))

    def chance(self, strength: Floats, difficulty: Floats) -> Floats:
        """(B, n) the chance of answering items whose skills' strengths have these sums."""
        return self._chance(strength if self._adds_logits else np.exp(strength), difficulty)

    def recall(self, days: Floats, difficulty: Floats) -> Floats:
        """(T, B, K) the chance on a one-skill item on each coming day, with no further review."""
        terms = (self._terms(np.arange(len(self._state)), day) for day in days)
        return np.stack([self._chance(each.reshape(self._shape), difficulty) for each in terms])

    def recall_now(self, difficulty: Floats) -> Floats:
        """(B, K) the same chance at present."""
        return self._chance(self._terms_now().copy(), difficulty)

    def forecast(
        self,
        days: Floats,
        weight: float,
        difficulty: Floats,
        skills: Counts,
        out: Floats,
        present: Floats,
        is_log: bool = False,
    ) -> None:
        """For the listed skills, fill `present` (B, K) as `recall_now` would, and `out` (B, K, 3).

        The three values are `weight` times the sum of recall over `days`, and what a win and
        a failure now would add to that. If `is_log`, they are of `log_recall`.
        """

        def total(state: Floats, elapsed: Floats, cells: Ints) -> Floats:
            parameters = dict(self._parameters_of(cells))
            if self._adds_logits:
                parameters["difficulty"] = difficulty[cells // self._shape[1]]
            if not is_log:
                return self._model.total_recall(state, elapsed, days - self._day, parameters)
            recalls = (self._model.recall(state, elapsed + w, parameters) for w in days - self._day)
            return sum(map(log_recall, recalls), np.zeros(len(state)))

        _, cells = self._cells(skills)
        if not len(cells):
            return
        values = np.zeros((len(cells), 3))
        begun = self._have_terms(cells)
        if begun.any():
            values[begun, 0] = total(*self._arguments(cells[begun], self._day)[:2], cells[begun])
        for column, correct in ((1, True), (2, False)):
            state = self._after(cells, np.full(len(cells), correct))
            values[:, column] = total(state, np.zeros(len(cells)), cells) - values[:, 0]
        out.reshape(-1, 3)[cells] = weight * values
        present.reshape(-1)[cells] = self._chance(self._terms_now(), difficulty).take(cells)

    def _chance(self, terms: Floats, difficulty: Floats) -> Floats:
        return expit((self._ability - difficulty)[:, None] + terms) if self._adds_logits else terms

    def _cells(self, skills: Counts) -> tuple[Ints, Ints]:
        students, places = np.nonzero(skills >= 0)
        return students, students * self._shape[1] + skills[students, places]

    def _parameters_of(self, cells: Ints) -> Parameters:
        return {name: values.take(cells, axis=0) for name, values in self._parameters.items()}

    def _arguments(self, cells: Ints, day: float) -> tuple[Floats, Floats, Parameters]:
        elapsed = day - self._last_practised[cells]
        return self._state.take(cells, axis=0), elapsed, self._parameters_of(cells)

    def _have_terms(self, cells: Ints) -> Flags:
        return np.asarray(np.isfinite(self._last_practised[cells]) | self._adds_logits)

    def _terms_now(self) -> Floats:
        if self._present is None:
            self._present = self._terms(np.arange(len(self._state)), self._day)
        return self._present.reshape(self._shape)

    def _terms(self, cells: Ints, day: float) -> Floats:
        terms = np.zeros(len(cells))
        begun = self._have_terms(cells)
        if begun.any():
            terms[begun] = checked_terms(self._model, *self._arguments(cells[begun], day))
        return terms

    def _after(self, cells: Ints, correct: Flags) -> Floats:
        state, elapsed, parameters = self._arguments(cells, self._day)
        return checked_state(self._model, state, elapsed, correct, parameters)


def checked_terms(
    model: StudentModel, state: Floats, elapsed: Floats, parameters: Parameters
) -> Floats:
    equation, low, high, rule = (
        (model.logit, -1e300, 1e300, "logit must return one finite number")
        if model.combines == "logits"
        else (model.recall, 0, 1, "recall must return one chance from 0 to 1")
    )
    terms = np.asarray(equation(state, elapsed, parameters))
    if terms.shape != (len(state),) or not low <= terms.min() <= terms.max() <= high:
        raise InputError(f"In the student model {model.name!r}, {rule} for each memory.")
    return terms


def checked_state(
    model: StudentModel, state: Floats, elapsed: Floats, correct: Flags, parameters: Parameters
) -> Floats:
    after = np.asarray(model.practise(state, elapsed, correct, parameters), np.float64)
    if after.ndim != 2 or len(after) != len(state) or after.shape[1] < state.shape[1]:
        rule = f"practise must return a state of shape {state.shape}, or wider"
        raise InputError(f"In the student model {model.name!r}, {rule}.")
    return after
