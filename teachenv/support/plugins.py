"""teachenv finds code by name: through entry points, or in a user's file or module."""

import importlib
import runpy
import sys
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from teachenv.support.errors import InputError, unknown


@cache
def plugins(group: str) -> dict[str, EntryPoint]:
    """Return the installed entry points of a group, such as "teachers", by name."""
    found = {point.name: point for point in entry_points(group=f"teachenv.{group}")}
    if not found:
        raise InputError("teachenv is not installed. Run `pip install -e .` in its folder.")
    return found


def load_plugin(group: str, name: str) -> Any:
    """Import and return the object that an entry point names."""
    return plugins(group)[name].load()


def plugin_file(group: str, name: str) -> Path | None:
    """Return the file behind another package's entry point, or None for one of teachenv's."""
    point = plugins(group).get(name)
    if point is None or (point.dist and point.dist.name == "teachenv"):
        return None
    return Path(str(importlib.import_module(point.module).__file__))


def users_own(module: str, attribute: str) -> tuple[Any, Path | None]:
    """Return a class or function from the user's code, and the file that it is in.

    Args:
        module: the path of a Python file, or the name of a module.
        attribute: the name of the class or function.
    """
    names = _names_in(module)
    if attribute not in names:
        public = [name for name, value in names.items() if callable(value) and name[0] != "_"]
        raise unknown(f"name in {module}:", attribute, public)
    file = names.get("__file__")
    return names[attribute], Path(file) if file else None


def _names_in(module: str) -> dict[str, Any]:
    """Run a user's file or import their module, and return all that it defines."""
    is_path = module.endswith(".py")
    script = Path(module if is_path else module.replace(".", "/") + ".py")
    if script.is_file():
        # As `python FILE` would, so that it can import its neighbours. Being in no module,
        # its classes travel to worker processes by value.
        sys.path.append(str(script.resolve().parent))
        return runpy.run_path(str(script))
    if is_path:
        raise InputError(f"There is no file {module}. Check the path.")
    try:
        return vars(importlib.import_module(module))
    except (ModuleNotFoundError, TypeError) as error:
        missing = getattr(error, "name", None)
        is_absent = module == missing or module.startswith(f"{missing}.")
        is_relative = module.startswith(".")
        if not is_absent and not is_relative:
            raise  # The module exists, and its own code has failed.
        raise InputError(
            f"Cannot import the module {module!r} ({error}). Check its name, or "
            "give a path, as in my_teacher.py:MyTeacher."
        ) from None
