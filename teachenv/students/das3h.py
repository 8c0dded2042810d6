"""DAS3H (Choffin et al.): a logistic model over counts of attempts and wins in time windows."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from teachenv.students.model import Parameters, StudentModel
from teachenv.students.quirks import Quirks
from teachenv.support.arrays import Flags, Floats
from teachenv.support.errors import InputError
from teachenv.support.randomness import Purpose

MAX_WINDOWS = 32
SHORTEST_WINDOW = 1e-6
#: An event leaves a window when its age equals it, even if 8.2 - 1.2 rounds below 7.
AGE_TOLERANCE = 1e-9
#: The state has three columns for each practice.
_ATTEMPTS = slice(0, None, 3)
_AGES = slice(1, None, 3)
_WINS = slice(2, None, 3)


def parse_windows(value: Any) -> list[float]:
    """Read the lengths of the windows, in days, as a user may type them."""
    try:
        windows = [_days(each) for each in (value if isinstance(value, list | tuple) else [value])]
    except (TypeError, ValueError, ArithmeticError):
        windows = []
    if not 0 < len(windows) <= MAX_WINDOWS or not all(w >= SHORTEST_WINDOW for w in windows):
        raise InputError(
            f"Bad windows: expected up to {MAX_WINDOWS} positive numbers of days, such as 7, "
            '"1/24" or inf.'
        )
    if any(longer <= shorter for shorter, longer in pairwise(windows)):
        raise InputError("Bad windows: list the windows shortest first, each once.")
    return windows


class Das3h(StudentModel):
    """The defaults are the paper's table 1. The state lists practices, the latest first.

    Each takes three columns: a 1, its age at the last practice, and whether it was a win. The
    paper has no `level` for each student and skill, so there is one only if a scenario gives it.
    """

    name = "das3h"
    state_size = 3
    combines = "logits"
    student_parameters = {"ability": "normal(0, 1)"}  # alpha
    item_difficulty = "normal(1, 1)"  # delta
    skill_parameters = {
        "easiness": "normal(-1, 1)",  # beta
        "win_weights": "uniform(0, 2)",  # theta, one for each window
        "attempt_weights": "uniform(0, 2)",
    }
    never_negative = ("win_weights", "attempt_weights")
    _fit_start = {"win_weights": 0.05, "attempt_weights": 0.05}
    _learns_only_with_level = True  # As in the paper, whose history teachers have a fixed prior.
    _parsers = {"windows": parse_windows}
    _quirks = Quirks(
        optional_level="level",
        purposes={
            "ability": Purpose.ABILITY,
            "difficulty": Purpose.DIFFICULTY,
            "easiness": Purpose.EASINESS,
            "win_weights": Purpose.WIN_WEIGHTS,
            "attempt_weights": Purpose.ATTEMPT_WEIGHTS,
        },
        is_linear=True,
        timeless_options={"windows": [math.inf]},
    )

    def __init__(self, windows: Sequence[float] = (1 / 24, 1, 7, 30, math.inf)) -> None:
        self.windows = np.array(windows, np.float64)
        self.longest_window = float(max(filter(math.isfinite, windows), default=0))

    def logit(self, state: Floats, elapsed: Floats, parameters: Parameters) -> Floats:
        wins, attempts = self.counts(state, elapsed)
        by_window = parameters["win_weights"] * np.log1p(wins)
        by_window += parameters["attempt_weights"] * np.log1p(attempts)
        logit: Floats = parameters["easiness"] + parameters.get("level", 0) + by_window.sum(axis=1)
        return logit

    def counts(self, state: Floats, elapsed: Floats) -> tuple[Floats, Floats]:
        """Return the wins and the attempts that each window holds, as (memories, windows)."""
        ages = state[:, None, _AGES] + elapsed[:, None, None]
        held = _is_inside(ages, self.windows[:, None]).astype(np.float64)
        wins = held @ state[:, _WINS, None]
        attempts = held @ state[:, _ATTEMPTS, None]
        return wins[..., 0], attempts[..., 0]

    def practise(
        self, state: Floats, elapsed: Floats, correct: Flags, parameters: Parameters
    ) -> Floats:
        state[:, _AGES] += elapsed[:, None]
        is_full = state[:, -3].any()
        earlier = state if is_full else state[:, :-3]
        return np.column_stack([np.ones(len(state)), np.zeros(len(state)), correct, earlier])

    def parameter_shape(self, name: str) -> tuple[int, ...]:
        return self.windows.shape if name.endswith("_weights") else ()

    def _shortened(self, state: Floats) -> Floats:
        """Add up the practices that have left every finite window, in the place of the latest."""
        if type(self) is not Das3h:  # A subclass may read their ages.
            return state
        practices = state.reshape(len(state), -1, 3)
        is_old = practices[..., 1] >= self.longest_window
        rows = np.flatnonzero(is_old.any(axis=1))
        totals = (practices[..., ::2] * is_old[..., None]).sum(axis=1)[rows]
        practices[..., ::2][is_old] = 0
        practices[rows, is_old.argmax(axis=1)[rows], ::2] = totals
        return practices.reshape(state.shape)


def inside_windows(ages: Floats, windows: Floats) -> Flags:
    """Return whether an event of each age counts in each window, with the windows last."""
    return _is_inside(ages[..., None], windows)


def _is_inside(ages: Floats, windows: Floats) -> Flags:
    return ages < windows - AGE_TOLERANCE


def _days(value: Any) -> float:
    if not isinstance(value, str):
        return float(value)
    is_endless = value.strip().lower() in ("inf", "infinity", "forever")
    return math.inf if is_endless else float(Fraction(value))
