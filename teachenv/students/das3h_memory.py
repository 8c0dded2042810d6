"""The fast paths of DAS3H. Tests hold them equal to the equation in das3h.py."""

import math

import numpy as np

from teachenv.students import das3h_kernels as kernels
from teachenv.students.das3h import Das3h, inside_windows
from teachenv.students.memory import Day, Memory
from teachenv.students.model import Parameters
from teachenv.students.practices import Practices
from teachenv.students.students import Students
from teachenv.support.arrays import Counts, Flags, Floats, log1p_table


class Das3hMemory(Memory):
    """Keeps running totals for each day with practice, so a window's count is a difference."""

    _adds_logits = True
    is_flexible = False  # Totals by day would grow with the skills times the answers.

    def __init__(self, students: Students, practice_days: int, most_attempts: int) -> None:
        assert isinstance(students.model, Das3h)
        self.model = students.model
        self._ability = students.ability
        self._run = students.run.copy()
        self._windows = students.model.windows
        parameters = students.parameters
        easiness = parameters["easiness"]
        if "level" in parameters:  # Each student is then a run of their own.
            parameters = {name: students.each(name) for name in parameters}
            self._run = np.arange(len(self._run))
            easiness = parameters["easiness"] + parameters["level"]
        self._easiness = easiness.ravel()
        weights = np.empty((*easiness.shape, len(self._windows), 2))
        weights[..., kernels.WIN] = parameters["win_weights"]
        weights[..., kernels.ATTEMPT] = parameters["attempt_weights"]
        self._weights = weights.reshape(easiness.size, -1, 2)
        self._strength = easiness.take(self._run, axis=0)
        self._totals = np.empty((practice_days + 1, self._strength.size, 2), np.int32)
        self._totals[0] = 0
        self._days = np.empty(practice_days)
        self._days_used = 0
        self._day: float = -math.inf
        self.settling_time = students.model.longest_window
        self._starts = np.zeros(len(self._windows), np.int64)
        self._log1p = log1p_table(most_attempts + 2).copy()
        self._strength_is_stale = self._has_practised_today = False
        # Room for the kernels to work in.
        self._group_starts = np.empty((8, len(self._windows) + 1), np.int64)
        self._listed = np.empty((self._strength.size + 1, 3), np.uint32)
        self._work = np.empty(kernels.WORKSPACE)

    @staticmethod
    def bytes_per_skill(days: int) -> int:
        return 16 * days + 200

    def advance(self, day: Day) -> None:
        assert not isinstance(day, np.ndarray)
        if day != self._day:
            self._day = day
            self._strength_is_stale = True
            self._has_practised_today = False

    def practise(
        self,
        skills: Counts,
        correct: Flags,
        is_past: bool = False,
        is_study: bool | Flags = False,
        seconds: Floats | None = None,
    ) -> None:
        if not self._has_practised_today:
            self._open_day()
        kernels.practise(
            self._run,
            self._easiness,
            self._weights,
            self._totals,
            self._days_used,
            self._log1p,
            self._starts[:0] if is_past else self._starts,
            self._listed,
            self._strength,
            skills,
            correct,
        )

    def answer(
        self, skills: Counts, difficulty: Floats, thresholds: Floats, practised: Counts
    ) -> tuple[Floats, Flags]:
        if not self._has_practised_today:
            self._open_day()
        chance = np.empty(len(skills))
        correct = np.empty(len(skills), bool)
        kernels.answer(
            self._run,
            self._easiness,
            self._weights,
            self._totals,
            self._days_used,
            self._log1p,
            self._starts,
            self._listed,
            self._strength,
            practised,
            correct,
            skills,
            self._ability,
            difficulty,
            thresholds,
            chance,
        )
        return chance, correct

    def shift(self, ability: Floats, levels: Floats, level_name: str | None) -> None:
        self._ability = self._ability + ability
        self._easiness = self._easiness + levels.ravel()
        self._strength += levels

    def p_correct(self, skills: Counts, difficulty: Floats) -> Floats:
        chance = np.empty(len(skills))
        kernels.p_correct(self._ability, difficulty, self.strength, skills, chance)
        return chance

    def recall_now(self, difficulty: Floats) -> Floats:
        recall = np.empty(self._strength.shape)
        kernels.recall_now(self._ability, difficulty, self.strength, recall)
        return recall

    def recall(self, days: Floats, difficulty: Floats) -> Floats:
        if len(days) == 1 and days.item() == self._day:
            return self.recall_now(difficulty)[None]
        recall = np.empty((len(days), *self._strength.shape))
        kernels.recall(
            self._ability,
            self._run,
            self._easiness,
            self._weights,
            self._windows,
            self._totals,
            self._days,
            self._days_used,
            self._log1p,
            days,
            difficulty,
            self._group_starts[0],
            recall,
        )
        return recall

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
        if len(days) > len(self._group_starts):
            self._group_starts = np.empty((len(days), len(self._windows) + 1), np.int64)
        kernels.forecast(
            self._ability,
            self._run,
            self._easiness,
            self._weights,
            self._windows,
            self._totals,
            self._days,
            self._days_used,
            self._log1p,
            self._day,
            days,
            weight,
            difficulty,
            skills,
            self._group_starts,
            self._listed,
            self._work,
            self.strength if self._strength_is_stale else self._strength,
            out,
            present,
            is_log_recall,
        )

    def window_counts(self, student: int, days: Floats) -> Counts:
        """Return what the function of this name does."""
        ages = days[:, None] - self._days[: self._days_used]
        starts = (~inside_windows(ages, self._windows)).sum(axis=1)
        totals = self._totals.reshape(-1, *self._strength.shape, 2)[:, student]
        return np.ascontiguousarray(
            (totals[self._days_used] - totals[starts]).transpose(2, 0, 1, 3)
        )

    @property
    def strength(self) -> Floats:
        if self._strength_is_stale:
            kernels.strength_on(
                self._run,
                self._easiness,
                self._weights,
                self._windows,
                self._totals,
                self._days,
                self._days_used,
                self._log1p,
                self._day,
                self._starts,
                self._strength,
            )
            self._strength_is_stale = False
        return self._strength

    def _open_day(self) -> None:
        kernels.open_day(
            self._run,
            self._easiness,
            self._weights,
            self._windows,
            self._totals,
            self._days,
            self._days_used,
            self._log1p,
            self._day,
            self._starts,
            self._strength,
            self._strength_is_stale,
        )
        self._days_used += 1
        self._has_practised_today = True
        self._strength_is_stale = False


