"""A deck may hold a few types of card, such as easy and hard ones, in fixed shares.

This is how the slides give the weights of half-life regression (HLR). A type is a row
[a, b, share], where a is the weight of a right answer and b that of a wrong one.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from teachenv.scenarios.distributions import Fixed, parse_parameter
from teachenv.support.arrays import Bits, Floats
from teachenv.support.errors import InputError
from teachenv.support.randomness import Purpose, uniforms

#: The parameters that a card's type sets, in the order of their columns.
TYPED_PARAMETERS = ("right_weight", "wrong_weight")
_SHARE_COLUMN = 2


@dataclass(frozen=True, eq=False)
class Dealt:
    """A parameter that takes its value from each card's type. It stands in for a Distribution.

    Both weights are drawn with the same random numbers, so that they agree on each card's type.
    """

    #: A row of [a, b, share] for each type.
    types: Floats
    #: The column of `types` that holds this parameter.
    column: int
    #: Unlike a Distribution, it is never multiplied by another parameter.
    times = None

    @property
    def _values(self) -> Floats:
        return self.types[:, self.column]

    @property
    def _shares(self) -> Floats:
        return self.types[:, _SHARE_COLUMN]

    @property
    def mean(self) -> float:
        return float(np.average(self._values, weights=self._shares))

    @property
    def variance(self) -> float:
        return float(np.cov(self._values, aweights=self._shares, ddof=0))

    @property
    def usual_range(self) -> tuple[float, float]:
        return float(self._values.min()), float(self._values.max())

    def draw_one(self, keys: Bits, shape: tuple[int, ...]) -> Floats:
        """Draw the value of a single card for each key, with the shares as the types' chances."""
        cumulative_chances = self._shares.cumsum() / self._shares.sum()
        draws = uniforms(keys, Purpose.CARD_ORDER, 1)[:, 0]
        return np.asarray(self._values[cumulative_chances.searchsorted(draws)])

    def draw(self, keys: Bits, purpose: Purpose, shape: tuple[int, ...]) -> Floats:
        """Deal a shuffled deck for each key, in which each type has its share to the nearest card.

        The result is an array of (keys, cards).
        """
        (cards,) = shape
        exact_ends = cards * self._shares.cumsum() / self._shares.sum()
        ends = np.floor(exact_ends + 0.5).astype(np.int64)
        cards_of_each_type = np.diff(ends, prepend=0)
        sorted_deck = self._values.repeat(cards_of_each_type)
        shuffles = uniforms(keys, purpose, cards).argsort(axis=1)
        return sorted_deck[shuffles]

    def written(self) -> Any:
        """Return the value of `card_types` as a scenario's file holds it."""
        return self.types.tolist()


def dealt_weights(given: Mapping[str, Any], default: Any) -> dict[str, Dealt]:
    """Return the parameters that a scenario's card types set, or none if it has no types.

    Args:
        given: the scenario's keys.
        default: the types to use if the keys give neither types nor weights, or None.
    """
    if any(key in given for key in TYPED_PARAMETERS):
        if "card_types" in given:
            raise InputError("card_types sets right_weight and wrong_weight. Give only one form.")
        return {}
    rows = given.get("card_types", default)
    if rows is None:
        return {}
    types = _parse_types(rows)
    return {name: Dealt(types, column) for column, name in enumerate(TYPED_PARAMETERS)}


def _parse_types(rows: Any) -> Floats:
    """Check the value of `card_types`, and give the types equal shares if it names none."""
    parsed = parse_parameter("card_types", rows)
    types = np.atleast_2d(parsed.values if isinstance(parsed, Fixed) else [])
    if types.shape[1:] == (2,):
        types = np.column_stack([types, np.ones(len(types))])
    if types.shape[1:] == (3,):
        shares = types[:, _SHARE_COLUMN]
        if shares.min() >= 0 and shares.sum() > 0:
            return types
    raise InputError(
        "card_types takes rows of [a, b] or [a, b, share], as in [[10, 5, 1], [3, 1.5, 2]], "
        "with shares that are not negative and not all 0."
    )
