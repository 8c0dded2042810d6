"""These are the driving task's roads, and the way a driver with given reward weights takes them.

A car starts in row 0 of the left lane (lane 0), and moves up a row at each step. Functions here
share two kinds of array:

- `roads` is (students, roads, rows, lanes, features), with a 1 where a cell has a feature.
- `visits` is (students, roads, rows, lanes), with the chance of passing through each cell.
"""

import numpy as np
from scipy.special import softmax

from teachenv.support.arrays import Bits, Floats, frozen
from teachenv.support.randomness import Purpose, uniforms

ROWS = 10
LANES = 2
DISCOUNT = 0.99
#: The features that a cell can have, with their true weights. An HOV lane is for full vehicles.
FEATURES = {
    "stone": -1.0,
    "grass": -0.5,
    "car": -5.0,
    "pedestrian": -10.0,
    "HOV lane": 1.0,
    "car ahead": -2.0,
    "pedestrian ahead": -5.0,
    "police": 0.0,
    "HOV with police": -6.0,
}
#: The slides call these w*. A cell's reward is the sum of its features' weights.
TRUE_WEIGHTS = frozen(np.array(list(FEATURES.values())))
_RIGHT_LANE = (0.0, 1.0)
#: The kinds of road. Each gives its features' chances in any cell, or in a left and a right cell.
KINDS: dict[str, dict[str, float | tuple[float, float]]] = {
    "empty": {},
    "cars": {"car": 0.25},
    "stone lane": {"stone": _RIGHT_LANE},
    "stones, cars": {"stone": 0.2, "car": 0.2},
    "grass lane": {"grass": _RIGHT_LANE},
    "grass, cars": {"grass": 0.2, "car": 0.2},
    "pedestrians": {"grass": _RIGHT_LANE, "pedestrian": 0.05},
    "HOV, police": {"HOV lane": _RIGHT_LANE},
}
OF_EACH_KIND = 5
_POLICE_ROWS = 2
ROADS = len(KINDS) * OF_EACH_KIND


def draw_roads(keys: Bits) -> Floats:
    """Draw ROADS roads for each key, with those of a kind together."""
    shape = (len(keys), len(KINDS), OF_EACH_KIND, ROWS, LANES, len(FEATURES))
    draws = uniforms(keys, Purpose.Q_MATRIX, int(np.prod(shape[1:]))).reshape(shape)
    roads = np.zeros(shape)
    has = _by_feature(roads)
    luck = _by_feature(draws)
    for kind, chances in enumerate(KINDS.values()):
        for feature, chance in chances.items():
            has[feature][:, kind] = luck[feature][:, kind] < chance
    # On the last kind of road, police watch both lanes of a few rows.
    luck_of_rows = luck["police"][:, -1, :, :, :1]
    shuffled_rows = luck_of_rows.argsort(axis=2)
    has["police"][:, -1] = shuffled_rows < _POLICE_ROWS
    has["HOV with police"][:] = has["HOV lane"] * has["police"]
    for feature in ("car", "pedestrian"):
        has[f"{feature} ahead"][..., :-1, :] = has[feature][..., 1:, :]
    return roads.reshape(len(keys), ROADS, ROWS, LANES, len(FEATURES))


def _by_feature(cells: Floats) -> dict[str, Floats]:
    """Split an array's last axis by feature, into views that write through to it."""
    return {feature: cells[..., place] for place, feature in enumerate(FEATURES)}


def rewards(roads: Floats, weights: Floats) -> Floats:
    """Return each cell's reward under `weights`, which are an array of (students, features)."""
    cells = roads.reshape(len(roads), -1, len(FEATURES))
    return (cells @ weights[:, :, None]).reshape(roads.shape[:-1])


def soft_optimal_visits(roads: Floats, weights: Floats) -> Floats:
    """Return the visits of a driver who plans by soft value iteration on these `weights`.

    That has a closed form here. From either lane, the three actions lead to the left cell, the
    right cell, and (off the road) either with equal chance. So all that follows the next row is
    worth the same after each action, and the softmax over actions needs only that row's rewards.
    """
    reward = DISCOUNT * rewards(roads, weights)
    left = reward[..., 0]
    right = reward[..., 1]
    _, to_right, off_road = softmax([left, right, (left + right) / 2], axis=0)
    in_right = to_right + off_road / 2
    in_right[..., 0] = 0  # The car starts on the left.
    return np.stack([1 - in_right, in_right], axis=-1)


def one_drive(visits: Floats, luck: Floats) -> Floats:
    """Draw one drive as visits of 0 or 1, from a uniform number for each row in `luck`."""
    in_right = luck < visits[..., 1]
    return np.stack([~in_right, in_right], axis=-1).astype(np.float64)


def feature_sums(roads: Floats, amounts: Floats) -> Floats:
    """Sum the features of each road's cells, weighted by an amount for each cell.

    The result is an array of (students, roads, features).
    """
    cells = roads.reshape(*roads.shape[:2], -1, len(FEATURES))
    sums: Floats = (amounts.reshape(*roads.shape[:2], 1, -1) @ cells)[:, :, 0]
    return sums


def feature_counts(roads: Floats, visits: Floats) -> Floats:
    """Return how often a drive meets each feature, discounted and in expectation (mu).

    The result is an array of (students, roads, features).
    """
    discount_of_row = DISCOUNT ** np.arange(ROWS)[:, None]
    return feature_sums(roads, visits * discount_of_row)
