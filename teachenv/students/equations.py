"""Calls to a student model's equations, which check what a user's model returns.

A skill's *term* is what it brings to an item: its logit where logits add, and its recall where
chances multiply.
"""

import inspect
from functools import cache

import numpy as np

from teachenv.students.answer import Answer
from teachenv.students.model import Parameters, StudentModel
from teachenv.support.arrays import Flags, Floats
from teachenv.support.errors import InputError

_LARGEST_LOGIT = 1e300


def terms_of(model: StudentModel, state: Floats, elapsed: Floats, parameters: Parameters) -> Floats:
    """Return each memory's term. Where chances multiply, a skill never practised has 0."""
    if model.combines == "logits":
        return _checked_terms(model, state, elapsed, parameters)
    has_begun = np.isfinite(elapsed)
    if has_begun.all():
        return _checked_terms(model, state, elapsed, parameters)
    terms = np.zeros(len(state))
    begun = np.flatnonzero(has_begun)
    parameters = {name: values[begun] for name, values in parameters.items()}
    terms[begun] = _checked_terms(model, state[begun], elapsed[begun], parameters)
    return terms


def state_after(
    model: StudentModel,
    state: Floats,
    elapsed: Floats,
    answer: Answer | Flags,
    parameters: Parameters,
) -> Floats:
    """Return each memory's state after an answer. The model may overwrite `state`.

    A model that does not read the record of an answer may be given only whether it was right.
    """
    if not isinstance(answer, Answer):
        result = model.practise(state, elapsed, answer, parameters)
    elif reads_answers(type(model)):
        result = model.practise(state, elapsed, answer.correct, parameters, answer=answer)  # type: ignore[call-arg]
    else:
        result = model.practise(state, elapsed, answer.correct, parameters)
    after = np.asarray(result, np.float64)
    if after.ndim != 2 or len(after) != len(state) or after.shape[1] < state.shape[1]:
        rule = f"practise must return a state of shape {state.shape}, or wider"
        raise InputError(f"In the student model {model.name!r}, {rule}.")
    return after


@cache
def reads_answers(kind: type[StudentModel]) -> bool:
    """Return whether a model's `practise` takes the whole record of an answer."""
    return "answer" in inspect.signature(kind.practise).parameters


def widened(state: Floats, width: int) -> Floats:
    """Return `state` with zeros at the end of its last axis, so that it is at least that wide."""
    if width <= state.shape[-1]:
        return state
    wider = np.zeros((*state.shape[:-1], width))
    wider[..., : state.shape[-1]] = state
    return wider


def _checked_terms(
    model: StudentModel, state: Floats, elapsed: Floats, parameters: Parameters
) -> Floats:
    if not len(state):
        return np.empty(0)
    if model.combines == "logits":
        terms = np.asarray(model.logit(state, elapsed, parameters))
        low = -_LARGEST_LOGIT
        high = _LARGEST_LOGIT
        rule = "logit must return one finite number"
    else:
        terms = np.asarray(model.recall(state, elapsed, parameters))
        low = 0
        high = 1
        rule = "recall must return one chance from 0 to 1"
    if terms.shape != (len(state),) or not low <= terms.min() <= terms.max() <= high:
        raise InputError(f"In the student model {model.name!r}, {rule} for each memory.")
    return terms
