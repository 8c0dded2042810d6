"""What a batch of students remembers as time runs, by the equations of their model."""

import math
from typing import Any

import numpy as np
from scipy.special import expit

from teachenv.students.answer import Answer
from teachenv.students.equations import reads_answers, state_after, terms_of, widened
from teachenv.students.log_recall import log_recall
from teachenv.students.model import Parameters
from teachenv.students.students import Students
from teachenv.support.arrays import Counts, Flags, Floats, Ints

#: The last axis of a forecast.
RETENTION, WIN_GAIN, FAILURE_GAIN = range(3)
#: It stands in for a recall of 0, which has no logarithm.
LEAST_RECALL = 1e-300
_FLOATS_AT_ONCE = 8192
#: A day that a batch of students shares, or each one's own as an array of (B,).
Day = float | Floats


class Memory:
    """Keeps a *cell*, one student's memory of one skill, for each of B students and K skills.

    Every `skills` argument is (B, M): each student's skill numbers, padded at the end with -1.
    Every `difficulty` is (B,): that of the item in question.

    Args:
        students: whose memory it is.
        practice_days, most_attempts: upper bounds, for a compiled subclass that reserves its space.
    """

    #: The days after which an answer's effect on recall stops changing.
    settling_time = math.inf
    #: Whether it can `resume`, and keep a clock for each student.
    is_flexible = True

    def __init__(self, students: Students, practice_days: int, most_attempts: int) -> None:
        self.model = students.model
        self._ability = students.ability
        self._rollover_hour = students.rollover_hour
        self._adds_logits = self.model.combines == "logits"
        self._reads_answers = reads_answers(type(self.model))
        self._shape = len(students.run), students.skills
        self._parameters = students.by_cell()
        #: Each cell's state as of its last practice, and the day of that.
        self.state = np.zeros((math.prod(self._shape), self.model.state_size))
        self.last_practised = np.full(len(self.state), -np.inf)
        self._day: Day = -math.inf
        self._present_terms: Floats | None = None

    @staticmethod
    def bytes_per_skill(days: int) -> int:
        """Return about what one cell takes, in a calendar with so many days of use."""
        return 500

    def resume(self, state: Floats, last_practised: Floats, day: Day) -> None:
        """Start on `day` from cells that have been practised before."""
        self.state = state.copy()
        self.last_practised = last_practised.copy()
        self.advance(day)

    def advance(self, day: Day) -> None:
        """Move the clock forward, or each student's."""
        if not self._is_now(day):
            self._day = day
            self._present_terms = None

    def practise(
        self,
        skills: Counts,
        correct: Flags,
        is_past: bool = False,
        is_study: bool | Flags = False,
        seconds: Floats | None = None,
    ) -> None:
        """Record an answer of each student now, with its response time if it has one.

        If `is_past`, nothing more is read today.
        """
        students, cells = self._cells(skills)
        if not len(cells):
            return
        state = self._after(cells, self._answers(cells, correct[students], is_study, seconds))
        self.state = widened(self.state, state.shape[1])
        self.state[cells] = state
        self.last_practised[cells] = self._of_cells(self._day, cells)
        if self._present_terms is not None and not is_past:
            self._present_terms[cells] = self._terms(cells, self._day)

    def shift(self, ability: Floats, levels: Floats, level_name: str | None) -> None:
        """Add to each student's ability, and (B, K) to the parameter that serves as their level."""
        self._ability = self._ability + ability
        self._present_terms = None
        self._parameters["ability"] += ability.repeat(self._shape[1])
        if level_name is not None:
            self._parameters[level_name] += levels.ravel()

    def p_correct(self, skills: Counts, difficulty: Floats) -> Floats:
        """Return each student's chance now on an item with these skills, and 0 for no item."""
        _, cells = self._cells(skills)
        terms = np.full(skills.shape, 0.0 if self._adds_logits else 1.0)
        terms[skills >= 0] = self._terms(cells, self._day)
        combined = terms.sum(axis=1) if self._adds_logits else terms.prod(axis=1)
        chance = self._chance(combined[:, None], difficulty)[:, 0]
        return np.where(skills[:, 0] >= 0, chance, 0.0)

    def answer(
        self, skills: Counts, difficulty: Floats, thresholds: Floats, practised: Counts
    ) -> tuple[Floats, Flags]:
        """Put an item to each student, and return their chances and whether they were right.

        An answer is right if its chance exceeds the threshold. It is practice on `practised`.
        """
        chance = self.p_correct(skills, difficulty)
        correct = chance > thresholds
        self.practise(practised, correct)
        return chance, correct

    @property
    def strength(self) -> Floats:
        """Each skill's logit, or else ln(recall), which adds up over an item's skills: (B, K)."""
        terms = self._terms_now()
        return terms if self._adds_logits else np.log(np.maximum(terms, LEAST_RECALL))

    def chance(self, strength: Floats, difficulty: Floats) -> Floats:
        """Return the chances on items whose skills' strengths have these (B, n) sums."""
        return self._chance(strength if self._adds_logits else np.exp(strength), difficulty)

    def recall(self, days: Floats, difficulty: Floats) -> Floats:
        """Return the chance on a one-skill item on each of T coming days, as (T, B, K).

        The `days` are (T,), or (T, B) if each student has their own.
        """
        by_day = [self._all_terms(day).reshape(self._shape) for day in days]
        return np.stack([self._chance(terms, difficulty) for terms in by_day])

    def recall_now(self, difficulty: Floats) -> Floats:
        """Return the chance on a one-skill item now, as (B, K)."""
        return self._chance(self._terms_now().copy(), difficulty)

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
        """Work out what the listed skills are worth on `days`, with and without an answer now.

        Args:
            weight: multiplies the sum of recall over the days.
            out: (B, K, 3). It gets that sum, and what a win and a failure now would add to it.
            present: (B, K). It gets what `recall_now` would give.
            is_log_recall: sum `log_recall` in the place of recall.
        """
        _, cells = self._cells(skills)
        if not len(cells):
            return
        # The waits are the same for all, so with own clocks they count from the first of the days.
        origin = days[0] if isinstance(self._day, np.ndarray) else self._day
        waits = days - origin
        until_origin = np.full(len(cells), origin - self._of_cells(self._day, cells))
        values = np.zeros((len(cells), 3))
        has_begun = np.isfinite(self.last_practised[cells]) | self._adds_logits
        if has_begun.any():
            begun = cells[has_begun]
            state = self.state.take(begun, axis=0)
            elapsed = origin - self.last_practised[begun]
            parameters = self._test_parameters(begun, difficulty)
            values[has_begun, RETENTION] = self._total(
                state, elapsed, waits, parameters, is_log_recall
            )
        parameters = self._test_parameters(cells, difficulty)
        for column, correct in ((WIN_GAIN, True), (FAILURE_GAIN, False)):
            state = self._after(cells, self._answers(cells, np.full(len(cells), correct)))
            total = self._total(state, until_origin, waits, parameters, is_log_recall)
            values[:, column] = total - values[:, RETENTION]
        out.reshape(-1, 3)[cells] = weight * values
        present.reshape(-1)[cells] = self._chance(self._terms_now(), difficulty).take(cells)

    def _total(
        self,
        state: Floats,
        elapsed: Floats,
        waits: Floats,
        parameters: Parameters,
        is_log_recall: bool,
    ) -> Floats:
        """Return recall, or log recall, summed over some further `waits`."""
        if not is_log_recall:
            return self.model.total_recall(state, elapsed, waits, parameters)
        total = np.zeros(len(state))
        # For a few cells, the cost lies in the calls. They are therefore given many days at once.
        days_at_once = max(_FLOATS_AT_ONCE // state.size, 1)
        for first in range(0, len(waits), days_at_once):
            some = waits[first : first + days_at_once]
            recall = self.model.recall(
                _repeated(state, len(some)),
                (elapsed + some[:, None]).ravel(),
                {name: _repeated(values, len(some)) for name, values in parameters.items()},
            )
            for of_day in log_recall(recall).reshape(len(some), -1):
                total += of_day
        return total

    def _chance(self, terms: Floats, difficulty: Floats) -> Floats:
        return expit((self._ability - difficulty)[:, None] + terms) if self._adds_logits else terms

    def _cells(self, skills: Counts) -> tuple[Ints, Ints]:
        """Return the student and the cell of each listed skill."""
        students, places = np.nonzero(skills >= 0)
        return students, students * self._shape[1] + skills[students, places]

    def _parameters_of(self, cells: Ints) -> dict[str, Floats]:
        return {name: values.take(cells, axis=0) for name, values in self._parameters.items()}

    def _test_parameters(self, cells: Ints, difficulty: Floats) -> Parameters:
        """Return the parameters that `recall` takes, which include an item's difficulty."""
        parameters = self._parameters_of(cells)
        if self._adds_logits:
            parameters["difficulty"] = difficulty[cells // self._shape[1]]
        return parameters

    def _terms_now(self) -> Floats:
        if self._present_terms is None:
            self._present_terms = self._all_terms(self._day)
        return self._present_terms.reshape(self._shape)

    def _all_terms(self, day: Day) -> Floats:
        return self._terms(np.arange(len(self.state)), day)

    def _terms(self, cells: Ints, day: Day) -> Floats:
        state = self.state.take(cells, axis=0)
        elapsed = self._of_cells(day, cells) - self.last_practised[cells]
        return np.array(terms_of(self.model, state, elapsed, self._parameters_of(cells)), float)

    def _is_now(self, day: Day) -> bool:
        is_same = day == self._day
        return bool(is_same.all() if isinstance(is_same, np.ndarray) else is_same)

    def _of_cells(self, value: Any, cells: Ints) -> Any:
        """Return for each cell its student's entry of an array. One value for all stays so."""
        return value[cells // self._shape[1]] if isinstance(value, np.ndarray) else value

    def _answers(
        self,
        cells: Ints,
        correct: Flags,
        is_study: bool | Flags = False,
        seconds: Floats | None = None,
    ) -> Answer | Flags:
        """Return the cells' answers as the model takes them. `correct` is already by cell."""
        if not self._reads_answers:
            return correct
        return Answer.simulated(
            correct,
            self._of_cells(self._day, cells),
            self._rollover_hour,
            self._of_cells(is_study, cells),
            np.nan if seconds is None else self._of_cells(seconds, cells),
        )

    def _after(self, cells: Ints, answer: Answer | Flags) -> Floats:
        """Return the state that these cells would have after an answer now."""
        state = self.state.take(cells, axis=0)
        elapsed = self._of_cells(self._day, cells) - self.last_practised[cells]
        return state_after(self.model, state, elapsed, answer, self._parameters_of(cells))


def _repeated(rows: Floats, times: int) -> Floats:
    return rows if times == 1 else np.concatenate([rows] * times)
