"""Half-life regression (Settles and Meeder): recall halves with each half-life that passes."""

import math
from collections.abc import Mapping

import numpy as np

from teachenv.students.model import Parameters, StudentModel
from teachenv.students.practices import Practices
from teachenv.students.quirks import Quirks
from teachenv.support.arrays import Flags, Floats
from teachenv.support.errors import InputError, one_of

# Half-lives of 2 ** 900 and 2 ** -900 days already mean "forever" and "at once".
_LARGEST_EXPONENT = 900


class Hlr(StudentModel):
    """With the slides' (a, b, c) as (right_weight, wrong_weight, bias), the half-life h is

    2 ** (a * right + b * wrong + c)    by the "exponent" rule,
    a * right + b * wrong + 2 ** c      by the "additive" rule.
    """

    name = "hlr"
    state_size = 2  # right, wrong
    skill_parameters = {"right_weight": "uniform(0.5, 1.5)", "wrong_weight": "uniform(0, 1)"}
    student_parameters = {"bias": "normal(2, 0.5)"}
    never_negative = ("right_weight", "wrong_weight")
    fit_bounds = {"ceiling": (0.5, 1)}
    _fit_start = {"ceiling": 0.9, "right_weight": 0.3, "wrong_weight": 0.3}
    _quirks = Quirks(has_card_types=True, reads_stated_pasts=True)

    def __init__(self, rule: str = "exponent", ceiling: float = 1.0) -> None:
        """`ceiling` is the recall just after practice. People slip, so fits put it below 1."""
        if not 0 < ceiling <= 1:
            raise InputError(f"ceiling must be above 0 and at most 1, not {ceiling!r}.")
        self.ceiling = ceiling
        self.rule = one_of("rule", str(rule).lower(), ("exponent", "additive"))

    @classmethod
    def _starts_for(cls, gap: float) -> Mapping[str, float]:
        """Start near the log's gaps, since a half-life far from them leaves no slope to follow."""
        return {"bias": math.log2(gap) + 1, **cls._fit_start}

    def recall(self, state: Floats, elapsed: Floats, parameters: Parameters) -> Floats:
        return self.ceiling * np.exp(-elapsed * self.decay_rate(state, parameters))

    def practise(
        self, state: Floats, elapsed: Floats, correct: Flags, parameters: Parameters
    ) -> Floats:
        state[:, 0] += correct
        state[:, 1] += ~correct
        return state

    def total_recall(
        self, state: Floats, elapsed: Floats, waits: Floats, parameters: Parameters
    ) -> Floats:
        """Sum recall as a geometric series, if the waits are evenly spaced."""
        gaps = np.diff(waits)
        if len(gaps) == 0 or np.abs(gaps / gaps[0] - 1).max() > 1e-7:
            return super().total_recall(state, elapsed, waits, parameters)
        rate = self.decay_rate(state, parameters)
        series = np.expm1(-rate * (gaps[0] * len(waits))) / np.expm1(-rate * gaps[0])
        total: Floats = self.ceiling * np.exp(-rate * (elapsed + waits[0])) * series
        return total

    def decay_rate(self, state: Floats, parameters: Parameters) -> Floats:
        """Return the rate at which recall decays, which is ln 2 over the half-life."""
        learnt = parameters["right_weight"] * state[:, 0] + parameters["wrong_weight"] * state[:, 1]
        exponent = parameters["bias"] + (learnt if self.rule == "exponent" else 0)
        half_life = np.exp2(np.clip(exponent, -_LARGEST_EXPONENT, _LARGEST_EXPONENT))
        if self.rule == "additive":
            half_life = np.maximum(half_life + learnt, 2.0**-_LARGEST_EXPONENT)
        rate: Floats = np.log(2) / half_life
        return rate


def terms_along(model: Hlr, practices: Practices, parameters: Parameters) -> Floats:
    """Return each pair's recall just before its practice, given each history's `parameters`.

    This is a fast path. It also uses the pasts that a log's rows state, as Duolingo's do.
    """
    if practices.pasts is None:
        elapsed = practices.elapsed
        state = practices.kept("right and wrong", (), lambda: _counts_before(practices))
    else:
        elapsed = practices.pasts[:, 0]
        state = practices.pasts[:, 1:]
    by_pair = {name: values[practices.history] for name, values in parameters.items()}
    return np.where(practices.is_return, model.recall(state, elapsed, by_pair), 0.0)


def _counts_before(practices: Practices) -> Floats:
    """Return the right and the wrong answers that came before each pair in its history."""
    correct = practices.correct[practices.row]
    outcomes = np.column_stack([correct, ~correct]).astype(np.float64)
    earlier = outcomes.cumsum(axis=0) - outcomes
    return np.asarray(earlier - earlier[practices.firsts[practices.history]])
