"""This module lists what a fit has to find, from what the model's class declares."""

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

#: The scopes of what differs between learners. A fit averages over it, and keeps only its spread.
HIDDEN_SCOPES = ("student", "student and skill")
#: The usual standard deviation of the logarithm of an unknown that varies by factors.
_FACTOR_SPREAD = 0.25

#: The lowest and the highest mean of each parameter that has a range, by name.
Ranges = dict[str, tuple[Any, Any]]
#: The values of the unknowns that are not to be fitted, by name and place.
Held = dict[tuple[str, int | None], float]


@dataclass(frozen=True)
class Unknown:
    """An unknown is one parameter of the model, or one place of a parameter that is a list.

    It has a mean. If it varies, each skill, item or learner departs from that mean.
    """

    name: str
    #: Its place in the list, if the parameter is one.
    place: int | None
    #: What the parameter is drawn for, or "option" for an argument of the constructor.
    scope: str
    varies: bool
    #: Its mean before the fit, which is also the centre of the mean's prior.
    start: float
    #: The bounds on its mean.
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
        """Whether a departure multiplies its mean, which keeps it from ever being negative."""
        return self.varies and self.low >= 0 and self.high > 0

    @property
    def has_limits(self) -> bool:
        """Whether its departures could take it out of its bounds."""
        is_open = self.low in (-math.inf, 0) and self.high == math.inf
        return self.varies and self.low < self.high and not is_open

    @property
    def usual_spread(self) -> float:
        """The standard deviation that its departures are taken to have before the fit."""
        return _FACTOR_SPREAD if self.is_factor else self.scale / 2

    def held_at(self, value: float) -> "Unknown":
        """Return this unknown with one value for all, which a fit cannot move."""
        return replace(self, varies=False, start=value, low=value, high=value)

    def groups(self, log: NumberedLog) -> Ints:
        """Return the group of each pair of a row and a skill. A group shares one departure."""
        if not self.varies:
            return np.zeros(len(log.row), np.int64)
        if self.scope == "item":
            return np.maximum(log.item, 0)[log.row]
        if self.scope == "skill":
            return log.skill
        if self.scope == "student and skill":
            return log.history
        return log.learner[log.row]


def unknowns_of(
    kind: type[StudentModel], options: dict[str, Any], log: NumberedLog, constrained: bool
) -> list[Unknown]:
    """Return the unknowns of a model's parameters, and then those of its constructor's arguments.

    Args:
        options: the arguments of the constructor that are given, and so are not fitted.
        constrained: whether what the model calls `never_negative` is kept so.
    """
    starts = dict(kind._starts_for(_long_gap(log)))
    lowest = 0.0 if constrained else -math.inf
    ranges = dict(kind.fit_bounds) | dict.fromkeys(kind.never_negative, (lowest, math.inf))
    unknowns = _of_parameters(kind(**options), log, starts, ranges)
    for name, argument in inspect.signature(kind).parameters.items():
        if name in ranges and name not in options:
            start = np.full(np.shape(argument.default), starts.get(name, argument.default))
            unknowns += _of_option(name, start, *ranges[name])
    return unknowns


def by_parameter(unknowns: list[Unknown], values: list[Floats]) -> dict[str, Floats]:
    """Gather the `values` of each unknown by name, with the places of a list as the last axis."""
    parts: dict[str, list[Floats]] = {}
    for unknown, value in zip(unknowns, values, strict=True):
        parts.setdefault(unknown.name, []).append(value)
    lists = {unknown.name for unknown in unknowns if unknown.place is not None}
    return {
        name: np.stack(places, axis=-1) if name in lists else places[0]
        for name, places in parts.items()
    }


def _of_parameters(
    model: StudentModel, log: NumberedLog, starts: dict[str, float], ranges: Ranges
) -> list[Unknown]:
    """Return the unknowns of what a model draws for skills, students and items."""
    declared = declared_parameters(type(model), with_optional=True)
    scopes = {name: scope for scope in declared for name in declared[scope]}
    defaults = {name: parse_parameter(name, declared[scopes[name]][name]) for name in scopes}

    offsets = []
    if model.combines == "logits":
        means = {name: defaults[name].mean for name in scopes if scopes[name] != "item"}
        levels = [name for name in _plain_levels(model, means) if name not in ranges]
        offsets = ["ability", "difficulty", *levels]
        # Only the sum of the offsets' means shows in the answers. The difficulty and the last level
        # carry it, and the other means stay at 0.
        ranges = ranges | dict.fromkeys(["ability", *levels[:-1]], (0.0, 0.0))

    unknowns = []
    for name, scope in scopes.items():
        is_offset = name in offsets
        start, scale = (0.0, 1.0) if is_offset else _start_and_scale(defaults[name])
        lowest = -math.inf if is_offset else _lowest(defaults[name])
        low, high = ranges.get(name, (lowest, math.inf))
        start = min(max(starts.get(name, start), low), high)
        varies = _can_vary(scope, log) and name not in model._shared
        shape = model.parameter_shape(name)
        for place in range(shape[0]) if shape else [None]:
            unknowns.append(Unknown(name, place, scope, varies, start, low, high, scale, is_offset))
    return unknowns


def _of_option(name: str, starts: Floats, lows: Any, highs: Any) -> list[Unknown]:
    """Return the unknowns of one argument of the constructor, which may be a list."""
    rows = np.column_stack(np.broadcast_arrays(starts, lows, highs)).astype(float).tolist()
    unknowns = []
    for index, (start, low, high) in enumerate(rows):
        place = index if starts.ndim else None
        scale = abs(start) + 0.1 if math.isfinite(high - low) else max(abs(start), 1)
        unknowns.append(Unknown(name, place, "option", False, start, low, high, scale))
    return unknowns


def _plain_levels(model: StudentModel, means: dict[str, float]) -> list[str]:
    """Return the parameters that do nothing but add to a skill's logit, a student's own first."""
    offsets = find_offsets(model, means)
    return [name for name in offsets.levels if name in offsets.plain]


def _can_vary(scope: str, log: NumberedLog) -> bool:
    """Return whether the log can tell apart the students, skills or items of a scope."""
    if scope in ("student", "skill"):
        # A lone learner has one history of each skill, too little to say more than its level.
        return log.learners > 1
    if scope == "item":
        return not log.items_are_skills
    return True


def _long_gap(log: NumberedLog) -> float:
    """Return the days within which nine in ten returns to a skill come."""
    elapsed = log.elapsed if log.pasts is None else log.pasts[:, 0]
    gaps = elapsed[log.is_return]
    return float(np.quantile(gaps[gaps > 0], 0.9)) if gaps.any() else 1.0


def _start_and_scale(default: Distribution | Fixed) -> tuple[float, float]:
    """Return a parameter's usual mean, and the size of a large change to it."""
    scale = max(abs(default.mean), 2 * math.sqrt(default.variance))
    return default.mean, scale or 1.0


def _lowest(default: Distribution | Fixed) -> float:
    """Return a parameter's lower bound. One that is always positive by default stays so."""
    if isinstance(default, Fixed):
        is_positive = default.values.min() > 0
    elif default.family == "uniform":
        is_positive = default.first >= 0
    else:
        is_positive = default.family == "lognormal"
    return 0.0 if is_positive else -math.inf
