"""A class in which each student has one of several kinds of memory, and no tutor knows which.

Each kind has its usual parameters, with its name in front: `hlr_bias`, `spaced_level` and so on.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from teachenv.students.act_r import ActR
from teachenv.students.answer import Answer
from teachenv.students.das3h import Das3h
from teachenv.students.equations import state_after
from teachenv.students.fsrs import Fsrs
from teachenv.students.hlr import Hlr
from teachenv.students.model import Parameters, StudentModel
from teachenv.students.spaced import Spaced
from teachenv.support.arrays import Flags, Floats, Ints
from teachenv.support.errors import InputError, one_of

_KINDS = {model.name: model for model in (Das3h(), Spaced(), Hlr(), Fsrs(), ActR())}
#: The state of these grows with each practice, so they get all of its columns.
_GROWING = ("das3h", "act-r")
#: Where logits add, a skill's recall is that on an item of the kind's mean difficulty.
_MEAN_DIFFICULTY = {"das3h": 1.0}


def _prefix(name: str) -> str:
    return name.replace("-", "_") + "_"


def _declared(attribute: str) -> dict[str, Any]:
    """Gather one table of parameters, such as `skill_parameters`, from all the kinds."""
    return {
        _prefix(kind) + name: default
        for kind, model in _KINDS.items()
        for name, default in getattr(model, attribute).items()
    }


def _parse_kinds(value: Any) -> list[str]:
    names = value if isinstance(value, list | tuple) else [value]
    if not names:
        raise InputError("kinds is empty. Name at least one kind of student.")
    return [one_of("kind to mix", str(name).lower(), _KINDS) for name in names]


class _Group(NamedTuple):
    """The memories of one kind, as that kind's model takes them."""

    model: StudentModel
    rows: Ints
    state: Floats
    parameters: Parameters


class Mixed(StudentModel):
    """`kind`, from 0 to 1, picks among `kinds`. Chances multiply, so items have no difficulty."""

    name = "mixed"
    state_size = 12  # A multiple of DAS3H's three columns, and enough for the others.
    skill_parameters = _declared("skill_parameters")
    student_parameters = {"kind": "uniform(0, 1)"} | _declared("student_parameters")
    student_skill_parameters = _declared("student_skill_parameters")
    _parsers = {"kinds": _parse_kinds}

    def __init__(self, kinds: Sequence[str] = tuple(_KINDS)) -> None:
        self._models = [_KINDS[name] for name in kinds]

    def recall(self, state: Floats, elapsed: Floats, parameters: Parameters) -> Floats:
        recall = np.empty(len(state))
        for group in self._groups(state, parameters):
            rows = group.rows
            recall[rows] = group.model.recall(group.state, elapsed[rows], group.parameters)
        return recall

    def practise(
        self,
        state: Floats,
        elapsed: Floats,
        correct: Flags,
        parameters: Parameters,
        answer: Answer | None = None,
    ) -> Floats:
        answer = answer or Answer.simulated(correct)
        for group in self._groups(state, parameters):
            rows = group.rows
            after = state_after(
                group.model, group.state, elapsed[rows], answer.take(rows), group.parameters
            )
            if after.shape[1] > state.shape[1]:
                state = np.pad(state, ((0, 0), (0, Das3h.state_size)))
            state[rows, : after.shape[1]] = after
        return state

    def parameter_shape(self, name: str) -> tuple[int, ...]:
        return _KINDS["das3h"].parameter_shape(name) if name.startswith("das3h") else ()

    def _groups(self, state: Floats, parameters: Parameters) -> Iterator[_Group]:
        count = len(self._models)
        places = (parameters["kind"] * count).astype(int).clip(0, count - 1)
        for place, model in enumerate(self._models):
            rows = np.flatnonzero(places == place)
            if not len(rows):
                continue
            prefix = _prefix(model.name)
            of_kind = {
                name.removeprefix(prefix): values[rows]
                for name, values in parameters.items()
                if name.startswith(prefix)
            }
            of_kind["difficulty"] = np.full(len(rows), _MEAN_DIFFICULTY.get(model.name, 0.0))
            width = None if model.name in _GROWING else model.state_size
            yield _Group(model, rows, state[rows, :width], of_kind)
