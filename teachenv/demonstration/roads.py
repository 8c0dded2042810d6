"""The driving task: its roads, and how a driver with given reward weights takes them.

`roads` is (B, roads, ROWS, 2 lanes, features), with 1 where a cell has a feature. `visits` is
(B, roads, ROWS, 2), the chance of passing through each cell. The start is row 0, lane 0 (left).
"""

import numpy as np
from scipy.special import softmax

from teachenv.support.arrays import Bits, Floats, frozen
from teachenv.support.randomness import Purpose, uniforms

ROWS = 10
DISCOUNT = 0.99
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
#: w*. A cell's reward is the sum of its features' weights.
TRUE_WEIGHTS = frozen(np.array(list(FEATURES.values())))
_RIGHT_LANE = (0.0, 1.0)
#: Each feature's chance in a cell, or in a left and a right cell.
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
    """ROADS roads for each key, with those of a kind together."""
    shape = (len(keys), len(KINDS), OF_EACH_KIND, ROWS, 2, len(FEATURES))
    draws = uniforms(keys, Purpose.Q_MATRIX, int(np.prod(shape[1:]))).reshape(shape)
    roads = np.zeros(shape)
    has, luck = (dict(zip(FEATURES, np.moveaxis(a, -1, 0), strict=True)) for a in (roads, draws))
    for kind, chances in enumerate(KINDS.values()):
        for feature, chance in chances.items():
            has[feature][:, kind] = luck[feature][:, kind] < chance
    # Police watch both lanes of their rows, on the last kind of road.
    has["police"][:, -1] = luck["police"][:, -1, :, :, :1].argsort(axis=2) < _POLICE_ROWS
    has["HOV with police"][:] = has["HOV lane"] * has["police"]
    for feature in ("car", "pedestrian"):
        has[f"{feature} ahead"][..., :-1, :] = has[feature][..., 1:, :]
    return roads.reshape(len(keys), ROADS, *shape[3:])


def rewards(roads: Floats, weights: Floats) -> Floats:
    """Each cell's reward under (B, features) weights."""
    cells = roads.reshape(len(roads), -1, len(FEATURES))
    return (cells @ weights[:, :, None]).reshape(roads.shape[:-1])


def soft_optimal_visits(roads: Floats, weights: Floats) -> Floats:
    """What soft value iteration on these weights gives, in closed form.

    From either lane, the three actions lead to the left cell, the right cell, and (off the road)
    either with equal chance. So all that follows the next row is worth the same after each action,
    and the softmax over actions needs only that row's two rewards.
    """
    reward = DISCOUNT * rewards(roads, weights)
    left = reward[..., 0]
    right = reward[..., 1]
    _, to_right, off_road = softmax([left, right, (left + right) / 2], axis=0)
    in_right = to_right + off_road / 2
    in_right[..., 0] = 0
    return np.stack([1 - in_right, in_right], axis=-1)


def one_drive(visits: Floats, luck: Floats) -> Floats:
    """The cells of one drive, from a uniform number for each row. Rows are independent."""
    in_right = luck < visits[..., 1]
    return np.stack([~in_right, in_right], axis=-1).astype(np.float64)


def feature_sums(roads: Floats, amounts: Floats) -> Floats:
    """(B, roads, features) the sum over a road's cells of their features, times their amounts."""
    cells = roads.reshape(*roads.shape[:2], -1, len(FEATURES))
    sums: Floats = (amounts.reshape(*roads.shape[:2], 1, -1) @ cells)[:, :, 0]
    return sums


def feature_counts(roads: Floats, visits: Floats) -> Floats:
    """(B, roads, features) mu, the expected discounted count of each feature on a drive."""
    return feature_sums(roads, visits * DISCOUNT ** np.arange(ROWS)[:, None])
