"""Array types. Docstrings name shapes with these letters:

B students in a batch, R runs, K skills, J items, M most skills on one item,
W windows, A actions, T days.
"""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Counts = NDArray[np.int32]
Flags = NDArray[np.bool_]
Bits = NDArray[np.uint64]
Features = NDArray[np.float32]

_Scalar = TypeVar("_Scalar", bound=np.generic)


def read_only(array: NDArray[_Scalar]) -> NDArray[_Scalar]:
    view = array.view()
    view.flags.writeable = False
    return view
