"""The kinds of student that a scenario can name.

A kind is a model of memory together with a preset, which is a set of changes to the scenario's
keys. Most kinds are a model as it comes; `atypical` and `dash` are presets of DAS3H.
"""

import inspect
from typing import Any

from teachenv.students.das3h import Das3h
from teachenv.students.model import StudentModel
from teachenv.support.errors import InputError, one_of, unknown
from teachenv.support.plugins import load_plugin, plugins

DAS3H = Das3h.name
_DAS3H_PRESETS: dict[str, dict[str, Any]] = {
    DAS3H: {},
    "atypical": {"win_weights": "uniform(-1, 0) * attempt_weights"},  # The paper's equation 18.
    "dash": {
        "max_extra_skills": 0,
        "win_weights": [0.5, 0.5, 0.5, 0.5, 0.5],
        "attempt_weights": [1.0, 1.0, 1.0, 1.0, 1.0],
        "known": ["win_weights", "attempt_weights"],
    },
}
_OTHER_SPELLINGS = {"actr": "act-r", "fsrs-6": "fsrs"}
#: The classes that this process has been given as students, by name. A scenario's file holds only
#: a model's name and never a path to code, so a user's class must be given before its file loads.
_registered: dict[str, type[StudentModel]] = {}


def names() -> list[str]:
    """Return the name of every kind: those that are installed, and users' classes seen so far."""
    return [*_DAS3H_PRESETS, *sorted(plugins("students").keys() | _registered.keys())]


def resolve(student: Any) -> tuple[str, dict[str, Any]]:
    """Return the name of a kind's model, and the keys that its preset changes.

    Args:
        student: the name of a kind, or a StudentModel class, which is known by name from then on.
    """
    if inspect.isclass(student) and issubclass(student, StudentModel):
        student = _register(student)
    name = str(student).strip().lower().replace("_", "-")
    name = _OTHER_SPELLINGS.get(name, name)
    if name in _DAS3H_PRESETS:
        return DAS3H, _DAS3H_PRESETS[name]
    if name not in names():
        error = unknown("student", student, [*names(), "your own StudentModel class"])
        raise InputError(
            f"{error} Before opening a file that names your own, call Scenario(student=YourClass)."
        )
    return name, {}


def model_class(name: str) -> type[StudentModel]:
    """Return the class of a model whose name came from `resolve`."""
    if name == DAS3H:
        return Das3h
    return _registered.get(name) or load_plugin("students", name)


def _register(model: type[StudentModel]) -> str:
    """Check a model's class, remember it under its name, and return that name."""
    if model is Das3h:
        return DAS3H
    _check_complete(model)
    name = model.name.lower().replace("_", "-")
    is_another_model = name in plugins("students") and load_plugin("students", name) is not model
    if name in _DAS3H_PRESETS or is_another_model:
        raise InputError(f"The name {name!r} is taken. Give {model.__name__} a name of its own.")
    _registered[name] = model
    return name


def _check_complete(model: type[StudentModel]) -> None:
    """Refuse a class that leaves out something that every student model must define."""

    def is_inherited(attribute: str) -> bool:
        return getattr(model, attribute, None) is getattr(StudentModel, attribute, None)

    combines = one_of("way to combine skills", model.combines, ("chances", "logits"))
    equation = "logit" if combines == "logits" else "recall"
    missing = [attribute for attribute in ("name", "practise", equation) if is_inherited(attribute)]
    missing = missing or sorted(model.__abstractmethods__)
    if missing:
        raise InputError(f"The student model {model.__name__} needs {' and '.join(missing)}.")
