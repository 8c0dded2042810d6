"""The shape of the source: imports that never circle, and public names that list arguments."""

import inspect
import re
import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

import teachenv

NAMES = [name for name in teachenv.__all__ if name not in ("InputError", "TASKS")]


def test_no_import_goes_round_in_a_circle(monkeypatch):
    """grimp counts those inside functions and under TYPE_CHECKING too."""
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    graph = grimp.build_graph("teachenv", "agents", "baselines", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "teachenv.report.console" in imports["teachenv.cli.evaluate"]
    assert set(TopologicalSorter(imports).static_order()) == graph.modules  # Or a CycleError.


def listed(*documented):
    """The names in `Args:` lists, where each entry is `name, name: meaning`."""
    lists = (inspect.cleandoc(each.__doc__ or "").partition("Args:")[2] for each in documented)
    entries = re.findall(r"^    (\w[\w, ]*):", "\n".join(lists), re.MULTILINE)
    return {name for entry in entries for name in entry.split(", ")}


def parameters(function):
    return set(inspect.signature(function).parameters) - {"self"}


@pytest.mark.parametrize("name", NAMES)
def test_public_functions_and_classes_list_their_arguments(name):
    thing = getattr(teachenv, name)
    assert parameters(thing) <= listed(*getattr(thing, "__mro__", [thing]))


@pytest.mark.parametrize("name", [name for name in NAMES if name[0].isupper()])
def test_public_methods_name_their_arguments(name):
    """In a list, their own or their class's, or in backticks in a short docstring."""
    kind = getattr(teachenv, name)
    for method_name, method in inspect.getmembers(kind, callable):
        if method_name[0] != "_" and method.__module__.startswith("teachenv"):
            named = listed(method, kind) | set(re.findall(r"`(\w+)`", method.__doc__ or ""))
            assert parameters(method) <= named, method_name


def test_an_installation_has_every_package():
    """An editable installation, such as the tests', would not notice a missing one."""
    root = Path(__file__).parents[1]
    listed = tomllib.loads((root / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {file.parent.relative_to(root) for file in root.glob("teachenv/**/*.py")}
    assert {".".join(folder.parts) for folder in folders} <= set(listed)
