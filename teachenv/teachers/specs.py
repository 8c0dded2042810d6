"""A spec is the way in which a user names a teacher.

As text it is NAME, FOLDER or FILE.py:CLASS, with optional settings after a colon, as in
"greedy-multi:model=prior". In Python it may also be a class, a function or a trained model.
"""

import inspect
import re
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.actions import Actions, make_actions
from teachenv.support.assignments import normal_key, parse_assignments
from teachenv.support.errors import InputError, unknown
from teachenv.support.plugins import load_plugin, plugin_file, plugins, users_own
from teachenv.teachers.loop import layout_for
from teachenv.teachers.protocol import Adopted, Teacher

#: A colon or comma with KEY= after it. Any other belongs to a path or to a list of values.
_SETTING_SEPARATOR = re.compile(r"[:,](?=\s*[\w-]+\s*=)")


@dataclass(frozen=True)
class Spec:
    """A spec once it has been read: what teaches, and the settings that were asked for."""

    #: A class, a function of the view, or an object that teaches.
    source: Any
    #: Keyword arguments for the source. A list stands for several values to tune among.
    settings: dict[str, Any]
    #: The file that defines it, where a spec names code from outside teachenv.
    code: Path | None = None

    def candidates(self) -> list[dict[str, Any]]:
        """Return every combination of settings to tune among.

        Each setting takes the values that the spec gives it, or else those of the class's `grid`.
        """
        grid = dict(getattr(self.source, "grid", {})) if inspect.isclass(self.source) else {}
        for key, value in self.settings.items():
            grid[key] = value if isinstance(value, list) and value else [value]
        return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]

    def build(self, settings: dict[str, Any], scenario: Scenario) -> tuple[Teacher, Actions]:
        """Make the teacher and its actions, and refuse one that cannot work in `scenario`."""
        teacher = self._make(settings)._for_scenario(scenario)
        actions = make_actions(teacher.actions, scenario)
        layout_for(teacher, scenario, actions)  # This checks `knowledge` and `observations`.
        teacher.check(scenario)
        return teacher, actions

    def _make(self, settings: dict[str, Any]) -> Teacher:
        source = self.source
        if inspect.isclass(source):
            _check_settings(source, settings)
            source = source(**settings)
        elif settings:
            _check_settings(source, settings, "view")
            source = partial(source, **settings)
            vars(source).update(vars(self.source))  # Keep attributes such as `actions`.
        return _adopt(source)


def as_teacher(
    model: Any,
    *,
    knowledge: str | None = None,
    actions: str | None = None,
    observations: str | None = None,
    sample: bool = False,
    network: type | None = None,
) -> Teacher:
    """Turn a trained model into a teacher.

    Args:
        model: anything with Stable-Baselines3's `predict`, a torch module from observations to
            a score for each action, a folder from `train`, or the name of a shipped teacher.
        knowledge, actions, observations: those of the environment that it was trained in.
            Give them where the model does not remember them.
        sample: draw each action from the model's distribution, instead of taking the likeliest.
        network: the class of a folder's network, if that is your own.
    """
    declared = {"knowledge": knowledge, "actions": actions, "observations": observations}
    given = {name: value for name, value in declared.items() if value is not None}
    if not isinstance(model, str | Path):
        teacher: Teacher = load_plugin("agents", "adapt")(model, given, sample)
    elif given or sample:
        raise InputError("A folder from train says how its teacher acts. Give only its network.")
    elif isinstance(model, str) and _is_name(model) and not _is_folder(model):
        named = read_spec(model)
        teacher = named._make(named.settings)
    else:
        teacher = load_plugin("agents", "load")(Path(model).expanduser(), network=network)
    return teacher


def ready_teacher(spec: Any, scenario: Scenario) -> tuple[Teacher, Actions]:
    """Make a spec's teacher and its actions, with the settings given and no tuning."""
    parsed = read_spec(spec)
    return parsed.build(parsed.settings, scenario)


def read_spec(spec: Any) -> Spec:
    """Find what a spec names. Text is tried as a registered name, a folder, and a user's code."""
    if isinstance(spec, Path):
        return Spec(as_teacher(spec), {})
    if not isinstance(spec, str):
        return Spec(spec, {})
    name, *assignments = _split(spec)
    registered = _registered_spelling(name)
    if registered in plugins("teachers"):
        source = load_plugin("teachers", registered)
        return Spec(source, parse_assignments(assignments), plugin_file("teachers", registered))
    if _is_folder(spec):
        return Spec(as_teacher(spec), {})
    module, _, attribute = name.rpartition(":")
    if module in plugins("teachers"):
        raise InputError(f"Cannot read the settings in {spec!r}. Write {module}:KEY=VALUE.")
    if module and attribute.isidentifier():
        source, code = users_own(module, attribute)
        return Spec(source, parse_assignments(assignments), code)
    raise unknown("teacher", name, [*plugins("teachers"), "a folder from train", "FILE.py:CLASS"])


def names_code(spec: str) -> bool:
    """Return whether reading the spec would run a user's file or module."""
    name = _split(spec)[0]
    module, _, _ = name.rpartition(":")
    return bool(module) and module not in plugins("teachers") and not _is_folder(spec)


def format_settings(settings: dict[str, Any]) -> str:
    """Write settings as they stand in a spec, after the colon."""
    return ",".join(f"{key}={value}" for key, value in settings.items())


def _adopt(source: Any) -> Teacher:
    """Wrap an object in whatever it needs to be a Teacher."""
    if isinstance(source, Teacher):
        return source
    can_act = callable(source) or hasattr(source, "act")
    # An object with both is taken for a trained model only if it has Stable-Baselines3's space.
    if hasattr(source, "predict") and (hasattr(source, "observation_space") or not can_act):
        return as_teacher(source)
    if can_act:
        return Adopted(source)
    raise InputError(
        f"A {type(source).__name__} is not a teacher. Give a name, a folder from train, "
        "a teachenv.Teacher, a function of the view, or a Stable-Baselines3 model."
    )


def _registered_spelling(name: str) -> str:
    """Spell a name as entry points do, so that "Least_Practiced" finds "least-practised"."""
    return normal_key(name).replace("_", "-").replace("practiced", "practised")


def _is_name(spec: str) -> bool:
    return _registered_spelling(_split(spec)[0]) in plugins("teachers")


def _is_folder(spec: str) -> bool:
    return bool(spec) and Path(spec).expanduser().is_dir()


def _split(spec: str) -> list[str]:
    """Split a spec into its name and its KEY=VALUE assignments."""
    return _SETTING_SEPARATOR.split(spec.strip())


def _check_settings(source: Any, settings: dict[str, Any], *positional: object) -> None:
    """Refuse settings with which `source` cannot be called, after its `positional` arguments."""
    signature = inspect.signature(source)
    try:
        signature.bind(*positional, **settings)
    except TypeError as error:
        accepted = ", ".join(list(signature.parameters)[len(positional) :]) or "none"
        name = getattr(source, "__name__", type(source).__name__)
        raise InputError(f"{name} {error}. Its settings are: {accepted}.") from None
