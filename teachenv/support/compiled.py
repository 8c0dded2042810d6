"""These decorators compile inner loops with numba. A compiled function is called a kernel.

numba's cache misses edits to a callee in another file, so a kernel calls only kernels of
its own file. The exception is item_sets.bit_count, which is a single instruction.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile a function on its first call, and keep the machine code on disk."""
    return _compile(function)


def leaf(function: _Function) -> _Function:
    """Compile a kernel that allocates no array, so that its caller provides any for its results.

    numba then need not count references to arrays, which would cost a single environment 22%.
    """
    return _compile(function, _nrt=False)


def inlined(function: _Function) -> _Function:
    """Compile a helper into each kernel that calls it."""
    return cast(_Function, numba.njit(function, inline="always", error_model="numpy"))


def _compile(function: _Function, **options: Any) -> _Function:
    try:
        compiled = numba.njit(function, cache=True, error_model="numpy", **options)
    except RuntimeError:  # Nowhere to write the cache.
        compiled = numba.njit(function, error_model="numpy", **options)
    return cast(_Function, compiled)
