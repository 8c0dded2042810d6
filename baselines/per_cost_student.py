"""Looking ahead needs DAS3H's strength from counts that hold fractions of later reviews."""

import numpy as np

from teachenv import View
from teachenv.students.das3h import Das3h
from teachenv.students.das3h_memory import window_counts
from teachenv.support.arrays import Counts, Flags, Floats


class BelievedStudents:
    """These are the DAS3H students that a view believes in, as they stand now."""

    def __init__(self, view: View) -> None:
        students, self._memory = view.model.snapshot()
        assert isinstance(students.model, Das3h)
        self.windows = students.model.windows
        self.ability = students.ability
        self._win_weights = students.each("win_weights")[..., None]
        self._attempt_weights = students.each("attempt_weights")[..., None]
        self._easiness = students.each("easiness") + students.parameters.get("level", 0)

    def counts(self, days: Floats) -> tuple[Counts, Counts]:
        """Return the wins and the attempts so far, as (students, skills, days, windows)."""
        counts = np.stack([window_counts(self._memory, b, days) for b in range(len(self.ability))])
        return counts[..., 0], counts[..., 1]

    def keep_windows(self, kept: Flags) -> None:
        """Drop the other windows' weights, so that `strength` takes counts for these alone."""
        self._win_weights = self._win_weights[..., kept, :]
        self._attempt_weights = self._attempt_weights[..., kept, :]

    def strength(self, wins: Floats, attempts: Floats) -> Floats:
        """Return the strength that some counts would give, as (students, skills, days)."""
        learnt = np.log1p(wins) @ self._win_weights + np.log1p(attempts) @ self._attempt_weights
        return np.asarray(self._easiness[..., None] + learnt[..., 0])
