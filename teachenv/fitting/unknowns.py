"""What a fit of some kind of student has to find, from what its class declares."""

import inspect
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from teachenv.fitting.numbered_log import NumberedLog
from teachenv.scenarios.distributions import Distribution, Fixed, parse_parameter
from teachenv.scenarios.population import declared_parameters
from teachenv.students.model import StudentModel
from teachenv.students.offsets import find_offsets
from teachenv.support.arrays import Floats, Ints

#: What differs between learners, and so is integrated out.
HIDDEN = ("student", "student and skill")
_FACTOR_SPREAD = 0.25


@dataclass(frozen=True)
class Unknown:
    """One number of the model, which has a mean and may vary about it."""

    name: str
    #: Its place in a list, if the parameter is one.
    place: int | None
    #: A parameter's scope, or "option" for an argument of the constructor.
    scope: str
    varies: bool
    start: float
    #: Bounds on the mean. If that cannot be negative, it varies by factors, and so never is.
    low: float
    high: float
    #: The size of a large change.
    scale: float
    #: Whether it only adds to the logit or takes from it, as an ability, level or difficulty does.
    is_offset: bool = False

    @property
    def role(self) -> "Unknown":
        """What it must share with an unknown of another model, for the two to mean the same."""
        return replace(self, name="") if self.is_offset else self

    @property
    def is_factor(self) -> bool:
        return self.varies and self.low >= 0 and self.high > 0

    @property
    def has_limits(self) -> bool:
        """Whether its departures could take it out of its bounds."""
        is_open = self.low in (-math.inf, 0) and self.high == math.inf
        return self.varies and self.low < self.high and not is_open

    @property
    def usual_spread(self) -> float:
        return _FACTOR_SPREAD if self.is_factor else self.scale / 2

    def groups(self, answers: NumberedLog) -> Ints:
        """(E,) which of its values each practice has."""
        if not self.varies:
            return np.zeros(len(answers.row), np.int64)
        if self.scope == "item":
            return np.maximum(answers.item, 0)[answers.row]
        by_scope = {"skill": answers.skill, "student and skill": answers.history}
        return by_scope.get(self.scope, answers.learner[answers.row])


def unknowns_of(
    kind: type[StudentModel], options: dict[str, Any], answers: NumberedLog, constrained: bool
) -> list[Unknown]:
    """`options` are arguments of the constructor that are given, not fitted."""
    model = kind(**options)
    unknowns = []
    gaps = (answers.elapsed if answers.pasts is None else answers.pasts[:, 0])[answers.is_return]
    starts_at = kind._starts_for(float(np.quantile(gaps[gaps > 0], 0.9)) if gaps.any() else 1.0)
    declared = declared_parameters(kind, with_optional=True)
    free = (0.0 if constrained else -math.inf, math.inf)
    bounds = {**kind.fit_bounds, **dict.fromkeys(kind.never_negative, free)}
    # A lone learner has one history of each skill, too little to say more than its level.
    shared = {"student", "skill"} if answers.learners == 1 else set()
    shared |= {"item"} if answers.items_are_skills else set()
    logits = []
    if kind.combines == "logits":
        levels = [name for name in _plain_levels(model, declared) if name not in bounds]
        logits = ["ability", "difficulty", *levels]
        # Their means only add to those of the difficulty and the last level.
        bounds |= dict.fromkeys(["ability", *levels[:-1]], (0.0, 0.0))
    for scope, defaults in declared.items():
        for name, default in defaults.items():
            usual = parse_parameter(name, default)
            shape = model.parameter_shape(name)
            start, scale = (0.0, 1.0) if name in logits else _start_and_scale(usual)
            low, high = bounds.get(
                name, (-math.inf if name in logits else _lowest(usual), math.inf)
            )
            start = min(max(starts_at.get(name, start), low), high)
            varies = scope not in shared and name not in kind._shared
            unknowns += [
                Unknown(name, place, scope, varies, start, low, high, scale, name in logits)
                for place in (range(shape[0]) if shape else [None])
            ]
    for name, argument in inspect.signature(kind).parameters.items():
        if name in bounds and name not in options:
            starts = np.full(np.shape(argument.default), starts_at.get(name, argument.default))
            unknowns += _option(name, starts, *bounds[name])
    return unknowns


def _plain_levels(model: StudentModel, declared: dict[str, dict[str, Any]]) -> list[str]:
    """Return the parameters that do nothing but add to a skill's logit, a student's own first."""
    means = {
        name: parse_parameter(name, default).mean
        for scope, defaults in declared.items()
        for name, default in defaults.items()
        if scope != "item"
    }
    offsets = find_offsets(model, means)
    return [name for name in offsets.levels if name in offsets.plain]


def _option(name: str, starts: Floats, lows: Any, highs: Any) -> list[Unknown]:
    rows = np.column_stack(np.broadcast_arrays(starts, lows, highs)).astype(float).tolist()
    return [
        Unknown(name, place if starts.ndim else None, "option", False, start, low, high, scale)
        for place, (start, low, high) in enumerate(rows)
        for scale in [abs(start) + 0.1 if math.isfinite(high - low) else max(abs(start), 1)]
    ]


def gathered(unknowns: list[Unknown], values: list[Floats]) -> dict[str, Floats]:
    """Each parameter's values, with the places of a list as the last axis."""
    parts: dict[str, list[Floats]] = {}
    for unknown, each in zip(unknowns, values, strict=True):
        parts.setdefault(unknown.name, []).append(each)
    lists = {unknown.name for unknown in unknowns if unknown.place is not None}
    return {n: np.stack(each, axis=-1) if n in lists else each[0] for n, each in parts.items()}


def _start_and_scale(usual: Distribution | Fixed) -> tuple[float, float]:
    return usual.mean, max(abs(usual.mean), 2 * math.sqrt(usual.variance)) or 1.0


def _lowest(usual: Distribution | Fixed) -> float:
    """What is positive by default stays so."""
    if isinstance(usual, Fixed):
        return 0.0 if usual.values.min() > 0 else -math.inf
    is_positive = usual.family == "lognormal" or (usual.family == "uniform" and usual.first >= 0)
    return 0.0 if is_positive else -math.inf
