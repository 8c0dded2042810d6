"""Teachers from text: NAME, FOLDER or FILE.py:CLASS, with optional :key=value,key=value."""

import importlib
import inspect
import re
import runpy
import sys
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from teachenv.support.assignments import normal_key, parse_assignments
from teachenv.support.errors import InputError, unknown
from teachenv.support.plugins import load_plugin, plugins
from teachenv.teachers.protocol import Adopted, Teacher

_BEFORE_SETTING = r"(?=\s*[\w-]+\s*=)"


@dataclass(frozen=True)
class Recipe:
    """A class, function or object that teaches, and the settings asked for."""

    source: Any
    settings: dict[str, Any]

    def candidates(self) -> list[dict[str, Any]]:
        """Every combination of the listed values, and of the class's grid for the rest."""
        grid = dict(getattr(self.source, "grid", {})) if inspect.isclass(self.source) else {}
        for key, value in self.settings.items():
            grid[key] = value if isinstance(value, list) and value else [value]
        return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]

    def build(self, settings: dict[str, Any]) -> Teacher:
        source = self.source
        if inspect.isclass(source):
            _check_settings(source, settings)
            source = source(**settings)
        elif settings:
            _check_settings(source, settings, "view")
            source = partial(source, **settings)
            vars(source).update(vars(self.source))
        if isinstance(source, Teacher):
            return source
        if callable(source) or hasattr(source, "act"):
            return Adopted(source)
        raise InputError(
            f"A {type(source).__name__} is not a teacher. Give a name, a folder from train, "
            "a teachenv.Teacher, a function of the view, or a Stable-Baselines3 model."
        )


def read_spec(spec: Any) -> Recipe:
    if isinstance(spec, Path):
        return _trained(spec)
    if not isinstance(spec, str):
        return Recipe(spec, {})
    name, *assignments = re.split(f"[:,]{_BEFORE_SETTING}", spec.strip())
    registered = normal_key(name).replace("_", "-").replace("practiced", "practised")
    if registered in plugins("teachers"):
        return Recipe(load_plugin("teachers", registered), parse_assignments(assignments))
    if spec and Path(spec).expanduser().is_dir():
        return _trained(Path(spec).expanduser())
    module, _, attribute = name.rpartition(":")
    if module in plugins("teachers"):
        raise InputError(f"Cannot read the settings in {spec!r}. Write {module}:KEY=VALUE.")
    if module and attribute.isidentifier():
        return Recipe(users_own(module, attribute), parse_assignments(assignments))
    raise unknown("teacher", name, [*plugins("teachers"), "a folder from train", "FILE.py:CLASS"])


def format_settings(settings: dict[str, Any]) -> str:
    return ",".join(f"{key}={value}" for key, value in settings.items())


def _trained(folder: Path) -> Recipe:
    return Recipe(load_plugin("agents", "load")(folder), {})


def users_own(module: str, attribute: str) -> Any:
    """A class or function from the user's file or module."""
    script = Path(module if module.endswith(".py") else module.replace(".", "/") + ".py")
    if script.is_file():
        # As `python FILE` would, so that it can import its neighbours. Being in no module,
        # its classes travel to worker processes by value.
        sys.path.append(str(script.resolve().parent))
        names = runpy.run_path(str(script))
    elif module.endswith(".py"):
        raise InputError(f"There is no file {module}. Check the path.")
    else:
        try:
            names = vars(importlib.import_module(module))
        except (ModuleNotFoundError, TypeError) as error:
            raise InputError(
                f"Cannot import the module {module!r} ({error}). Check its name, or "
                "give a path, as in my_teacher.py:MyTeacher."
            ) from None
    if attribute not in names:
        public = [name for name, value in names.items() if callable(value) and name[0] != "_"]
        raise unknown(f"name in {module}:", attribute, public)
    return names[attribute]


def _check_settings(source: Any, settings: dict[str, Any], *positional: object) -> None:
    signature = inspect.signature(source)
    try:
        signature.bind(*positional, **settings)
    except TypeError as error:
        accepted = ", ".join(list(signature.parameters)[len(positional) :]) or "none"
        name = getattr(source, "__name__", type(source).__name__)
        raise InputError(f"{name} {error}. Its settings are: {accepted}.") from None
