"""A scenario gives each parameter as a distribution, such as "normal(0, 1)", or as numbers.

Both forms have a mean and a variance, can be drawn from, and can be written back to a file.
"""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from teachenv.support.arrays import Bits, Floats
from teachenv.support.errors import InputError
from teachenv.support.randomness import Purpose, normals, uniforms

MAX_MAGNITUDE = 1e6
#: A lognormal's logarithm must stay below this limit, even this many deviations above its mean.
_MAX_LOGARITHM = 50
_FURTHEST_DEVIATION = 8
_FORMS = 'a number, a list, "normal(mean, sd)", "uniform(low, high)" or "lognormal(mu, sigma)"'
#: It matches text without spaces, such as "uniform(-1,0)*attempt_weights".
_DISTRIBUTION = re.compile(r"(normal|uniform|lognormal)\(([^,]+),([^,]+)\)(?:\*(\w+))?")


@dataclass(frozen=True)
class Distribution:
    """A parameter that is drawn at random.

    Its `family`, `first` and `second` are the parts of normal(mean, sd), uniform(low, high) or
    lognormal(mu, sigma).
    """

    family: str
    first: float
    second: float
    #: The name of another parameter, by which each draw is multiplied.
    times: str | None = None

    def __post_init__(self) -> None:
        _check_magnitude(np.array([self.first, self.second]))
        if self.family == "uniform" and self.second < self.first:
            raise ValueError("the lower bound must come first")
        if self.family != "uniform" and self.second < 0:
            raise ValueError("the standard deviation must not be negative")
        highest_logarithm = self.first + _FURTHEST_DEVIATION * self.second
        if self.family == "lognormal" and highest_logarithm > _MAX_LOGARITHM:
            raise ValueError("its draws would overflow; lower mu or sigma")

    @property
    def mean(self) -> float:
        if self.family == "uniform":
            return (self.first + self.second) / 2
        if self.family == "normal":
            return self.first
        return math.exp(self.first + self.second**2 / 2)

    @property
    def usual_range(self) -> tuple[float, float]:
        """The lowest and the highest value that is at all likely to be drawn."""
        if self.family == "uniform":
            return self.first, self.second
        low = self.first - 3 * self.second
        high = self.first + 3 * self.second
        return (low, high) if self.family == "normal" else (math.exp(low), math.exp(high))

    @property
    def variance(self) -> float:
        if self.family == "uniform":
            return (self.second - self.first) ** 2 / 12
        if self.family == "normal":
            return self.second**2
        return self.mean**2 * math.expm1(self.second**2)

    def draw(self, keys: Bits, purpose: Purpose, shape: tuple[int, ...]) -> Floats:
        """Return independent draws for each key, as an array of (keys, *shape)."""
        count = math.prod(shape)
        if self.family == "uniform":
            draws = uniforms(keys, purpose, count, low=self.first, high=self.second)
        else:
            draws = normals(keys, purpose, count, mean=self.first, sd=self.second)
        if self.family == "lognormal":
            draws = np.exp(draws)
        return draws.reshape(len(keys), *shape)

    def draw_one(self, keys: Bits, shape: tuple[int, ...]) -> Floats:
        """Draw the value of a single skill, item or student for each key."""
        return self.draw(keys, Purpose.MODEL, shape)

    def written(self) -> str:
        """Return the text that `parse_parameter` reads back as this distribution."""
        first = repr(self.first).removesuffix(".0")
        second = repr(self.second).removesuffix(".0")
        text = f"{self.family}({first}, {second})"
        return f"{text} * {self.times}" if self.times else text


@dataclass(frozen=True, eq=False)
class Fixed:
    """A parameter whose values are given, so that every draw is the same."""

    values: Floats
    #: Unlike a Distribution, it is never multiplied by another parameter.
    times = None

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    @property
    def variance(self) -> float:
        return float(self.values.var())

    @property
    def usual_range(self) -> tuple[float, float]:
        return float(self.values.min()), float(self.values.max())

    def draw(self, keys: Bits, purpose: Purpose, shape: tuple[int, ...]) -> Floats:
        """Return the values, broadcast to an array of (keys, *shape)."""
        return np.full((len(keys), *shape), self.values)

    def written(self) -> Any:
        """Return the number or list that `parse_parameter` reads back as these values."""
        return self.values.tolist()


def parse_parameter(name: str, value: Any) -> Distribution | Fixed:
    """Read the `value` that a scenario gives to a parameter. The `name` is for error messages."""
    try:
        return _parse(value)
    except ValueError as error:
        raise InputError(f"Bad {name}: {error}.") from None


def check_shape(name: str, parameter: object, shapes: dict[tuple[int, ...], str]) -> None:
    """Refuse fixed values that are neither one number nor an array of an accepted shape.

    Args:
        name, parameter: the scenario's key and its parsed value. Any distribution passes.
        shapes: each accepted shape, with the words that describe it in the error message.
    """
    if not isinstance(parameter, Fixed) or parameter.values.shape in ((), *shapes):
        return
    accepted = [f"{words} ({_shape_text(shape)})" for shape, words in shapes.items()]
    choices = ", or ".join(["one number", *accepted])
    raise InputError(f"{name} has {_shape_text(parameter.values.shape)} values. Give {choices}.")


def _parse(value: Any) -> Distribution | Fixed:
    """Read a distribution or fixed numbers, or raise a ValueError that says what was expected."""
    if isinstance(value, str):
        without_spaces = "".join(value.lower().split())
        if match := _DISTRIBUTION.fullmatch(without_spaces):
            family, first, second, times = match.groups()
            return Distribution(family, float(first), float(second), times)
    try:
        values = np.array(value, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        expected = "rows of numbers, all of one length" if isinstance(value, list) else _FORMS
        raise ValueError(f"expected {expected}") from None
    _check_magnitude(values)
    return Fixed(values)


def _check_magnitude(values: Floats) -> None:
    """Refuse NaN and huge numbers. In a long list, say where the first of them is."""
    is_bad = np.isnan(values) | (np.abs(values) > MAX_MAGNITUDE)
    if not is_bad.any():
        return
    first_bad = values[is_bad][0]
    if values.size > 2:
        place = "".join(f"[{index}]" for index in np.argwhere(is_bad)[0])
        found = f"entry {place} is {first_bad}"
    else:
        found = f"it holds {first_bad}"
    raise ValueError(f"{found}; use finite numbers (no NaN), at most {MAX_MAGNITUDE:,.0f} in size")


def _shape_text(shape: tuple[int, ...]) -> str:
    return " x ".join(map(str, shape))