def window_counts(memory: Memory, student: int, days: Floats) -> Counts:
    """Return the wins and attempts that a student's windows will hold on each of T coming days.

    The result is (K, T, W, 2). `memory` is any Memory of DAS3H, compiled or not.
    """
    if isinstance(memory, Das3hMemory):
        return memory.window_counts(student, days)
    assert isinstance(memory.model, Das3h)
    students, skills = memory.strength.shape
    state = memory.state.reshape(students, skills, -1)[student]
    last_practised = memory.last_practised.reshape(students, skills)[student]
    by_day = [np.stack(memory.model.counts(state, day - last_practised), axis=-1) for day in days]
    return np.stack(by_day, axis=1).astype(np.int32)


def terms_along(model: Das3h, practices: Practices, parameters: Parameters) -> Floats:
    """Return each pair's logit just before its practice, given each history's `parameters`."""

    def log_counts() -> Floats:
        days = practices.day[practices.row]
        correct = practices.correct[practices.row]
        counts = kernels.counts_before(practices.starts_history, days, correct, model.windows)
        return np.log1p(counts.astype(np.float64))

    features = practices.kept("window counts", tuple(model.windows), log_counts)
    weights = np.empty((*parameters["win_weights"].shape, 2))
    weights[..., kernels.WIN] = parameters["win_weights"]
    weights[..., kernels.ATTEMPT] = parameters["attempt_weights"]
    learnt = np.einsum("ewk,ewk->e", features, weights.take(practices.history, axis=0))
    fixed = parameters["easiness"] + parameters.get("level", 0)
    return np.asarray(fixed[practices.history] + learnt)
