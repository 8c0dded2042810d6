"""HLR's weights as the slides give them: a few types of card, dealt in fixed shares."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from teachenv.scenarios.distributions import Fixed, parse_parameter
from teachenv.support.arrays import Bits, Floats
from teachenv.support.errors import InputError
from teachenv.support.randomness import Purpose, uniforms

TYPED_PARAMETERS = ("right_weight", "wrong_weight")


@dataclass(frozen=True, eq=False)
class Dealt:
    """One of the two weights. Both are dealt in the same order."""

    types: Floats  # rows of a, b and share
    column: int
    times = None

    @property
    def mean(self) -> float:
        return float(np.average(self.types[:, self.column], weights=self.types[:, 2]))

    @property
    def variance(self) -> float:
        return float(np.cov(self.types[:, self.column], aweights=self.types[:, 2], ddof=0))

    def draw_one(self, keys: Bits, shape: tuple[int, ...]) -> Floats:
        """A card for each key, by the types' shares."""
        ends = self.types[:, 2].cumsum() / self.types[:, 2].sum()
        kinds = ends.searchsorted(uniforms(keys, Purpose.CARD_ORDER, 1)[:, 0])
        return np.asarray(self.types[kinds, self.column])

    def draw(self, keys: Bits, purpose: Purpose, shape: tuple[int, ...]) -> Floats:
        (cards,) = shape
        shares = self.types[:, 2]
        ends = np.floor(cards * shares.cumsum() / shares.sum() + 0.5).astype(np.int64)
        dealt = self.types[:, self.column].repeat(np.diff(ends, prepend=0))
        return dealt[uniforms(keys, purpose, cards).argsort(axis=1)]

    def written(self) -> Any:
        return self.types.tolist()


def dealt_weights(given: Mapping[str, Any], default: Any) -> dict[str, Dealt]:
    if any(key in given for key in TYPED_PARAMETERS):
        if "card_types" in given:
            raise InputError("card_types sets right_weight and wrong_weight. Give only one form.")
        return {}
    if (rows := given.get("card_types", default)) is None:
        return {}
    parsed = parse_parameter("card_types", rows)
    types = np.atleast_2d(parsed.values if isinstance(parsed, Fixed) else [])
    if types.ndim == 2 and types.shape[1] == 2:
        types = np.column_stack([types, np.ones(len(types))])
    if types.shape[1:] != (3,) or types[:, 2].min() < 0 or types[:, 2].sum() == 0:
        raise InputError(
            "card_types takes rows of [a, b] or [a, b, share], as in [[10, 5, 1], [3, 1.5, 2]], "
            "with shares that are not negative and not all 0."
        )
    return {name: Dealt(types, column) for column, name in enumerate(TYPED_PARAMETERS)}
