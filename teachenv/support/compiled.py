"""Compilation of inner loops.

numba's cache misses edits to a callee in another file, so a kernel calls only kernels of
its own file.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    try:
        compiled = numba.njit(function, cache=True, error_model="numpy")
    except RuntimeError:  # Nowhere to write the cache.
        compiled = numba.njit(function, error_model="numpy")
    return cast(_Function, compiled)


def inlined(function: _Function) -> _Function:
    """A helper of kernels. Inlining spares the reference counting of its array arguments."""
    return cast(_Function, numba.njit(function, inline="always", error_model="numpy"))


def leaf(function: _Function) -> _Function:
    """A helper of kernels that allocates no array, and so can skip reference counting."""
    return cast(_Function, numba.njit(function, _nrt=False, error_model="numpy"))
