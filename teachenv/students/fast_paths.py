"""The table of models that have a faster way than their equations.

tests/test_kernels.py holds each fast path equal to the equations. A subclass may change those,
so it inherits no fast path.
"""

from collections.abc import Callable
from typing import Any

from teachenv.students import das3h_memory, hlr, retrieval_memory, spaced_memory
from teachenv.students.das3h import Das3h
from teachenv.students.memory import Memory
from teachenv.students.model import Parameters, StudentModel
from teachenv.students.practices import Practices
from teachenv.students.replay import replay
from teachenv.students.retrieval import Retrieval
from teachenv.students.spaced import Spaced
from teachenv.support.arrays import Floats

_MEMORIES: dict[type, type[Memory]] = {
    Das3h: das3h_memory.Das3hMemory,
    Spaced: spaced_memory.SpacedMemory,
    Retrieval: retrieval_memory.RetrievalMemory,
}
_TERMS_ALONG: dict[type, Callable[[Any, Practices, Parameters], Floats]] = {
    Das3h: das3h_memory.terms_along,
    Spaced: spaced_memory.terms_along,
    Retrieval: retrieval_memory.terms_along,
    hlr.Hlr: hlr.terms_along,
}


def memory_class(model: StudentModel, flexible: bool = False) -> type[Memory]:
    """Return the fastest Memory for a model, or the fastest that is `flexible`."""
    kind = _MEMORIES.get(type(model), Memory)
    return kind if kind.is_flexible or not flexible else Memory


def terms_along(model: StudentModel, practices: Practices, parameters: Parameters) -> Floats:
    """Return each pair's term just before its practice, given each history's `parameters`."""
    if type(model) in _TERMS_ALONG:
        return _TERMS_ALONG[type(model)](model, practices, parameters)
    return terms_by_equation(model, practices, parameters)


def terms_by_equation(model: StudentModel, practices: Practices, parameters: Parameters) -> Floats:
    """Return what `terms_along` does, without any fast path."""
    one_variant = {name: values[:, None] for name, values in parameters.items()}
    terms, _ = replay(model, practices, one_variant)
    return terms[:, 0]
