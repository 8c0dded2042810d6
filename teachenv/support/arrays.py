"""These are the project's array types, and ways to keep an array from being changed.

Where a docstring or comment gives a shape in letters, B is the students in a batch, R runs,
K skills, J items, M the most skills on one item, W windows, A actions and T days.
"""

from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
#: Counts, and also lists of skills.
Counts = NDArray[np.int32]
Flags = NDArray[np.bool_]
#: The keys of random numbers, and sets of items as bits.
Bits = NDArray[np.uint64]
#: The numbers in an observation.
Features = NDArray[np.float32]

_Scalar = TypeVar("_Scalar", bound=np.generic)


def read_only(array: NDArray[_Scalar]) -> NDArray[_Scalar]:
    """Return a view that cannot be written to. Its owner can still change the array."""
    return frozen(array.view())


def frozen(array: NDArray[_Scalar]) -> NDArray[_Scalar]:
    """Return the same array, which nobody can write to from now on.

    A kernel takes 50 ns longer to accept it, so what is passed at every step is better copied.
    """
    array.setflags(write=False)
    return array


def ordered_sum(values: Array, axis: int = -1) -> Array:
    """Sum along an axis. Unlike `sum`, this adds in one order whatever the size of the batch."""
    return np.asarray(values.cumsum(axis=axis).take(-1, axis=axis))


def ordered_mean(values: Array) -> Array:
    """Average the last axis, adding as `ordered_sum` does."""
    return np.asarray(ordered_sum(values) / values.shape[-1])


@lru_cache(maxsize=16)
def log1p_table(counts: int) -> Floats:
    """Return a table of ln(1 + n) for each n below `counts`."""
    return frozen(np.log1p(np.arange(counts)))
